/* slices.c - the stack of slices on each track, which gives a slice its depth and its parent.
 *
 * A slice whose length is known at its start stays on the stack until a later event lies past it.
 * One that is still open then is cut to that end, and gets its own end back if that comes.
 */
#include "model/trackers.h"

/* Instants of one time nest, as in Perfetto, down to here. The rest lie side by side. */
#define DEEPEST_NESTED_INSTANT 32

static void pop(struct lm_track_work *stack, const struct lm_slices *slices)
{
	stack->finished -= slices->dur[stack->top] != LM_OPEN;
	stack->top = slices->parent_id[stack->top];
}

/* The list stays in the order of the slices, latest first. */
static void note_cut(struct lm_model *model, struct lm_track_work *stack, uint32_t slice)
{
	if (!lm_model_kept(model, lm_vec_push(&model->cut_slices)))
		return;
	struct lm_cut_slice *cuts = model->cut_slices.items;
	uint32_t *link = &stack->cut_short;
	for (int left = LM_MOST_DEPTH; left && *link && cuts[*link - 1].slice > slice; left--)
		link = &cuts[*link - 1].earlier;
	*lm_vec_last(&model->cut_slices) = (struct lm_cut_slice){ slice, *link };
	*link = (uint32_t)model->cut_slices.count;
	lm_model_count(model, LM_STAT_MISPLACED_END);
}

/* Pops `parent` and all above it, cutting the open ones to its end. */
static void pop_through(struct lm_model *model, struct lm_track_work *stack, uint32_t parent)
{
	struct lm_slices *slices = &model->trace->slices;
	int64_t end = slices->ts[parent] + slices->dur[parent];
	for (uint32_t id = LM_NONE; id != parent;) {
		id = stack->top;
		pop(stack, slices);
		if (slices->dur[id] == LM_OPEN) {
			slices->dur[id] = LM_MAX(end - slices->ts[id], 0);
			note_cut(model, stack, id);
		}
	}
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
		/* An open child may yet end right here. */
		bool stays_at_end =
			(holds_open && dur <= 0) ||
			(!slices->dur[id] && !dur && slices->depth[id] < DEEPEST_NESTED_INSTANT);
		if (end < ts || (end == ts && !stays_at_end)) {
			pop_through(model, stack, id);
			holds_open = false;
		} else if (end > ts) {
			return ts + dur <= end; /* those around it end no sooner */
		}
	}
	return true;
}

static int next_depth(const struct lm_slices *slices, const struct lm_track_work *stack)
{
	return stack->top == LM_NONE ? 0 : slices->depth[stack->top] + 1;
}

bool lm_slice_fits(struct lm_model *model, uint32_t track, int64_t ts, int64_t dur)
{
	struct lm_track_work *stack = &model->tracks.items[track];
	return settle(model, stack, ts, dur) &&
	       next_depth(&model->trace->slices, stack) < LM_MOST_DEPTH;
}

uint32_t lm_slice_around(const struct lm_model *model, uint32_t track, int64_t ts)
{
	const struct lm_slices *slices = &model->trace->slices;
	uint32_t id = model->tracks.items[track].top;
	while (id != LM_NONE && slices->dur[id] != LM_OPEN && slices->ts[id] + slices->dur[id] < ts)
		id = slices->parent_id[id];
	return id;
}

static inline void push(struct lm_model *model, uint32_t track, uint32_t id)
{
	struct lm_slices *slices = &model->trace->slices;
	struct lm_track_work *stack = &model->tracks.items[track];
	slices->track_id[id] = track;
	slices->depth[id] = (int16_t)next_depth(slices, stack);
	slices->parent_id[id] = stack->top;
	stack->top = id;
	stack->finished += slices->dur[id] != LM_OPEN;
}

void lm_slice_restack(struct lm_model *model, uint32_t track, uint32_t slice)
{
	push(model, track, slice);
}

static uint32_t drop(struct lm_model *model, enum lm_stat reason, int64_t ts)
{
	model->has_dropped = true;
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
	if (next_depth(slices, stack) >= LM_MOST_DEPTH) {
		stack->too_deep += dur == LM_OPEN;
		return drop(model, LM_STAT_TOO_DEEP, ts);
	}

	uint32_t id = lm_model_row(model, &slices->table);
	if (model->failed)
		return LM_NONE;
	slices->ts[id] = ts;
	slices->dur[id] = dur;
	slices->category[id] = label.category;
	slices->name[id] = label.name;
	slices->arg_set_id[id] = LM_NONE;
	push(model, track, id);
	if (stack->waiting_flow != LM_NONE)
		lm_flows_on_slice(model, track, id);
	return id;
}

static bool has_label(const struct lm_slices *slices, uint32_t id, struct lm_slice_label label)
{
	return (!label.category || label.category == slices->category[id]) &&
	       (!label.name || !slices->name[id] || label.name == slices->name[id]);
}

uint32_t lm_slice_find_open(const struct lm_model *model, uint32_t track,
			    struct lm_slice_label label)
{
	const struct lm_slices *slices = &model->trace->slices;
	uint32_t id = model->tracks.items[track].top;
	while (id != LM_NONE && (slices->dur[id] != LM_OPEN || !has_label(slices, id, label)))
		id = slices->parent_id[id];
	return id;
}

/* Removes and returns the latest cut slice with the label that began after `rival`, if any did. */
static uint32_t take_cut(struct lm_model *model, struct lm_track_work *stack,
			 struct lm_slice_label label, uint32_t rival)
{
	uint32_t *link = &stack->cut_short;
	for (int left = LM_MOST_DEPTH; left && *link; left--) {
		struct lm_cut_slice *cut = &model->cut_slices.items[*link - 1];
		if (rival != LM_NONE && cut->slice < rival)
			break;
		if (has_label(&model->trace->slices, cut->slice, label)) {
			*link = cut->earlier;
			return cut->slice;
		}
		link = &cut->earlier;
	}
	return LM_NONE;
}

uint32_t lm_slice_end(struct lm_model *model, uint32_t track, int64_t ts,
		      struct lm_slice_label label)
{
	struct lm_slices *slices = &model->trace->slices;
	struct lm_track_work *stack = &model->tracks.items[track];
	if (stack->too_deep) {
		stack->too_deep--;
		model->has_dropped = true;
		return LM_NONE;
	}
	if (stack->finished)
		settle(model, stack, ts, LM_OPEN);
	uint32_t id = lm_slice_find_open(model, track, label);
	uint32_t cut = stack->cut_short ? take_cut(model, stack, label, id) : LM_NONE;
	if (cut != LM_NONE) {
		slices->dur[cut] = ts - slices->ts[cut];
		stack->is_crossed = true;
		lm_stats_add(&model->trace->source->stats, LM_STAT_MISPLACED_END, LM_NO_INDEX, -1);
		return model->ended_slice = cut;
	}
	if (id == LM_NONE)
		return id;
	model->ended_slice = id;
	slices->dur[id] = ts - slices->ts[id];
	stack->finished++;
	for (uint32_t inner = stack->top; inner != id; inner = slices->parent_id[inner])
		stack->is_crossed |= slices->ts[inner] + slices->dur[inner] > ts;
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
