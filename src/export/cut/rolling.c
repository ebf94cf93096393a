#include "export/cut/rolling.h"

#define LEAST_EVENTS_KEPT 4096

void lm_rolling_deinit(struct lm_rolling *rolling)
{
	lm_listener_deinit(&rolling->listener);
	lm_vec_for_each(struct lm_found_slice, slice, &rolling->slices)
		lm_vec_deinit(&slice->details);
	lm_vec_deinit(&rolling->slices);
}

uint32_t lm_event_described_track(const struct lm_event *event)
{
	if (event->kind >= LM_EVENT_BEGIN && event->kind <= LM_EVENT_INSTANT)
		return event->slice.track;
	if (event->kind >= LM_EVENT_ASYNC_BEGIN && event->kind <= LM_EVENT_ASYNC_INSTANT)
		return event->async.track;
	if (event->kind == LM_EVENT_FLOW)
		return event->flow.track;
	return event->kind == LM_EVENT_COUNTER ? event->counter.track : 0;
}

static struct lm_owner owner_in(const struct lm_model *model, enum lm_scope scope, uint32_t id)
{
	if (scope == LM_SCOPE_THREAD || scope == LM_SCOPE_OWNER)
		return (struct lm_owner){ id, model->trace->threads.upid[id] };
	return (struct lm_owner){ LM_NONE, scope == LM_SCOPE_PROCESS ? id : LM_NONE };
}

/* Scheduling and the lives of tasks are nobody's: they describe the whole system. An interrupt
 * does not work for the thread that it interrupts. Nor can a line of the log without a thread be
 * put down to any process. */
static struct lm_owner writer_of(struct lm_model *model, const struct lm_event *event)
{
	uint32_t described = lm_event_described_track(event);
	if (described) {
		const struct lm_described_work *work = lm_described_resolve(model, described);
		return owner_in(model, work->scope, work->owner);
	}
	if (event->kind == LM_EVENT_THREAD && event->thread.log_priority) {
		const struct lm_logs *logs = &model->trace->logs;
		uint32_t utid = logs->utid[logs->table.count - 1];
		return owner_in(model, LM_SCOPE_THREAD, utid == LM_NONE ? LM_IDLE : utid);
	}
	if (lm_event_is_scheduling(event) || lm_event_says_who(event) ||
	    event->kind == LM_EVENT_RSS || event->kind == LM_EVENT_FRAME_END ||
	    (event->kind == LM_EVENT_FLOW && event->flow.step < LM_FLOW_START))
		return LM_NOBODY;
	if (event->kind == LM_EVENT_FRAME_BEGIN)
		return owner_in(model, LM_SCOPE_PROCESS, lm_process_by_pid(model, event->pid));
	if (lm_event_is_plain(event) && event->kernel.common_flags & LM_IN_INTERRUPT)
		return owner_in(model, LM_SCOPE_THREAD, LM_IDLE);
	return owner_in(model, LM_SCOPE_THREAD,
			lm_event_is_kernel(event) && !event->pid
				? lm_thread_by_tid(model, event->tid)
				: lm_thread_in(model, event->tid, event->pid));
}

/* A slice on a global track is its writer's. */
static struct lm_owner owner_of_slice(struct lm_model *model, const struct lm_event *event,
				      uint32_t slice)
{
	struct lm_track_key key = lm_track_key_of(model, model->trace->slices.track_id[slice]);
	return key.scope == LM_SCOPE_GLOBAL ? writer_of(model, event)
					    : owner_in(model, key.scope, key.owner);
}

/* Waiting for binder's lock and holding it are one slice here, with the turn as a detail. */
static struct lm_found_slice *note_begin(struct lm_rolling *rolling, struct lm_numbered_event event)
{
	struct lm_model *model = rolling->listener.model;
	const struct lm_slices *rows = &model->trace->slices;
	uint32_t id = (uint32_t)rolling->slices.count;
	while (rolling->slices.count < rows->table.count)
		if (!lm_model_kept(model, lm_vec_push(&rolling->slices)))
			return NULL;
	struct lm_found_slice *slice = &rolling->slices.items[id];
	slice->begin = event;
	slice->owner = owner_of_slice(model, &event.event, id);
	slice->is_whole = rows->dur[id] != LM_OPEN;
	if (event.event.kind == LM_EVENT_BINDER_LOCKED && model->ended_slice != LM_NONE) {
		lm_model_kept(model, lm_vec_append(&slice->details, event));
		slice->begin = rolling->slices.items[model->ended_slice].begin;
		rolling->slices.items[model->ended_slice].begin.number = 0;
	}
	return slice;
}

/* The slice that the latest event began, ended or added to, or NULL. */
static struct lm_found_slice *note_slice(struct lm_rolling *rolling, const struct lm_event *event)
{
	struct lm_model *model = rolling->listener.model;
	struct lm_numbered_event numbered = { *event, rolling->listener.number };
	if (rolling->slices.count < model->trace->slices.table.count)
		return note_begin(rolling, numbered);
	struct lm_found_slice *slice = NULL;
	if (model->ended_slice != LM_NONE) {
		slice = &rolling->slices.items[model->ended_slice];
		slice->end = numbered;
	} else if (model->amended_slice != LM_NONE) {
		slice = &rolling->slices.items[model->amended_slice];
		lm_model_kept(model, lm_vec_append(&slice->details, numbered));
	}
	return slice;
}

static void move_slice(void *context, uint32_t from, uint32_t to)
{
	struct lm_rolling *rolling = context;
	const struct lm_slices *rows = &rolling->listener.trace->slices;
	struct lm_found_slice *slice = &rolling->slices.items[from];
	if (to != LM_NONE) {
		rolling->slices.items[to] = *slice;
		return;
	}
	slice->end_ts = rows->dur[from] == LM_OPEN ? LM_NEVER : rows->ts[from] + rows->dur[from];
	slice->name = rows->name[from];
	slice->category = rows->category[from];
	if (rolling->on_slice && slice->begin.number)
		rolling->on_slice(rolling, slice);
	lm_vec_deinit(&slice->details);
}

static int64_t earliest_ts(const struct lm_rolling *rolling)
{
	return LM_MIN(rolling->listener.model->first_ts, rolling->first_row_ts);
}

static void note_time(struct lm_rolling *rolling, const struct lm_event *event)
{
	struct lm_trace_times *times = rolling->times;
	if (rolling->first_row_ts == LM_NEVER)
		rolling->first_row_ts = lm_trace_first_row_ts(rolling->listener.trace);
	if (times->start == LM_UNKNOWN_TIME && earliest_ts(rolling) != LM_NEVER)
		times->start = earliest_ts(rolling);
	if (lm_event_shows_time(event))
		times->end = LM_MAX(times->end, event->ts + LM_MAX(lm_event_length(event), 0));
}

/* No cut needs to know which slices a flow joins. */
static void take(struct lm_rolling *rolling, const struct lm_event *event)
{
	struct lm_model *model = rolling->listener.model;
	const struct lm_counters *counters = &model->trace->counters;
	uint32_t sample = counters->table.count;
	model->ended_slice = model->amended_slice = LM_NONE;
	model->has_dropped = false;
	lm_listener_take(&rolling->listener, event, event->kind != LM_EVENT_FLOW);
	note_time(rolling, event);
	const struct lm_found_slice *slice = model->failed ? NULL : note_slice(rolling, event);
	if (model->failed)
		return;
	struct lm_effect effect = { .is_in_slice = slice, .sample = LM_NONE };
	if (slice) {
		effect.owner = slice->owner;
		effect.ends_slice = slice->end.number == rolling->listener.number;
	} else if (sample < counters->table.count) {
		struct lm_track_key key = lm_counter_key(model, sample);
		effect = (struct lm_effect){ owner_in(model, key.scope, key.owner),
					     .sample = sample };
	} else {
		effect.owner = writer_of(model, event);
	}
	lm_listener_note_threads(&rolling->listener, event->ts);
	if (rolling->on_event)
		rolling->on_event(rolling, event, effect);
}

static int consume(struct lm_sink *sink, const struct lm_event *events, size_t count,
		   struct lm_error *err)
{
	struct lm_rolling *rolling = (void *)((char *)sink - offsetof(struct lm_rolling, sink));
	struct lm_listener *listener = &rolling->listener;
	for (size_t i = 0; i < count && !listener->model->failed; i++) {
		if (listener->number >= rolling->forget_at) {
			size_t work = lm_model_forget(listener->model, move_slice, rolling);
			rolling->slices.count = listener->trace->slices.table.count;
			rolling->forget_at = listener->number + LEAST_EVENTS_KEPT + 2 * work;
		}
		take(rolling, &events[i]);
	}
	return listener->model->failed ? lm_fail_memory(err) : 0;
}

static void settle_times(struct lm_rolling *rolling, const struct lm_source *source)
{
	struct lm_trace_times *times = rolling->times;
	int64_t start = earliest_ts(rolling);
	if (start == LM_NEVER)
		return;
	if (source->has_unread_times) {
		start = LM_MIN(start, source->unread_times[0]);
		times->end = LM_MAX(times->end, source->unread_times[1]);
	}
	start = lm_start_for_users(start, rolling->first_row_ts, times->end);
	times->was_revised = start != times->start;
	times->start = start;
}

int lm_rolling_read(struct lm_rolling *rolling, struct lm_source *source, struct lm_error *err)
{
	rolling->sink.consume = consume;
	rolling->first_row_ts = LM_NEVER;
	rolling->times->was_revised = false;
	int rc = lm_listener_init(&rolling->listener, source, err);
	if (!rc)
		rc = lm_source_read(source, &rolling->sink, err);
	if (!rc) {
		lm_exits_settle(rolling->listener.model);
		settle_times(rolling, source);
	}
	return rc;
}

void lm_rolling_finish(struct lm_rolling *rolling)
{
	for (uint32_t id = 0; id < rolling->slices.count; id++)
		move_slice(rolling, id, LM_NONE);
}

int64_t lm_rolling_owner_end(const struct lm_rolling *rolling, const struct lm_found_slice *slice)
{
	return lm_exits_end_of(rolling->listener.model, slice->owner.utid, slice->owner.upid,
			       slice->begin.event.ts);
}

struct lm_cut_range lm_place_range(const struct lm_trace_times *times,
				   const struct lm_cut_request *request)
{
	int64_t from = request->from.is_given ? lm_moment_ts(request->from, times->start) : -1;
	return (struct lm_cut_range){
		from > times->start ? from : -1,
		request->to.is_given ? lm_moment_ts(request->to, times->start) : LM_NEVER,
	};
}
