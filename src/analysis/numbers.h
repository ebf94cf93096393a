/* numbers.h - order statistics of a few values. */
#ifndef LM_NUMBERS_H
#define LM_NUMBERS_H

#include <stddef.h>

/* Ascending. None may be NaN. */
void lm_sort_numbers(double *values, size_t count);

/* The median of the values that are not NaN; NaN if there is none. Leaves those values sorted
 * at the front. */
double lm_median(double *values, size_t count);

#endif
