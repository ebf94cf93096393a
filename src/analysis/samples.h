/* samples.h - the stacks that were sampled on a finding's threads while no slice was open.
 *
 * A detector asks for them with a column `_sampled_utids`: the row's threads, joined by commas.
 */
#ifndef LM_ANALYSIS_SAMPLES_H
#define LM_ANALYSIS_SAMPLES_H

#include "analysis/findings.h"
#include "analysis/focus.h"
#include "base/sort.h"

/* Sets `sampled` on each row that fired and has a stack. False when out of memory. */
bool lm_samples_attach(const struct lm_focus *focus, struct lm_findings *findings);

/* The stacks of one or more samples, each a weight and a callsite. NULL when out of memory. */
const struct lm_sampled *lm_sampled_create(const struct lm_trace *trace,
					   const struct lm_keyed *begin, const struct lm_keyed *end,
					   struct lm_arena *arena);

#endif
