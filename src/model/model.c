/* model.c - hands each event to its tracker. */
#include <stdlib.h>

#include "model/trackers.h"

/* Room that stays empty is memory all the same, so a table grows to the size that it is heading
 * for, in steps between these factors. */
#define LEAST_GROWTH 1.0625
#define MOST_GROWTH 6.0
#define GROWTH_MARGIN 1.01

bool lm_model_grow(struct lm_model *model, struct lm_table *table)
{
	double seen = 1, expected = (double)model->sink.expected;
	for (size_t kind = 0; kind < LM_EVENT_KINDS; kind++)
		seen += (double)model->trace->event_counts[kind];
	double factor = expected < seen * 0.9 ? 2 : expected / seen * GROWTH_MARGIN;
	/* The last step is the one that must be right, so it comes late. */
	if (factor > MOST_GROWTH)
		factor = LM_MIN(factor / 3, MOST_GROWTH);
	size_t rows = (size_t)(table->capacity * LM_MAX(factor, LEAST_GROWTH));
	return lm_model_kept(model, lm_table_reserve(table, rows));
}

static inline void count_listed(struct lm_model *model, const struct lm_event *event)
{
	model->cpus[event->cpu].has_events = true;
	model->trace->kernel_event_count++;
	model->last_ts = LM_MAX(model->last_ts, event->ts);
}

uint32_t lm_emitter_of(struct lm_model *model, const struct lm_event *event)
{
	uint32_t utid = model->cpus[event->cpu].utid;
	if (event->pid)
		utid = lm_thread_in(model, event->tid, event->pid);
	else if (!(event->flags & LM_EVENT_COMPACT) || utid == LM_NONE)
		utid = lm_thread_by_tid(model, event->tid);
	if (LM_UNLIKELY(event->flags & LM_EVENT_SHORT_COMM))
		lm_thread_name(model, utid, event->kernel.comm, LM_RANK_GUESS);
	else if (event->kernel.comm)
		lm_thread_name(model, utid, event->kernel.comm, LM_RANK_KERNEL);

	if (!(event->flags & LM_EVENT_UNLISTED)) {
		if (LM_UNLIKELY(!model->threads.items[utid].is_logged))
			lm_emitter_log_add(model, utid);
		model->first_ts = LM_MIN(model->first_ts, event->ts);
		count_listed(model, event);
	}
	return utid;
}

/* The emitter of an ordinary event that tells nothing new about it; else LM_NONE. */
static inline uint32_t known_emitter(const struct lm_model *model, const struct lm_event *event)
{
	const struct lm_tid_entry *entry = &model->tid_cache[(uint32_t)event->tid % LM_TID_CACHE];
	uint32_t is_compact = -(uint32_t) !!(event->flags & LM_EVENT_COMPACT);
	uint32_t doubts = (uint32_t)((entry->tid ^ event->tid) | event->pid) | event->kernel.comm |
			  (entry->epoch ^ model->epoch) |
			  ((entry->utid ^ model->cpus[event->cpu].utid) & is_compact) |
			  (event->flags & (LM_EVENT_EARLY | LM_EVENT_UNLISTED));
	return !doubts && model->threads.items[entry->utid].is_logged ? entry->utid : LM_NONE;
}

LM_ALWAYS_INLINE void on_kernel_event(struct lm_model *model, const struct lm_event *event)
{
	uint32_t emitter = known_emitter(model, event);
	if (emitter != LM_NONE && event->kind != LM_EVENT_CPU_TASK) {
		count_listed(model, event);
	} else if (event->kind == LM_EVENT_CPU_TASK) {
		lm_sched_on_cpu_task(model, event);
		return;
	} else {
		emitter = lm_emitter_of(model, event);
		if (LM_UNLIKELY(event->flags & LM_EVENT_EARLY)) {
			if (event->kind == LM_EVENT_SWITCH)
				lm_sched_on_cpu_task(model, event);
			return;
		}
	}
	switch (event->kind) {
#define LM_KERNEL_EVENT(kind, member, tracepoints, print_fmt, fields) \
	case LM_EVENT_##kind: \
		lm_on_##member(model, event, emitter); \
		break;
#include "read/rules/events.def"
#undef LM_KERNEL_EVENT
	case LM_EVENT_OTHER:
	case LM_EVENT_WAKEUP:
		break;
	case LM_EVENT_LANE:
		lm_lanes_on_event(model, event);
		break;
	case LM_EVENT_REQUEST:
		lm_storage_on_event(model, event, emitter);
		break;
	case LM_EVENT_SWITCH:
		lm_sched_on_switch(model, event);
		break;
	case LM_EVENT_WAKING:
		lm_sched_on_waking(model, event, emitter);
		break;
	case LM_EVENT_BLOCKED_REASON:
		lm_sched_on_blocked(model, event);
		break;
	case LM_EVENT_TASK_NEW:
		lm_threads_on_new(model, event, emitter);
		break;
	case LM_EVENT_TASK_RENAME:
		lm_threads_on_rename(model, event);
		break;
	case LM_EVENT_TASK_EXIT:
		model->threads.items[emitter].exit_ts = event->ts;
		break;
	case LM_EVENT_TASK_FREE:
		lm_threads_on_free(model, event);
		break;
	case LM_EVENT_MARKER:
		lm_markers_on_marker(model, event, emitter);
		break;
	case LM_EVENT_SECTION_BEGIN:
	case LM_EVENT_SECTION_END:
	case LM_EVENT_SECTION_INSTANT:
		lm_markers_on_section(model, event, emitter);
		break;
	case LM_EVENT_GAUGE:
		lm_counters_on_gauge(model, event);
		break;
	case LM_EVENT_RSS:
		lm_counters_on_rss(model, event, emitter);
		break;
	default:
		lm_binder_on_event(model, event, emitter);
	}
}

static void on_sample(struct lm_model *model, const struct lm_event *event)
{
	struct lm_samples *samples = &model->trace->samples;
	uint32_t row = lm_model_row(model, &samples->table);
	samples->ts[row] = event->ts;
	samples->utid[row] = lm_thread_in(model, event->tid, event->pid);
	samples->cpu[row] = event->cpu == LM_NO_CPU ? LM_NULL_I16 : (int16_t)event->cpu;
	samples->cpu_mode[row] = event->sample.cpu_mode;
	samples->callsite_id[row] = event->sample.callsite;
	samples->unwind_error[row] = event->sample.unwind_error;
	samples->perf_session_id[row] = event->sample.session;
	samples->event[row] = event->name;
	samples->weight[row] = event->sample.weight ? event->sample.weight : 1;
	samples->on_cpu[row] = !event->sample.is_aside;
}

static void on_other_event(struct lm_model *model, const struct lm_event *event)
{
	switch (event->kind) {
	case LM_EVENT_PROCESS:
		lm_threads_on_process(model, event);
		break;
	case LM_EVENT_THREAD:
		if (event->thread.log_priority)
			lm_logs_on_line(model, event);
		else
			lm_threads_on_thread(model, event);
		break;
	case LM_EVENT_STATE:
		lm_sched_on_state(model, event);
		break;
	case LM_EVENT_FRAME_BEGIN:
		lm_frames_on_begin(model, event);
		break;
	case LM_EVENT_FRAME_END:
		lm_frames_on_end(model, event);
		break;
	case LM_EVENT_SAMPLE:
		on_sample(model, event);
		break;
	default:
		lm_track_events_on_event(model, event);
	}
}

static int consume(struct lm_sink *sink, const struct lm_event *events, size_t count,
		   struct lm_error *err)
{
	struct lm_model *model = (struct lm_model *)sink;
	for (const struct lm_event *event = events; event < events + count; event++) {
		/* Another core has usually just written them. */
		__builtin_prefetch((const char *)event + 8 * sizeof(*event));
		model->trace->event_counts[event->kind]++;
		if (lm_event_is_kernel(event))
			on_kernel_event(model, event);
		else
			on_other_event(model, event);
		if (LM_UNLIKELY(model->failed))
			return lm_fail_memory(err);
	}
	return 0;
}

void lm_model_skim(struct lm_model *model, const struct lm_event *event)
{
	model->trace->event_counts[event->kind]++;
	if (event->kind == LM_EVENT_FRAME_BEGIN) {
		lm_process_by_pid(model, event->pid);
	} else if (event->kind == LM_EVENT_SAMPLE || event->kind == LM_EVENT_STATE) {
		lm_thread_in(model, event->tid, event->pid);
	} else if (!lm_event_is_kernel(event)) {
		return;
	} else if (event->flags & LM_EVENT_EARLY || event->kind == LM_EVENT_CPU_TASK ||
		   (event->kind >= LM_EVENT_TASK_NEW && event->kind <= LM_EVENT_TASK_FREE)) {
		on_kernel_event(model, event);
	} else {
		uint32_t emitter = lm_emitter_of(model, event);
		if (event->kind == LM_EVENT_MARKER)
			lm_markers_name_writer(model, event, emitter);
		else if (event->kind == LM_EVENT_SWITCH || event->kind == LM_EVENT_WAKING)
			lm_sched_name_tasks(model, event);
	}
}

/* In JSON, 0 is an id like any other. */
static bool may_have_kernel_events(const struct lm_source *source)
{
	lm_vec_for_each(struct lm_reader *const, reader, &source->readers)
		if (strcmp((*reader)->format, "json") != 0)
			return true;
	return false;
}

struct lm_model *lm_model_create(struct lm_trace *trace)
{
	static const char *const words[LM_WORDS] = {
#define LM_WORD(id, text) text,
#include "model/words.def"
#undef LM_WORD
	};
	struct lm_model *model = calloc(1, sizeof(*model));
	if (!model)
		return NULL;
	model->sink.consume = consume;
	model->trace = trace;
	for (size_t i = 0; i < LM_WORDS; i++)
		model->words[i] = lm_intern_text(trace->strings, words[i]);
	for (size_t cpu = 0; cpu < LM_MOST_CPUS; cpu++)
		model->cpus[cpu] = (struct lm_cpu_work){ LM_NONE, LM_NONE };
	model->first_ts = INT64_MAX;
	model->spare_binder_call = model->last_slice = model->latest_kernel_sample = LM_NONE;

	lm_model_kept(model, lm_vec_reserve(&model->tracks, 1));
	while (!model->failed && model->described.count < trace->source->tracks.count)
		lm_model_kept(model, lm_vec_push(&model->described));
	lm_threads_start(model, may_have_kernel_events(trace->source));
	if (!model->failed)
		return model;
	lm_model_destroy(model);
	return NULL;
}

void lm_model_destroy(struct lm_model *model)
{
	if (!model)
		return;
	struct lm_map *maps[] = {
		&model->newest_by_tid,	 &model->by_tid_and_upid, &model->by_pid,
		&model->track_ids,	 &model->lane_set_ids,	  &model->lane_ids,
		&model->deferred_ids,	 &model->mm_owners,	  &model->binder_sends,
		&model->flow_heads,	 &model->flow_scopes,	  &model->frame_cookies,
		&model->expected_tokens, &model->latest_surfaces, &model->jank_names,
		&model->async_names,	 &model->async_owners,	  &model->logged_utids,
		&model->latest_samples,	 &model->holds,		  &model->cleared_pages,
		&model->fences,		 &model->requests,	  &model->completions,
	};
	for (size_t i = 0; i < LM_COUNT(maps); i++)
		lm_map_deinit(maps[i]);
	lm_vec_for_each(struct lm_lane_set, set, &model->lane_sets) {
		lm_vec_deinit(&set->lanes);
		lm_vec_deinit(&set->idle);
	}
	lm_vec_deinit(&model->lane_sets);
	lm_vec_deinit(&model->threads);
	lm_vec_deinit(&model->processes);
	lm_vec_deinit(&model->tracks);
	lm_vec_deinit(&model->deferred_counters);
	lm_vec_deinit(&model->binder_calls);
	lm_vec_deinit(&model->waiting_flows);
	lm_vec_deinit(&model->early_flows);
	lm_map_deinit(&model->early_flow_ids);
	lm_vec_deinit(&model->cut_slices);
	lm_vec_deinit(&model->earlier_surfaces);
	lm_vec_deinit(&model->described);
	free(model);
}

static void widen(struct lm_model *model, const int64_t *ts, uint32_t count)
{
	if (!count)
		return;
	model->first_ts = LM_MIN(model->first_ts, ts[0]);
	model->last_ts = LM_MAX(model->last_ts, ts[count - 1]);
}

static void set_bounds(struct lm_model *model)
{
	struct lm_trace *trace = model->trace;
	const struct lm_slices *slices = &trace->slices;
	widen(model, slices->ts, slices->table.count);
	widen(model, trace->counters.ts, trace->counters.table.count);
	widen(model, trace->samples.ts, trace->samples.table.count);
	widen(model, trace->source->unread_times, trace->source->has_unread_times ? 2 : 0);
	if (model->first_ts == INT64_MAX)
		return;
	int64_t end = model->last_ts;
	for (uint32_t id = 0; id < slices->table.count; id++)
		end = LM_MAX(end, slices->ts[id] + slices->dur[id]);
	trace->start_ts = model->first_ts;
	trace->end_ts = end + (end == trace->start_ts);
}

int lm_model_finish(struct lm_model *model, struct lm_error *err)
{
	lm_counters_finish(model);
	lm_overlaps_finish(model);
	lm_machine_finish(model);
	set_bounds(model);
	model->failed = model->failed || !lm_trace_find_sample_period(model->trace);
	if (model->failed || lm_strings_failed(model->trace->strings))
		return lm_fail_memory(err);
	return 0;
}
