/* moment.h - a time as a user gives it, which means the same to every command. */
#ifndef LM_MOMENT_H
#define LM_MOMENT_H

#include "model/trace.h"

struct lm_moment {
	bool is_given;
	bool is_ts; /* on the trace's clock, and not from its start */
	int64_t ns;
};

static inline int64_t lm_moment_ts(struct lm_moment moment, int64_t start)
{
	return moment.is_ts ? moment.ns : start + LM_MIN(moment.ns, LM_LATEST_TIME - start);
}

/* Of any slice, counter, scheduling or sample; INT64_MAX without one. */
static inline int64_t lm_trace_first_row_ts(const struct lm_trace *trace)
{
	int64_t first = trace->slices.table.count ? trace->slices.ts[0] : INT64_MAX;
	if (trace->counters.table.count)
		first = LM_MIN(first, trace->counters.ts[0]);
	if (trace->sched.table.count)
		first = LM_MIN(first, trace->sched.ts[0]);
	if (trace->thread_states.table.count)
		first = LM_MIN(first, trace->thread_states.ts[0]);
	return trace->samples.table.count ? LM_MIN(first, trace->samples.ts[0]) : first;
}

/* What "1.5s" counts from, in a trace with these bounds. systrace dates its clock-sync line 0,
 * which may be days before anything was recorded. */
static inline int64_t lm_start_for_users(int64_t start, int64_t first_row_ts, int64_t end)
{
	int64_t first = LM_MIN(first_row_ts, end);
	return start == 0 && first > end - first ? first : start;
}

#endif
