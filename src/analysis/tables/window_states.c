/* window_states.c - window_state: the clipped thread states; and window_state_group: their sums. */
#include "analysis/tables/window_tables.h"

#define STATE_OF_THREAD \
	(utid, ID), (thread, STR), (is_main, I8), (state, STR), (io_wait, I8), \
		(blocked_function, STR)
LM_ROWS(state_rows, STATE_OF_THREAD, (thread_state_id, ID), (ts, I64), (dur, I64));
LM_ROWS(state_sums, STATE_OF_THREAD, (count, I64), (total_dur, I64), (max_dur, I64),
	(_longest_ts, I64));

/* Sets those columns in either table. */
#define SET_STATE(rows, row, owner, source, id) \
	((rows)->utid[row] = (owner)->utid, (rows)->thread[row] = (owner)->name, \
	 (rows)->is_main[row] = (owner)->is_main, (rows)->state[row] = (source)->state[id], \
	 (rows)->io_wait[row] = (source)->io_wait[id], \
	 (rows)->blocked_function[row] = lm_blocked_function(source, id))

static int fill_states(const struct lm_table_job *job)
{
	struct lm_focus *focus = job->context;
	struct state_rows *states = job->rows;
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads) {
		lm_vec_for_each(const struct lm_state, state, &thread->states) {
			uint32_t row = lm_table_add(&states->table);
			SET_STATE(states, row, thread, &focus->trace->thread_states, state->row);
			states->thread_state_id[row] = state->row;
			states->ts[row] = state->ts;
			states->dur[row] = state->end - state->ts;
		}
	}
	return 0;
}

static bool sum_thread(struct state_sums *groups, const struct lm_thread_states *source,
		       const struct lm_focus_thread *thread, struct lm_map *rows)
{
	lm_vec_for_each(const struct lm_state, state, &thread->states) {
		uint64_t kind =
			lm_pair(source->state[state->row], (uint8_t)source->io_wait[state->row]);
		uint64_t place = lm_pair(thread->utid, lm_blocked_function(source, state->row));
		uint32_t row = lm_map_get(rows, kind, place);
		if (row == LM_NONE) {
			row = lm_table_add(&groups->table);
			SET_STATE(groups, row, thread, source, state->row);
			groups->count[row] = groups->total_dur[row] = groups->max_dur[row] = 0;
			if (!lm_map_put(rows, kind, place, row))
				return false;
		}
		int64_t dur = state->end - state->ts;
		if (dur > groups->max_dur[row])
			groups->_longest_ts[row] = state->ts;
		groups->count[row]++;
		groups->total_dur[row] = lm_add_time(groups->total_dur[row], dur);
		groups->max_dur[row] = LM_MAX(groups->max_dur[row], dur);
	}
	return true;
}

static int fill_groups(const struct lm_table_job *job)
{
	struct lm_focus *focus = job->context;
	struct lm_map rows = { 0 };
	bool has_room = true;
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads)
		has_room = has_room &&
			   sum_thread(job->rows, &focus->trace->thread_states, thread, &rows);
	lm_map_deinit(&rows);
	return has_room ? 0 : lm_fail_memory(job->err);
}

const struct lm_computed_table lm_states_table =
	LM_COMPUTED("window_state", state_rows, fill_states);

const struct lm_computed_table lm_state_groups_table =
	LM_COMPUTED("window_state_group", state_sums, fill_groups);
