/* focus_slices.c - the process's slices in the window: self time, recursion and groups. */
#include <stdlib.h>

#include "analysis/focus.h"
#include "base/sort.h"

#define SLICE(field, type) LM_COLUMN(struct lm_focus_slices, field, type, 0)
static const struct lm_column slice_columns[] = {
	SLICE(slice_id, ID),   SLICE(ts, I64),		 SLICE(dur, I64),
	SLICE(self_dur, I64),  SLICE(name, STR),	 SLICE(depth, I16),
	SLICE(parent_id, ID),  SLICE(group_id, ID),	 SLICE(utid, ID),
	SLICE(thread, STR),    SLICE(is_main, I8),	 SLICE(is_recursive, I8),
	SLICE(is_claimed, I8), SLICE(is_unfinished, I8),
};

#define GROUP(field, type) LM_COLUMN(struct lm_focus_groups, field, type, 0)
static const struct lm_column group_columns[] = {
	GROUP(name, STR),
	GROUP(thread, STR),
	GROUP(is_main, I8),
	GROUP(count, I64),
	GROUP(nonzero_count, I64),
	GROUP(total_dur, I64),
	GROUP(self_dur, I64),
	GROUP(max_dur, I64),
	GROUP(median_dur, I64),
	GROUP(is_unfinished, I8),
	LM_PRIVATE_COLUMN(struct lm_focus_groups, longest_slice_id, ID),
};

enum claim {
	CLAIM_UNKNOWN,
	CLAIM_NO,
	CLAIM_YES
};

struct gatherer {
	struct lm_focus *focus;
	uint32_t *rows;		 /* by slice id: its row plus one, or 0 */
	uint8_t *claims;	 /* by name */
	struct lm_map outermost; /* (family, track) to the latest row that was not recursive */
	struct lm_map groups;	 /* (family, the thread's family and is_main) */
};

static bool is_claimed(struct gatherer *gatherer, lm_str name)
{
	uint8_t *claim = &gatherer->claims[name];
	if (*claim == CLAIM_UNKNOWN) {
		const char *text = lm_str_text(gatherer->focus->trace->strings, name);
		*claim = CLAIM_NO;
		lm_vec_for_each(const struct lm_detector, each,
				&gatherer->focus->catalog->detectors)
			if (!each->is_off && lm_detector_matches(each, LM_MASK_NAME, text) &&
			    !lm_detector_matches(each, LM_MASK_SKIP, text))
				*claim = CLAIM_YES;
	}
	return *claim == CLAIM_YES;
}

/* LM_NONE when out of memory. */
static uint32_t find_group(struct gatherer *gatherer, lm_str family,
			   const struct lm_focus_thread *thread)
{
	uint64_t threads = lm_pair(thread->family, thread->is_main);
	uint32_t group = lm_map_get(&gatherer->groups, family, threads);
	if (group != LM_NONE)
		return group;
	struct lm_focus_groups *groups = &gatherer->focus->groups;
	group = lm_table_add_null(&groups->table);
	groups->is_main[group] = thread->is_main;
	groups->count[group] = groups->nonzero_count[group] = 0;
	groups->total_dur[group] = groups->self_dur[group] = groups->max_dur[group] = 0;
	groups->is_unfinished[group] = false;
	return lm_map_put(&gatherer->groups, family, threads, group) ? group : LM_NONE;
}

/* Sets the row's group_id and is_recursive. */
static bool place_in_group(struct gatherer *gatherer, uint32_t row, uint32_t track,
			   const struct lm_focus_thread *thread)
{
	struct lm_focus *focus = gatherer->focus;
	struct lm_focus_slices *slices = &focus->slices;
	lm_str family = lm_names_family(&focus->names, slices->name[row]);
	uint32_t outer = lm_map_get(&gatherer->outermost, family, track);
	slices->group_id[row] =
		outer == LM_NONE ? find_group(gatherer, family, thread) : slices->group_id[outer];
	slices->is_recursive[row] = outer != LM_NONE && slices->depth[row] > slices->depth[outer] &&
				    slices->ts[row] < lm_focus_slice_end(focus, outer);
	return slices->group_id[row] != LM_NONE &&
	       (slices->is_recursive[row] || lm_map_put(&gatherer->outermost, family, track, row));
}

static bool add_slice(struct gatherer *gatherer, uint32_t id, struct lm_focus_thread *thread)
{
	struct lm_focus *focus = gatherer->focus;
	struct lm_focus_slices *slices = &focus->slices;
	const struct lm_slices *source = &focus->trace->slices;
	int64_t ts = source->ts[id], end = lm_window_slice_end(&focus->window, source, id);
	uint32_t parent = source->parent_id[id];
	parent = parent == LM_NONE ? LM_NONE : gatherer->rows[parent] - 1;
	/* A child takes its time from the parent even if it lies outside the window itself. */
	if (parent != LM_NONE) {
		int64_t shared =
			lm_overlap(ts, end, slices->ts[parent], lm_focus_slice_end(focus, parent));
		slices->self_dur[parent] = LM_MAX(slices->self_dur[parent] - shared, 0);
	}
	if (!lm_window_holds(&focus->window, ts, end))
		return true;

	uint32_t row = lm_table_add(&slices->table);
	gatherer->rows[id] = row + 1;
	slices->slice_id[row] = id;
	slices->ts[row] = ts;
	slices->dur[row] = slices->self_dur[row] = end - ts;
	slices->name[row] = lm_names_shown(&focus->names, source->name[id]);
	slices->depth[row] = source->depth[id];
	slices->parent_id[row] = parent;
	slices->utid[row] = thread->utid;
	slices->thread[row] = thread->name;
	slices->is_main[row] = thread->is_main;
	slices->is_claimed[row] = is_claimed(gatherer, slices->name[row]);
	slices->is_unfinished[row] = source->dur[id] < 0;
	return !slices->table.failed && lm_vec_append(&thread->slices, row) &&
	       place_in_group(gatherer, row, source->track_id[id], thread);
}

static void sum_groups(struct lm_focus *focus)
{
	const struct lm_focus_slices *slices = &focus->slices;
	struct lm_focus_groups *groups = &focus->groups;
	for (uint32_t row = 0; row < slices->table.count; row++) {
		uint32_t group = slices->group_id[row];
		lm_names_respell(&focus->names, &groups->name[group], slices->name[row]);
		lm_names_respell(&focus->names, &groups->thread[group], slices->thread[row]);
		groups->self_dur[group] =
			lm_add_time(groups->self_dur[group], slices->self_dur[row]);
		groups->is_unfinished[group] |= slices->is_unfinished[row];
		if (slices->is_recursive[row])
			continue;
		if (!groups->count[group]++ || slices->dur[row] > groups->max_dur[group])
			groups->longest_slice_id[group] = slices->slice_id[row];
		groups->nonzero_count[group] += slices->dur[row] > 0;
		groups->total_dur[group] = lm_add_time(groups->total_dur[group], slices->dur[row]);
		groups->max_dur[group] = LM_MAX(groups->max_dur[group], slices->dur[row]);
	}
}

/* Lays the durations out group by group, and sorts each group's. */
static bool find_medians(struct lm_focus *focus)
{
	const struct lm_focus_slices *slices = &focus->slices;
	struct lm_focus_groups *groups = &focus->groups;
	struct lm_keyed *durations = malloc((slices->table.count + 1) * sizeof(*durations));
	uint32_t *ends = calloc(groups->table.count + 1, sizeof(*ends));
	bool has_room = durations && ends;
	for (uint32_t group = 1; has_room && group < groups->table.count; group++)
		ends[group] = ends[group - 1] + (uint32_t)groups->nonzero_count[group - 1];
	for (uint32_t row = 0; has_room && row < slices->table.count; row++)
		if (slices->dur[row] && !slices->is_recursive[row])
			durations[ends[slices->group_id[row]]++].key = slices->dur[row];
	for (uint32_t group = 0; has_room && group < groups->table.count; group++) {
		size_t count = (size_t)groups->nonzero_count[group];
		struct lm_keyed *first = durations + ends[group] - count;
		has_room = lm_sort_keyed(first, count);
		if (count)
			groups->median_dur[group] = first[(count - 1) / 2].key;
	}
	free(durations);
	free(ends);
	return has_room;
}

bool lm_focus_gather_slices(struct lm_focus *focus)
{
	const struct lm_trace *trace = focus->trace;
	struct gatherer gatherer = {
		.focus = focus,
		.rows = calloc(trace->slices.table.count + 1, sizeof(*gatherer.rows)),
		.claims = calloc(focus->names.count, sizeof(*gatherer.claims)),
	};
	bool has_room =
		gatherer.rows && gatherer.claims &&
		lm_table_init(&focus->slices.table, slice_columns, LM_COUNT(slice_columns)) &&
		lm_table_init(&focus->groups.table, group_columns, LM_COUNT(group_columns));
	for (size_t i = 0; has_room && i < focus->subject->slices.count; i++) {
		uint32_t id = focus->subject->slices.items[i];
		struct lm_focus_thread *thread = lm_focus_thread(focus, lm_slice_utid(trace, id));
		has_room = !thread || add_slice(&gatherer, id, thread);
	}
	free(gatherer.rows);
	free(gatherer.claims);
	lm_map_deinit(&gatherer.outermost);
	lm_map_deinit(&gatherer.groups);
	if (!has_room || focus->groups.table.failed)
		return false;
	sum_groups(focus);
	return find_medians(focus);
}
