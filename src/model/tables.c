/* tables.c - the columns of each table. */
#include "model/trace.h"

static const struct lm_column threads[] = {
	LM_COLUMN(struct lm_threads, tid, I32, 0),
	LM_COLUMN(struct lm_threads, name, STR, 0),
	LM_COLUMN(struct lm_threads, start_ts, I64, 0),
	LM_COLUMN(struct lm_threads, end_ts, I64, 0),
	LM_COLUMN(struct lm_threads, upid, ID, 0),
	LM_COLUMN(struct lm_threads, is_main_thread, I8, 0),
	LM_COLUMN(struct lm_threads, is_idle, I8, 0),
};

static const struct lm_column processes[] = {
	LM_COLUMN(struct lm_processes, pid, I32, 0),
	LM_COLUMN(struct lm_processes, name, STR, 0),
	LM_COLUMN(struct lm_processes, start_ts, I64, 0),
	LM_COLUMN(struct lm_processes, end_ts, I64, 0),
	LM_COLUMN(struct lm_processes, parent_upid, ID, 0),
	LM_COLUMN(struct lm_processes, uid, I32, 0),
	LM_COLUMN(struct lm_processes, android_appid, I32, 0),
	LM_COLUMN(struct lm_processes, android_user_id, I32, 0),
	LM_COLUMN(struct lm_processes, cmdline, STR, 0),
};

static const struct lm_column tracks[] = {
	LM_COLUMN(struct lm_tracks, name, STR, 0),	  LM_COLUMN(struct lm_tracks, type, STR, 0),
	LM_COLUMN(struct lm_tracks, parent_id, ID, 0),	  LM_COLUMN(struct lm_tracks, utid, ID, 0),
	LM_COLUMN(struct lm_tracks, upid, ID, 0),	  LM_COLUMN(struct lm_tracks, cpu, I16, 0),
	LM_COLUMN(struct lm_tracks, is_counter, I8, 0),	  LM_COLUMN(struct lm_tracks, unit, STR, 0),
	LM_COLUMN(struct lm_tracks, description, STR, 0),
};

static const struct lm_column slices[] = {
	LM_COLUMN(struct lm_slices, ts, I64, LM_COLUMN_SORTED),
	LM_COLUMN(struct lm_slices, dur, I64, 0),
	LM_COLUMN(struct lm_slices, track_id, ID, 0),
	LM_COLUMN(struct lm_slices, category, STR, 0),
	LM_COLUMN(struct lm_slices, name, STR, 0),
	LM_COLUMN(struct lm_slices, depth, I16, 0),
	LM_COLUMN(struct lm_slices, parent_id, ID, 0),
	LM_COLUMN(struct lm_slices, arg_set_id, ID, 0),
	LM_COLUMN(struct lm_slices, thread_ts, I64, LM_COLUMN_OPTIONAL),
	LM_COLUMN(struct lm_slices, thread_dur, I64, LM_COLUMN_OPTIONAL),
};

static const struct lm_column counters[] = {
	LM_COLUMN(struct lm_counters, ts, I64, LM_COLUMN_SORTED),
	LM_COLUMN(struct lm_counters, track_id, ID, 0),
	LM_COLUMN(struct lm_counters, value, F64, 0),
	LM_COLUMN(struct lm_counters, arg_set_id, ID, LM_COLUMN_OPTIONAL),
};

static const struct lm_column sched[] = {
	LM_COLUMN(struct lm_sched, ts, I64, LM_COLUMN_SORTED),
	LM_COLUMN(struct lm_sched, dur, I64, 0),
	LM_COLUMN(struct lm_sched, cpu, I16, 0),
	LM_COLUMN(struct lm_sched, utid, ID, 0),
	LM_COLUMN(struct lm_sched, end_state, STR, 0),
	LM_COLUMN(struct lm_sched, priority, I16, 0),
};

static const struct lm_column thread_states[] = {
	LM_COLUMN(struct lm_thread_states, ts, I64, LM_COLUMN_SORTED),
	LM_COLUMN(struct lm_thread_states, dur, I64, 0),
	LM_COLUMN(struct lm_thread_states, cpu, I16, 0),
	LM_COLUMN(struct lm_thread_states, utid, ID, 0),
	LM_COLUMN(struct lm_thread_states, state, STR, 0),
	LM_COLUMN(struct lm_thread_states, io_wait, I8, 0),
	LM_COLUMN(struct lm_thread_states, blocked_function, STR, LM_COLUMN_OPTIONAL),
	LM_COLUMN(struct lm_thread_states, waker_utid, ID, 0),
	LM_COLUMN(struct lm_thread_states, waker_id, ID, 0),
	LM_COLUMN(struct lm_thread_states, irq_context, I8, 0),
};

static const struct lm_column spurious_wakeups[] = {
	LM_COLUMN(struct lm_spurious_wakeups, ts, I64, LM_COLUMN_SORTED),
	LM_COLUMN(struct lm_spurious_wakeups, thread_state_id, ID, 0),
	LM_COLUMN(struct lm_spurious_wakeups, irq_context, I8, 0),
	LM_COLUMN(struct lm_spurious_wakeups, utid, ID, 0),
	LM_COLUMN(struct lm_spurious_wakeups, waker_utid, ID, 0),
};

static const struct lm_column signs[] = {
	LM_COLUMN(struct lm_signs, ts, I64, LM_COLUMN_SORTED),
	LM_COLUMN(struct lm_signs, utid, ID, 0),
	LM_COLUMN(struct lm_signs, cpu, I16, 0),
	LM_COLUMN(struct lm_signs, sign, I8, 0),
};

static const struct lm_column flows[] = {
	LM_COLUMN(struct lm_flows, slice_out, ID, 0),
	LM_COLUMN(struct lm_flows, slice_in, ID, 0),
	LM_COLUMN(struct lm_flows, trace_id, I64, LM_COLUMN_OPTIONAL),
};

static const struct lm_column frames[] = {
	LM_COLUMN(struct lm_frames, slice_id, ID, LM_COLUMN_SORTED),
	LM_COLUMN(struct lm_frames, display_frame_token, I64, 0),
	LM_COLUMN(struct lm_frames, surface_frame_token, I64, 0),
	LM_COLUMN(struct lm_frames, upid, ID, 0),
	LM_COLUMN(struct lm_frames, layer_name, STR, 0),
	LM_COLUMN(struct lm_frames, present_type, STR, 0),
	LM_COLUMN(struct lm_frames, on_time_finish, I8, 0),
	LM_COLUMN(struct lm_frames, gpu_composition, I8, 0),
	LM_COLUMN(struct lm_frames, jank_type, STR, 0),
	LM_COLUMN(struct lm_frames, jank_severity_type, STR, 0),
	LM_COLUMN(struct lm_frames, prediction_type, STR, 0),
	LM_COLUMN(struct lm_frames, jank_tag, STR, 0),
	LM_COLUMN(struct lm_frames, jank_tag_experimental, STR, 0),
	LM_COLUMN(struct lm_frames, jank_score, F64, 0),
};

static const struct lm_column samples[] = {
	LM_COLUMN(struct lm_samples, ts, I64, LM_COLUMN_SORTED),
	LM_COLUMN(struct lm_samples, utid, ID, 0),
	LM_COLUMN(struct lm_samples, cpu, I16, 0),
	LM_COLUMN(struct lm_samples, cpu_mode, STR, 0),
	LM_COLUMN(struct lm_samples, callsite_id, ID, 0),
	LM_COLUMN(struct lm_samples, unwind_error, STR, 0),
	LM_COLUMN(struct lm_samples, perf_session_id, ID, 0),
};

static const struct lm_column kernel_events[] = {
	LM_COLUMN(struct lm_kernel_events, ts, I64, LM_COLUMN_SORTED),
	LM_COLUMN(struct lm_kernel_events, name, STR, 0),
	LM_COLUMN(struct lm_kernel_events, cpu, I16, 0),
	LM_COLUMN(struct lm_kernel_events, utid, ID, 0),
	LM_COLUMN(struct lm_kernel_events, arg_set_id, ID, 0),
	LM_COLUMN(struct lm_kernel_events, common_flags, I16, 0),
};

#define TABLE(field, columns) \
	{ \
		offsetof(struct lm_trace, field), columns, LM_COUNT(columns) \
	}

static const struct {
	size_t offset;
	const struct lm_column *columns;
	size_t count;
} tables[] = {
	TABLE(threads, threads),
	TABLE(processes, processes),
	TABLE(tracks, tracks),
	TABLE(slices, slices),
	TABLE(counters, counters),
	TABLE(sched, sched),
	TABLE(thread_states, thread_states),
	TABLE(spurious_wakeups, spurious_wakeups),
	TABLE(signs, signs),
	TABLE(flows, flows),
	TABLE(expected_frames, frames),
	TABLE(actual_frames, frames),
	TABLE(samples, samples),
	TABLE(kernel_events, kernel_events),
};

static struct lm_table *table_at(struct lm_trace *trace, size_t position)
{
	return (struct lm_table *)((char *)trace + tables[position].offset);
}

bool lm_tables_init(struct lm_trace *trace)
{
	for (size_t i = 0; i < LM_COUNT(tables); i++)
		if (!lm_table_init(table_at(trace, i), tables[i].columns, tables[i].count))
			return false;
	return true;
}

void lm_tables_deinit(struct lm_trace *trace)
{
	for (size_t i = 0; i < LM_COUNT(tables); i++)
		lm_table_deinit(table_at(trace, i));
}
