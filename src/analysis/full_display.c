#include "analysis/full_display.h"

#include "analysis/duration.h"
#include "base/sort.h"

/* A frame that begins later than this after a call was asked for by something else. */
#define LONGEST_WAIT_FOR_FRAME (INT64_C(500) * LM_NS_PER_MS)

/* The first finished slice with this prefix that begins in a range, on one thread or with LM_NONE
 * on any of the process's; LM_NONE if there is none. */
static uint32_t find_slice(const struct lm_subject *subject, const struct lm_process_load *process,
			   uint32_t thread, const char *prefix, int64_t from, int64_t to)
{
	const struct lm_trace *trace = subject->trace;
	const struct lm_slices *slices = &trace->slices;
	for (uint32_t slice = (uint32_t)lm_lower_bound(slices->ts, slices->table.count, from);
	     slice < slices->table.count && slices->ts[slice] <= to; slice++) {
		uint32_t utid = lm_slice_utid(trace, slice);
		if (utid != LM_NONE && lm_process_of(subject, utid) == process &&
		    (thread == LM_NONE || utid == thread) && slices->dur[slice] >= 0 &&
		    lm_span_starts(lm_str_span(trace->strings, slices->name[slice]), prefix))
			return slice;
	}
	return LM_NONE;
}

/* The frame that the call is made in, else the next. */
static uint32_t find_frame(const struct lm_subject *subject, const struct lm_process_load *process,
			   uint32_t call)
{
	static const char prefix[] = "Choreographer#doFrame";
	const struct lm_slices *slices = &subject->trace->slices;
	int64_t ts = slices->ts[call], latest = ts + slices->dur[call] + LONGEST_WAIT_FOR_FRAME - 1;
	uint32_t frame = find_slice(subject, process, process->main_utid, prefix,
				    ts - LONGEST_WAIT_FOR_FRAME, latest);
	while (frame != LM_NONE && slices->ts[frame] + slices->dur[frame] <= ts)
		frame = find_slice(subject, process, process->main_utid, prefix,
				   slices->ts[frame] + 1, latest);
	for (uint32_t outer = call; outer != LM_NONE; outer = slices->parent_id[outer])
		if (slices->dur[outer] >= 0 &&
		    lm_span_starts(lm_str_span(subject->trace->strings, slices->name[outer]),
				   prefix))
			frame = outer;
	return frame;
}

int64_t lm_time_to_full_display(const struct lm_subject *subject, const struct lm_launch *launch)
{
	const struct lm_slices *slices = &subject->trace->slices;
	const struct lm_process_load *process = launch->process;
	const struct lm_launch *next = launch + 1, *end = lm_vec_last(&subject->launches) + 1;
	while (next < end && next->process != process)
		next++;
	uint32_t last = find_slice(subject, process, LM_NONE, "reportFullyDrawn", launch->ts,
				   next < end ? next->ts : INT64_MAX);
	if (last == LM_NONE)
		return 0;
	uint32_t frame = find_frame(subject, process, last);
	if (frame != LM_NONE) {
		last = find_slice(subject, process, LM_NONE, "DrawFrame", slices->ts[frame],
				  slices->ts[frame] + slices->dur[frame]);
		last = last == LM_NONE ? frame : last;
	}
	return LM_MAX(slices->ts[last] + slices->dur[last] - launch->ts, launch->dur);
}
