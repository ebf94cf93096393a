/* self_check.h - a small trace with planted problems, whose findings are known. */
#ifndef LM_SELF_CHECK_H
#define LM_SELF_CHECK_H

#include "analysis/catalog.h"

/* Takes the trace from text to report with the built-in detectors, and fails if a finding is
 * missing or wrong. */
int lm_self_check(struct lm_error *err);

/* Runs a catalog on the same trace, which finds the faults in its detectors' SQL. */
int lm_self_check_catalog(const struct lm_catalog *catalog, struct lm_error *err);

#endif
