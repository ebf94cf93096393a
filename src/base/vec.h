/* vec.h - a growable array of any type.
 *
 *	LM_VEC(struct point) points = { 0 };
 *	struct point *p = lm_vec_push(&points);
 *
 * Growing moves the items, so a pointer into the array lasts until the next push.
 */
#ifndef LM_VEC_H
#define LM_VEC_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/block.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` are declarations
#define LM_VEC(type) \
	struct { \
		type *items; \
		size_t count, capacity; \
	}

#define lm_vec_for_each(type, item, vec) \
	for (type *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

/* Makes room for `total` items; false when out of memory. */
#define lm_vec_reserve(vec, total) \
	((total) <= (vec)->capacity || \
	 lm_vec_grow(&(vec)->items, &(vec)->capacity, total, sizeof(*(vec)->items)))

/* Appends a zeroed item and evaluates to its address, or to NULL when out of memory. */
#define lm_vec_push(vec) \
	(lm_vec_reserve(vec, (vec)->count + 1) \
		 ? (memset(&(vec)->items[(vec)->count], 0, sizeof(*(vec)->items)), \
		    &(vec)->items[(vec)->count++]) \
		 : NULL)

/* Appends a copy of a value; false when out of memory. */
#define lm_vec_append(vec, ...) \
	(lm_vec_reserve(vec, (vec)->count + 1) && \
	 ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true))

#define lm_vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* Frees the items and leaves the array empty and usable. */
#define lm_vec_deinit(vec) \
	(lm_block_free((vec)->items, (vec)->capacity * sizeof(*(vec)->items)), \
	 (void)memset(vec, 0, sizeof(*(vec))))

/* For the macros above. `items` is the address of the array's pointer. */
bool lm_vec_grow(void *items, size_t *capacity, size_t total, size_t item_size);

#endif
