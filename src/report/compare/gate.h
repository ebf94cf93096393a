/* gate.h - the one answer of a comparison: it passes, it fails, or it cannot be judged. */
#ifndef LM_GATE_H
#define LM_GATE_H

#include "report/compare/verdict.h"

/* The `gate` of a comparison that has its caveats. NULL when out of memory. */
json_t *lm_gate_create(const json_t *comparison, const struct lm_pairing *pairing,
		       const struct lm_judgement *judgements);

#endif
