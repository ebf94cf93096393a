/* callers.c - window_caller: each group of slices, split by the family of the parent. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/tables/window_tables.h"
#include "source/java_frame.h"

LM_ROWS(caller_rows, (group_id, ID), (caller, STR), (caller_count, I64), (count, I64),
	(total_dur, I64), (min_dur, I64), (max_dur, I64), (is_claimed, I8), (is_unfinished, I8),
	(is_clipped, I8), (is_once_a_frame, I8), (_longest_slice_id, ID));

/* Kotlin resumes a suspended "a.B.load" by calling it again, from "a.B$load$1.invokeSuspend". */
static bool is_resumption(const struct lm_focus *focus, uint32_t slice)
{
	uint32_t parent = focus->slices.parent_id[slice];
	if (parent == LM_NONE)
		return false;
	struct lm_span caller = lm_focus_slice_name(focus, parent);
	if (!lm_span_find(caller, ".invokeSuspend"))
		return false;
	struct lm_span name = lm_focus_slice_name(focus, slice);
	struct lm_span symbol = lm_span_split(&name, '(');
	const char *space = memrchr(symbol.at, ' ', symbol.size); /* after a return type */
	symbol = space ? lm_span_between(space + 1, lm_span_end(symbol)) : symbol;
	struct lm_span owner = lm_java_class(symbol), mangled = lm_java_method(symbol);
	struct lm_span method = lm_span_split(&mangled, '-');
	lm_span_skip(&method, "access$");
	method = lm_span_split(&(struct lm_span){ method.at, method.size }, '$');
	char continuation[512];
	snprintf(continuation, sizeof(continuation), "%.*s$%.*s$", LM_SPAN_ARG(owner),
		 LM_SPAN_ARG(method));
	return lm_span_find(caller, continuation);
}

static bool add_call(struct lm_focus *focus, uint32_t slice, struct caller_rows *callers,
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
		callers->is_unfinished[row] = callers->is_clipped[row] = false;
		if (!lm_map_put(rows, group, key, row))
			return false;
	}
	if (parent != LM_NONE)
		lm_names_respell(&focus->names, &callers->caller[row], slices->name[parent]);
	if (!callers->count[row]++ || dur > callers->max_dur[row])
		callers->_longest_slice_id[row] = slices->slice_id[slice];
	callers->total_dur[row] = lm_add_time(callers->total_dur[row], dur);
	callers->min_dur[row] = LM_MIN(callers->min_dur[row], dur);
	callers->max_dur[row] = LM_MAX(callers->max_dur[row], dur);
	callers->is_unfinished[row] |= slices->is_unfinished[slice];
	callers->is_clipped[row] |= slices->is_clipped[slice];
	return true;
}

static bool count_callers(struct caller_rows *callers, uint32_t groups)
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

static bool is_frame(const struct lm_focus *focus, uint32_t slice)
{
	return lm_span_starts(lm_focus_slice_name(focus, slice), "Choreographer#doFrame") ||
	       (focus->slices.parent_id[slice] == LM_NONE &&
		lm_span_is(lm_str_span(focus->trace->strings, focus->slices.thread[slice]),
			   "RenderThread"));
}

/* Work that each frame needs anew is not repeated, whichever way the frames reach it. */
static bool find_once_a_frame(const struct lm_focus *focus, struct caller_rows *callers)
{
	const struct lm_focus_slices *slices = &focus->slices;
	/* Both hold a frame's row plus one, or 0; a group that is not once a frame, LM_NONE. */
	uint32_t *frames = calloc((size_t)slices->table.count + 1, sizeof(*frames));
	uint32_t *latest = calloc((size_t)focus->groups.table.count + 1, sizeof(*latest));
	bool has_room = frames && latest;
	for (uint32_t slice = 0; has_room && slice < slices->table.count; slice++) {
		uint32_t parent = slices->parent_id[slice],
			 *seen = &latest[slices->group_id[slice]];
		frames[slice] = parent != LM_NONE && frames[parent] ? frames[parent]
				: is_frame(focus, slice)	    ? slice + 1
								    : 0;
		if (!slices->is_recursive[slice])
			*seen = frames[slice] > *seen ? frames[slice] : LM_NONE;
	}
	for (uint32_t row = 0; has_room && row < callers->table.count; row++)
		callers->is_once_a_frame[row] = latest[callers->group_id[row]] != LM_NONE;
	free(frames);
	free(latest);
	return has_room;
}

static int fill(const struct lm_table_job *job)
{
	struct lm_focus *focus = job->context;
	struct lm_map rows = { 0 };
	bool has_room = true;
	for (uint32_t slice = 0; slice < focus->slices.table.count && has_room; slice++)
		has_room = focus->slices.is_recursive[slice] || is_resumption(focus, slice) ||
			   add_call(focus, slice, job->rows, &rows);
	lm_map_deinit(&rows);
	has_room = has_room && count_callers(job->rows, focus->groups.table.count) &&
		   find_once_a_frame(focus, job->rows);
	return has_room ? 0 : lm_fail_memory(job->err);
}

const struct lm_computed_table lm_callers_table = LM_COMPUTED("window_caller", caller_rows, fill);
