/* growth.h - which causes grew behind a row that got slower.
 *
 * They explain a row and are never judged themselves, so they cannot fail the gate.
 */
#ifndef LM_GROWTH_H
#define LM_GROWTH_H

#include "report/compare/verdict.h"

/* A row's `causes`, the largest growth first. Empty where the reports do not tell. NULL when out of
 * memory. */
json_t *lm_grown_causes(const struct lm_pairing *pairing, const struct lm_judgement *judgement,
			const char *temp_prefix);

#endif
