#include "analysis/numbers.h"

#include <math.h>
#include <stdlib.h>

static int compare_numbers(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;
	return (a > b) - (a < b);
}

void lm_sort_numbers(double *values, size_t count)
{
	if (count > 1)
		qsort(values, count, sizeof(*values), compare_numbers);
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
