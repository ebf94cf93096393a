#include "export/census.h"

#include "model/trackers.h"

static void note_mentions(struct lm_census *census, int64_t ts)
{
	struct lm_mention mention = { ts, census->number };
	while (census->mentions.count < census->trace->threads.table.count &&
	       lm_model_kept(census->model, lm_vec_append(&census->mentions, mention)))
		;
}

int lm_census_init(struct lm_census *census, struct lm_source *source, struct lm_error *err)
{
	*census = (struct lm_census){ .trace = lm_trace_create_empty(source) };
	if (census->trace)
		census->model = lm_model_create(census->trace);
	if (!census->model)
		return lm_fail_memory(err);
	note_mentions(census, 0);
	return 0;
}

void lm_census_deinit(struct lm_census *census)
{
	lm_model_destroy(census->model);
	if (census->trace)
		census->trace->source = NULL;
	lm_trace_destroy(census->trace);
	lm_vec_deinit(&census->mentions);
}

static struct lm_owner of_thread(const struct lm_model *model, uint32_t utid)
{
	if (utid == LM_NONE)
		return LM_NOBODY;
	return (struct lm_owner){ utid, model->trace->threads.upid[utid] };
}

static struct lm_owner of_pid(struct lm_model *model, int32_t pid)
{
	return (struct lm_owner){ LM_NONE, lm_process_by_pid(model, pid) };
}

static struct lm_owner of_tid(struct lm_model *model, int32_t tid)
{
	return of_thread(model, lm_thread_by_tid(model, tid));
}

static struct lm_owner of_marker(struct lm_model *model, const struct lm_event *event,
				 uint32_t emitter)
{
	const struct lm_marker_event *marker = &event->kernel.marker;
	if (marker->phase != 'B' && marker->phase != 'E' && marker->phase != 'I')
		return (struct lm_owner){ LM_NONE, lm_marker_process(model, event, emitter) };
	return of_thread(model, lm_marker_thread(model, event, emitter));
}

static void note_task(struct lm_model *model, int32_t tid, lm_str comm)
{
	lm_thread_name(model, lm_thread_by_tid(model, tid), comm, LM_RANK_KERNEL);
}

/* Scheduling and the lives of tasks are nobody's: they describe the whole system. */
static struct lm_owner note_kernel_event(struct lm_model *model, const struct lm_event *event)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	bool is_compact = event->flags & LM_EVENT_COMPACT;
	uint32_t emitter = event->kind == LM_EVENT_CPU_TASK ? LM_NONE : lm_emitter_of(model, event);
	if (event->kind == LM_EVENT_SWITCH || event->kind == LM_EVENT_CPU_TASK)
		lm_sched_on_cpu_task(model, event);
	if (event->flags & LM_EVENT_EARLY && event->kind != LM_EVENT_OTHER)
		return LM_NOBODY;

	switch (event->kind) {
	case LM_EVENT_SWITCH:
		if (!is_compact)
			note_task(model, kernel->sched_switch.prev_tid,
				  kernel->sched_switch.prev_comm);
		lm_exits_on_switch(model, event->ts, emitter, kernel->sched_switch.prev_state);
		return LM_NOBODY;
	case LM_EVENT_WAKING:
		note_task(model, kernel->task.tid, is_compact ? LM_STR_NULL : kernel->task.comm);
		return LM_NOBODY;
	case LM_EVENT_CPU_TASK:
	case LM_EVENT_BLOCKED_REASON:
		return LM_NOBODY;
	case LM_EVENT_TASK_NEW:
		lm_threads_on_new(model, event, emitter);
		return LM_NOBODY;
	case LM_EVENT_TASK_RENAME:
		lm_threads_on_rename(model, event);
		return LM_NOBODY;
	case LM_EVENT_TASK_EXIT:
		model->threads.items[emitter].exit_ts = event->ts;
		return LM_NOBODY;
	case LM_EVENT_TASK_FREE:
		lm_threads_on_free(model, event);
		return LM_NOBODY;
	case LM_EVENT_MARKER:
		return of_marker(model, event, emitter);
	case LM_EVENT_SECTION_BEGIN:
	case LM_EVENT_SECTION_END:
		return kernel->section.track && !kernel->section.is_threads
			       ? LM_NOBODY
			       : of_thread(model, emitter);
	case LM_EVENT_SECTION_INSTANT:
		return of_tid(model, kernel->section.tid);
	case LM_EVENT_GAUGE:
		return kernel->gauge.scope == LM_SCOPE_OWNER ? of_tid(model, kernel->gauge.subject)
							     : LM_NOBODY;
	case LM_EVENT_RSS:
		return of_thread(model, lm_memory_owner(model, event, emitter));
	default:
		/* An interrupt does not work for the thread that it interrupts. */
		if (lm_event_is_plain(event) && kernel->common_flags & LM_IN_INTERRUPT)
			return of_thread(model, LM_IDLE);
		return of_thread(model, emitter);
	}
}

static struct lm_owner of_track(struct lm_model *model, const struct lm_event *event,
				uint32_t described)
{
	if (!described)
		return of_thread(model, lm_thread_in(model, event->tid, event->pid));
	const struct lm_described_work *work = lm_described_resolve(model, described);
	if (work->scope == LM_SCOPE_THREAD)
		return of_thread(model, work->owner);
	return (struct lm_owner){ LM_NONE,
				  work->scope == LM_SCOPE_PROCESS ? work->owner : LM_NONE };
}

static struct lm_owner of_counter(struct lm_model *model, const struct lm_event *event)
{
	if (event->counter.track || event->counter.scope == LM_SCOPE_THREAD)
		return of_track(model, event, event->counter.track);
	return event->counter.scope == LM_SCOPE_PROCESS ? of_pid(model, event->pid) : LM_NOBODY;
}

static struct lm_owner note_other_event(struct lm_model *model, const struct lm_event *event)
{
	switch (event->kind) {
	case LM_EVENT_PROCESS:
		lm_threads_on_process(model, event);
		return LM_NOBODY;
	case LM_EVENT_THREAD:
		lm_threads_on_thread(model, event);
		return LM_NOBODY;
	case LM_EVENT_TRACK:
		return of_track(model, event, event->track);
	case LM_EVENT_ASYNC_BEGIN:
	case LM_EVENT_ASYNC_END:
	case LM_EVENT_ASYNC_INSTANT:
		return of_track(model, event, event->async.track);
	case LM_EVENT_FLOW:
		return event->flow.step < LM_FLOW_START ? LM_NOBODY
							: of_track(model, event, event->flow.track);
	case LM_EVENT_COUNTER:
		return of_counter(model, event);
	case LM_EVENT_STATE:
		of_track(model, event, 0);
		return LM_NOBODY;
	case LM_EVENT_SAMPLE:
		return of_track(model, event, 0);
	case LM_EVENT_FRAME_BEGIN:
		return of_pid(model, event->pid);
	case LM_EVENT_FRAME_END:
		return LM_NOBODY;
	default:
		return of_track(model, event, event->slice.track);
	}
}

struct lm_owner lm_census_note(struct lm_census *census, const struct lm_event *event)
{
	census->number++;
	census->trace->event_counts[event->kind]++;
	struct lm_owner owner = lm_event_is_kernel(event) ? note_kernel_event(census->model, event)
							  : note_other_event(census->model, event);
	note_mentions(census, event->ts);
	return owner;
}

void lm_census_add_rows(struct lm_census *census, const struct lm_event *event)
{
	struct lm_error only_memory;
	census->number++;
	census->model->sink.consume(&census->model->sink, event, 1, &only_memory);
	note_mentions(census, event->ts);
}

bool lm_event_shows_time(const struct lm_event *event)
{
	return event->kind != LM_EVENT_CPU_TASK && event->kind != LM_EVENT_FLOW &&
	       (event->kind < LM_EVENT_PROCESS || event->kind > LM_EVENT_TRACK);
}

int64_t lm_census_end_of(const struct lm_census *census, struct lm_owner owner, int64_t begin)
{
	return lm_exits_end_of(census->model, owner.utid, owner.upid, begin);
}

uint32_t lm_census_process(const struct lm_census *census, struct lm_owner owner)
{
	return owner.utid == LM_NONE ? owner.upid : census->trace->threads.upid[owner.utid];
}
