/* tables.h - the rows of a loaded trace.
 *
 * Columns carry the names and meanings of Perfetto's. Times are nanoseconds, and a `dur` of -1
 * means that the trace ended first. Rows are in the order they began, so ids follow time.
 */
#ifndef LM_TABLES_H
#define LM_TABLES_H

#include "base/table.h"

/* Row 0 is the idle task, which all CPUs share. */
struct lm_threads {
	struct lm_table table;
	int32_t *tid;
	lm_str *name;
	int64_t *start_ts, *end_ts;
	uint32_t *upid;
	int8_t *is_main_thread; /* NULL while upid is */
	int8_t *is_idle;
};

struct lm_processes {
	struct lm_table table;
	int32_t *pid;
	lm_str *name;
	int64_t *start_ts, *end_ts;
	uint32_t *parent_upid;
	int32_t *uid, *android_appid, *android_user_id;
	lm_str *cmdline;
};

/* Of utid, upid and cpu at most one is set: whose track it is. */
struct lm_tracks {
	struct lm_table table;
	lm_str *name, *type;
	uint32_t *parent_id;
	uint32_t *utid, *upid;
	int16_t *cpu;
	int8_t *is_counter;
	lm_str *unit, *description;
};

struct lm_slices {
	struct lm_table table;
	int64_t *ts, *dur;
	uint32_t *track_id;
	lm_str *category, *name;
	int16_t *depth;
	uint32_t *parent_id, *arg_set_id;
	int64_t *thread_ts, *thread_dur; /* optional */
};

struct lm_counters {
	struct lm_table table;
	int64_t *ts;
	uint32_t *track_id;
	double *value;
	uint32_t *arg_set_id; /* optional */
};

struct lm_sched {
	struct lm_table table;
	int64_t *ts, *dur;
	int16_t *cpu;
	uint32_t *utid;
	lm_str *end_state;
	int16_t *priority;
};

struct lm_thread_states {
	struct lm_table table;
	int64_t *ts, *dur;
	int16_t *cpu;
	uint32_t *utid;
	lm_str *state;
	int8_t *io_wait;
	lm_str *blocked_function; /* optional */
	uint32_t *waker_utid, *waker_id;
	int8_t *irq_context;
};

/* Wakings of a thread that was not asleep. */
struct lm_spurious_wakeups {
	struct lm_table table;
	int64_t *ts;
	uint32_t *thread_state_id;
	int8_t *irq_context;
	uint32_t *utid, *waker_utid;
};

struct lm_flows {
	struct lm_table table;
	uint32_t *slice_out, *slice_in;
	int64_t *trace_id; /* optional */
};

/* What the frame timeline adds to its slices. An expected frame sets only the first five. */
struct lm_frames {
	struct lm_table table;
	uint32_t *slice_id; /* ascending */
	int64_t *display_frame_token, *surface_frame_token;
	uint32_t *upid;
	lm_str *layer_name;
	lm_str *present_type;
	int8_t *on_time_finish, *gpu_composition;
	lm_str *jank_type, *jank_severity_type, *prediction_type, *jank_tag, *jank_tag_experimental;
	double *jank_score;
};

struct lm_samples {
	struct lm_table table;
	int64_t *ts;
	uint32_t *utid;
	int16_t *cpu;
	lm_str *cpu_mode;
	uint32_t *callsite_id;
	lm_str *unwind_error;
	uint32_t *perf_session_id;
};

/* Every kernel event. Built on first use: see lm_trace_list_kernel_events(). */
struct lm_kernel_events {
	struct lm_table table;
	int64_t *ts;
	lm_str *name;
	int16_t *cpu;
	uint32_t *utid, *arg_set_id;
	int16_t *common_flags;
};

enum lm_sign {
	LM_SIGN_PAGE_FAULT,
	LM_SIGN_NEXT_PAGE_FAULT, /* at the page beside that of the CPU's fault before */
	LM_SIGN_COMPACTION_BEGIN,
	LM_SIGN_COMPACTION_END,
	LM_SIGN_SOFTIRQ_RAISED, /* by the thread itself, outside any interrupt */
};

/* Kernel events that make no slice, and yet tell what a running thread was doing. */
struct lm_signs {
	struct lm_table table;
	int64_t *ts;
	uint32_t *utid;
	int16_t *cpu;
	int8_t *sign; /* enum lm_sign */
};

struct lm_trace;

/* Those of a zeroed trace. False when out of memory; deinit is safe either way. */
bool lm_tables_init(struct lm_trace *trace);
void lm_tables_deinit(struct lm_trace *trace);

#endif
