/* timelines.h - a trace by thread and by CPU: what each did at any moment, and who set it going.
 *
 * A thread's states hold its wakeups and its birth, and its slices hold its binder calls and its
 * waits for locks; flows lead from those to other threads. One thread at a time may use this.
 */
#ifndef LM_TIMELINES_H
#define LM_TIMELINES_H

#include "base/sort.h"
#include "model/row_index.h"
#include "model/trace.h"

struct lm_timelines {
	const struct lm_trace *trace;
	struct lm_row_index states, slices, samples; /* by thread */
	struct lm_row_index runs;		     /* of `sched`, by CPU */
	/* By slice: the one around it. A thread with several tracks has one stack here, so an outer
	 * slice may end before an inner one. */
	const uint32_t *outer;
	uint32_t *own_outer;
	struct lm_keyed *flows_out, *flows_in; /* from a slice to the one at the other end */
};

/* The trace must outlive them. False when out of memory; deinit is safe either way. */
bool lm_timelines_init(struct lm_timelines *timelines, const struct lm_trace *trace);
void lm_timelines_deinit(struct lm_timelines *timelines);

/* An unfinished slice lasts to the end of the trace. */
static inline int64_t lm_slice_end_ts(const struct lm_trace *trace, uint32_t slice)
{
	int64_t dur = trace->slices.dur[slice];
	return dur < 0 ? trace->end_ts : trace->slices.ts[slice] + dur;
}

/* The slice itself or the innermost around it that is still open at `ts`; else LM_NONE. */
static inline uint32_t lm_timelines_still_open(const struct lm_timelines *timelines, uint32_t slice,
					       int64_t ts)
{
	while (slice != LM_NONE && lm_slice_end_ts(timelines->trace, slice) <= ts)
		slice = timelines->outer[slice];
	return slice;
}

/* The thread's innermost slice at a time, or LM_NONE. */
static inline uint32_t lm_timelines_slice_at(const struct lm_timelines *timelines, uint32_t utid,
					     int64_t ts)
{
	uint32_t latest = lm_row_at(lm_row_index_seek(&timelines->slices, utid, ts), 0);
	return lm_timelines_still_open(timelines, latest, ts);
}

/* The same, and lowers *until to when another becomes the innermost. */
uint32_t lm_timelines_slice_until(const struct lm_timelines *timelines, uint32_t utid, int64_t ts,
				  int64_t *until);

// NOLINTBEGIN(bugprone-macro-parentheses): `slice` is a declaration
/* From the innermost outwards. */
#define lm_for_each_open_slice(slice, timelines, utid, ts) \
	for (uint32_t slice = lm_timelines_slice_at(timelines, utid, ts); slice != LM_NONE; \
	     slice = lm_timelines_still_open(timelines, (timelines)->outer[slice], ts))
// NOLINTEND(bugprone-macro-parentheses)

/* The sample of the switch that took a thread off its CPU, if it is off it at `ts`; else LM_NONE.
 */
uint32_t lm_timelines_switch_sample(const struct lm_timelines *timelines, uint32_t utid,
				    int64_t ts);

/* The slice at the other end of the last flow that leaves, or enters, a slice; else LM_NONE. */
uint32_t lm_timelines_flow_target(const struct lm_timelines *timelines, uint32_t slice);
uint32_t lm_timelines_flow_source(const struct lm_timelines *timelines, uint32_t slice);

/* The kernel's priority, where lower is more urgent, in a Running state; else LM_NULL_I16. */
int16_t lm_timelines_priority(const struct lm_timelines *timelines, uint32_t state);

/* Below it are the priorities of real-time and deadline threads. */
#define LM_FIRST_NORMAL_PRIORITY 100

static inline bool lm_is_real_time(int16_t priority)
{
	return priority != LM_NULL_I16 && priority < LM_FIRST_NORMAL_PRIORITY;
}

#endif
