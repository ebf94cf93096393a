/* callers.c - window_caller: each group of slices, split by the family of the parent. */
#include <stdlib.h>

#include "analysis/tables/tables.h"

struct rows {
	struct lm_table table;
	uint32_t *group_id;
	lm_str *caller;
	int64_t *caller_count, *count, *total_dur, *min_dur, *max_dur;
	int8_t *is_claimed, *is_unfinished;
	uint32_t *longest_slice_id;
};

static const struct lm_column columns[] = {
	LM_OFFER(group_id, ID),	     LM_OFFER(caller, STR),
	LM_OFFER(caller_count, I64), LM_OFFER(count, I64),
	LM_OFFER(total_dur, I64),    LM_OFFER(min_dur, I64),
	LM_OFFER(max_dur, I64),	     LM_OFFER(is_claimed, I8),
	LM_OFFER(is_unfinished, I8), LM_OFFER_PRIVATE(longest_slice_id, ID),
};

static bool add_call(struct lm_focus *focus, uint32_t slice, struct rows *callers,
		     struct lm_map *rows)
{
	const struct lm_focus_slices *slices = &focus->slices;
	uint32_t parent = slices->parent_id[slice], group = slices->group_id[slice];
	bool is_claimed =
		slices->is_claimed[slice] || (parent != LM_NONE && slices->is_claimed[parent]);
	uint64_t key = lm_pair(parent == LM_NONE ? LM_NONE : slices->group_id[parent], is_claimed);
	uint32_t row = lm_map_get(rows, group, key);
	int64_t dur = slices->dur[slice];
	if (row == LM_NONE) {
		row = lm_table_add_null(&callers->table);
		callers->group_id[row] = group;
		callers->count[row] = callers->total_dur[row] = 0;
		callers->min_dur[row] = callers->max_dur[row] = dur;
		callers->is_claimed[row] = is_claimed;
		callers->is_unfinished[row] = false;
		if (!lm_map_put(rows, group, key, row))
			return false;
	}
	if (parent != LM_NONE)
		lm_names_respell(&focus->names, &callers->caller[row], slices->name[parent]);
	if (!callers->count[row]++ || dur > callers->max_dur[row])
		callers->longest_slice_id[row] = slices->slice_id[slice];
	callers->total_dur[row] = lm_add_time(callers->total_dur[row], dur);
	callers->min_dur[row] = LM_MIN(callers->min_dur[row], dur);
	callers->max_dur[row] = LM_MAX(callers->max_dur[row], dur);
	callers->is_unfinished[row] |= slices->is_unfinished[slice];
	return true;
}

static bool count_callers(struct rows *callers, uint32_t groups)
{
	uint32_t(*counts)[2] = calloc((size_t)groups + 1, sizeof(*counts));
	if (!counts)
		return false;
	for (uint32_t row = 0; row < callers->table.count; row++)
		counts[callers->group_id[row]][callers->is_claimed[row]]++;
	for (uint32_t row = 0; row < callers->table.count; row++)
		callers->caller_count[row] =
			counts[callers->group_id[row]][callers->is_claimed[row]];
	free(counts);
	return true;
}

static bool fill(struct lm_focus *focus, void *table)
{
	struct lm_map rows = { 0 };
	bool has_room = true;
	for (uint32_t slice = 0; slice < focus->slices.table.count && has_room; slice++)
		has_room =
			focus->slices.is_recursive[slice] || add_call(focus, slice, table, &rows);
	lm_map_deinit(&rows);
	return has_room && count_callers(table, focus->groups.table.count);
}

const struct lm_table_recipe lm_callers_recipe = LM_RECIPE("window_caller", columns, fill);
