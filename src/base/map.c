#include "base/map.h"

#include <string.h>

#include "base/block.h"

void lm_map_deinit(struct lm_map *map)
{
	lm_block_free(map->slots, map->capacity * sizeof(*map->slots));
	*map = (struct lm_map){ 0 };
}

static bool grow(struct lm_map *map)
{
	struct lm_map grown = { NULL, map->count, map->capacity ? map->capacity * 2 : 16 };
	grown.slots = lm_block_grow(NULL, 0, grown.capacity * sizeof(*grown.slots));
	if (!grown.slots)
		return false;
	memset(grown.slots, 0xff, grown.capacity * sizeof(*grown.slots));
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value != LM_NONE)
			*lm_map_slot(&grown, map->slots[i].a, map->slots[i].b) = map->slots[i];
	lm_map_deinit(map);
	*map = grown;
	return true;
}

bool lm_map_put(struct lm_map *map, uint64_t a, uint64_t b, uint32_t value)
{
	if (map->count * 2 >= map->capacity && !grow(map))
		return false;
	struct lm_map_slot *slot = lm_map_slot(map, a, b);
	map->count += slot->value == LM_NONE;
	*slot = (struct lm_map_slot){ a, b, value };
	return true;
}

uint32_t lm_map_take(struct lm_map *map, uint64_t a, uint64_t b)
{
	if (!map->count)
		return LM_NONE;
	size_t hole = (size_t)(lm_map_slot(map, a, b) - map->slots);
	uint32_t value = map->slots[hole].value;
	if (value == LM_NONE)
		return LM_NONE;

	/* Pull later entries back over the hole, so that probing needs no tombstones. */
	size_t mask = map->capacity - 1;
	for (size_t i = (hole + 1) & mask; map->slots[i].value != LM_NONE; i = (i + 1) & mask) {
		size_t home = lm_map_home(map, map->slots[i].a, map->slots[i].b);
		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = LM_NONE;
	map->count--;
	return value;
}
