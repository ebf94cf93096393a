/* significance.h - which of many rows moved by more than their repeats' noise explains.
 *
 * This is Westfall and Young's max-T permutation test. If two builds are equal, "before" and
 * "after" are mere labels on the repeats. So the repeats are labelled anew in every way, or in many
 * ways at random, and each time the highest score of any row is noted. A row's p is the share of
 * labellings whose highest score reaches the row's real one. That corrects for the number of rows,
 * and it holds whatever the shape of the noise and however the rows depend on one another.
 *
 * The score only decides how sensitive the test is; docs/compare.md explains it.
 */
#ifndef LM_SIGNIFICANCE_H
#define LM_SIGNIFICANCE_H

#include <stdbool.h>
#include <stddef.h>

/* One value per repeat, in the same order of repeats for every row. Never empty. */
struct lm_sample {
	const double *values;
	size_t count;
};

struct lm_tested_row {
	struct lm_sample before, after; /* two or more values each */
	const void *recording;		/* the same for rows that are of the same repeats */
	double p;			/* two-sided */
	bool grew;			/* the direction that the test saw */
};

/* Tests the rows as one family, setting `p` and `grew`; the list may be reordered. Equal input
 * gives equal results. False when out of memory. */
bool lm_test_rows(struct lm_tested_row **rows, size_t count);

/* In how many ways the repeats can be split into two sides of these sizes. May be infinite. */
double lm_count_splits(size_t before, size_t after);

/* The median of all differences between a value after and a value before (Hodges and Lehmann's
 * estimate), with its 95% interval. */
struct lm_shift {
	double estimate, low, high;
};

/* Needs four or more values a side. False when out of memory. */
bool lm_estimate_shift(struct lm_sample before, struct lm_sample after, struct lm_shift *ret);

#endif
