/* cycles.h - whether something repeats with a steady period, and which of its cycles were late. */
#ifndef LM_WHY_CYCLES_H
#define LM_WHY_CYCLES_H

#include "analysis/why/episodes.h"

#define LM_FEWEST_CYCLES 16
#define LM_FEWEST_OCCURRENCES 3 /* for one of them to be usual */

/* A slow section takes three times the median, and 10 ms or a period longer. The period may be 0.
 */
static inline bool lm_is_slow(int64_t dur, int64_t median, int64_t period)
{
	const int64_t least_excess = 10000000;
	return dur / 3 >= median &&
	       dur - median >= (period ? LM_MIN(period, least_excess) : least_excess);
}

/* One occurrence of a section, or one waking of a thread. */
struct lm_cycle {
	int64_t ts, end;
	uint32_t slice; /* or LM_NONE */
};

/* A zeroed struct has none. */
struct lm_cycles {
	LM_VEC(struct lm_cycle) list; /* in order of time */
	LM_VEC(int64_t) scratch;
};

void lm_cycles_deinit(struct lm_cycles *cycles);

/* These return false when out of memory. */

/* One of median length. There must be some. */
bool lm_cycles_usual(struct lm_cycles *cycles, const struct lm_cycle **ret);

/* Appends the cycles that ended a period late, and gives the beat; all zero if it is not steady. */
bool lm_cycles_judge(const struct lm_why *why, struct lm_cycles *cycles, uint32_t utid, lm_str name,
		     struct lm_episodes *episodes, struct lm_beat *ret);

#endif
