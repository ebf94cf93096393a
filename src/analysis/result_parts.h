/* result_parts.h - the steps that make a result from a focus. */
#ifndef LM_RESULT_PARTS_H
#define LM_RESULT_PARTS_H

#include "analysis/blame.h"
#include "analysis/findings.h"
#include "analysis/focus.h"
#include "analysis/result.h"
#include "analysis/why/causes.h"

/* markers.c: fills zeroed findings with the markers, all of which count as fired, and sets the flag
 * in `domain_was_seen` of each of the settings' domains that the window holds. False when out of
 * memory. */
bool lm_markers_find(const struct lm_focus *focus, bool *domain_was_seen, struct lm_findings *out);

/* detector_run.c: runs one detector. The focus's tables must have been offered. A fault in the file
 * is LM_EUSAGE, with its line; a user's file is checked even if it is off or cannot look. *out must
 * be zeroed; deinit it whatever the result. */
int lm_detect(const struct lm_focus *focus, const struct lm_detector *detector,
	      struct lm_error *err, struct lm_findings *out);

/* culprits.c: sets the `cause` of the largest fired rows that spent a good part of their time
 * waiting, and clears a split into running and waiting that the scheduler's events do not bear out.
 */
int lm_culprits_attach(const struct lm_focus *focus, struct lm_kept *kept, struct lm_error *err,
		       struct lm_findings *findings);

/* scopes.c: fills the result's explanation and its measure of causes. */
int lm_scopes_explain(struct lm_focus *focus, struct lm_error *err, struct lm_result *result);

/* Walks each instant of the window that the episodes cover once, and returns how long that is. */
int64_t lm_scopes_walk_episodes(struct lm_blame *blame, const struct lm_episodes *episodes);

/* origins.c: fills the result's `origins` from its markers and findings. */
int lm_origins_find(const struct lm_focus *focus, struct lm_error *err, struct lm_result *result);

/* The origin of a row's location, or NULL. */
const struct lm_origin *lm_origins_get(const struct lm_result *result, const char *location);

#endif
