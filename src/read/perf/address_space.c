#include "read/perf/address_space.h"

/* A half with this bit is all of one map, or with LM_NONE of none. */
#define IS_LEAF (1u << 31)

struct covering {
	struct lm_address_spaces *spaces;
	uint64_t first, last;
	uint32_t leaf;
};

// NOLINTNEXTLINE(misc-no-recursion): once for each bit of an address
static uint32_t cover(const struct covering *map, uint32_t at, uint64_t first, uint64_t last)
{
	if (map->last < first || map->first > last)
		return at;
	if (map->first <= first && map->last >= last)
		return map->leaf;
	struct lm_address_spaces *spaces = map->spaces;
	struct lm_space_node node =
		at & IS_LEAF ? (struct lm_space_node){ { at, at } } : spaces->nodes.items[at];
	uint64_t middle = first + (last - first) / 2;
	node.halves[0] = cover(map, node.halves[0], first, middle);
	node.halves[1] = cover(map, node.halves[1], middle + 1, last);
	spaces->failed |= spaces->nodes.count >= IS_LEAF || !lm_vec_append(&spaces->nodes, node);
	return spaces->failed ? LM_NONE : (uint32_t)spaces->nodes.count - 1;
}

uint32_t lm_space_with(struct lm_address_spaces *spaces, uint32_t space, uint64_t start,
		       uint64_t end, uint32_t map)
{
	const struct covering covering = { spaces, start, end - 1, map | IS_LEAF };
	return start < end ? cover(&covering, space, 0, UINT64_MAX) : space;
}

uint32_t lm_space_find(const struct lm_address_spaces *spaces, uint32_t space, uint64_t address)
{
	for (; !(space & IS_LEAF); address <<= 1)
		space = spaces->nodes.items[space].halves[address >> 63];
	return space == LM_NONE ? LM_NONE : space & ~IS_LEAF;
}
