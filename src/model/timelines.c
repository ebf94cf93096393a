#include "model/timelines.h"

#include <stdlib.h>

#include "base/sort.h"

#define NEAR_SWITCH_NS 1000000

/* Slices that overlap their neighbours are requests in flight, not what the thread is doing. */
static void find_owners(const struct lm_trace *trace, uint32_t *owners)
{
	const struct lm_tracks *tracks = &trace->tracks;
	lm_str overlapping =
		lm_strings_find(trace->strings, lm_span_of("thread_overlapping_slice"));
	for (uint32_t track = 0; track < tracks->table.count; track++) {
		bool is_aside = tracks->is_counter[track] == 1 ||
				(overlapping && tracks->type[track] == overlapping);
		owners[track] = is_aside ? LM_NONE : tracks->utid[track];
	}
}

static bool join_tracks(struct lm_timelines *timelines, uint32_t utid)
{
	const struct lm_slices *slices = &timelines->trace->slices;
	if (!timelines->own_outer) {
		size_t size = ((size_t)slices->table.count + 1) * sizeof(uint32_t);
		if (!(timelines->outer = timelines->own_outer = malloc(size)))
			return false;
		memcpy(timelines->own_outer, slices->parent_id, size - sizeof(uint32_t));
	}
	struct lm_row_cursor all = lm_row_index_seek(&timelines->slices, utid, INT64_MIN);
	uint32_t last = LM_NONE;
	for (const uint32_t *slice = all.first; slice < all.end; last = *slice++)
		timelines->own_outer[*slice] =
			lm_timelines_still_open(timelines, last, slices->ts[*slice]);
	return true;
}

static bool index_slices(struct lm_timelines *timelines)
{
	const struct lm_trace *trace = timelines->trace;
	uint32_t tracks = trace->tracks.table.count, threads = trace->threads.table.count;
	uint32_t *owners = calloc((size_t)tracks + threads + 1, sizeof(*owners));
	if (!owners)
		return false;
	uint32_t *track_counts = owners + tracks;
	find_owners(trace, owners);
	timelines->outer = trace->slices.parent_id;
	bool has_room = lm_row_index_init(
		&timelines->slices, trace->slices.ts, trace->slices.table.count,
		(struct lm_row_keys){ trace->slices.track_id, NULL, owners, threads });
	for (uint32_t track = 0; track < tracks && has_room; track++)
		if (owners[track] != LM_NONE && ++track_counts[owners[track]] == 2)
			has_room = join_tracks(timelines, owners[track]);
	free(owners);
	return has_room;
}

static bool index_flows(const uint32_t *keys, const uint32_t *values, uint32_t count,
			struct lm_keyed **ret)
{
	struct lm_keyed *flows = *ret = malloc(((size_t)count + 1) * sizeof(*flows));
	for (uint32_t row = 0; flows && row < count; row++)
		flows[row] = (struct lm_keyed){ keys[row], values[row] };
	return flows && lm_sort_keyed(flows, count);
}

bool lm_timelines_init(struct lm_timelines *timelines, const struct lm_trace *trace)
{
	*timelines = (struct lm_timelines){ .trace = trace };
	const struct lm_thread_states *states = &trace->thread_states;
	const struct lm_samples *samples = &trace->samples;
	const struct lm_sched *sched = &trace->sched;
	const struct lm_flows *flows = &trace->flows;
	uint32_t threads = trace->threads.table.count;
	return lm_row_index_init(&timelines->states, states->ts, states->table.count,
				 (struct lm_row_keys){ states->utid, .group_count = threads }) &&
	       lm_row_index_init(&timelines->samples, samples->ts, samples->table.count,
				 (struct lm_row_keys){ samples->utid, .group_count = threads }) &&
	       lm_row_index_init(
		       &timelines->runs, sched->ts, sched->table.count,
		       (struct lm_row_keys){ .cpus = sched->cpu, .group_count = LM_MOST_CPUS }) &&
	       index_slices(timelines) &&
	       index_flows(flows->slice_out, flows->slice_in, flows->table.count,
			   &timelines->flows_out) &&
	       index_flows(flows->slice_in, flows->slice_out, flows->table.count,
			   &timelines->flows_in);
}

void lm_timelines_deinit(struct lm_timelines *timelines)
{
	lm_row_index_deinit(&timelines->states);
	lm_row_index_deinit(&timelines->slices);
	lm_row_index_deinit(&timelines->samples);
	lm_row_index_deinit(&timelines->runs);
	free(timelines->own_outer);
	free(timelines->flows_out);
	free(timelines->flows_in);
	*timelines = (struct lm_timelines){ 0 };
}

uint32_t lm_timelines_slice_until(const struct lm_timelines *timelines, uint32_t utid, int64_t ts,
				  int64_t *until)
{
	const struct lm_slices *slices = &timelines->trace->slices;
	struct lm_row_cursor at = lm_row_index_seek(&timelines->slices, utid, ts);
	uint32_t open = lm_timelines_still_open(timelines, lm_row_at(at, 0), ts);
	if (open != LM_NONE)
		*until = LM_MIN(*until, lm_slice_end_ts(timelines->trace, open));
	if (at.next < at.end)
		*until = LM_MIN(*until, slices->ts[*at.next]);
	return open;
}

static bool is_running(const struct lm_trace *trace, uint32_t state)
{
	return lm_span_is(lm_str_span(trace->strings, trace->thread_states.state[state]),
			  "Running");
}

/* The sample and the switch each have a stamp of their own, so either may come first. */
uint32_t lm_timelines_switch_sample(const struct lm_timelines *timelines, uint32_t utid, int64_t ts)
{
	const struct lm_trace *trace = timelines->trace;
	const struct lm_thread_states *states = &trace->thread_states;
	struct lm_row_cursor life = lm_row_index_seek(&timelines->states, utid, ts);
	uint32_t run = LM_NONE;
	ptrdiff_t steps = 0;
	/* A wait, a wakeup and perhaps a move lie between two runs. */
	for (; steps >= -3 && (run = lm_row_at(life, steps)) != LM_NONE; steps--)
		if (is_running(trace, run))
			break;
	if (!steps || steps < -3)
		return LM_NONE;
	/* The thread may have been running when the trace began. */
	int64_t since = run == LM_NONE ? INT64_MIN : states->ts[run];
	int64_t left = states->ts[lm_row_at(life, steps + 1)];
	uint32_t after = lm_row_at(life, steps + 2);
	if (after != LM_NONE && !is_running(trace, after))
		after = lm_row_at(life, steps + 3);
	struct lm_row_cursor rows = lm_row_index_seek(
		&timelines->samples, utid, after == LM_NONE ? INT64_MAX : states->ts[after] - 1);
	for (uint32_t row;
	     (row = lm_row_at(rows, 0)) != LM_NONE && trace->samples.ts[row] >= since &&
	     (!trace->samples.on_cpu[row] || trace->samples.ts[row] >= left - NEAR_SWITCH_NS);
	     rows.next--) {
		struct lm_span event = lm_str_span(trace->strings, trace->samples.event[row]);
		if (lm_span_find(event, "switch") || lm_span_is(event, "cs") ||
		    lm_span_starts(event, "cs/") || lm_span_starts(event, "cs:"))
			return row;
	}
	return LM_NONE;
}

static uint32_t other_end(const struct lm_keyed *flows, size_t count, uint32_t slice)
{
	size_t low = 0;
	lm_bisect(low, count, flows[middle].key <= slice);
	return low && flows[low - 1].key == slice ? (uint32_t)flows[low - 1].value : LM_NONE;
}

uint32_t lm_timelines_flow_target(const struct lm_timelines *timelines, uint32_t slice)
{
	return other_end(timelines->flows_out, timelines->trace->flows.table.count, slice);
}

uint32_t lm_timelines_flow_source(const struct lm_timelines *timelines, uint32_t slice)
{
	return other_end(timelines->flows_in, timelines->trace->flows.table.count, slice);
}

int16_t lm_timelines_priority(const struct lm_timelines *timelines, uint32_t state)
{
	const struct lm_trace *trace = timelines->trace;
	const struct lm_thread_states *states = &trace->thread_states;
	/* States that a JSON file lists have runs too, but no priorities. */
	if (state == LM_NONE || !trace->event_counts[LM_EVENT_SWITCH])
		return LM_NULL_I16;
	struct lm_row_cursor runs = lm_row_index_seek(
		&timelines->runs, (uint32_t)states->cpu[state], states->ts[state]);
	uint32_t run = lm_row_at(runs, 0);
	return run != LM_NONE && trace->sched.utid[run] == states->utid[state]
		       ? trace->sched.priority[run]
		       : LM_NULL_I16;
}
