/* slices.c - the stack of slices on each track, which gives a slice its depth and its parent.
 *
 * A slice whose length is known at its start stays on the stack until a later event lies past it.
 */
#include "model/trackers.h"

static void pop(struct lm_track_work *stack, const struct lm_slices *slices)
{
	stack->finished -= slices->dur[stack->top] != LM_OPEN;
	stack->top = slices->parent_id[stack->top];
}

/* Pops `parent` and all above it, cutting those to its end. */
static void pop_through(struct lm_model *model, struct lm_track_work *stack, uint32_t parent)
{
	struct lm_slices *slices = &model->trace->slices;
	int64_t end = slices->ts[parent] + slices->dur[parent];
	for (uint32_t id = LM_NONE; id != parent;) {
		id = stack->top;
		pop(stack, slices);
		slices->dur[id] = LM_MAX(end - slices->ts[id], 0);
	}
	lm_model_count(model, LM_STAT_MISPLACED_END);
}

/* Pops the finished slices that an event at `ts` lies past. Returns whether a slice of length
 * `dur` begun there ends within those that remain. */
static bool settle(struct lm_model *model, struct lm_track_work *stack, int64_t ts, int64_t dur)
{
	const struct lm_slices *slices = &model->trace->slices;
	bool holds_open = false;
	uint32_t id = stack->top;
	for (uint32_t left = stack->finished; left; id = slices->parent_id[id]) {
		if (slices->dur[id] == LM_OPEN) {
			holds_open = true;
			continue;
		}
		left--;
		int64_t end = slices->ts[id] + slices->dur[id];
		/* An instant nests in one at the same time; an open child may yet end right here.
		 */
		bool stays_at_end = holds_open || (!slices->dur[id] && !dur);
		if (end < ts || (end == ts && !stays_at_end)) {
			/* Where a child outlasts its parent, Perfetto pops the child instead. */
			if (holds_open)
				pop_through(model, stack, id);
			else
				pop(stack, slices);
			holds_open = false;
		} else if (!holds_open && dur != LM_OPEN && ts + dur > end) {
			return false;
		}
	}
	return true;
}

bool lm_slice_fits(struct lm_model *model, uint32_t track, int64_t ts, int64_t dur)
{
	return settle(model, &model->tracks.items[track], ts, dur);
}

static uint32_t drop(struct lm_model *model, enum lm_stat reason, int64_t ts)
{
	lm_stats_add_range(&model->trace->source->stats,
			   (struct lm_stat_count){ reason, LM_NO_INDEX, 1, ts, ts });
	return LM_NONE;
}

uint32_t lm_slice_add(struct lm_model *model, uint32_t track, int64_t ts, int64_t dur,
		      struct lm_slice_label label)
{
	struct lm_slices *slices = &model->trace->slices;
	struct lm_track_work *stack = &model->tracks.items[track];
	if (stack->finished && !settle(model, stack, ts, dur))
		return drop(model, LM_STAT_OVERLAPPING_SLICES, ts);
	int depth = stack->top == LM_NONE ? 0 : slices->depth[stack->top] + 1;
	if (depth >= LM_MOST_DEPTH) {
		stack->too_deep += dur == LM_OPEN;
		return drop(model, LM_STAT_TOO_DEEP, ts);
	}

	uint32_t id = lm_model_row(model, &slices->table);
	if (model->failed)
		return LM_NONE;
	slices->ts[id] = ts;
	slices->dur[id] = dur;
	slices->track_id[id] = track;
	slices->category[id] = label.category;
	slices->name[id] = label.name;
	slices->depth[id] = (int16_t)depth;
	slices->parent_id[id] = stack->top;
	slices->arg_set_id[id] = LM_NONE;
	stack->top = id;
	stack->finished += dur != LM_OPEN;
	if (stack->waiting_flow != LM_NONE)
		lm_flows_on_slice(model, track, id);
	return id;
}

uint32_t lm_slice_find_open(const struct lm_model *model, uint32_t track,
			    struct lm_slice_label label)
{
	const struct lm_slices *slices = &model->trace->slices;
	uint32_t id = model->tracks.items[track].top;
	for (; id != LM_NONE; id = slices->parent_id[id])
		if (slices->dur[id] == LM_OPEN &&
		    (!label.category || label.category == slices->category[id]) &&
		    (!label.name || !slices->name[id] || label.name == slices->name[id]))
			break;
	return id;
}

uint32_t lm_slice_end(struct lm_model *model, uint32_t track, int64_t ts,
		      struct lm_slice_label label)
{
	struct lm_slices *slices = &model->trace->slices;
	struct lm_track_work *stack = &model->tracks.items[track];
	if (stack->too_deep) {
		stack->too_deep--;
		return LM_NONE;
	}
	if (stack->finished)
		settle(model, stack, ts, LM_OPEN);
	uint32_t id = lm_slice_find_open(model, track, label);
	if (id == LM_NONE)
		return id;
	slices->dur[id] = ts - slices->ts[id];
	stack->finished++;
	if (id == stack->top)
		pop(stack, slices);
	return id;
}

void lm_slice_add_args(struct lm_model *model, uint32_t slice, enum lm_args_kind kind,
		       uint64_t value)
{
	if (slice != LM_NONE && (value || kind != LM_ARGS_SOURCE))
		lm_model_kept(model, lm_arg_sets_add(model->trace->arg_sets,
						     &model->trace->slices.arg_set_id[slice], kind,
						     value));
}
