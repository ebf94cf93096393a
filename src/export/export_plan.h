/* export_plan.h - a trace, laid out for a writer.
 *
 * Each format can hold some events as they are, above all the kernel's; those pass through, and
 * whoever reads the output makes the same rows of them. All other events are turned into rows by
 * the model, and the writer gets those: plainly nested slices, counter values and flows. Playing
 * the plan gives the writer both kinds, merged in their first order. It reads the events again,
 * unless the writer needs only the few that the plan has kept.
 */
#ifndef LM_EXPORT_PLAN_H
#define LM_EXPORT_PLAN_H

#include "base/sort.h"
#include "base/write_behind.h"
#include "export/export.h"
#include "export/listener.h"
#include "export/slice_details.h"

/* The events to write: all of the source's, or those of a cut. */
struct lm_feed {
	struct lm_source *source;
	bool is_cut;
	const struct lm_event *events;
	size_t count;
	int64_t until;		 /* losses after this time do not concern them */
	const bool *has_package; /* by row of the source's packages; NULL for all */
};

/* One end of a flow. */
struct lm_flow_end {
	uint32_t flow; /* its row */
	bool is_arrival;
};

struct lm_plan {
	const struct lm_feed *feed;
	struct lm_export *export;
	bool (*passes)(struct lm_plan *plan, const struct lm_event *event);
	struct lm_listener listener;
	const struct lm_trace *trace; /* the listener's: all threads, but only the other rows */

	int64_t first_ts, last_ts; /* of what is not early; both 0 without any */
	int64_t complete_from;	   /* just after the last early event, or 0 */
	lm_str picked_counter;	   /* the type of counters that come from any kernel event */

	LM_VEC(uint64_t) slice_numbers;	       /* of the event that made each slice */
	LM_VEC(uint64_t) sample_numbers;       /* and each row of `counters` */
	LM_VEC(struct lm_numbered_event) kept; /* the births, renames and states that pass */
	bool passes_others, has_inner_pids;
	LM_VEC(bool) is_instant;	   /* by slice: one event can stand for it */
	LM_VEC(struct lm_keyed) ends;	   /* times and slices, ascending */
	LM_VEC(struct lm_keyed) flow_ends; /* slices and the flows they are part of, ascending */
	LM_VEC(uint32_t) main_threads;	   /* by upid */

	struct lm_map holders;		 /* while playing: the utid that each tid means */
	struct lm_slice_details details; /* for the thread that plays */
	struct lm_write_behind output;
	struct lm_error error; /* the first failure while playing; code 0 without one */
};

/* Reads the feed once; `may_restart` is as for a sink. Deinit is safe whatever the result. */
int lm_plan_init(struct lm_plan *plan, const struct lm_feed *feed, struct lm_export *export,
		 bool (*passes)(struct lm_plan *plan, const struct lm_event *event),
		 bool may_restart, struct lm_error *err);
void lm_plan_deinit(struct lm_plan *plan);

/* Whether the event is the kernel's and can pass. That is all but the counters picked with
 * --counter, which a reader of the output would not know to make. */
bool lm_plan_passes_kernel(struct lm_plan *plan, const struct lm_event *event);

/* What a writer does with each part. `thread` and `is_complete` may be NULL; so may
 * `detail`, `begin` and `end` together. */
struct lm_player {
	struct lm_buf *out; /* where it puts the bytes for the stream */
	void (*event)(struct lm_player *player, const struct lm_event *event);
	/* The thread is new, or has been renamed and with it its process. Its final names can be
	 * given at `ts`, which is after any event that would overrule them. */
	void (*thread)(struct lm_player *player, uint32_t utid, int64_t ts);
	/* Adds to `details->bytes` what `begin` will be given. Called on any thread. */
	void (*detail)(struct lm_slice_details *details, uint32_t slice);
	void (*begin)(struct lm_player *player, uint32_t slice, struct lm_span details);
	/* Not called for an instant, nor for a slice that never ended. `open_inside` of those that
	 * never ended lie inside this one, so that an end without a name would not reach it. */
	void (*end)(struct lm_player *player, uint32_t slice, int64_t ts, unsigned open_inside);
	void (*counter)(struct lm_player *player, uint32_t row);
	/* Whether `begin` writes the slice with its length, so that it needs no `end`. */
	bool (*is_complete)(const struct lm_player *player, uint32_t slice);
	bool needs_only_kept_events;
};

/* May be called more than once. */
int lm_plan_play(struct lm_plan *plan, struct lm_player *player, struct lm_error *err);

/* The rest is for players. */

static inline struct lm_span lm_plan_text(const struct lm_plan *plan, lm_str text)
{
	return lm_str_span(plan->trace->strings, text);
}

/* The utid that a tid means now, or LM_NONE. */
static inline uint32_t lm_plan_holder(const struct lm_plan *plan, int32_t tid)
{
	return lm_map_get(&plan->holders, (uint32_t)tid, 0);
}

static inline void lm_plan_omit(struct lm_plan *plan, enum lm_omission what, uint64_t count)
{
	plan->export->omitted[what] += count;
}

/* Notes that memory ran out, unless `is_fine`; returns that. */
bool lm_plan_kept(struct lm_plan *plan, bool is_fine);

/* Writes the bytes to the stream and empties the buffer. */
void lm_plan_write(struct lm_plan *plan, struct lm_buf *bytes);

/* The first failure so far. */
int lm_plan_result(const struct lm_plan *plan, struct lm_error *err);

/* That, once all is written. */
int lm_plan_finish(struct lm_plan *plan, struct lm_error *err);

/* 0 for a thread without a process. */
int32_t lm_plan_pid(const struct lm_plan *plan, uint32_t utid);

/* Whether the thread's markers lie on this track too. */
bool lm_plan_is_own_track(const struct lm_plan *plan, uint32_t track);

/* The process of a track or of its thread, or LM_NONE. */
uint32_t lm_plan_track_process(const struct lm_plan *plan, uint32_t track);

/* Whether the counter holds the values that lm_plan_thread_time gives for its thread's slices. */
bool lm_plan_is_thread_clock(const struct lm_plan *plan, uint32_t track);

/* Whether it is a counter whose type says what it measures, and not only what format it was in. */
bool lm_plan_has_own_type(const struct lm_plan *plan, uint32_t track);

/* Whether the slice and its parent both end, and it ends later. */
bool lm_plan_outlasts_parent(const struct lm_plan *plan, uint32_t slice);

/* Each flow end on the slice in turn. *cursor starts at 0, and slices must come in order. Flows
 * that arrive before they leave are not among them, since no format can say that. */
bool lm_plan_next_flow(const struct lm_plan *plan, uint32_t slice, size_t *cursor,
		       struct lm_flow_end *ret);

/* The thread's CPU time at either end of the slice, or LM_NO_THREAD_TIME. */
int64_t lm_plan_thread_time(const struct lm_plan *plan, uint32_t slice, bool at_end);

/* Each loss in the input that the output must tell of, in turn, and each gap by itself; then NULL.
 * *cursor starts at 0. */
const struct lm_stat_count *lm_plan_next_loss(const struct lm_plan *plan, size_t *cursor);

/* Passes the feed's events to a sink. */
int lm_feed_read(const struct lm_feed *feed, struct lm_sink *sink, struct lm_error *err);

#endif
