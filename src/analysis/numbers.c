#include "analysis/numbers.h"

#include <math.h>
#include <stdlib.h>

#include "base/sort.h"

#define MOVES_PER_VALUE 10

static int compare_numbers(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;
	return LM_ORDER(a, b);
}

void lm_sort_numbers(double *values, size_t count)
{
	/* Most lists are of a few repeats, or nearly all zeros: inserting is quicker than qsort. */
	size_t moves = 0;
	for (size_t i = 1; i < count; i++) {
		double value = values[i];
		size_t at = i;
		for (; at && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
		if ((moves += i - at) > MOVES_PER_VALUE * count) {
			qsort(values, count, sizeof(*values), compare_numbers);
			return;
		}
	}
}

double lm_median(double *values, size_t count)
{
	size_t known = 0;
	for (size_t i = 0; i < count; i++)
		if (!isnan(values[i]))
			values[known++] = values[i];
	if (!known)
		return NAN;
	lm_sort_numbers(values, known);
	return values[(known - 1) / 2] / 2 + values[known / 2] / 2;
}
