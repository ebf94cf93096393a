/* lanes.c - slices that the kernel begins and ends by a cookie, on tracks of the whole machine. */
#include "model/trackers.h"
#include "read/notes.h"

void lm_lanes_on_event(struct lm_model *model, const struct lm_event *event)
{
	const struct lm_lane_event *step = &event->kernel.lane;
	struct lm_track_key key = { step->type, step->track, 0, LM_SCOPE_GLOBAL };
	uint32_t set = lm_lane_set_get(model, &key);
	bool is_end = step->step == LM_LANE_STEP_END;
	uint32_t holds = lm_map_take(&model->holds, set, (uint64_t)step->cookie);
	holds = holds == LM_NONE ? 0 : holds;
	if (is_end && !holds)
		return;

	uint32_t after = is_end ? holds - 1 : step->step == LM_LANE_STEP_HOLD ? holds + 1 : 1;
	if (after)
		lm_model_put(model, &model->holds, set, (uint64_t)step->cookie, after);
	if (after && holds && step->step != LM_LANE_STEP_BEGIN) {
		lm_lane_amend(model, set, step->cookie);
		return;
	}
	uint32_t track = lm_lane_get(model, set, step->cookie,
				     is_end ? LM_LANE_END : LM_LANE_BEGIN_ONCE, step->track);
	if (is_end) {
		lm_slice_end(model, track, event->ts, LM_ANY_SLICE);
		return;
	}
	lm_slice_abandon(model, track);
	uint32_t slice = lm_slice_add(model, track, event->ts, LM_OPEN,
				      (struct lm_slice_label){ step->name });
	lm_slice_add_args(model, slice, LM_ARGS_SOURCE, event->args);
}

/* What it took to clear a range for the contiguous allocation that the thread is in. */
void lm_on_range_cleared(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	uint32_t track = model->threads.items[emitter].track;
	struct lm_slice_label label = { lm_intern_text(model->trace->strings, "mm_cma_alloc") };
	uint32_t slice = track == LM_NONE ? LM_NONE : lm_slice_find_open(model, track, label);
	if (slice == LM_NONE)
		return;
	model->amended_slice = slice;
	uint32_t pages[] = { event->kernel.range_cleared.nr_migrated,
			     event->kernel.range_cleared.nr_reclaimed,
			     event->kernel.range_cleared.nr_mapped };
	for (uint32_t i = 0; i < LM_COUNT(pages); i++) {
		uint32_t before = lm_map_get(&model->cleared_pages, slice, i);
		pages[i] = (pages[i] + (before == LM_NONE ? 0 : before)) & INT32_MAX;
		lm_model_put(model, &model->cleared_pages, slice, i, pages[i]);
	}
	lm_model_note(model, &model->trace->slices.arg_set_id[slice],
		      LM_NOTES(model->trace->source, LM_NOTE_INT("cma_nr_migrated", pages[0]),
			       LM_NOTE_INT("cma_nr_reclaimed", pages[1]),
			       LM_NOTE_INT("cma_nr_mapped", pages[2])));
}
