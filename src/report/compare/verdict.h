/* verdict.h - whether each row's move is large enough to matter and clear enough to believe. */
#ifndef LM_VERDICT_H
#define LM_VERDICT_H

#include "report/compare/comparison.h"
#include "report/compare/pairing.h"

enum lm_verdict {
	LM_VERDICT_REGRESSED,
	LM_VERDICT_IMPROVED,
	LM_VERDICT_NOISE,
	LM_VERDICT_UNCONFIRMED,
	LM_VERDICT_STEADY,
	LM_VERDICTS,
};

/* As comparison.json spells them. */
extern const char *const lm_verdict_names[LM_VERDICTS];

/* Why a row's two sides are no measure of the same thing. Such a row never fails the gate. */
enum lm_doubt {
	LM_DOUBT_NONE,
	LM_DOUBT_TEMPORARY, /* a temporary marker that only one build has */
	LM_DOUBT_UNSOUGHT,  /* a marker that the other report's config may not have asked for */
	LM_DOUBT_UNLISTED,  /* it may have been about as large, but off the end of `below` */
};

struct lm_judgement {
	const struct lm_row_pair *pair;
	double delta_ms;
	const char *change;
	enum lm_verdict verdict;
	enum lm_doubt doubt;
	bool was_tested, gates;
	struct lm_tested_row test; /* if it was tested */
	struct lm_shift shift;	   /* if it was tested and is not steady */
};

/* Fills one judgement for each pair. False when out of memory. */
bool lm_judge(const struct lm_pairing *pairing, const struct lm_comparison_input *input,
	      struct lm_judgement *judgements);

#endif
