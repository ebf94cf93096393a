/* full_display.h - when an app says that its launch is complete. */
#ifndef LM_FULL_DISPLAY_H
#define LM_FULL_DISPLAY_H

#include "analysis/subject.h"

/* Either of upid and main_utid may be LM_NONE. */
struct lm_app {
	const struct lm_trace *trace;
	uint32_t upid, main_utid;
};

/* The first frame that is drawn with reportFullyDrawn() called, as Macrobenchmark has it. */
struct lm_full_display {
	uint32_t frame; /* its doFrame; LM_NONE if the call leads to no frame */
	int64_t end;	/* of that frame, or else of the call */
};

/* False if the app does not make the call in this time. */
bool lm_full_display_find(const struct lm_app *app, int64_t from, int64_t to,
			  struct lm_full_display *ret);

/* From the launch to that end, and at least the launch itself. 0 if the app does not make the call
 * before its next launch. The launch must have a process. */
int64_t lm_time_to_full_display(const struct lm_subject *subject, const struct lm_launch *launch);

#endif
