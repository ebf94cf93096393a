/* sleeps.c - main_thread_sleep: each time the main thread slept, where, and who woke it. */
#include "analysis/tables/window_tables.h"

LM_ROWS(sleep_rows, (ts, I64), (dur, I64), (state, STR), (io_wait, I8), (blocked_function, STR),
	(slice, STR), (is_idle, I8), (is_polling, I8), (waker_utid, ID), (waker_in_process, I8),
	(waker, STR), (waker_slice, STR));

/* Outside every slice, a looper and a program that traces its work are between jobs. Within a
 * window that the user chose, though, the next job may be what the user waits for. */
static bool polls_outside_slices(const struct lm_focus *focus)
{
	return !lm_window_is_chosen(&focus->window) &&
	       (focus->recorded.is_android || focus->slices.table.count);
}

static void set_slice(const struct lm_focus *focus, struct sleep_rows *sleeps, uint32_t row)
{
	uint32_t slice = lm_focus_slice_at(focus, focus->main, sleeps->ts[row]);
	sleeps->slice[row] = slice == LM_NONE ? LM_STR_NULL : focus->slices.name[slice];
	sleeps->is_idle[row] = slice == LM_NONE || focus->slices.is_idle[slice] ||
			       lm_focus_slice_spans_trace(focus, slice);
	sleeps->is_polling[row] =
		slice == LM_NONE ? polls_outside_slices(focus) : focus->slices.is_idle[slice];
}

static void set_waker(const struct lm_focus *focus, struct sleep_rows *sleeps, uint32_t row,
		      uint32_t next_state)
{
	const struct lm_thread_states *states = &focus->trace->thread_states;
	uint32_t utid = lm_waker_of(&focus->why->walk.clues, next_state);
	const struct lm_focus_thread *waker = lm_focus_thread(focus, utid);
	/* Just before the wakeup, which is often the last thing that a slice does. */
	uint32_t slice =
		waker ? lm_focus_slice_at(focus, waker, states->ts[next_state] - 1) : LM_NONE;
	sleeps->waker_utid[row] = utid;
	sleeps->waker_in_process[row] = waker && !waker->is_main;
	sleeps->waker[row] = waker	       ? waker->name
			     : utid != LM_NONE ? focus->trace->threads.name[utid]
					       : LM_STR_NULL;
	sleeps->waker_slice[row] = slice == LM_NONE ? LM_STR_NULL : focus->slices.name[slice];
}

static int fill(const struct lm_table_job *job)
{
	struct lm_focus *focus = job->context;
	struct sleep_rows *sleeps = job->rows;
	const struct lm_thread_states *states = &focus->trace->thread_states;
	lm_vec_for_each(const struct lm_state, state, &focus->main->states) {
		if (state->part != LM_PART_SLEEPING && state->part != LM_PART_KERNEL &&
		    state->part != LM_PART_IO)
			continue;
		uint32_t row = lm_table_add(&sleeps->table);
		sleeps->ts[row] = state->ts;
		sleeps->dur[row] = state->end - state->ts;
		sleeps->state[row] = states->state[state->row];
		sleeps->io_wait[row] = states->io_wait[state->row];
		sleeps->blocked_function[row] = lm_blocked_function(states, state->row);
		set_slice(focus, sleeps, row);
		set_waker(focus, sleeps, row, state->next_row);
	}
	return 0;
}

const struct lm_computed_table lm_sleeps_table = LM_COMPUTED("main_thread_sleep", sleep_rows, fill);
