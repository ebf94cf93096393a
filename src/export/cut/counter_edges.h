/* counter_edges.h - each counter's last value before a cut, which holds at its start.
 *
 * A zeroed struct is ready for use. Failure is sticky.
 */
#ifndef LM_COUNTER_EDGES_H
#define LM_COUNTER_EDGES_H

#include "export/census.h"

struct lm_last_value {
	struct lm_numbered_event sample; /* none if a sample at the very start replaced it */
	struct lm_owner owner;
};

struct lm_counter_edges {
	LM_VEC(struct lm_last_value) values;
	struct lm_map by_counter;
	bool failed;
};

void lm_counter_edges_deinit(struct lm_counter_edges *edges);

/* For the census's latest event, if it is not after `from`. Events of other kinds are ignored. */
void lm_counter_edges_note(struct lm_counter_edges *edges, const struct lm_census *census,
			   const struct lm_event *event, struct lm_owner owner, int64_t from);

#endif
