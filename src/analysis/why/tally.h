/* tally.h - sums of time by a key, in the order that the keys came. Meant to be reused.
 *
 * Failure is sticky. A zeroed struct is an empty tally.
 */
#ifndef LM_WHY_TALLY_H
#define LM_WHY_TALLY_H

#include "base/map.h"
#include "base/vec.h"

struct lm_tally_sum {
	uint64_t key;
	int64_t dur;
	/* The caller's; 0 at first. */
	int64_t until;
	double depth;
};

struct lm_tally {
	LM_VEC(struct lm_tally_sum) sums;
	struct lm_map places;
	struct lm_tally_sum spare; /* stands in when out of memory */
	bool failed;
};

static inline void lm_tally_deinit(struct lm_tally *tally)
{
	lm_vec_deinit(&tally->sums);
	lm_map_deinit(&tally->places);
}

/* Costs as much as there were keys, however large it once grew. */
static inline void lm_tally_clear(struct lm_tally *tally)
{
	while (tally->sums.count)
		lm_map_take(&tally->places, tally->sums.items[--tally->sums.count].key, 0);
}

/* The key's sum, which lasts until the next key is added. */
static inline struct lm_tally_sum *lm_tally_at(struct lm_tally *tally, uint64_t key)
{
	uint32_t place = lm_map_get(&tally->places, key, 0);
	if (place != LM_NONE)
		return &tally->sums.items[place];
	tally->failed = tally->failed ||
			!lm_vec_append(&tally->sums, (struct lm_tally_sum){ key }) ||
			!lm_map_put(&tally->places, key, 0, (uint32_t)tally->sums.count - 1);
	return tally->failed ? &tally->spare : lm_vec_last(&tally->sums);
}

/* The first of the largest. */
static inline const struct lm_tally_sum *lm_tally_top(const struct lm_tally *tally)
{
	const struct lm_tally_sum *top = &tally->spare;
	lm_vec_for_each(const struct lm_tally_sum, sum, &tally->sums)
		top = top == &tally->spare || sum->dur > top->dur ? sum : top;
	return top;
}

#endif
