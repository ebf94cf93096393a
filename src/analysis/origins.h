/* origins.h - what a trace itself says about the code behind the rows that fired. */
#ifndef LM_ORIGINS_H
#define LM_ORIGINS_H

#include "analysis/result.h"

/* Fills the result's `origins` from its markers and findings. */
int lm_origins_find(const struct lm_focus *focus, struct lm_error *err, struct lm_result *result);

/* The origin of a row's location, or NULL. */
const struct lm_origin *lm_origins_get(const struct lm_result *result, const char *location);

#endif
