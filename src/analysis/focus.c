#include "analysis/focus.h"

#include <stdlib.h>

#include "base/sort.h"

static const struct lm_focus_thread no_thread = { .utid = LM_NONE };

static bool list_threads(struct lm_focus *focus)
{
	const struct lm_subject *subject = focus->subject;
	focus->thread_places = malloc((subject->threads.count + 1) * sizeof(uint32_t));
	if (!focus->thread_places)
		return false;
	for (uint32_t utid = 0; utid < subject->threads.count; utid++) {
		focus->thread_places[utid] = LM_NONE;
		if (!lm_subject_has_thread(subject, utid))
			continue;
		focus->thread_places[utid] = (uint32_t)focus->threads.count;
		lm_str name = lm_subject_thread_name(subject, utid);
		struct lm_focus_thread thread = { .utid = utid,
						  .name = name,
						  .family = lm_names_family(&focus->names, name),
						  .is_main = utid == subject->process->main_utid };
		if (!lm_vec_append(&focus->threads, thread))
			return false;
	}
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads)
		if (thread->is_main)
			focus->main = thread;
	return true;
}

static bool has_states(const struct lm_focus *focus)
{
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads)
		if (thread->states.count)
			return true;
	return false;
}

/* Scheduler events tell nothing about a window that they all lie outside of, nor about a process
 * that they never name although it worked, as when it lives in another pid namespace. */
static void check_scheduler_events(struct lm_focus *focus)
{
	const struct lm_thread_states *states = &focus->trace->thread_states;
	const struct lm_process_load *process = focus->subject->process;
	bool *has = focus->recorded.has;
	if (has[LM_DATA_SCHED] &&
	    (states->ts[0] > focus->window.to ||
	     states->ts[states->table.count - 1] < focus->window.from ||
	     (process && process->slices && !process->running && !has_states(focus))))
		has[LM_DATA_SCHED] = false;
}

int lm_focus_init_for_walks(struct lm_focus *focus, const struct lm_subject *subject,
			    const struct lm_catalog *catalog, struct lm_error *err)
{
	*focus = (struct lm_focus){
		.subject = subject, .trace = subject->trace, .catalog = catalog, .main = &no_thread
	};
	const struct lm_settings *settings = catalog->settings;
	struct lm_why *shared = focus->catalog->page_why;
	bool is_ready =
		lm_names_init(&focus->names, focus->trace->strings, settings->temp_prefix) &&
		lm_window_find(subject, settings, &focus->window) &&
		(focus->why = shared ? shared : calloc(1, sizeof(*focus->why)));
	if (!is_ready)
		return lm_fail_memory(err);
	return shared ? 0 : lm_why_init(focus->why, subject, settings, err);
}

int lm_focus_init(struct lm_focus *focus, const struct lm_subject *subject,
		  const struct lm_catalog *catalog, struct lm_error *err)
{
	int rc = lm_focus_init_for_walks(focus, subject, catalog, err);
	if (rc)
		return rc;
	if (!lm_recorded_find(subject, &focus->recorded) || !list_threads(focus) ||
	    !lm_focus_gather_states(focus) || !lm_focus_gather_slices(focus) ||
	    lm_names_failed(&focus->names))
		return lm_fail_memory(err);
	check_scheduler_events(focus);
	return 0;
}

void lm_focus_deinit(struct lm_focus *focus)
{
	lm_vec_for_each(struct lm_focus_thread, thread, &focus->threads) {
		lm_vec_deinit(&thread->slices);
		lm_vec_deinit(&thread->states);
	}
	lm_vec_deinit(&focus->threads);
	if (focus->why && focus->why != focus->catalog->page_why) {
		lm_why_deinit(focus->why);
		free(focus->why);
	}
	lm_vec_deinit(&focus->spells);
	free(focus->first_spells);
	free(focus->thread_places);
	free(focus->slice_rows);
	lm_table_deinit(&focus->slices.table);
	lm_table_deinit(&focus->groups.table);
	lm_names_deinit(&focus->names);
}

uint32_t lm_focus_slice_at(const struct lm_focus *focus, const struct lm_focus_thread *thread,
			   int64_t ts)
{
	size_t begun = 0;
	lm_bisect(begun, thread->slices.count,
		  focus->slices.ts[thread->slices.items[middle]] <= ts);
	uint32_t row = begun ? thread->slices.items[begun - 1] : LM_NONE;
	while (row != LM_NONE && lm_focus_slice_end(focus, row) <= ts)
		row = focus->slices.parent_id[row];
	return row;
}
