/* comparison.h - two reports in, what changed out, as the document that comparison.json holds. */
#ifndef LM_COMPARISON_H
#define LM_COMPARISON_H

#include "base/error.h"
#include "render/document.h"

#define LM_COMPARISON_SCHEMA 1
#define LM_DEFAULT_FLOOR_MS 5
#define LM_DEFAULT_FLOOR_PCT 10
#define LM_FEWEST_REPEATS 5
#define LM_MOST_REPEATS 1000

struct lm_comparison_input {
	const json_t *reports[2]; /* before and after: fresh ones, or checked by report_load.h */
	const char *sources[2];	  /* the paths that they came from */
	double floor_ms, floor_pct;
	const char *temp_prefix;
	const char *test;	/* a pattern for the tests to compare; NULL for all */
	bool is_floor_ms_given; /* and so holds for Macrobenchmark's metrics too */
	bool lists_repeats; /* for the page: gives each row `repeats`, the values of both sides */
};

/* Fails with LM_EUSAGE if the reports are of different scenarios. The caller releases *ret with
 * json_decref(). */
int lm_comparison_create(const struct lm_comparison_input *input, struct lm_error *err,
			 json_t **ret);

/* How many of a comparison's rows fail the gate. */
size_t lm_comparison_gating_rows(const json_t *comparison);

#endif
