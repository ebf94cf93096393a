/* model.h - the sink that turns events into a trace's rows.
 *
 * One tracker per concept, each in a file of its own, shared by all formats. They keep their
 * working state here, and it is dropped when the last event has been seen.
 *
 * Running out of memory is sticky. A tracker that cannot store something sets `failed` and goes
 * on with a row that exists, so that no caller needs to check; the sink stops after that event.
 */
#ifndef LM_MODEL_H
#define LM_MODEL_H

#include "model/arg_sets.h"
#include "model/trace.h"

#define LM_IDLE 0u /* the utid of the idle task */
#define LM_MOST_DEPTH 512
#define LM_OPEN (-1) /* the `dur` of what has not ended */

/* Names that trackers give to rows. */
enum lm_word {
#define LM_WORD(id, text) LM_WORD_##id,
#include "model/words.def"
#undef LM_WORD
	LM_WORDS
};

struct lm_thread_work {
	uint32_t older, newer; /* the threads with its tid, by when they were last meant */
	uint32_t sibling;      /* a ring of threads that share a process which is not yet known */
	uint32_t orphan;       /* the first process that it forked before its own was known */
	uint32_t track;	       /* its own slice track */
	uint32_t state;	       /* its latest row of thread_states */
	uint32_t blocked;      /* its latest blocked row since it last ran */
	uint32_t binder_call;  /* its innermost binder call in progress */
	uint32_t descriptor;   /* the described track that stands for it */
	/* A main thread's name before a rename that may have been a sibling's. */
	lm_str comm_in_doubt;
	int64_t exit_ts; /* when it died or called exit, or 0 */
	uint8_t name_rank, binder_lock;
	bool is_placed_by_marker; /* nothing else says which process it is in */
	bool is_logged;		  /* the emitter log says that its tid means this thread */
};

struct lm_process_work {
	uint32_t next_orphan, descriptor;
	int32_t inner_pid;     /* what it calls itself in its PID namespace, or 0 */
	lm_str undoubted_name; /* its name before its main thread's came into doubt */
	int64_t exit_ts;       /* see lm_exits_settle */
	uint8_t name_rank;
	uint8_t is_kernel; /* as in its event */
	bool is_gone;	   /* ended, or its pid was given to another */
};

struct lm_track_work {
	uint32_t top;		 /* the innermost slice on the stack; the rest are its ancestors */
	uint32_t finished;	 /* how many on the stack have a known end */
	uint32_t too_deep;	 /* begins that were dropped, whose ends must close nothing */
	uint32_t waiting_flow;	 /* the first flow that ends at the next slice */
	uint32_t cut_short;	 /* the latest of its `cut_slices` plus one, or 0 */
	uint32_t home;		 /* itself, or the track whose overlapping slices it takes */
	uint32_t extras, probed; /* how many such tracks it has, and the one last tried */
	uint32_t latest_extra;	 /* the one that last took a slice, or LM_NONE */
	bool is_crossed;	 /* a slice on it was ended after its parent */
};

/* A slice that was open when its parent ended. It ends there too, unless its own end comes. */
struct lm_cut_slice {
	uint32_t slice, earlier;
};

struct lm_cpu_work {
	uint32_t utid;	/* who is running */
	uint32_t sched; /* its open row */
	uint64_t fault_address;
	bool has_events;
};

struct lm_track_key {
	lm_str type, name;
	uint32_t owner; /* a utid, upid or CPU */
	uint8_t scope;
	bool is_counter;
	uint32_t variant; /* tells apart tracks that are otherwise alike */
};

struct lm_lane {
	int64_t cookie;
	uint32_t track, open;
};

/* Tracks with one name and owner, so that slices that overlap can lie side by side. */
struct lm_lane_set {
	struct lm_track_key key;
	uint32_t parent_id;
	lm_str description;
	LM_VEC(struct lm_lane)
	lanes;
	LM_VEC(uint64_t) idle; /* one bit per lane with nothing open */
};

struct lm_binder_call {
	uint32_t outer;
	uint8_t stage;
};

struct lm_waiting_flow {
	uint32_t next, scope;
	uint64_t id;
};

/* A step or an end that came before its flow's start. */
struct lm_early_flow {
	int64_t ts;
	uint32_t next, slice;
	uint8_t step;
};

struct lm_described_work {
	bool is_resolved;
	uint8_t scope;
	uint32_t owner, track, lane_set;
	lm_str name;
	bool is_lane; /* it holds one slice at a time */
};

#define LM_TID_CACHE 4096

struct lm_model {
	struct lm_sink sink;
	struct lm_trace *trace;
	lm_str words[LM_WORDS];
	bool failed;
	bool has_dropped; /* for listeners: an event began or ended a slice that is dropped */
	int64_t first_ts, last_ts; /* of kernel events and finished thread states */

	/* thread_ids.c */
	LM_VEC(struct lm_thread_work) threads;
	LM_VEC(struct lm_process_work) processes;
	struct lm_map newest_by_tid, by_tid_and_upid, by_pid;
	uint32_t epoch; /* cache entries of an earlier one are stale */
	struct lm_tid_entry {
		int32_t tid, pid;
		uint32_t utid, epoch;
	} tid_cache[LM_TID_CACHE];

	/* tracks.c */
	LM_VEC(struct lm_track_work) tracks;
	LM_VEC(struct lm_lane_set) lane_sets;
	struct lm_map track_ids, lane_set_ids, lane_ids;

	/* slices.c */
	LM_VEC(struct lm_cut_slice) cut_slices;
	/* For listeners, which reset them: what an event ended, and what it added to. */
	uint32_t ended_slice, amended_slice;

	/* sched.c */
	struct lm_cpu_work cpus[LM_MOST_CPUS];

	/* counter_samples.c */
	LM_VEC(struct lm_track_key) deferred_counters;
	struct lm_map deferred_ids, mm_owners;
	uint32_t latest_kernel_sample; /* of a counter made from a kernel event's field */

	/* marker_slices.c */
	lm_str plain_names[4096];

	/* meters.c, lanes.c and storage.c */
	struct lm_map latest_samples, holds, cleared_pages, fences, requests, completions;
	int64_t latest_completion; /* until when one may be the cause of a wakeup */

	/* binder.c */
	LM_VEC(struct lm_binder_call)
	binder_calls;
	struct lm_map binder_sends;
	uint32_t spare_binder_call;

	/* flows.c */
	uint32_t first_flow_row; /* at flow_ts */
	int64_t flow_ts;	 /* of the latest arrow */
	LM_VEC(struct lm_waiting_flow)
	waiting_flows;
	LM_VEC(struct lm_early_flow) early_flows;
	struct lm_map flow_heads, flow_scopes, early_flow_ids;

	/* frame_timeline.c */
	LM_VEC(uint32_t)
	earlier_surfaces; /* by actual frame: the one before with its display token */
	struct lm_map frame_cookies, expected_tokens, latest_surfaces, jank_names;

	/* described_tracks.c */
	LM_VEC(struct lm_described_work)
	described;

	/* track_events.c */
	struct lm_map async_names, async_owners;
	uint32_t last_slice; /* what the latest slice event began or ended, for its flows */

	/* kernel_events.c */
	struct lm_map logged_utids;
};

/* Notes a failure to store something; returns its argument. */
static inline bool lm_model_kept(struct lm_model *model, bool was_kept)
{
	model->failed |= !was_kept;
	return was_kept;
}

/* For the function below. */
bool lm_model_grow(struct lm_model *model, struct lm_table *table);

static inline uint32_t lm_model_row(struct lm_model *model, struct lm_table *table)
{
	if (LM_UNLIKELY(table->count == table->capacity) && !lm_model_grow(model, table))
		return table->count - 1;
	return table->count++;
}

static inline void lm_model_put(struct lm_model *model, struct lm_map *map, uint64_t a, uint64_t b,
				uint32_t value)
{
	lm_model_kept(model, lm_map_put(map, a, b, value));
}

static inline void lm_model_count(struct lm_model *model, enum lm_stat stat)
{
	lm_stats_count(&model->trace->source->stats, stat);
}

/* Fills `trace`, whose tables must be empty. NULL when out of memory. */
struct lm_model *lm_model_create(struct lm_trace *trace);
void lm_model_destroy(struct lm_model *model);

/* In place of the sink, for an event that is to make no rows but those of threads and processes. */
void lm_model_skim(struct lm_model *model, const struct lm_event *event);

/* Keeps only who is who, the tracks, and the slices that a later event may yet change. Each slice
 * is first shown to `moves`, in order, with its new id or LM_NONE. Returns about how much stays.
 * The model must have been given no flows, and cannot be finished afterwards. */
size_t lm_model_forget(struct lm_model *model,
		       void (*moves)(void *context, uint32_t from, uint32_t to), void *context);

/* Ends the slices that threads and processes left open when they ended. Call after the last event,
 * and only if the model has seen all. */
void lm_model_end_orphans(struct lm_model *model);

/* Call last. */
int lm_model_finish(struct lm_model *model, struct lm_error *err);

#endif
