#include "anr/anr.h"

#include <stdlib.h>

#include "base/sort.h"
#include "base/strings.h"

/* The monitor of a static synchronized method. */
#define CLASS_OBJECT "java.lang.Class<"

struct explainer {
	struct lm_anr *anr;
	const struct lm_checkout *checkout;
	const char *app;
	uint32_t request; /* results are taken in the order in which they were asked for */
	size_t fitting, astray;
	struct lm_map suspected;
};

static const struct lm_lock_note *note_of(const struct lm_anr *anr, const struct lm_lock *lock)
{
	return &anr->dump.threads.items[lock->waiters.items[0]].wanted;
}

static struct lm_span class_to_retrace(struct lm_span name)
{
	if (lm_span_ends(name, ">") && lm_span_skip(&name, CLASS_OBJECT))
		name.size--;
	return name;
}

static bool request_names(struct lm_anr *anr)
{
	lm_vec_for_each(const struct lm_dump_thread, thread, &anr->dump.threads) {
		uint32_t callee = LM_NONE;
		lm_vec_for_each(const struct lm_dump_frame, frame, &thread->frames)
			if (frame->java.symbol &&
			    (callee = lm_retrace_add_caller(&anr->retrace, &frame->java, callee)) ==
				    LM_NONE)
				return false;
	}
	anr->has_java_frames = anr->retrace.requests.count;
	lm_vec_for_each(const struct lm_lock, lock, &anr->chains.locks)
		if (lm_retrace_add_class(&anr->retrace,
					 class_to_retrace(note_of(anr, lock)->class_name)) ==
		    LM_NONE)
			return false;
	return true;
}

static void place_entry(struct explainer *explainer, struct lm_anr_stack_entry *entry,
			const struct lm_retraced *real)
{
	entry->is_ours = lm_checkout_owns(explainer->checkout, lm_span_of(entry->java->symbol),
					  explainer->app);
	if (!entry->is_ours)
		return;
	explainer->anr->has_own_frames = true;
	entry->place = lm_place_frame(explainer->checkout, entry->java);
	entry->is_in_doubt = lm_retraced_is_in_doubt(real);
	if (entry->is_in_doubt)
		entry->place.line = 0;
	enum lm_landing landing = lm_place_landing(explainer->checkout, entry->java);
	explainer->fitting += landing == LM_LANDING_FITS;
	explainer->astray += landing == LM_LANDING_ASTRAY;
}

static bool add_entries(struct explainer *explainer, const struct lm_dump_frame *recorded,
			bool is_last, struct lm_anr_stack *stack)
{
	if (!recorded->java.symbol)
		return lm_vec_append(&stack->entries, (struct lm_anr_stack_entry){
							      recorded, NULL, recorded->function });
	const struct lm_retraced *real =
		lm_retrace_result(&explainer->anr->retrace, explainer->request++);
	if (real->is_outline && !is_last)
		return true;
	size_t count = real->outcome == LM_RETRACE_FOUND ? real->count : 1;
	for (size_t i = 0; i < count; i++) {
		struct lm_anr_stack_entry entry = { recorded, &real->frames[i],
						    i ? real->frames[i].symbol : real->symbol,
						    .is_retraced =
							    real->outcome != LM_RETRACE_UNCHANGED,
						    .is_inlined = i + 1 < count };
		place_entry(explainer, &entry, real);
		if (!lm_vec_append(&stack->entries, entry))
			return false;
	}
	return true;
}

static bool make_stacks(struct explainer *explainer)
{
	struct lm_anr *anr = explainer->anr;
	lm_vec_for_each(const struct lm_dump_thread, thread, &anr->dump.threads) {
		struct lm_anr_stack *stack = lm_vec_push(&anr->stacks);
		if (!stack)
			return false;
		lm_vec_for_each(const struct lm_dump_frame, frame, &thread->frames)
			if (!add_entries(explainer, frame, frame == lm_vec_last(&thread->frames),
					 stack))
				return false;
	}
	return true;
}

/* Crash consoles retrace the frames and not the lock notes. A thread that waits at the door of a
 * synchronized method stands in the monitor's class, and minifying keeps a class in its package. */
static struct lm_span guess_class(const struct lm_anr *anr, const struct lm_lock *lock,
				  struct lm_span minified)
{
	lm_vec_for_each(const uint32_t, waiter, &lock->waiters) {
		const struct lm_anr_stack_entry *top =
			lm_anr_stack_top(&anr->stacks.items[*waiter]);
		if (!top || !top->java || !lm_java_class_looks_minified(minified))
			continue;
		struct lm_span class = lm_java_class(lm_span_of(top->java->symbol));
		if (lm_span_equal(lm_java_class(class), lm_java_class(minified)) &&
		    !lm_java_class_looks_minified(class))
			return class;
	}
	return (struct lm_span){ 0 };
}

static int compare_recorded(const void *frame, const void *entry)
{
	const struct lm_dump_frame *a = frame,
				   *b = ((const struct lm_anr_stack_entry *)entry)->recorded;
	return LM_ORDER(a, b);
}

static const struct lm_anr_stack_entry *find_taker(const struct lm_anr *anr,
						   const struct lm_lock *lock)
{
	if (!lock->depth)
		return NULL;
	const struct lm_anr_stack *stack = &anr->stacks.items[lock->holder];
	const struct lm_dump_frame *frame =
		&anr->dump.threads.items[lock->holder].frames.items[lock->depth - 1];
	const struct lm_anr_stack_entry *entry =
		bsearch(frame, stack->entries.items, stack->entries.count, sizeof(*entry),
			compare_recorded);
	/* The note does not say which of the inlined methods took it; the outermost covers them. */
	while (entry && entry->is_inlined)
		entry++;
	return entry;
}

static bool describe_monitor(struct explainer *explainer, const struct lm_lock *lock)
{
	struct lm_anr *anr = explainer->anr;
	struct lm_span recorded = note_of(anr, lock)->class_name;
	struct lm_span real = lm_java_class(
		lm_span_of(lm_retrace_result(&anr->retrace, explainer->request++)->symbol));
	struct lm_monitor *monitor = lm_vec_push(&anr->monitors);
	if (!monitor)
		return false;
	monitor->taken_at = find_taker(anr, lock);
	if (!recorded.size)
		return true;
	monitor->class_name =
		class_to_retrace(recorded).size == recorded.size
			? lm_arena_copy(&anr->arena, real)
			: lm_arena_printf(&anr->arena, CLASS_OBJECT "%.*s>", LM_SPAN_ARG(real));
	struct lm_span guess = guess_class(anr, lock, real);
	monitor->guess = guess.at ? lm_arena_copy(&anr->arena, guess) : NULL;
	return monitor->class_name && (monitor->guess || !guess.at);
}

struct worker {
	int rank;
	const char *telling, *top;
	uint32_t thread;
};

static int compare_workers(const void *left, const void *right)
{
	const struct worker *a = left, *b = right;
	int order = a->rank - b->rank;
	order = order ? order : strcmp(a->telling, b->telling);
	order = order ? order : strcmp(a->top, b->top);
	return order ? order : LM_ORDER(a->thread, b->thread);
}

static const char *sort_key(const struct lm_anr_stack_entry *entry)
{
	return !entry ? "" : entry->symbol ? entry->symbol : entry->recorded->library;
}

static bool find_working(struct lm_anr *anr)
{
	struct worker *workers = calloc(anr->stacks.count + 1, sizeof(*workers));
	if (!workers)
		return false;
	size_t count = 0;
	for (uint32_t thread = 0; thread < anr->stacks.count; thread++) {
		const struct lm_anr_stack *stack = &anr->stacks.items[thread];
		if (thread == anr->main || anr->chains.members.items[thread].chain != LM_NONE)
			continue;
		if (lm_anr_stack_is_idle(stack, anr->dump.threads.items[thread].state)) {
			anr->idle_count++;
			continue;
		}
		struct worker *worker = &workers[count++];
		worker->telling = sort_key(lm_anr_stack_telling(stack, &worker->rank));
		worker->top = sort_key(lm_anr_stack_top(stack));
		worker->thread = thread;
	}
	qsort(workers, count, sizeof(*workers), compare_workers);
	bool has_room = true;
	for (size_t i = 0; i < count && has_room; i++)
		has_room = lm_vec_append(&anr->working, workers[i].thread);
	free(workers);
	return has_room;
}

static bool suspect(struct explainer *explainer, uint32_t thread)
{
	struct lm_anr *anr = explainer->anr;
	if (thread == LM_NONE)
		return true;
	lm_vec_for_each(const struct lm_anr_stack_entry, entry,
			&anr->stacks.items[thread].entries) {
		if (!entry->is_ours || entry->is_in_doubt)
			continue;
		uint64_t hash = lm_hash_bytes(lm_span_of(entry->symbol));
		uint64_t line = (uint64_t)entry->java->line;
		if (lm_map_get(&explainer->suspected, hash, line) == LM_NONE &&
		    !(lm_map_put(&explainer->suspected, hash, line, 0) &&
		      lm_vec_append(&anr->suspects, *entry->java)))
			return false;
	}
	return true;
}

static bool find_suspects(struct explainer *explainer)
{
	const struct lm_anr *anr = explainer->anr;
	bool has_room = suspect(explainer, anr->main);
	lm_vec_for_each(const struct lm_chain, chain, &anr->chains.chains)
		has_room = has_room && suspect(explainer, chain->root);
	lm_vec_for_each(const struct lm_lock, lock, &anr->chains.locks)
		lm_vec_for_each(const uint32_t, waiter, &lock->waiters)
			has_room = has_room && suspect(explainer, *waiter);
	lm_vec_for_each(const uint32_t, thread, &anr->working)
		has_room = has_room && suspect(explainer, *thread);
	return has_room;
}

static bool warn(struct lm_anr *anr, const char *id, const char *text)
{
	return text && lm_vec_append(&anr->warnings, (struct lm_warning){ id, text });
}

static bool is_frozen(const struct lm_dump *dump)
{
	const struct lm_dump_thread *main = lm_dump_main(dump);
	return dump->format == LM_DUMP_WAIT_CHANNELS && main && main->frames.count &&
	       lm_span_holds_any(lm_span_of(main->frames.items->function),
				 LM_WORDS("freezer", "refrigerator"));
}

static bool gather_warnings(const struct explainer *explainer)
{
	struct lm_anr *anr = explainer->anr;
	const struct lm_dump *dump = &anr->dump;
	bool has_room = true;
	if (dump->mismatch.text)
		has_room &= warn(anr, dump->mismatch.id, dump->mismatch.text);
	if (is_frozen(dump))
		has_room &=
			warn(anr, "frozen",
			     "the system had frozen the process, as it does cached apps, so none "
			     "of its code could run or be dumped");
	if (dump->announced_threads > (int64_t)dump->threads.count)
		has_room &=
			warn(anr, "cut_short",
			     lm_arena_printf(&anr->arena,
					     "the dump is cut short: it holds %zu of %zu threads",
					     dump->threads.count, (size_t)dump->announced_threads));
	lm_vec_for_each(const struct lm_warning, warning, &anr->retrace.warnings)
		has_room &= warn(anr, warning->id, warning->text);
	if (explainer->checkout && lm_checkout_gaps(explainer->checkout))
		has_room &= warn(anr, "unread_sources", lm_checkout_gaps(explainer->checkout));
	if (explainer->astray > explainer->fitting)
		has_room &= warn(
			anr, "another_build",
			lm_arena_printf(&anr->arena,
					"%zu of %zu own frames land on blank lines, imports "
					"or other functions: the checkout is probably of "
					"another build",
					explainer->astray, explainer->astray + explainer->fitting));
	return has_room;
}

static bool explain(struct explainer *explainer)
{
	struct lm_anr *anr = explainer->anr;
	const struct lm_dump_thread *main = lm_dump_main(&anr->dump);
	anr->main = main ? (uint32_t)(main - anr->dump.threads.items) : LM_NONE;
	bool has_room = make_stacks(explainer);
	anr->main_is_idle = has_room && main && !main->is_blocked &&
			    lm_anr_stack_polls(&anr->stacks.items[anr->main]);
	lm_vec_for_each(const struct lm_lock, lock, &anr->chains.locks)
		has_room = has_room && describe_monitor(explainer, lock);
	return has_room && find_working(anr) && find_suspects(explainer) &&
	       gather_warnings(explainer);
}

int lm_anr_init(struct lm_anr *anr, const char *path, const struct lm_anr_project *project,
		struct lm_error *err)
{
	*anr = (struct lm_anr){ .mapping = project->mapping };
	int rc = lm_dump_init(&anr->dump, path, &project->request, err);
	if (rc)
		return rc;
	if (!lm_chains_init(&anr->chains, &anr->dump) || !request_names(anr))
		return lm_fail_memory(err);
	struct explainer explainer = { anr, .app = project->package ? project->package
								    : anr->dump.shown.process };
	rc = lm_retrace_run(&anr->retrace, project->mapping, explainer.app, err);
	if (!rc && anr->has_java_frames)
		rc = lm_lazy_checkout_get(project->checkout, err, &explainer.checkout);
	if (!rc && !explain(&explainer))
		rc = lm_fail_memory(err);
	lm_map_deinit(&explainer.suspected);
	return rc;
}

void lm_anr_deinit(struct lm_anr *anr)
{
	lm_vec_for_each(struct lm_anr_stack, stack, &anr->stacks)
		lm_vec_deinit(&stack->entries);
	lm_vec_deinit(&anr->stacks);
	lm_vec_deinit(&anr->monitors);
	lm_vec_deinit(&anr->working);
	lm_vec_deinit(&anr->suspects);
	lm_vec_deinit(&anr->warnings);
	lm_retrace_deinit(&anr->retrace);
	lm_chains_deinit(&anr->chains);
	lm_dump_deinit(&anr->dump);
	lm_arena_deinit(&anr->arena);
}
