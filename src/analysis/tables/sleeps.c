/* sleeps.c - main_thread_sleep: each time the main thread slept, where, and who woke it. */
#include "analysis/tables/tables.h"

struct sleeps {
	struct lm_table table;
	int64_t *ts, *dur;
	lm_str *state;
	int8_t *io_wait;
	lm_str *blocked_function, *slice;
	int8_t *is_idle;
	uint32_t *waker_utid;
	int8_t *waker_in_process;
	lm_str *waker, *waker_slice;
};

#define COLUMN(field, type) LM_COLUMN(struct sleeps, field, type, 0)
static const struct lm_column columns[] = {
	COLUMN(ts, I64),
	COLUMN(dur, I64),
	COLUMN(state, STR),
	COLUMN(io_wait, I8),
	COLUMN(blocked_function, STR),
	COLUMN(slice, STR),
	COLUMN(is_idle, I8),
	COLUMN(waker_utid, ID),
	COLUMN(waker_in_process, I8),
	COLUMN(waker, STR),
	COLUMN(waker_slice, STR),
};

static void set_slice(const struct lm_focus *focus, struct sleeps *sleeps, uint32_t row)
{
	uint32_t slice = lm_focus_slice_at(focus, focus->main, sleeps->ts[row]);
	sleeps->slice[row] = slice == LM_NONE ? LM_STR_NULL : focus->slices.name[slice];
	/* A slice around the whole window is a marker, and says nothing of one sleep. */
	sleeps->is_idle[row] =
		slice == LM_NONE || (focus->slices.ts[slice] <= focus->window.from &&
				     lm_focus_slice_end(focus, slice) >= focus->window.to);
}

static void set_waker(const struct lm_focus *focus, struct sleeps *sleeps, uint32_t row,
		      uint32_t next_state)
{
	const struct lm_thread_states *states = &focus->trace->thread_states;
	/* An interrupt borrows the name of whichever thread it stopped. */
	bool is_known = next_state != LM_NONE && states->irq_context[next_state] != 1;
	uint32_t utid = is_known ? states->waker_utid[next_state] : LM_NONE;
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

static bool fill(struct lm_focus *focus, void *table)
{
	struct sleeps *sleeps = table;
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
	return true;
}

const struct lm_table_recipe lm_sleeps_recipe =
	LM_RECIPE("main_thread_sleep", struct sleeps, columns, fill);
