/* stack.h - in which sections a thread spent some pieces of its time. */
#ifndef LM_WHY_STACK_H
#define LM_WHY_STACK_H

#include "analysis/names.h"
#include "analysis/why/tally.h"
#include "model/timelines.h"

/* Meant to be reused. A zeroed struct is ready for lm_stack_clear. Failure is sticky. */
struct lm_section_stack {
	/* By name: the time inside, once however it recurses, and its depth summed over that time.
	 * `slices` has a slice of each name at the same place. */
	struct lm_tally names;
	LM_VEC(uint32_t) slices;
	/* Self time by lm_pair(the place of the path around it or LM_NONE, the family of the name).
	 * `until` is the name to show. */
	struct lm_tally paths;
	struct lm_names *families;
	LM_VEC(struct lm_open_section) open;
	bool failed;
};

void lm_stack_deinit(struct lm_section_stack *stack);

/* Without `families`, no paths are kept. */
void lm_stack_clear(struct lm_section_stack *stack, struct lm_names *families);

/* Pieces must come in order of time. */
void lm_stack_add(struct lm_section_stack *stack, const struct lm_timelines *timelines,
		  uint32_t utid, int64_t ts, int64_t end);

static inline bool lm_stack_failed(const struct lm_section_stack *stack)
{
	return stack->failed || stack->names.failed || stack->paths.failed;
}

/* Gives a slice for each name that covers over half of `dur`, outermost first, and returns how
 * many there are. Beyond `room` the outermost are left out. */
size_t lm_stack_majority(const struct lm_section_stack *stack, int64_t dur, uint32_t *slices,
			 size_t room);

#endif
