/* states.c - window_state: the clipped thread states; and window_state_group: their sums. */
#include "analysis/tables/tables.h"

/* Both tables begin with these columns. */
struct states {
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

#define COLUMN(field, type) LM_COLUMN(struct states, field, type, 0)
#define SHARED_COLUMNS \
	COLUMN(utid, ID), COLUMN(thread, STR), COLUMN(is_main, I8), COLUMN(state, STR), \
		COLUMN(io_wait, I8), COLUMN(blocked_function, STR)

static const struct lm_column state_columns[] = {
	SHARED_COLUMNS,
	COLUMN(thread_state_id, ID),
	COLUMN(ts, I64),
	COLUMN(dur, I64),
};

static const struct lm_column group_columns[] = {
	SHARED_COLUMNS,
	COLUMN(count, I64),
	COLUMN(total_dur, I64),
	COLUMN(max_dur, I64),
	LM_PRIVATE_COLUMN(struct states, longest_ts, I64),
};

static uint32_t add_row(struct states *states, const struct lm_thread_states *source,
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
	struct states *states = table;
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

static bool sum_thread(struct states *groups, const struct lm_thread_states *source,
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
	LM_RECIPE("window_state", struct states, state_columns, fill_states);

const struct lm_table_recipe lm_state_groups_recipe =
	LM_RECIPE("window_state_group", struct states, group_columns, fill_groups);
