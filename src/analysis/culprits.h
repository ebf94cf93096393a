/* culprits.h - what a detector's rows waited for, so that no victim reads as a culprit. */
#ifndef LM_CULPRITS_H
#define LM_CULPRITS_H

#include "analysis/findings.h"
#include "analysis/focus.h"
#include "analysis/why/causes.h"

/* Sets the `cause` of the largest fired rows that spent a good part of their time waiting, and
 * clears a split into running and waiting that the scheduler's events do not bear out. */
int lm_culprits_attach(const struct lm_focus *focus, struct lm_kept *kept, struct lm_error *err,
		       struct lm_findings *findings);

#endif
