/* full_display.h - when an app says that its launch is complete. */
#ifndef LM_FULL_DISPLAY_H
#define LM_FULL_DISPLAY_H

#include "analysis/subject.h"

/* From the launch to the end of the first frame that is drawn with reportFullyDrawn() called, as
 * Macrobenchmark has it; without such a frame, to the call. 0 if the app does not call it before
 * its next launch. The launch must have a process. */
int64_t lm_time_to_full_display(const struct lm_subject *subject, const struct lm_launch *launch);

#endif
