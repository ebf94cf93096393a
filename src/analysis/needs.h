/* needs.h - whether a trace holds what a detector needs, and how to record it if not. */
#ifndef LM_NEEDS_H
#define LM_NEEDS_H

#include "analysis/focus.h"

struct lm_needs {
	struct lm_buf missing, how_to_record; /* both empty if the detector can look */
	struct lm_buf lacking;		      /* alternatives that it must do without */
};

/* Tables of modules count once the detector's SQL has been prepared. Fails with LM_EUSAGE for a
 * need that names nothing. Call deinit whatever the result. */
int lm_needs_init(struct lm_needs *needs, const struct lm_focus *focus,
		  const struct lm_detector *detector, struct lm_error *err);
void lm_needs_deinit(struct lm_needs *needs);

#endif
