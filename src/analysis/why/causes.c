#include "analysis/why/causes.h"

#include <stdlib.h>

#include "analysis/samples.h"

#define DEEPEST_STACK 64
#define MOST_SECTIONS 5

void lm_kept_deinit(struct lm_kept *kept)
{
	lm_arena_deinit(&kept->arena);
	lm_map_deinit(&kept->places);
	lm_vec_deinit(&kept->texts);
}

int lm_why_init(struct lm_why *why, const struct lm_subject *subject,
		const struct lm_settings *settings, struct lm_error *err)
{
	*why = (struct lm_why){ subject };
	/* Markers and binder calls have arguments too, but never a place. */
	for (int kind = LM_EVENT_BEGIN; kind <= LM_EVENT_COMPLETE; kind++)
		why->has_origins |= subject->trace->event_counts[kind] > 0;
	const char *app =
		settings->package || !subject->process ? settings->package : subject->process->name;
	bool has_room =
		lm_names_init(&why->names, subject->trace->strings, settings->temp_prefix) &&
		lm_timelines_init(&why->timelines, subject->trace) &&
		lm_cores_init(&why->cores, subject->trace) &&
		lm_walk_init(&why->walk, &why->timelines) &&
		(!subject->trace->samples.table.count ||
		 (why->sites = lm_sites_create(subject->trace, app))) &&
		lm_functions_init(&why->functions, &why->timelines, why->sites);
	return has_room ? 0 : lm_fail_memory(err);
}

void lm_why_deinit(struct lm_why *why)
{
	lm_names_deinit(&why->names);
	lm_timelines_deinit(&why->timelines);
	lm_cores_deinit(&why->cores);
	lm_walk_deinit(&why->walk);
	lm_stack_deinit(&why->stack);
	lm_tally_deinit(&why->tally);
	lm_vec_deinit(&why->order);
	lm_functions_deinit(&why->functions);
	free(why->sites);
	lm_arg_list_deinit(&why->args);
}

const char *lm_why_keep(const struct lm_why *why, struct lm_kept *kept, lm_str text)
{
	uint32_t place = text ? lm_map_get(&kept->places, text, 0) : LM_NONE;
	if (!text || place != LM_NONE)
		return text ? kept->texts.items[place] : NULL;
	const char *copy =
		lm_arena_copy(&kept->arena, lm_str_span(why->subject->trace->strings, text));
	kept->failed |= !copy || !lm_vec_append(&kept->texts, copy) ||
			!lm_map_put(&kept->places, text, 0, (uint32_t)kept->texts.count - 1);
	return copy;
}

static void *make(struct lm_kept *kept, size_t count, size_t size)
{
	void *items = count ? lm_arena_alloc(&kept->arena, count * size) : NULL;
	kept->failed |= count && !items;
	return items;
}

struct lm_who lm_why_who(const struct lm_why *why, struct lm_kept *kept, uint32_t utid)
{
	if (utid == LM_NONE)
		return (struct lm_who){ 0 };
	const struct lm_subject *subject = why->subject;
	const struct lm_trace *trace = subject->trace;
	const struct lm_process_load *process = lm_process_of(subject, utid);
	return (struct lm_who){ lm_why_keep(why, kept, lm_subject_thread_name(subject, utid)),
				lm_why_keep(why, kept, lm_process_name_of(subject, utid)),
				trace->threads.tid[utid],
				process->upid == LM_NONE ? 0 : process->pid };
}

/* NULL if no stack is known. */
static struct lm_hot_function *keep_functions(struct lm_why *why, struct lm_kept *kept, int64_t dur,
					      size_t *ret_count)
{
	struct lm_function_time top[LM_MOST_FUNCTIONS];
	size_t count = lm_functions_rank(&why->functions, top);
	struct lm_hot_function *made = make(kept, count, sizeof(*made));
	for (size_t i = 0; made && i < count; i++) {
		const struct lm_frame_site *site = &top[i].site;
		const struct lm_site_name names[] = { site->name, site->caller, site->callee };
		made[i] =
			(struct lm_hot_function){ .library = lm_why_keep(why, kept, site->library),
						  .file = lm_why_keep(why, kept, site->file),
						  .line = site->line,
						  .is_own = site->is_named &&
							    site->claim >= LM_SITE_PROGRAM,
						  .is_java = site->is_java,
						  .share = (double)top[i].dur / (double)dur };
		for (size_t role = 0; role < LM_FUNCTION_ROLES; role++)
			made[i].names[role] = (struct lm_function_name){
				lm_why_keep(why, kept, names[role].shown),
				lm_why_keep(why, kept, names[role].symbol)
			};
	}
	kept->failed |= lm_functions_failed(&why->functions);
	*ret_count = made ? count : 0;
	return made;
}

void lm_cause_set_functions(struct lm_why *why, struct lm_kept *kept, int64_t dur,
			    struct lm_cause *cause)
{
	cause->functions = keep_functions(why, kept, dur, &cause->function_count);
}

/* The work on one cause. */
struct summing {
	struct lm_why *why;
	struct lm_kept *kept;
	const struct lm_trace *trace;
	const struct lm_keyed *begin, *end; /* the values are its pieces, in order of time */
	uint32_t utid;
	struct lm_cause *cause;
	struct lm_error *err;
	int rc;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `piece` is a declaration
#define for_each_piece(piece, summing) \
	for (const struct lm_keyed *at = (summing)->begin; at < (summing)->end; at++) \
		for (const struct lm_path_piece *piece = \
			     &(summing)->why->walk.pieces.items[at->value]; \
		     piece; piece = NULL)
// NOLINTEND(bugprone-macro-parentheses)

static uint64_t way_of(const struct lm_path_piece *piece)
{
	return piece->way;
}

static uint64_t reason_of(const struct lm_path_piece *piece)
{
	return lm_pair(piece->verdict.reason, piece->verdict.detail);
}

static uint64_t cpu_of(const struct lm_path_piece *piece)
{
	return (uint16_t)piece->verdict.cpu;
}

/* A piece with the key that holds for most of the time. */
static const struct lm_path_piece *commonest(const struct summing *summing,
					     uint64_t (*key_of)(const struct lm_path_piece *))
{
	const struct lm_path_piece *pieces = summing->why->walk.pieces.items;
	struct lm_tally *tally = &summing->why->tally;
	if (summing->end - summing->begin == 1)
		return &pieces[summing->begin->value];
	lm_tally_clear(tally);
	for_each_piece(piece, summing) {
		struct lm_tally_sum *sum = lm_tally_at(tally, key_of(piece));
		sum->dur += piece->end - piece->ts;
		sum->until = piece - pieces;
	}
	return &pieces[tally->failed ? summing->begin->value
				     : (uint64_t)lm_tally_top(tally)->until];
}

static lm_str name_of(const struct summing *summing, uint32_t slice)
{
	lm_str name = summing->trace->slices.name[slice];
	return name ? name : lm_intern_text(summing->trace->strings, LM_UNNAMED);
}

static void read_origin(struct summing *summing, uint32_t slice, struct lm_origin *ret)
{
	struct lm_why *why = summing->why;
	if (!summing->rc && why->has_origins)
		summing->rc = lm_origin_read(why->subject->trace, slice, &why->args,
					     &summing->kept->arena, summing->err, ret);
}

static const struct lm_hot_function *function_of(const struct summing *summing, uint32_t callsite)
{
	size_t count;
	summing->why->functions.stacks.count = 0;
	lm_functions_add(&summing->why->functions, callsite, 1);
	return keep_functions(summing->why, summing->kept, 1, &count);
}

/* A thread may wait for another in many places, and this cause be behind only some. Returns a time
 * in the commonest of those. `last` is the cause's whole way. */
static int64_t find_wait(const struct summing *summing, const struct lm_way *way, uint32_t last)
{
	struct lm_tally *stacks = &summing->why->tally;
	lm_tally_clear(stacks);
	for_each_piece(piece, summing) {
		if (piece->way != last)
			continue;
		struct lm_tally_sum *sum = lm_tally_at(
			stacks, lm_stack_of_wait(&summing->why->functions, way->utid, piece->ts));
		sum->dur += piece->end - piece->ts;
		sum->until = piece->ts;
	}
	const struct lm_tally_sum *top = lm_tally_top(stacks);
	return stacks->failed || top->key == LM_NONE ? way->ts : top->until;
}

/* `next` is the thread that was waited for. */
static struct lm_hop make_hop(struct summing *summing, const struct lm_way *way, uint32_t last,
			      uint32_t next)
{
	struct lm_why *why = summing->why;
	struct lm_hop hop = { lm_why_who(why, summing->kept, way->utid), way->link, way->priority };
	int64_t ts = way->ts;
	if (why->functions.sites && way->link != LM_LINK_FRAME) {
		ts = find_wait(summing, way, last);
		hop.function =
			function_of(summing, lm_stack_of_wait(&why->functions, way->utid, ts));
		hop.woken_in = function_of(summing,
					   lm_stack_of_waker(&why->functions, way->utid, ts, next));
	}
	lm_for_each_open_slice(slice, &why->timelines, way->utid, ts) {
		if (way->link != LM_LINK_FRAME &&
		    !lm_is_plumbing(
			    lm_str_span(summing->trace->strings, name_of(summing, slice)))) {
			hop.section = lm_why_keep(why, summing->kept, name_of(summing, slice));
			read_origin(summing, slice, &hop.origin);
			break;
		}
	}
	uint32_t method =
		way->link == LM_LINK_BINDER
			? lm_binder_interface(&why->walk.clues, way->section, way->utid, way->ts)
			: LM_NONE;
	if (method != LM_NONE)
		hop.interface = lm_why_keep(why, summing->kept, name_of(summing, method));
	if (way->link == LM_LINK_LOCK)
		hop.lock = lm_why_keep(why, summing->kept, name_of(summing, way->section));
	return hop;
}

static void set_via(struct summing *summing)
{
	const struct lm_way *ways = summing->why->walk.ways.items;
	struct lm_cause *cause = summing->cause;
	uint32_t way = commonest(summing, way_of)->way;
	size_t length = way == LM_NONE ? 0 : ways[way].length, count = LM_MIN(length, LM_MOST_HOPS);
	if (!(cause->via = make(summing->kept, count, sizeof(*cause->via))))
		return;
	cause->hop_count = count;
	cause->hops_left_out = length - count;
	for (uint32_t last = way, next = summing->utid; count;) {
		cause->via[--count] = make_hop(summing, &ways[way], last, next);
		next = ways[way].utid;
		way = count == LM_MOST_HOPS / 2 && cause->hops_left_out ? ways[way].head
									: ways[way].before;
	}
}

static void set_cpu(const struct summing *summing)
{
	const struct lm_why *why = summing->why;
	struct lm_cause *cause = summing->cause;
	const struct lm_path_piece *piece = commonest(summing, cpu_of);
	cause->cpu = piece->verdict.cpu;
	cause->core = cause->cpu >= 0 ? why->cores.classes[cause->cpu] : NULL;
	cause->priority = LM_NULL_I16;
	if (cause->kind == LM_CAUSE_CPU_CONTENTION)
		cause->priority = lm_timelines_priority(
			&why->timelines, lm_row_at(lm_row_index_seek(&why->timelines.states,
								     summing->utid, piece->ts),
						   0));
	struct lm_mean_clock mean = { 0 };
	if (cause->kind == LM_CAUSE_RUNNING)
		for_each_piece(each, summing)
			lm_cores_weigh(&why->cores, each->verdict.cpu, each->ts, each->end, &mean);
	cause->mhz = lm_mean_mhz(mean);
}

static void set_stack(struct summing *summing, bool wants_paths)
{
	struct lm_why *why = summing->why;
	struct lm_cause *cause = summing->cause;
	lm_stack_clear(&why->stack, wants_paths ? &why->names : NULL);
	for_each_piece(piece, summing)
		lm_stack_add(&why->stack, &why->timelines, summing->utid, piece->ts, piece->end);
	uint32_t slices[DEEPEST_STACK];
	size_t count = lm_stack_majority(&why->stack, cause->dur, slices, LM_COUNT(slices));
	if (!(cause->stack.items = make(summing->kept, count, sizeof(const char *))))
		return;
	for (size_t i = 0; i < count; i++)
		cause->stack.items[cause->stack.count++] =
			lm_why_keep(why, summing->kept, name_of(summing, slices[i]));
	while (count-- && !cause->origin.path)
		read_origin(summing, slices[count], &cause->origin);
}

static struct lm_names_list names_of_path(const struct summing *summing, uint32_t place)
{
	const struct lm_tally_sum *paths = summing->why->stack.paths.sums.items;
	size_t count = 0;
	for (uint32_t at = place; at != LM_NONE && count < DEEPEST_STACK; at = paths[at].key >> 32)
		count++;
	const char **names = make(summing->kept, count, sizeof(*names));
	for (size_t i = count; names && i--; place = paths[place].key >> 32)
		names[i] = lm_why_keep(summing->why, summing->kept, (lm_str)paths[place].until);
	return (struct lm_names_list){ names, names ? count : 0 };
}

static void set_sections(const struct summing *summing)
{
	struct lm_tally *paths = &summing->why->stack.paths;
	struct lm_cause *cause = summing->cause;
	cause->sections = make(summing->kept, LM_MIN(paths->sums.count, MOST_SECTIONS),
			       sizeof(*cause->sections));
	for (const struct lm_tally_sum *top; cause->sections &&
					     cause->section_count < MOST_SECTIONS &&
					     (top = lm_tally_top(paths))->dur > 0;) {
		uint32_t place = (uint32_t)(top - paths->sums.items);
		cause->sections[cause->section_count++] =
			(struct lm_self_time){ names_of_path(summing, place), top->dur };
		paths->sums.items[place].dur = 0;
	}
}

static void set_samples(const struct summing *summing)
{
	struct lm_functions *functions = &summing->why->functions;
	struct lm_cause *cause = summing->cause;
	int64_t ran = cause->dur;
	functions->stacks.count = 0;
	for_each_piece(piece, summing) {
		uint32_t callsite = lm_stack_of_piece(functions, piece);
		if (callsite != LM_NONE) {
			lm_functions_add(functions, callsite, piece->end - piece->ts);
			ran -= piece->end - piece->ts;
		}
	}
	size_t first = functions->stacks.count;
	if (lm_is_on_cpu(cause->kind))
		for_each_piece(piece, summing)
			lm_functions_add_samples(
				functions, summing->utid, piece->ts,
				lm_piece_sampled_until(&summing->why->walk, piece));
	lm_functions_share(functions, first, ran);
	lm_cause_set_functions(summing->why, summing->kept, cause->dur, cause);
	if (cause->function_count)
		summing->kept->failed |=
			!(cause->sampled = lm_sampled_create(
				  summing->trace, functions->stacks.items,
				  functions->stacks.items + functions->stacks.count,
				  &summing->kept->arena));
}

static void sum_up(struct summing *summing, int64_t whole)
{
	struct lm_cause *cause = summing->cause;
	for_each_piece(piece, summing) {
		cause->dur += piece->end - piece->ts;
		if (piece->end - piece->ts > cause->longest_dur) {
			cause->longest_ts = piece->ts;
			cause->longest_dur = piece->end - piece->ts;
		}
	}
	const struct lm_attribution verdict = commonest(summing, reason_of)->verdict;
	cause->kind = verdict.kind;
	cause->reason = verdict.reason;
	cause->detail = lm_why_keep(summing->why, summing->kept, verdict.detail);
	cause->who = lm_why_who(summing->why, summing->kept, summing->utid);
	set_via(summing);
	set_cpu(summing);
	if (summing->why->functions.sites)
		set_samples(summing);
	set_stack(summing, cause->dur >= whole / 10);
	if (!lm_stack_failed(&summing->why->stack))
		set_sections(summing);
}

static int largest_first(const void *left, const void *right)
{
	const struct lm_cause *a = left, *b = right;
	if (a->dur != b->dur)
		return a->dur < b->dur ? 1 : -1;
	return (a->longest_ts > b->longest_ts) - (a->longest_ts < b->longest_ts);
}

int lm_causes_find(struct lm_why *why, const struct lm_leg *legs, size_t count,
		   struct lm_kept *kept, struct lm_error *err, struct lm_causes *ret)
{
	if (!lm_walk_legs(&why->walk, legs, count) ||
	    !lm_vec_reserve(&why->order, why->walk.pieces.count + 1))
		return lm_fail_memory(err);
	struct lm_keyed *order = why->order.items, *end = order;
	int64_t whole = 0;
	lm_vec_for_each(const struct lm_path_piece, piece, &why->walk.pieces) {
		*end = (struct lm_keyed){ (int64_t)lm_pair(piece->verdict.kind, piece->utid),
					  (uint64_t)(end - order) };
		end++;
		whole += piece->end - piece->ts;
	}
	if (!lm_sort_keyed(order, (size_t)(end - order)))
		return lm_fail_memory(err);
	size_t kinds = 0;
	for (const struct lm_keyed *at = order; at < end; at++)
		kinds += at == order || at->key != at[-1].key;

	struct lm_causes causes = { make(kept, kinds, sizeof(*causes.items)) };
	struct summing summing = { why, kept, why->subject->trace, .end = order, .err = err };
	while (causes.items && summing.end < end) {
		for (summing.begin = summing.end;
		     summing.end < end && summing.end->key == summing.begin->key;)
			summing.end++;
		summing.utid = (uint32_t)summing.begin->key;
		summing.cause = &causes.items[causes.count++];
		sum_up(&summing, whole);
	}
	int rc = summing.rc;
	if (!rc && (kept->failed || why->tally.failed || lm_stack_failed(&why->stack) ||
		    lm_names_failed(&why->names)))
		rc = lm_fail_memory(err);
	if (!rc && causes.count)
		qsort(causes.items, causes.count, sizeof(*causes.items), largest_first);
	if (!rc)
		*ret = causes;
	return rc;
}
