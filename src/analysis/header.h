/* header.h - the facts that open a report: lost data, process, window, budget, startup, device. */
#ifndef LM_HEADER_H
#define LM_HEADER_H

#include "analysis/result.h"

/* Fills those parts of a zeroed result, and the warnings that they call for. */
int lm_header_find(const struct lm_focus *focus, struct lm_error *err, struct lm_result *result);

#endif
