/* sort.h - a stable sort that is linear on input made of a few ordered runs, as traces are. */
#ifndef LM_SORT_H
#define LM_SORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* -1, 0 or 1, for the comparisons that qsort takes. */
#define LM_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Compares items that are C strings, bytewise. */
int lm_order_texts(const void *a, const void *b);

/* qsort on an LM_VEC, which has no items to point to while it is empty. */
#define lm_vec_sort(vec, compare) \
	((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

/* A binary search. Moves the variable `low` up to the first position before `end` where
 * `is_passed` fails, else to `end`. That expression calls the position `middle`. */
#define lm_bisect(low, end, is_passed) \
	for (__typeof__(low) high_ = (end); (low) < high_;) { \
		__typeof__(low) middle = (low) + (high_ - (low)) / 2; \
		if (is_passed) \
			(low) = middle + 1; \
		else \
			high_ = middle; \
	}

struct lm_keyed {
	int64_t key;
	uint64_t value;
};

/* Ascending by key; equal keys keep their order. False, with nothing moved, when out of memory. */
bool lm_sort_keyed(struct lm_keyed *items, size_t count);

/* A binary heap has its least item first, by key and then by value. No key is INT64_MIN. */
static inline bool lm_keyed_precedes(struct lm_keyed a, struct lm_keyed b)
{
	return a.key - (a.value < b.value) < b.key; /* one comparison, and no branch */
}

/* Adds an item to a heap of `count`, which has room for it. */
static inline void lm_heap_push(struct lm_keyed *heap, size_t count, struct lm_keyed item)
{
	for (; count && lm_keyed_precedes(item, heap[(count - 1) / 2]); count = (count - 1) / 2)
		heap[count] = heap[(count - 1) / 2];
	heap[count] = item;
}

/* Replaces the first item. */
static inline void lm_heap_replace(struct lm_keyed *heap, size_t count, struct lm_keyed item)
{
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count)
			child += lm_keyed_precedes(heap[child + 1], heap[child]);
		if (lm_keyed_precedes(item, heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = item;
}

/* The position of the first of `count` ascending values that is not below `value`. */
size_t lm_lower_bound(const int64_t *values, size_t count, int64_t value);

/* The value that would stand at `rank` if they were sorted. Reorders them. */
int64_t lm_select(int64_t *values, size_t count, size_t rank);

#endif
