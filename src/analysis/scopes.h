/* scopes.h - what a report explains: the worst episodes, and the causes of each scope. */
#ifndef LM_SCOPES_H
#define LM_SCOPES_H

#include "analysis/focus.h"
#include "analysis/result.h"

/* Fills the result's explanation and its measure of causes. */
int lm_scopes_explain(struct lm_focus *focus, struct lm_error *err, struct lm_result *result);

#endif
