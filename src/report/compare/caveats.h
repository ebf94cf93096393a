/* caveats.h - how two reports differ in something other than the build that was measured. */
#ifndef LM_CAVEATS_H
#define LM_CAVEATS_H

#include "report/compare/verdict.h"

/* Sets a comparison's `comparable`, `warnings` and `not_compared`. False when out of memory. */
bool lm_add_caveats(json_t *comparison, const struct lm_pairing *pairing,
		    const struct lm_comparison_input *input, const struct lm_judgement *judgements);

#endif
