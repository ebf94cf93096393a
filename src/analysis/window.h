/* window.h - the part of a trace that is analysed.
 *
 * A slice belongs to the window if it overlaps it, and counts with the part that does. One that
 * never ended lasts to the window's end.
 */
#ifndef LM_WINDOW_H
#define LM_WINDOW_H

#include "analysis/subject.h"

struct lm_window {
	int64_t from, to;
	bool start_matched, end_matched;
	bool is_launch;
};

/* An anchor that is unset or unmatched leaves that edge at the trace's. False when out of memory.
 */
bool lm_window_find(const struct lm_subject *subject, const struct lm_settings *settings,
		    struct lm_window *ret);

static inline bool lm_window_is_chosen(const struct lm_window *window)
{
	return window->is_launch || window->start_matched || window->end_matched;
}

static inline int64_t lm_window_slice_end(const struct lm_window *window,
					  const struct lm_slices *slices, uint32_t slice)
{
	int64_t ts = slices->ts[slice], dur = slices->dur[slice];
	return dur < 0 ? LM_MAX(ts, window->to) : ts + dur;
}

static inline bool lm_window_holds(const struct lm_window *window, int64_t ts, int64_t end)
{
	if (ts == end)
		return ts >= window->from && ts <= window->to;
	return ts < window->to && end > window->from;
}

#endif
