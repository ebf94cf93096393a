/* places.h - an LM_VEC whose items are found by a key, through a map of their positions. */
#ifndef LM_PLACES_H
#define LM_PLACES_H

#include "base/map.h"
#include "base/vec.h"

/* The position of the key's item. For a new key, the last argument is appended as that item.
 * LM_NONE when out of memory. */
#define lm_vec_place(map, a, b, vec, ...) \
	lm_vec_place_in(map, a, b, &(vec)->items, &(vec)->count, &(vec)->capacity, \
			sizeof(*(vec)->items), (__typeof__(*(vec)->items)[]){ __VA_ARGS__ })

static inline uint32_t lm_vec_place_in(struct lm_map *map, uint64_t a, uint64_t b, void *items,
				       size_t *count, size_t *capacity, size_t size,
				       const void *if_new)
{
	uint32_t place = lm_map_get(map, a, b);
	if (place != LM_NONE ||
	    (*count == *capacity && !lm_vec_grow(items, capacity, *count + 1, size)) ||
	    !lm_map_put(map, a, b, (uint32_t)*count))
		return place;
	char *first;
	memcpy(&first, items, sizeof(first));
	memcpy(first + *count * size, if_new, size);
	return (uint32_t)(*count)++;
}

#endif
