/* detector_run.h - running one detector on one trace. */
#ifndef LM_DETECTOR_RUN_H
#define LM_DETECTOR_RUN_H

#include "analysis/findings.h"
#include "analysis/focus.h"

/* The focus's tables must have been offered. A fault in the file is LM_EUSAGE, with its line; a
 * user's file is checked even if it is off or cannot look. *out must be zeroed; deinit it whatever
 * the result. */
int lm_detect(const struct lm_focus *focus, const struct lm_detector *detector,
	      struct lm_error *err, struct lm_findings *out);

#endif
