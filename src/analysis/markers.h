/* markers.h - the slices that the config names, or that carry the temp prefix, name by name. */
#ifndef LM_MARKERS_H
#define LM_MARKERS_H

#include "analysis/findings.h"
#include "analysis/focus.h"

/* Fills zeroed findings, all of which count as fired, and sets the flag in `domain_was_seen` of
 * each of the settings' domains that the window holds. False when out of memory. */
bool lm_markers_find(const struct lm_focus *focus, bool *domain_was_seen, struct lm_findings *out);

#endif
