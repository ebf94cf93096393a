/* track_events.c - slices, counters and flows that name their own track: those of Perfetto's
 * SDK, of Chrome and of JSON traces. */
#include "model/trackers.h"

static uint32_t track_of(struct lm_model *model, const struct lm_event *event, uint32_t described,
			 enum lm_lane_use use)
{
	if (described)
		return lm_described_track(model, described, use, event->name);
	return lm_track_of_thread(model, lm_thread_in(model, event->tid, event->pid));
}

/* LM_NONE for an event on a global track. */
static uint32_t process_of(struct lm_model *model, const struct lm_event *event, uint32_t described)
{
	if (!described)
		return model->trace->threads.upid[lm_thread_in(model, event->tid, event->pid)];
	const struct lm_described_work *work = lm_described_resolve(model, described);
	if (work->scope == LM_SCOPE_THREAD)
		return model->trace->threads.upid[work->owner];
	return work->scope == LM_SCOPE_PROCESS ? work->owner : LM_NONE;
}

static uint32_t instant_track(struct lm_model *model, const struct lm_event *event)
{
	if (event->slice.scope == LM_SCOPE_THREAD)
		return track_of(model, event, event->slice.track, LM_LANE_TOUCH);
	uint32_t upid = process_of(model, event, event->slice.track);
	struct lm_track_key key = { model->words[LM_WORD_GLOBAL_INSTANTS],
				    .scope = LM_SCOPE_GLOBAL };
	if (event->slice.scope == LM_SCOPE_PROCESS && upid != LM_NONE)
		key = (struct lm_track_key){ model->words[LM_WORD_PROCESS_INSTANTS], LM_STR_NULL,
					     upid, LM_SCOPE_PROCESS };
	return lm_track_get(model, &key);
}

/* Writers word an end otherwise than its begin, or leave the category off one of them. */
static uint32_t end_slice(struct lm_model *model, uint32_t track, int64_t ts,
			  struct lm_slice_label label)
{
	bool ends_dropped_slice = model->tracks.items[track].too_deep;
	uint32_t slice = lm_slice_end(model, track, ts, label);
	if (LM_LIKELY(slice != LM_NONE) || ends_dropped_slice)
		return slice;
	slice = lm_slice_end(model, track, ts, (struct lm_slice_label){ label.name });
	if (slice == LM_NONE && lm_slice_find_open(model, track, LM_ANY_SLICE) != LM_NONE)
		slice = lm_slice_end(model, track, ts, LM_ANY_SLICE);
	if (slice == LM_NONE)
		lm_model_count(model, LM_STAT_UNMATCHED_ENDS);
	return slice;
}

static void set_thread_time(struct lm_model *model, const struct lm_event *event, uint32_t slice)
{
	struct lm_slices *slices = &model->trace->slices;
	int64_t thread_ts = event->slice.thread_ts;
	if (slice == LM_NONE || thread_ts == LM_NO_THREAD_TIME)
		return;
	if (!slices->thread_dur &&
	    !lm_model_kept(model, lm_table_enable(&slices->table, &slices->thread_ts) &&
					  lm_table_enable(&slices->table, &slices->thread_dur)))
		return;

	if (event->kind != LM_EVENT_END)
		slices->thread_ts[slice] = thread_ts;
	if (event->kind == LM_EVENT_INSTANT)
		slices->thread_dur[slice] = 0;
	else if (event->kind == LM_EVENT_COMPLETE)
		slices->thread_dur[slice] = event->slice.thread_dur;
	else if (slices->thread_ts[slice] != LM_NULL_I64 && slices->thread_ts[slice] != thread_ts)
		slices->thread_dur[slice] =
			(int64_t)((uint64_t)thread_ts - (uint64_t)slices->thread_ts[slice]);
}

static uint32_t on_slice(struct lm_model *model, const struct lm_event *event)
{
	struct lm_slice_label label = { event->name, event->slice.category };
	uint32_t described = event->slice.track, slice;
	if (event->kind == LM_EVENT_BEGIN)
		slice = lm_slice_add(model, track_of(model, event, described, LM_LANE_BEGIN),
				     event->ts, LM_OPEN, label);
	else if (event->kind == LM_EVENT_END)
		slice = end_slice(model, track_of(model, event, described, LM_LANE_END), event->ts,
				  label);
	else if (event->kind == LM_EVENT_INSTANT)
		slice = lm_slice_add(model, instant_track(model, event), event->ts, 0, label);
	else
		slice = lm_overlaps_add(model, track_of(model, event, described, LM_LANE_TOUCH),
					event->ts, event->slice.dur, label);
	set_thread_time(model, event, slice);
	return slice;
}

/* Slices with one id share a lane, among those of the name that the id first came with. */
static uint32_t nestable_lanes(struct lm_model *model, const struct lm_event *event, uint32_t upid)
{
	uint32_t owner = event->async.is_local ? upid : LM_NONE;
	lm_str first_name = lm_map_get(&model->async_names, owner, (uint64_t)event->async.id);
	if (first_name == LM_NONE) {
		first_name = event->name;
		lm_model_put(model, &model->async_names, owner, (uint64_t)event->async.id,
			     first_name);
	}
	struct lm_track_key key = {
		model->words[owner == LM_NONE ? LM_WORD_GLOBAL_ASYNC : LM_WORD_PROCESS_ASYNC],
		first_name,
		owner,
		owner == LM_NONE ? LM_SCOPE_GLOBAL : LM_SCOPE_PROCESS,
		.variant = event->async.id_scope,
	};
	return lm_lane_set_get(model, &key);
}

/* Such a slice stays with the process that began it, whichever ends it. */
static uint32_t process_lanes(struct lm_model *model, const struct lm_event *event, uint32_t upid)
{
	uint64_t scope = lm_pair(event->async.id_scope, event->async.is_local ? upid : LM_NONE);
	uint32_t set = lm_map_take(&model->async_owners, scope, (uint64_t)event->async.id);
	struct lm_track_key key = { event->async.track_type, event->name, upid, LM_SCOPE_PROCESS,
				    .variant = event->async.id_scope };
	if (set == LM_NONE)
		set = lm_lane_set_get(model, &key);
	if (set != LM_NONE && event->kind != LM_EVENT_ASYNC_END)
		lm_model_put(model, &model->async_owners, scope, (uint64_t)event->async.id, set);
	return set;
}

static uint32_t on_async(struct lm_model *model, const struct lm_event *event)
{
	uint32_t upid = process_of(model, event, event->async.track);
	uint32_t set = event->async.track_type ? process_lanes(model, event, upid)
					       : nestable_lanes(model, event, upid);
	enum lm_lane_use use = event->kind == LM_EVENT_ASYNC_BEGIN ? LM_LANE_BEGIN
			       : event->kind == LM_EVENT_ASYNC_END ? LM_LANE_END
								   : LM_LANE_TOUCH;
	uint32_t track = lm_lane_get(model, set, event->async.id, use, event->name);

	struct lm_slice_label label = { event->name, event->async.category };
	if (use != LM_LANE_END)
		return lm_slice_add(model, track, event->ts, use == LM_LANE_BEGIN ? LM_OPEN : 0,
				    label);
	uint32_t slice = lm_slice_end(model, track, event->ts, label);
	if (slice != LM_NONE)
		return slice;
	lm_model_count(model, LM_STAT_UNMATCHED_ENDS);
	/* What is open there keeps its lane. */
	if (lm_slice_find_open(model, track, LM_ANY_SLICE) != LM_NONE)
		lm_lane_get(model, set, event->async.id, LM_LANE_BEGIN, event->name);
	return LM_NONE;
}

static uint32_t counter_track(struct lm_model *model, const struct lm_event *event)
{
	uint32_t described = event->counter.track;
	if (described && !event->counter.type)
		return lm_described_track(model, described, LM_LANE_TOUCH, LM_STR_NULL);

	struct lm_track_key key = { event->counter.type,  event->name, 0,
				    event->counter.scope, true,	       event->counter.dimensions };
	if (key.scope == LM_SCOPE_CPU)
		key.owner = event->cpu;
	else if (key.scope == LM_SCOPE_PROCESS)
		key.owner = event->tid ? process_of(model, event, 0)
				       : lm_process_by_pid(model, event->pid);
	else if (key.scope == LM_SCOPE_THREAD)
		key.owner = described ? lm_described_resolve(model, described)->owner
				      : lm_thread_in(model, event->tid, event->pid);
	uint32_t track = lm_track_with(model, &key);
	model->trace->tracks.unit[track] = event->counter.unit;
	return track;
}

void lm_track_events_on_event(struct lm_model *model, const struct lm_event *event)
{
	switch (event->kind) {
	case LM_EVENT_TRACK:
		lm_described_resolve(model, event->track);
		return;
	case LM_EVENT_COUNTER:
		lm_meters_on_sample(model, event, counter_track(model, event));
		return;
	case LM_EVENT_FLOW:
		lm_flows_on_event(
			model, event,
			event->flow.step < LM_FLOW_START
				? LM_NONE
				: track_of(model, event, event->flow.track, LM_LANE_TOUCH));
		return;
	case LM_EVENT_ASYNC_BEGIN:
	case LM_EVENT_ASYNC_END:
	case LM_EVENT_ASYNC_INSTANT:
		model->last_slice = on_async(model, event);
		break;
	default:
		model->last_slice = on_slice(model, event);
	}
	lm_slice_add_args(model, model->last_slice, LM_ARGS_SOURCE, event->args);
}
