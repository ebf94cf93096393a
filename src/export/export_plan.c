#include "export/export_plan.h"

#include <stdlib.h>

#include "read/kernel.h"

int lm_feed_read(const struct lm_feed *feed, struct lm_sink *sink, struct lm_error *err)
{
	if (!feed->is_cut)
		return lm_source_read(feed->source, sink, err);
	return feed->count ? sink->consume(sink, feed->events, feed->count, err) : 0;
}

struct plan_sink {
	struct lm_sink sink;
	struct lm_plan *plan;
	bool has_time;
};

static void note_time(struct plan_sink *planner, const struct lm_event *event)
{
	struct lm_plan *plan = planner->plan;
	if (event->flags & LM_EVENT_EARLY) {
		plan->complete_from = event->ts + 1;
	} else if (lm_event_shows_time(event)) {
		if (!planner->has_time)
			plan->first_ts = event->ts;
		plan->last_ts = event->ts;
		planner->has_time = true;
	}
}

/* These two return false when out of memory. */
static bool note_passing(struct lm_plan *plan, const struct lm_event *event)
{
	if (event->kind == LM_EVENT_TASK_NEW || event->kind == LM_EVENT_TASK_RENAME ||
	    event->kind == LM_EVENT_STATE)
		return lm_vec_append(&plan->kept,
				     (struct lm_numbered_event){ *event, plan->listener.number });
	return plan->passes_others = true;
}

static bool number_rows(struct lm_plan *plan)
{
	while (plan->slice_numbers.count < plan->trace->slices.table.count)
		if (!lm_vec_append(&plan->slice_numbers, plan->listener.number))
			return false;
	while (plan->sample_numbers.count < plan->trace->counters.table.count)
		if (!lm_vec_append(&plan->sample_numbers, plan->listener.number))
			return false;
	return true;
}

static int plan_events(struct lm_sink *sink, const struct lm_event *events, size_t count,
		       struct lm_error *err)
{
	struct lm_plan *plan = ((struct plan_sink *)sink)->plan;
	struct lm_listener *listener = &plan->listener;
	listener->model->sink.expected = sink->expected;
	for (const struct lm_event *event = events; event < events + count; event++) {
		note_time((struct plan_sink *)sink, event);
		bool passes = plan->passes(plan, event);
		lm_listener_take(listener, event, !passes);
		lm_model_kept(listener->model,
			      passes ? note_passing(plan, event) : number_rows(plan));
		if (listener->model->failed)
			return lm_fail_memory(err);
	}
	return 0;
}

/* Readers nest an instant in one at the same time, so only the last of such a run may be one. */
static bool find_instants(struct lm_plan *plan)
{
	const struct lm_slices *slices = &plan->trace->slices;
	uint32_t *next_on_track = calloc(plan->trace->tracks.table.count + 1, sizeof(uint32_t));
	bool is_fine = next_on_track && lm_vec_reserve(&plan->is_instant, slices->table.count);
	for (uint32_t id = slices->table.count; is_fine && id--;) {
		uint32_t next = next_on_track[slices->track_id[id]];
		plan->is_instant.items[id] =
			!slices->dur[id] &&
			!(next && (slices->parent_id[next] == id ||
				   (slices->ts[next] == slices->ts[id] && !slices->dur[next])));
		next_on_track[slices->track_id[id]] = id;
	}
	free(next_on_track);
	return is_fine;
}

static bool sort_ends(struct lm_plan *plan)
{
	const struct lm_slices *slices = &plan->trace->slices;
	if (!lm_vec_reserve(&plan->ends, slices->table.count))
		return false;
	for (uint32_t id = 0; id < slices->table.count; id++)
		if (slices->dur[id] >= 0 && !plan->is_instant.items[id])
			plan->ends.items[plan->ends.count++] =
				(struct lm_keyed){ slices->ts[id] + slices->dur[id], id };
	return lm_sort_keyed(plan->ends.items, plan->ends.count);
}

static bool sort_flows(struct lm_plan *plan)
{
	const struct lm_flows *flows = &plan->trace->flows;
	for (uint32_t flow = 0; flow < flows->table.count; flow++) {
		struct lm_keyed leaving = { flows->slice_out[flow], lm_pair(flow, false) };
		struct lm_keyed arriving = { flows->slice_in[flow], lm_pair(flow, true) };
		if (arriving.key < leaving.key)
			lm_plan_omit(plan, LM_OMIT_FLOWS, 1);
		else if (!lm_vec_append(&plan->flow_ends, leaving) ||
			 !lm_vec_append(&plan->flow_ends, arriving))
			return false;
	}
	return lm_sort_keyed(plan->flow_ends.items, plan->flow_ends.count);
}

static bool survey_processes(struct lm_plan *plan)
{
	const struct lm_threads *threads = &plan->trace->threads;
	while (plan->main_threads.count < plan->trace->processes.table.count)
		if (!lm_vec_push(&plan->main_threads))
			return false;
	lm_vec_for_each(const struct lm_process_work, process, &plan->listener.model->processes)
		plan->has_inner_pids |= process->inner_pid != 0;
	for (uint32_t utid = threads->table.count; utid--;)
		if (threads->is_main_thread[utid] == true)
			plan->main_threads.items[threads->upid[utid]] = utid;
	return true;
}

int lm_plan_init(struct lm_plan *plan, const struct lm_feed *feed, struct lm_export *export,
		 bool (*passes)(struct lm_plan *plan, const struct lm_event *event),
		 bool may_restart, struct lm_error *err)
{
	*plan = (struct lm_plan){ feed, export, passes, .output.stream = export->stream };
	plan->picked_counter = lm_intern_text(feed->source->strings, LM_KERNEL_COUNTER_TYPE);
	int rc = lm_listener_init(&plan->listener, feed->source, err);
	plan->trace = plan->details.trace = plan->listener.trace;
	struct plan_sink planner = { { plan_events, .may_restart = may_restart }, plan };
	if (!rc)
		rc = lm_feed_read(feed, &planner.sink, err);
	if (!rc)
		rc = lm_model_finish(plan->listener.model, err);
	if (!rc &&
	    !(find_instants(plan) && sort_ends(plan) && sort_flows(plan) && survey_processes(plan)))
		rc = lm_fail_memory(err);
	return rc;
}

void lm_plan_deinit(struct lm_plan *plan)
{
	lm_listener_deinit(&plan->listener);
	lm_vec_deinit(&plan->slice_numbers);
	lm_vec_deinit(&plan->sample_numbers);
	lm_vec_deinit(&plan->kept);
	lm_vec_deinit(&plan->is_instant);
	lm_vec_deinit(&plan->ends);
	lm_vec_deinit(&plan->flow_ends);
	lm_vec_deinit(&plan->main_threads);
	lm_map_deinit(&plan->holders);
	lm_details_deinit(&plan->details);
	lm_write_behind_finish(&plan->output);
}

bool lm_plan_passes_kernel(struct lm_plan *plan, const struct lm_event *event)
{
	if (event->kind == LM_EVENT_GAUGE && event->kernel.gauge.type == plan->picked_counter)
		return event->kernel.gauge.name == event->name;
	return lm_event_is_kernel(event);
}

bool lm_plan_kept(struct lm_plan *plan, bool is_fine)
{
	if (!is_fine && !plan->error.code)
		(void)lm_fail_memory(&plan->error);
	return is_fine;
}

static void note_written(struct lm_plan *plan, int cause)
{
	if (cause && !plan->error.code)
		lm_error_set(&plan->error, LM_EOUTPUT, "%s: cannot write: %s", plan->export->name,
			     strerror(cause));
}

void lm_plan_write(struct lm_plan *plan, struct lm_buf *bytes)
{
	if (lm_plan_kept(plan, !bytes->failed && !plan->details.bytes.failed) && !plan->error.code)
		note_written(plan, lm_write_behind_put(&plan->output, bytes));
	bytes->size = 0;
}

int lm_plan_result(const struct lm_plan *plan, struct lm_error *err)
{
	if (plan->error.code)
		*err = plan->error;
	return plan->error.code;
}

int lm_plan_finish(struct lm_plan *plan, struct lm_error *err)
{
	note_written(plan, lm_write_behind_finish(&plan->output));
	return lm_plan_result(plan, err);
}

int32_t lm_plan_pid(const struct lm_plan *plan, uint32_t utid)
{
	uint32_t upid = plan->trace->threads.upid[utid];
	return upid == LM_NONE ? 0 : plan->trace->processes.pid[upid];
}

bool lm_plan_is_own_track(const struct lm_plan *plan, uint32_t track)
{
	uint32_t utid = plan->trace->tracks.utid[track];
	return utid != LM_NONE && plan->listener.model->threads.items[utid].track == track;
}

uint32_t lm_plan_track_process(const struct lm_plan *plan, uint32_t track)
{
	const struct lm_tracks *tracks = &plan->trace->tracks;
	return lm_listener_process(&plan->listener,
				   (struct lm_owner){ tracks->utid[track], tracks->upid[track] });
}

bool lm_plan_is_thread_clock(const struct lm_plan *plan, uint32_t track)
{
	const struct lm_tracks *tracks = &plan->trace->tracks;
	return tracks->is_counter[track] == true && tracks->utid[track] != LM_NONE &&
	       lm_span_is(lm_plan_text(plan, tracks->name[track]), "thread_time");
}

bool lm_plan_has_own_type(const struct lm_plan *plan, uint32_t track)
{
	struct lm_span type = lm_plan_text(plan, plan->trace->tracks.type[track]);
	return plan->trace->tracks.is_counter[track] == true && type.at &&
	       !lm_span_ends(type, "_track_event") && !lm_span_is(type, "json_counter");
}

bool lm_plan_outlasts_parent(const struct lm_plan *plan, uint32_t slice)
{
	const struct lm_slices *slices = &plan->trace->slices;
	uint32_t parent = slices->parent_id[slice];
	return parent != LM_NONE && slices->dur[parent] != LM_OPEN &&
	       slices->dur[slice] != LM_OPEN &&
	       slices->ts[slice] + slices->dur[slice] > slices->ts[parent] + slices->dur[parent];
}

bool lm_plan_next_flow(const struct lm_plan *plan, uint32_t slice, size_t *cursor,
		       struct lm_flow_end *ret)
{
	if (*cursor == plan->flow_ends.count || plan->flow_ends.items[*cursor].key != slice)
		return false;
	uint64_t end = plan->flow_ends.items[(*cursor)++].value;
	*ret = (struct lm_flow_end){ (uint32_t)(end >> 32), end & 1 };
	return true;
}

int64_t lm_plan_thread_time(const struct lm_plan *plan, uint32_t slice, bool at_end)
{
	const struct lm_slices *slices = &plan->trace->slices;
	if (!slices->thread_ts || slices->thread_ts[slice] == LM_NULL_I64 ||
	    (at_end && slices->thread_dur[slice] == LM_NULL_I64))
		return LM_NO_THREAD_TIME;
	return (int64_t)((uint64_t)slices->thread_ts[slice] +
			 (uint64_t)(at_end ? slices->thread_dur[slice] : 0));
}

/* A loss before a cut still counts: it may have hidden what should be open at its start. */
const struct lm_stat_count *lm_plan_next_loss(const struct lm_plan *plan, size_t *cursor)
{
	const struct lm_stats *stats = &plan->feed->source->stats;
	while (*cursor < stats->counts.count + stats->gaps.count) {
		size_t at = (*cursor)++;
		bool is_total = at < stats->counts.count;
		const struct lm_stat_count *count =
			is_total ? &stats->counts.items[at]
				 : &stats->gaps.items[at - stats->counts.count];
		if (lm_stat_is_loss(count) && count->from <= plan->feed->until &&
		    !(is_total && lm_stat_is_gap(count)))
			return count;
	}
	return NULL;
}
