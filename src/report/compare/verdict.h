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
	LM_DOUBT_TEMPORARY,  /* a temporary marker that only one build has */
	LM_DOUBT_UNSOUGHT,   /* a marker that the other report's config may not have asked for */
	LM_DOUBT_UNLISTED,   /* it may have been about as large, but off the end of its list */
	LM_DOUBT_MINIFIED,   /* it may be there under the name that another mapping gives */
	LM_DOUBT_MOVED,	     /* a thread that does no more than others do less */
	LM_DOUBT_UNDIRECTED, /* a metric of which more is not worse */
};

/* Each is tested at a level of its own, so that the many and the wild do not drown the few. */
enum lm_test_family {
	LM_FAMILY_TOTALS,  /* durations, sums and Macrobenchmark's metrics */
	LM_FAMILY_REGULAR, /* other rows that every repeat has */
	LM_FAMILY_ERRATIC, /* any row that is at times absent, or several times its size */
	LM_FAMILIES,
};

struct lm_judgement {
	const struct lm_row_pair *pair;
	double delta_ms;	 /* of the medians */
	double move_ms;		 /* that, or of the means if only stalls moved the row */
	size_t stalls[LM_SIDES]; /* if so, the repeats that stalled; else zeros */
	const char *change;
	enum lm_verdict verdict;
	enum lm_doubt doubt;
	bool has_enough_repeats, was_tested, is_gross, gates;
	bool is_in[LM_FAMILIES];
	struct lm_tested_row tests[LM_FAMILIES];
	double p;	       /* the least of those; NaN if it is in no family */
	struct lm_shift shift; /* if it was tested and its median moved */
};

static inline bool lm_has_stalls(const struct lm_judgement *judgement)
{
	return judgement->stalls[LM_BEFORE] || judgement->stalls[LM_AFTER];
}

/* Whether the row's values are milliseconds. */
bool lm_is_in_ms(const struct lm_row_pair *pair);

/* Fills one judgement for each pair. False when out of memory. */
bool lm_judge(const struct lm_pairing *pairing, const struct lm_comparison_input *input,
	      struct lm_judgement *judgements);

#endif
