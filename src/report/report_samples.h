/* report_samples.h - what sampled stacks add to a report's rows: `stacks`, and words in `detail`.
 */
#ifndef LM_REPORT_SAMPLES_H
#define LM_REPORT_SAMPLES_H

#include "report/report_json.h"
#include "retrace/sampled.h"

struct lm_sampled_row {
	json_t *row;
	const struct lm_sampled *sampled; /* of the worst repeat that has stacks */
	uint32_t first_request;
};

struct lm_sampled_rows {
	LM_VEC(struct lm_sampled_row) list;
	bool has_java;
	bool has_natives; /* named frames of C or C++ that may be the project's */
};

/* Finds the report's rows that have stacks, and adds their frames to the batch. *rows must be
 * zeroed. False when out of memory. */
bool lm_report_request_samples(const struct lm_repeats *repeats, const json_t *report,
			       struct lm_retrace *batch, struct lm_sampled_rows *rows);

/* The same for one row or cause. */
bool lm_report_request_stacks(json_t *row, const struct lm_sampled *sampled,
			      struct lm_retrace *batch, struct lm_sampled_rows *rows);

/* A cause has its `frames` filled in place of `detail`. False when out of memory. */
bool lm_report_add_evidence(json_t *row, const struct lm_evidence *evidence);

#endif
