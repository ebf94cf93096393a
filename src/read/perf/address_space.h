/* address_space.h - which map holds an address, where later maps cover earlier ones.
 *
 * A space is a binary trie over the address, and never changes: adding a map gives a new one that
 * shares the rest. A fork is therefore free, and a look-up does not grow with the number of maps.
 */
#ifndef LM_PERF_ADDRESS_SPACE_H
#define LM_PERF_ADDRESS_SPACE_H

#include "base/map.h"
#include "base/vec.h"

struct lm_space_node {
	uint32_t halves[2];
};

/* The nodes of all spaces. A zeroed struct has none, and LM_NONE is the empty space. */
struct lm_address_spaces {
	LM_VEC(struct lm_space_node) nodes;
	bool failed;
};

/* The space with one more map, from `start` up to `end`. Running out of memory sets `failed`. */
uint32_t lm_space_with(struct lm_address_spaces *spaces, uint32_t space, uint64_t start,
		       uint64_t end, uint32_t map);

/* LM_NONE if no map holds it. */
uint32_t lm_space_find(const struct lm_address_spaces *spaces, uint32_t space, uint64_t address);

#endif
