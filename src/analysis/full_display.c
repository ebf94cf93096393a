#include "analysis/full_display.h"

#include "base/duration.h"
#include "base/sort.h"

/* A frame that begins later than this after a call was asked for by something else. */
#define LONGEST_WAIT_FOR_FRAME (INT64_C(500) * LM_NS_PER_MS)

static bool is_thread_of(const struct lm_app *app, uint32_t utid)
{
	return utid != LM_NONE &&
	       (app->upid == LM_NONE ? utid == app->main_utid
				     : app->trace->threads.upid[utid] == app->upid);
}

/* The first finished slice with this prefix that begins in a range, on one thread or with LM_NONE
 * on any of the process's; LM_NONE if there is none. */
static uint32_t find_slice(const struct lm_app *app, uint32_t thread, const char *prefix,
			   int64_t from, int64_t to)
{
	const struct lm_trace *trace = app->trace;
	const struct lm_slices *slices = &trace->slices;
	for (uint32_t slice = (uint32_t)lm_lower_bound(slices->ts, slices->table.count, from);
	     slice < slices->table.count && slices->ts[slice] <= to; slice++) {
		uint32_t utid = lm_slice_utid(trace, slice);
		if (is_thread_of(app, utid) && (thread == LM_NONE || utid == thread) &&
		    slices->dur[slice] >= 0 &&
		    lm_span_starts(lm_str_span(trace->strings, slices->name[slice]), prefix))
			return slice;
	}
	return LM_NONE;
}

/* The frame that the call is made in, else the next. */
static uint32_t find_frame(const struct lm_app *app, uint32_t call)
{
	static const char prefix[] = "Choreographer#doFrame";
	const struct lm_slices *slices = &app->trace->slices;
	int64_t ts = slices->ts[call], latest = ts + slices->dur[call] + LONGEST_WAIT_FOR_FRAME - 1;
	uint32_t frame =
		find_slice(app, app->main_utid, prefix, ts - LONGEST_WAIT_FOR_FRAME, latest);
	while (frame != LM_NONE && slices->ts[frame] + slices->dur[frame] <= ts)
		frame = find_slice(app, app->main_utid, prefix, slices->ts[frame] + 1, latest);
	for (uint32_t outer = call; outer != LM_NONE; outer = slices->parent_id[outer])
		if (slices->dur[outer] >= 0 &&
		    lm_span_starts(lm_str_span(app->trace->strings, slices->name[outer]), prefix))
			frame = outer;
	return frame;
}

bool lm_full_display_find(const struct lm_app *app, int64_t from, int64_t to,
			  struct lm_full_display *ret)
{
	const struct lm_slices *slices = &app->trace->slices;
	uint32_t last = find_slice(app, LM_NONE, "reportFullyDrawn", from, to);
	if (last == LM_NONE)
		return false;
	uint32_t frame = find_frame(app, last);
	if (frame != LM_NONE) {
		last = find_slice(app, LM_NONE, "DrawFrame", slices->ts[frame],
				  slices->ts[frame] + slices->dur[frame]);
		last = last == LM_NONE ? frame : last;
	}
	*ret = (struct lm_full_display){ frame, slices->ts[last] + slices->dur[last] };
	return true;
}

int64_t lm_time_to_full_display(const struct lm_subject *subject, const struct lm_launch *launch)
{
	const struct lm_process_load *process = launch->process;
	const struct lm_launch *next = launch + 1, *end = lm_vec_last(&subject->launches) + 1;
	while (next < end && next->process != process)
		next++;
	const struct lm_app app = { subject->trace, process->upid, process->main_utid };
	struct lm_full_display display;
	return lm_full_display_find(&app, launch->ts, next < end ? next->ts : INT64_MAX, &display)
		       ? LM_MAX(display.end - launch->ts, launch->dur)
		       : 0;
}
