/* sort.h - a stable sort that is linear on input made of a few ordered runs, as traces are. */
#ifndef LM_SORT_H
#define LM_SORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lm_keyed {
	int64_t key;
	uint64_t value;
};

/* Ascending by key; equal keys keep their order. False, with nothing moved, when out of memory. */
bool lm_sort_keyed(struct lm_keyed *items, size_t count);

/* The position of the first of `count` ascending values that is not below `value`. */
size_t lm_lower_bound(const int64_t *values, size_t count, int64_t value);

/* The value that would stand at `rank` if they were sorted. Reorders them. */
int64_t lm_select(int64_t *values, size_t count, size_t rank);

#endif
