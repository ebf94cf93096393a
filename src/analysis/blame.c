#include "analysis/blame.h"

#include <stdlib.h>

#include "base/path.h"
#include "base/places.h"
#include "base/sort.h"

/* A smaller cause explains nothing, and would crowd out the rows that do. */
#define LEAST_NS 100000
#define FUNCTIONS_PER_CAUSE 3

enum blame_column {
	LOCATION,
	SCOPE,
	KIND,
	CULPRIT,
	PROCESS,
	SECTION,
	LINK,
	WAITER,
	FUNCTION,
	CODE,
	WAITS_IN,
	WAIT_CODE,
	COLUMNS,
};
static const char *const column_names[COLUMNS] = { "location", "detail",  "kind",     "culprit",
						   "process",  "section", "link",     "waiter",
						   "function", "code",	  "waits_in", "wait_code" };

struct lm_blamed {
	enum lm_cause_kind kind;
	lm_str waiter, thread, process, section;
	double dur;
	/* Of the longest piece. */
	int64_t longest;
	enum lm_link link; /* LM_LINKS if nobody waited for the culprit */
	struct lm_occurrence example;
	uint32_t place; /* before sorting */
};

/* A part of a sum. Either callsite may be LM_NONE. */
struct lm_blamed_stack {
	uint32_t sum, callsite, wait_callsite;
	double dur;
};

bool lm_blame_open(struct lm_blame *blame)
{
	blame->plumbing = calloc(blame->focus->names.count + 1, sizeof(*blame->plumbing));
	bool has_room = blame->plumbing;
	for (size_t i = 0; i < COLUMNS && has_room; i++)
		has_room =
			(i >= FUNCTION || lm_vec_append(&blame->out->columns, column_names[i])) &&
			lm_vec_append(&blame->functions->columns, column_names[i]);
	if (blame->focus->why->sites)
		blame->functions->status = LM_STATUS_FIRED;
	blame->out->status = LM_STATUS_FIRED;
	return has_room;
}

void lm_blame_deinit(struct lm_blame *blame)
{
	lm_vec_deinit(&blame->sums);
	lm_vec_deinit(&blame->stacks);
	lm_map_deinit(&blame->places);
	free(blame->plumbing);
}

static lm_str family_of(struct lm_blame *blame, lm_str name)
{
	return name ? lm_names_family(&blame->focus->names, name) : LM_STR_NULL;
}

static void respell(struct lm_blame *blame, lm_str *spelling, lm_str name)
{
	if (name)
		lm_names_respell(&blame->focus->names, spelling, name);
}

/* NULL when out of memory. */
static struct lm_blamed *sum_of(struct lm_blame *blame, enum lm_cause_kind kind, uint32_t utid,
				lm_str section)
{
	const struct lm_subject *subject = blame->focus->subject;
	lm_str thread = utid == LM_NONE ? LM_STR_NULL : lm_subject_thread_name(subject, utid);
	/* The chosen process goes without a name, which another build may spell differently. */
	lm_str process = utid == LM_NONE || lm_subject_has_thread(subject, utid)
				 ? LM_STR_NULL
				 : lm_process_name_of(subject, utid);
	uint64_t who = lm_pair(family_of(blame, thread), family_of(blame, process));
	uint64_t what = lm_pair(blame->waiter * LM_CAUSE_KINDS + kind, family_of(blame, section));
	const struct lm_blamed first = { kind, blame->waiter, .link = LM_LINKS,
					 .place = (uint32_t)blame->sums.count };
	uint32_t place = lm_vec_place(&blame->places, who, what, &blame->sums, first);
	if ((blame->failed |= place == LM_NONE))
		return NULL;
	struct lm_blamed *sum = &blame->sums.items[place];
	respell(blame, &sum->thread, thread);
	respell(blame, &sum->process, process);
	respell(blame, &sum->section, section);
	return sum;
}

/* The name of the slice or the nearest around it that is the program's own. */
static lm_str own_section(struct lm_blame *blame, uint32_t slice, int64_t ts)
{
	enum {
		IS_OWN = 1,
		IS_PLUMBING
	};
	const struct lm_timelines *timelines = &blame->focus->why->timelines;
	for (; slice != LM_NONE;
	     slice = lm_timelines_still_open(timelines, timelines->outer[slice], ts)) {
		lm_str name = timelines->trace->slices.name[slice];
		if (!blame->plumbing[name])
			blame->plumbing[name] =
				lm_is_plumbing(lm_str_span(timelines->trace->strings, name))
					? IS_PLUMBING
					: IS_OWN;
		if (blame->plumbing[name] == IS_OWN)
			return name;
	}
	return LM_STR_NULL;
}

void lm_blame_running(struct lm_blame *blame, uint32_t utid, lm_str section, int64_t dur)
{
	struct lm_blamed *sum = sum_of(blame, LM_CAUSE_RUNNING, utid, section);
	if (sum)
		sum->dur += (double)dur;
}

static void add_stack(struct lm_blame *blame, struct lm_blamed_stack stack)
{
	if (stack.callsite != LM_NONE || stack.wait_callsite != LM_NONE)
		blame->failed |= !lm_vec_append(&blame->stacks, stack);
}

void lm_blame_stack(struct lm_blame *blame, uint32_t utid, lm_str section, uint32_t callsite,
		    double dur)
{
	const struct lm_blamed *sum = sum_of(blame, LM_CAUSE_RUNNING, utid, section);
	if (sum)
		add_stack(blame, (struct lm_blamed_stack){ sum->place, callsite, LM_NONE, dur });
}

/* Of a part of a piece, whose sum and whole time `stack` has. */
static void add_stacks(struct lm_blame *blame, const struct lm_path_piece *piece, int64_t ts,
		       int64_t end, struct lm_blamed_stack stack)
{
	struct lm_why *why = blame->focus->why;
	struct lm_functions *functions = &why->functions;
	const struct lm_way *ways = why->walk.ways.items;
	if (piece->way == LM_NONE && piece->verdict.kind == LM_CAUSE_RUNNING &&
	    blame->has_own_stacks)
		return;
	uint32_t first = piece->way == LM_NONE ? LM_NONE : ways[piece->way].head;
	while (first != LM_NONE && ways[first].before != LM_NONE)
		first = ways[first].before;
	stack.wait_callsite =
		first == LM_NONE ? LM_NONE : lm_stack_of_wait(functions, ways[first].utid, ts);
	stack.callsite = lm_stack_of_piece(functions, piece);
	functions->stacks.count = 0;
	if (stack.callsite == LM_NONE && lm_is_on_cpu(piece->verdict.kind))
		lm_functions_add_samples(
			functions, piece->utid, ts,
			end == piece->end ? lm_piece_sampled_until(&why->walk, piece) : end);
	lm_functions_share(functions, 0, (int64_t)stack.dur);
	if (!functions->stacks.count)
		add_stack(blame, stack);
	lm_vec_for_each(const struct lm_keyed, sample, &functions->stacks) {
		stack.callsite = (uint32_t)sample->value;
		stack.dur = (double)sample->key;
		add_stack(blame, stack);
	}
}

static struct lm_occurrence part_of(const struct lm_occurrence *whole, int64_t from, int64_t to)
{
	struct lm_occurrence part = *whole;
	for (size_t i = 0; i < part.count; i++) {
		part.legs[i].ts = LM_MIN(LM_MAX(part.legs[i].ts, from), to);
		part.legs[i].end = LM_MAX(LM_MIN(part.legs[i].end, to), from);
	}
	return part;
}

/* Splits a piece wherever one of the culprit's sections begins or ends. */
static void add_piece(struct lm_blame *blame, const struct lm_occurrence *occurrence,
		      const struct lm_path_piece *piece, double weight)
{
	const struct lm_why *why = blame->focus->why;
	const struct lm_trace *trace = why->timelines.trace;
	enum lm_link link =
		piece->way == LM_NONE ? LM_LINKS : why->walk.ways.items[piece->way].link;
	struct lm_row_cursor later =
		lm_row_index_seek(&why->timelines.slices, piece->utid, piece->ts);
	uint32_t slice = lm_row_at(later, 0);
	for (int64_t ts = piece->ts, end; ts < piece->end; ts = end) {
		while (later.next < later.end && trace->slices.ts[*later.next] <= ts)
			slice = *later.next++;
		slice = lm_timelines_still_open(&why->timelines, slice, ts);
		end = LM_MIN(piece->end,
			     later.next < later.end ? trace->slices.ts[*later.next] : INT64_MAX);
		end = slice == LM_NONE ? end : LM_MIN(end, lm_slice_end_ts(trace, slice));
		struct lm_blamed *sum = sum_of(blame, piece->verdict.kind, piece->utid,
					       own_section(blame, slice, ts));
		if (!sum)
			return;
		blame->pieces++;
		sum->dur += weight * (double)(end - ts);
		if (why->sites)
			add_stacks(blame, piece, ts, end,
				   (struct lm_blamed_stack){ sum->place,
							     .dur = weight * (double)(end - ts) });
		if (end - ts > sum->longest) {
			sum->longest = end - ts;
			sum->link = link == LM_LINK_FRAME ? LM_LINKS : link;
			sum->example = part_of(occurrence, ts, end);
		}
	}
}

void lm_blame_walk(struct lm_blame *blame, const struct lm_occurrence *occurrence, int64_t from,
		   int64_t to, double weight)
{
	struct lm_walk *walk = &blame->focus->why->walk;
	const struct lm_occurrence part = part_of(occurrence, from, to);
	if (weight <= 0 || blame->failed ||
	    (blame->failed = !lm_walk_legs(walk, part.legs, part.count)))
		return;
	lm_vec_for_each(const struct lm_path_piece, piece, &walk->pieces)
		add_piece(blame, occurrence, piece, weight);
}

static int largest_first(const void *left, const void *right)
{
	const struct lm_blamed *a = left, *b = right;
	int order = LM_ORDER(b->dur, a->dur);
	order = order ? order : LM_ORDER(a->example.legs[0].ts, b->example.legs[0].ts);
	return order ? order : (int)a->kind - (int)b->kind;
}

/* NULL when out of memory. */
static struct lm_finding *add_row(const struct lm_blame *blame, struct lm_findings *out,
				  const struct lm_blamed *sum, const char *texts[COLUMNS],
				  double dur)
{
	const struct lm_strings *strings = blame->focus->trace->strings;
	texts[KIND] = lm_cause_kind_names[sum->kind];
	texts[CULPRIT] = lm_str_text(strings, sum->thread);
	texts[PROCESS] = lm_str_text(strings, sum->process);
	texts[SECTION] = lm_str_text(strings, sum->section);
	texts[WAITER] = lm_str_text(strings, sum->waiter);
	texts[LINK] = sum->link == LM_LINKS ? NULL : lm_link_names[sum->link];
	struct lm_finding *row = lm_findings_add(out);
	for (size_t column = 0; row && column < out->columns.count; column++)
		if (texts[column] &&
		    !lm_findings_set_text(out, &row->cells[column], lm_span_of(texts[column])))
			row = NULL;
	if (row) {
		row->metric = lm_ms(dur);
		row->fired = true;
	}
	return row;
}

/* The samples of one piece say nothing of the sum, so it gets those of all. */
static int add_example(struct lm_blame *blame, const struct lm_blamed *sum, struct lm_error *err,
		       struct lm_finding *row)
{
	struct lm_why *why = blame->focus->why;
	struct lm_causes causes = { 0 };
	int rc = lm_causes_find(why, sum->example.legs, sum->example.count, blame->kept, err,
				&causes);
	if (rc || !causes.count)
		return rc;
	row->cause = causes.items;
	causes.items->sampled = NULL;
	why->functions.stacks.count = 0;
	lm_vec_for_each(const struct lm_blamed_stack, stack, &blame->stacks)
		if (stack->sum == sum->place)
			lm_functions_add(&why->functions, stack->callsite, (int64_t)stack->dur);
	lm_cause_set_functions(why, blame->kept, (int64_t)sum->dur, causes.items);
	return blame->kept->failed ? lm_fail_memory(err) : 0;
}

/* A function's name, and "store.c:15". */
static void put_site(const struct lm_blame *blame, uint32_t callsite, const char *texts[2])
{
	struct lm_strings *strings = blame->focus->trace->strings;
	const struct lm_frame_site *site = lm_site_of(&blame->focus->why->functions, callsite);
	texts[0] = site ? lm_str_text(strings, site->name.shown) : NULL;
	texts[1] = site && site->file && site->line
			   ? lm_str_text(strings, lm_intern_printf(strings, "%s:%d",
								   lm_path_name(lm_str_text(
									   strings, site->file)),
								   (int)site->line))
			   : NULL;
}

static lm_str function_of(const struct lm_blame *blame, uint32_t callsite)
{
	const struct lm_frame_site *site = lm_site_of(&blame->focus->why->functions, callsite);
	return site ? site->name.shown : LM_STR_NULL;
}

/* Each sum's `until` is the place of a stack, and `depth` how far that leads the others: a vote
 * that the stack with over half of the time wins. The sums must be in their first order. */
static bool add_function_rows(struct lm_blame *blame, const char *texts[COLUMNS], size_t most)
{
	struct lm_tally *parts = &blame->focus->why->tally;
	struct lm_map pairs = { 0 };
	lm_tally_clear(parts);
	bool has_room = true;
	lm_vec_for_each(const struct lm_blamed_stack, stack, &blame->stacks) {
		uint64_t names = lm_pair(function_of(blame, stack->callsite),
					 function_of(blame, stack->wait_callsite));
		uint32_t id = lm_map_get(&pairs, stack->sum, names);
		if (id == LM_NONE)
			has_room &= lm_map_put(&pairs, stack->sum, names,
					       id = (uint32_t)parts->sums.count);
		struct lm_tally_sum *part = lm_tally_at(parts, id);
		part->dur += (int64_t)stack->dur;
		part->depth += blame->stacks.items[part->until].callsite == stack->callsite &&
					       part->depth > 0
				       ? stack->dur
				       : -stack->dur;
		if (part->depth <= 0) {
			part->depth = -part->depth;
			part->until = stack - blame->stacks.items;
		}
	}
	lm_map_deinit(&pairs);
	has_room = has_room && !parts->failed;
	for (const struct lm_tally_sum *top;
	     has_room && most-- && (top = lm_tally_top(parts))->dur >= LEAST_NS;) {
		const struct lm_blamed_stack *stack = &blame->stacks.items[top->until];
		put_site(blame, stack->callsite, &texts[FUNCTION]);
		put_site(blame, stack->wait_callsite, &texts[WAITS_IN]);
		has_room = add_row(blame, blame->functions, &blame->sums.items[stack->sum], texts,
				   (double)top->dur);
		lm_tally_at(parts, top->key)->dur = 0;
	}
	return has_room && !lm_strings_failed(blame->focus->trace->strings);
}

int lm_blame_close(struct lm_blame *blame, enum lm_cause_scope scope, const char *location,
		   size_t most, bool has_examples, struct lm_error *err)
{
	const char *texts[COLUMNS] = { location ? location : lm_scope_names[scope],
				       lm_scope_names[scope] };
	if (blame->failed || lm_names_failed(&blame->focus->names) ||
	    lm_functions_failed(&blame->focus->why->functions) ||
	    (blame->stacks.count && !has_examples &&
	     !add_function_rows(blame, texts, FUNCTIONS_PER_CAUSE * most)))
		return lm_fail_memory(err);
	struct lm_blamed *sums = blame->sums.items;
	if (blame->sums.count)
		qsort(sums, blame->sums.count, sizeof(*sums), largest_first);
	int rc = 0;
	for (size_t i = 0; i < LM_MIN(blame->sums.count, most) && sums[i].dur >= LEAST_NS && !rc;
	     i++) {
		struct lm_finding *row = add_row(blame, blame->out, &sums[i], texts, sums[i].dur);
		rc = !row	    ? lm_fail_memory(err)
		     : has_examples ? add_example(blame, &sums[i], err, row)
				    : 0;
	}
	blame->sums.count = blame->stacks.count = 0;
	blame->has_own_stacks = false;
	blame->waiter = LM_STR_NULL;
	lm_map_deinit(&blame->places);
	return rc;
}
