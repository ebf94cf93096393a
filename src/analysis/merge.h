/* merge.h - one detector's rows from every repeat, paired up.
 *
 * Rows pair by their identity columns, as matching.h has it.
 */
#ifndef LM_MERGE_H
#define LM_MERGE_H

#include "analysis/numbers.h"
#include "analysis/repeats.h"

struct lm_merged_row {
	const struct lm_finding **repeats; /* NULL where a repeat lacks the group */
	const struct lm_finding *worst;	   /* the largest, of those that fired if any did */
	size_t fired;			   /* in how many repeats */
	double metric; /* the median over LM_OVER_FIRED; of a measure, the mean */
	const char *location;
	size_t serial; /* orders rows that are otherwise alike */
};

struct lm_merged {
	const struct lm_detector *detector; /* NULL for the markers and for measures */
	bool is_markers;
	LM_VEC(const struct lm_findings *) repeats; /* those that could look */
	LM_VEC(struct lm_merged_row) rows;	    /* by falling metric, then by location */
	const char *temp_prefix;
	double *numbers; /* room for one of each repeat */
	struct lm_arena arena;
};

/* `detector` is a place in the catalog, LM_MERGE_MARKERS, or LM_MERGE_MEASURES plus an enum
 * lm_measured. False when out of memory; call deinit either way. */
#define LM_MERGE_MARKERS SIZE_MAX
#define LM_MERGE_MEASURES (LM_MERGE_MARKERS - LM_MEASURED_SOURCES)
bool lm_merged_init(struct lm_merged *merged, const struct lm_repeats *repeats, size_t detector);
void lm_merged_deinit(struct lm_merged *merged);

bool lm_merged_is_identity(const struct lm_merged *merged, int column);

/* Which of a row's repeats a number is taken over. */
enum lm_over {
	LM_OVER_FIRED, /* those where it fired; if it never did, the same as LM_OVER_ALL */
	LM_OVER_ALL,   /* with 0 where the group is absent */
};

/* A column's median; NaN if it holds no number. */
double lm_merged_median(const struct lm_merged *merged, const struct lm_merged_row *row, int column,
			enum lm_over over);

/* Its largest value in the repeats where the row fired. */
double lm_merged_max(const struct lm_merged *merged, const struct lm_merged_row *row, int column);

/* The worst repeat's text, or its family if this is an identity that others spell differently.
 * NULL when out of memory or if the cell is not text. */
const char *lm_merged_text(struct lm_merged *merged, const struct lm_merged_row *row, int column);

#endif
