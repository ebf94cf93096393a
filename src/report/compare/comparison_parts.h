/* comparison_parts.h - what a comparison says beside its rows. */
#ifndef LM_COMPARISON_PARTS_H
#define LM_COMPARISON_PARTS_H

#include "report/compare/verdict.h"

/* caveats.c: sets a comparison's `comparable`, `warnings` and `not_compared`. False when out of
 * memory. */
bool lm_add_caveats(json_t *comparison, const struct lm_pairing *pairing,
		    const struct lm_comparison_input *input, const struct lm_judgement *judgements);

/* gate.c: the `gate` of a comparison that has its caveats. NULL when out of memory. */
json_t *lm_gate_create(const json_t *comparison, const struct lm_pairing *pairing,
		       const struct lm_judgement *judgements);

/* growth.c: a row's `causes`, the largest growth first. They explain it and are never judged, so
 * they cannot fail the gate. Empty where the reports do not tell. NULL when out of memory. */
json_t *lm_grown_causes(const struct lm_pairing *pairing, const struct lm_judgement *judgement,
			const char *temp_prefix);

#endif
