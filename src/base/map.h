/* map.h - a hash map from a pair of integers to an index.
 *
 * Values are usually positions in an array that the caller keeps. There is no iteration, so no
 * output can depend on hash order. A zeroed struct is an empty map. One writer at a time.
 */
#ifndef LM_MAP_H
#define LM_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No row, no index. */
#define LM_NONE UINT32_MAX

struct lm_map_slot {
	uint64_t a, b;
	uint32_t value; /* LM_NONE in a free slot */
};

struct lm_map {
	struct lm_map_slot *slots;
	size_t count, capacity; /* capacity is 0 or a power of two */
};

void lm_map_deinit(struct lm_map *map);

/* Two 32-bit values as one half of a key. */
static inline uint64_t lm_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline size_t lm_map_home(const struct lm_map *map, uint64_t a, uint64_t b)
{
	uint64_t hash = a * 0x9e3779b97f4a7c15u;
	hash = (hash ^ hash >> 32 ^ b) * 0xd6e8feb86659fd93u;
	return (size_t)((hash ^ hash >> 29) * 0x9e3779b97f4a7c15u >> 32) & (map->capacity - 1);
}

/* The slot that holds the key, or the free one where it belongs. The map must have slots. */
static inline struct lm_map_slot *lm_map_slot(const struct lm_map *map, uint64_t a, uint64_t b)
{
	for (size_t i = lm_map_home(map, a, b);; i = (i + 1) & (map->capacity - 1)) {
		struct lm_map_slot *slot = &map->slots[i];
		if (slot->value == LM_NONE || (slot->a == a && slot->b == b))
			return slot;
	}
}

/* The value, or LM_NONE. */
static inline uint32_t lm_map_get(const struct lm_map *map, uint64_t a, uint64_t b)
{
	return map->count ? lm_map_slot(map, a, b)->value : LM_NONE;
}

/* Adds or replaces; the value must not be LM_NONE. False when out of memory. */
bool lm_map_put(struct lm_map *map, uint64_t a, uint64_t b, uint32_t value);

/* Removes the key and returns its value, or LM_NONE. */
uint32_t lm_map_take(struct lm_map *map, uint64_t a, uint64_t b);

#endif
