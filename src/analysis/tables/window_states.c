/* window_states.c - window_state: the clipped thread states; and window_state_group: their sums. */
#include "analysis/tables/window_tables.h"

/* Both tables begin with these columns. */
#define LM_ROWS struct state_rows
struct state_rows {
	struct lm_table table;
	uint32_t *utid;
	lm_str *thread;
	int8_t *is_main;
	lm_str *state;
	int8_t *io_wait;
	lm_str *blocked_function;

	uint32_t *thread_state_id;
	int64_t *ts, *dur;

	int64_t *count, *total_dur, *max_dur, *longest_ts;
};

#define SHARED_COLUMNS \
	LM_OFFER(utid, ID), LM_OFFER(thread, STR), LM_OFFER(is_main, I8), LM_OFFER(state, STR), \
		LM_OFFER(io_wait, I8), LM_OFFER(blocked_function, STR)

static const struct lm_column state_columns[] = {
	SHARED_COLUMNS,
	LM_OFFER(thread_state_id, ID),
	LM_OFFER(ts, I64),
	LM_OFFER(dur, I64),
};

static const struct lm_column group_columns[] = {
	SHARED_COLUMNS,
	LM_OFFER(count, I64),
	LM_OFFER(total_dur, I64),
	LM_OFFER(max_dur, I64),
	LM_OFFER_PRIVATE(longest_ts, I64),
};

static uint32_t add_row(struct state_rows *states, const struct lm_thread_states *source,
			const struct lm_focus_thread *thread, uint32_t id)
{
	uint32_t row = lm_table_add(&states->table);
	states->utid[row] = thread->utid;
	states->thread[row] = thread->name;
	states->is_main[row] = thread->is_main;
	states->state[row] = source->state[id];
	states->io_wait[row] = source->io_wait[id];
	states->blocked_function[row] = lm_blocked_function(source, id);
	return row;
}

static bool fill_states(struct lm_focus *focus, void *table)
{
	struct state_rows *states = table;
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads) {
		lm_vec_for_each(const struct lm_state, state, &thread->states) {
			uint32_t row =
				add_row(states, &focus->trace->thread_states, thread, state->row);
			states->thread_state_id[row] = state->row;
			states->ts[row] = state->ts;
			states->dur[row] = state->end - state->ts;
		}
	}
	return true;
}

static bool sum_thread(struct state_rows *groups, const struct lm_thread_states *source,
		       const struct lm_focus_thread *thread, struct lm_map *rows)
{
	lm_vec_for_each(const struct lm_state, state, &thread->states) {
		uint64_t kind =
			lm_pair(source->state[state->row], (uint8_t)source->io_wait[state->row]);
		uint64_t place = lm_pair(thread->utid, lm_blocked_function(source, state->row));
		uint32_t row = lm_map_get(rows, kind, place);
		if (row == LM_NONE) {
			row = add_row(groups, source, thread, state->row);
			groups->count[row] = groups->total_dur[row] = groups->max_dur[row] = 0;
			if (!lm_map_put(rows, kind, place, row))
				return false;
		}
		int64_t dur = state->end - state->ts;
		if (dur > groups->max_dur[row])
			groups->longest_ts[row] = state->ts;
		groups->count[row]++;
		groups->total_dur[row] = lm_add_time(groups->total_dur[row], dur);
		groups->max_dur[row] = LM_MAX(groups->max_dur[row], dur);
	}
	return true;
}

static bool fill_groups(struct lm_focus *focus, void *table)
{
	struct lm_map rows = { 0 };
	bool has_room = true;
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads)
		has_room =
			has_room && sum_thread(table, &focus->trace->thread_states, thread, &rows);
	lm_map_deinit(&rows);
	return has_room;
}

const struct lm_table_recipe lm_states_recipe =
	LM_RECIPE("window_state", state_columns, fill_states);

const struct lm_table_recipe lm_state_groups_recipe =
	LM_RECIPE("window_state_group", group_columns, fill_groups);
