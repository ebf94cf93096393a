/* stretch_lists.h - stretches of time in groups, such as by thread or by CPU, each with a value.
 *
 * Add them in any order, seal the list, then search it. Of two in a group that overlap, the later
 * cuts the earlier short. A zeroed struct is an empty list.
 */
#ifndef LM_WHY_STRETCH_LISTS_H
#define LM_WHY_STRETCH_LISTS_H

#include "base/vec.h"
#include "model/row_index.h"

struct lm_stretches {
	LM_VEC(int64_t) ts;
	LM_VEC(int64_t) end;
	LM_VEC(uint32_t) group;
	LM_VEC(uint32_t) value;
	struct lm_row_index index;
};

void lm_stretches_deinit(struct lm_stretches *list);

/* These two return false when out of memory. Sealing puts the list in order of time. */
bool lm_stretches_add(struct lm_stretches *list, uint32_t group, int64_t ts, int64_t end,
		      uint32_t value);
bool lm_stretches_seal(struct lm_stretches *list, uint32_t group_count);

/* The stretch around a time, or LM_NONE. Lowers *until to when that answer changes. */
uint32_t lm_stretch_at(const struct lm_stretches *list, uint32_t group, int64_t ts, int64_t *until);

/* The last stretch that began by a time, or LM_NONE. */
static inline uint32_t lm_stretch_before(const struct lm_stretches *list, uint32_t group,
					 int64_t ts)
{
	return lm_row_at(lm_row_index_seek(&list->index, group, ts), 0);
}

#endif
