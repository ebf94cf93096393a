/* marker_slices.c - the slices and counters that programs, and the kernel itself, mark. */
#include "model/trackers.h"

#define KILL_PREFIX "lmk,"
#define BATTERY_PREFIX "battery_stats."

/* A marker has its writer's pid in the writer's own PID namespace, so the kernel's word on which
 * process a thread is in counts for more. */
static uint32_t marker_thread(struct lm_model *model, const struct lm_event *event,
			      uint32_t emitter)
{
	const struct lm_trace *trace = model->trace;
	int32_t pid = event->kernel.marker.pid;
	uint32_t upid = trace->threads.upid[emitter];
	if (!pid || (upid != LM_NONE && trace->processes.pid[upid] == pid))
		return emitter;
	bool is_placed = upid != LM_NONE && emitter != LM_IDLE &&
			 (event->pid || !model->threads.items[emitter].is_placed_by_marker);
	if (!is_placed || pid == event->tid) {
		uint32_t utid = lm_thread_in(model, event->tid, pid);
		model->threads.items[utid].is_placed_by_marker = true;
		return utid;
	}
	if (lm_pid_is_inner(pid, trace->processes.pid[upid]) ||
	    lm_map_get(&model->by_pid, (uint32_t)pid, 0) == LM_NONE)
		model->processes.items[upid].inner_pid = pid;
	return emitter;
}

/* Drivers write counters on behalf of any process, init included. */
static uint32_t marker_process(struct lm_model *model, const struct lm_event *event,
			       uint32_t emitter)
{
	int32_t pid = event->kernel.marker.pid;
	uint32_t upid = model->trace->threads.upid[emitter];
	if (upid == LM_NONE || !pid)
		return lm_process_by_pid(model, pid);
	struct lm_process_work *writer = &model->processes.items[upid];
	if (event->kernel.marker.phase != 'C' &&
	    lm_pid_is_inner(pid, model->trace->processes.pid[upid]))
		writer->inner_pid = pid;
	return pid == writer->inner_pid ? upid : lm_process_by_pid(model, pid);
}

void lm_markers_name_writer(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	char phase = event->kernel.marker.phase;
	bool is_on_thread = phase == 'B' || phase == 'E' || phase == 'I';
	(is_on_thread ? marker_thread : marker_process)(model, event, emitter);
}

static uint32_t own_track(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	uint32_t track = lm_track_of_thread(model, marker_thread(model, event, emitter));
	/* Where system calls are traced, the one that writes the marker would cross its section. */
	uint32_t top = model->tracks.items[track].top;
	if (top == LM_NONE || !model->trace->event_counts[LM_EVENT_SECTION_BEGIN])
		return track;
	struct lm_slice_label call = { model->trace->slices.name[top] };
	for (enum lm_word write = LM_WORD_WRITE_CALL; write <= LM_WORD_WRITE_CALL_64; write++)
		if (call.name == model->words[write])
			lm_slice_end(model, track, event->ts, call);
	return track;
}

static bool name_starts(const struct lm_model *model, lm_str name, const char *prefix)
{
	return lm_span_starts(lm_str_span(model->trace->strings, name), prefix);
}

/* A few names mean something by their start. Looking at the text would miss the cache. */
static inline bool is_plain(struct lm_model *model, lm_str name)
{
	lm_str *known = &model->plain_names[name % LM_COUNT(model->plain_names)];
	if (LM_UNLIKELY(*known != name) && !name_starts(model, name, KILL_PREFIX) &&
	    !name_starts(model, name, BATTERY_PREFIX))
		*known = name;
	return *known == name;
}

static void add_kill(struct lm_model *model, int64_t ts, uint32_t upid)
{
	struct lm_track_key key = { model->words[LM_WORD_KILLS_TRACK], model->words[LM_WORD_KILLS],
				    upid, LM_SCOPE_PROCESS };
	lm_slice_add(model, lm_track_get(model, &key), ts, 0,
		     (struct lm_slice_label){ model->words[LM_WORD_KILL] });
}

/* Android's low memory killer writes "lmk,pid,reason,oom_score_adj". */
static void note_kill_section(struct lm_model *model, const struct lm_event *event)
{
	struct lm_span rest = lm_str_span(model->trace->strings, event->kernel.marker.name);
	struct lm_span fields[4];
	for (size_t i = 0; i < LM_COUNT(fields); i++)
		fields[i] = lm_span_split(&rest, ',');
	int64_t pid, score;
	if (!lm_span_to_int(fields[1], &pid) || !lm_span_to_int(fields[3], &score))
		return;
	uint32_t upid = lm_process_by_pid(model, (int32_t)pid);
	lm_str name = model->words[LM_WORD_OOM_SCORE];
	lm_counter_put(model, event->ts,
		       &(struct lm_track_key){ name, name, upid, LM_SCOPE_PROCESS }, (double)score);
	add_kill(model, event->ts, upid);
}

/* For other viewers' sake a recorder may follow a kernel event with a marker for each of its
 * counters. Their samples are the rows just before, on tracks that are already settled. */
static bool repeats_kernel_sample(const struct lm_model *model, const struct lm_event *event)
{
	enum {
		MOST_FIELDS = 64
	};
	const struct lm_counters *counters = &model->trace->counters;
	const struct lm_tracks *tracks = &model->trace->tracks;
	uint32_t row = model->latest_kernel_sample;
	for (int seen = 0; seen < MOST_FIELDS && row != LM_NONE; seen++, row--) {
		uint32_t track = counters->track_id[row];
		if (counters->ts[row] != event->ts || track >= tracks->table.count ||
		    tracks->type[track] != model->words[LM_WORD_KERNEL_COUNTER])
			return false;
		if (tracks->name[track] == event->kernel.marker.name &&
		    counters->value[row] == event->kernel.marker.value)
			return true;
	}
	return false;
}

static void on_counter(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	const struct lm_marker_event *marker = &event->kernel.marker;
	if (marker->name == model->words[LM_WORD_KILL_COUNTER] && marker->value >= 1 &&
	    marker->value <= INT32_MAX)
		add_kill(model, event->ts, lm_process_by_pid(model, (int32_t)marker->value));

	struct lm_track_key key = { .name = marker->name, .scope = LM_SCOPE_GLOBAL };
	if (marker->name == model->words[LM_WORD_SCREEN_STATE]) {
		key.type = model->words[LM_WORD_SCREEN_STATE_TRACK];
	} else if (!is_plain(model, marker->name) &&
		   name_starts(model, marker->name, BATTERY_PREFIX)) {
		key.type = model->words[LM_WORD_BATTERY_STATS_TRACK];
	} else {
		key.type = model->words[LM_WORD_ATRACE_COUNTER];
		key.scope = LM_SCOPE_PROCESS;
		key.owner = marker_process(model, event, emitter);
	}
	lm_counter_put(model, event->ts, &key, marker->value);
}

static uint32_t async_lane(struct lm_model *model, const struct lm_event *event, uint32_t emitter,
			   enum lm_lane_use use)
{
	const struct lm_marker_event *marker = &event->kernel.marker;
	struct lm_track_key key = {
		model->words[marker->track ? LM_WORD_NAMED_ASYNC_TRACK : LM_WORD_ASYNC_TRACK],
		marker->track ? marker->track : marker->name,
		marker_process(model, event, emitter),
		LM_SCOPE_PROCESS,
		.variant = marker->phase == 'N', /* instants keep to a lane of their own */
	};
	return lm_lane_get(model, lm_lane_set_get(model, &key), marker->cookie, use, key.name);
}

static void on_async_begin(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	const struct lm_marker_event *marker = &event->kernel.marker;
	uint32_t track = async_lane(model, event, emitter, LM_LANE_BEGIN_ONCE);
	if (model->tracks.items[track].top != LM_NONE)
		return;
	uint32_t slice = lm_slice_add(model, track, event->ts, LM_OPEN,
				      (struct lm_slice_label){ marker->name });
	lm_slice_add_args(model, slice, LM_ARGS_COOKIE, (uint64_t)marker->cookie);
}

static void on_track_instant(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	const struct lm_marker_event *marker = &event->kernel.marker;
	struct lm_slice_label label = { marker->name };
	if (marker->track == model->words[LM_WORD_DEVICE_STATE]) {
		struct lm_track_key key = { model->words[LM_WORD_DEVICE_STATE_TRACK], marker->track,
					    0, LM_SCOPE_GLOBAL };
		lm_slice_add(model, lm_track_get(model, &key), event->ts, 0, label);
		return;
	}
	uint32_t track = async_lane(model, event, emitter, LM_LANE_TOUCH);
	lm_slice_add_args(model, lm_slice_add(model, track, event->ts, 0, label), LM_ARGS_UTID,
			  emitter);
}

static uint32_t end_innermost(struct lm_model *model, uint32_t track, int64_t ts)
{
	bool ends_dropped_slice = model->tracks.items[track].too_deep;
	uint32_t slice = lm_slice_end(model, track, ts, LM_ANY_SLICE);
	if (LM_UNLIKELY(slice == LM_NONE) && !ends_dropped_slice)
		lm_model_count(model, LM_STAT_UNMATCHED_ENDS);
	return slice;
}

void lm_markers_on_marker(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	const struct lm_marker_event *marker = &event->kernel.marker;
	struct lm_slice_label label = { marker->name };
	uint32_t slice;
	switch (marker->phase) {
	case 'B':
		lm_slice_add(model, own_track(model, event, emitter), event->ts, LM_OPEN, label);
		if (!is_plain(model, marker->name) && name_starts(model, marker->name, KILL_PREFIX))
			note_kill_section(model, event);
		break;
	case 'E':
		slice = end_innermost(model, own_track(model, event, emitter), event->ts);
		if (event->args == LM_REPAIRED_ARGS)
			lm_slice_add_args(model, slice, LM_ARGS_SOURCE, event->args);
		break;
	case 'I':
		lm_slice_add(model, own_track(model, event, emitter), event->ts, 0, label);
		break;
	case 'C':
		if (!repeats_kernel_sample(model, event))
			on_counter(model, event, emitter);
		break;
	case 'S':
		on_async_begin(model, event, emitter);
		break;
	case 'F':
		end_innermost(model, async_lane(model, event, emitter, LM_LANE_END), event->ts);
		break;
	case 'G':
		slice = lm_slice_add(model, async_lane(model, event, emitter, LM_LANE_BEGIN),
				     event->ts, LM_OPEN, label);
		lm_slice_add_args(model, slice, LM_ARGS_UTID, emitter);
		break;
	case 'H':
		slice = end_innermost(model, async_lane(model, event, emitter, LM_LANE_END),
				      event->ts);
		lm_slice_add_args(model, slice, LM_ARGS_END_UTID, emitter);
		break;
	default:
		on_track_instant(model, event, emitter);
	}
}

void lm_markers_on_section(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	const struct lm_section *section = &event->kernel.section;
	bool is_instant = event->kind == LM_EVENT_SECTION_INSTANT;
	struct lm_track_key key = { section->track_type, section->track, event->cpu, LM_SCOPE_CPU };
	if (section->is_threads) {
		key.owner = emitter;
		key.scope = LM_SCOPE_THREAD;
	}
	uint32_t utid = is_instant ? lm_thread_by_tid(model, section->tid) : emitter;
	uint32_t track =
		section->track ? lm_track_get(model, &key) : lm_track_of_thread(model, utid);

	struct lm_slice_label label = { section->name, section->category };
	uint32_t slice =
		event->kind == LM_EVENT_SECTION_END
			? lm_slice_end(model, track, event->ts, label)
			: lm_slice_add(model, track, event->ts, is_instant ? 0 : LM_OPEN, label);
	lm_slice_add_args(model, slice, LM_ARGS_SOURCE, event->args);
}
