/* scopes.h - what a report explains: the worst episodes, and the causes of each scope. */
#ifndef LM_SCOPES_H
#define LM_SCOPES_H

#include "analysis/blame.h"
#include "analysis/result.h"

/* Fills the result's explanation and its measure of causes. */
int lm_scopes_explain(struct lm_focus *focus, struct lm_error *err, struct lm_result *result);

/* Walks each instant of the window that the episodes cover once, and returns how long that is. */
int64_t lm_scopes_walk_episodes(struct lm_blame *blame, const struct lm_episodes *episodes);

#endif
