/* counter_edges.h - each counter's last value before a cut, which holds at its start.
 *
 * A zeroed struct is ready for use. Failure is sticky.
 */
#ifndef LM_COUNTER_EDGES_H
#define LM_COUNTER_EDGES_H

#include "export/cut/rolling.h"

struct lm_last_value {
	struct lm_numbered_event sample; /* none if a sample at the very start replaced it */
	struct lm_owner owner;
};

struct lm_counter_edges {
	LM_VEC(struct lm_last_value) values;
	struct lm_map by_counter;
	struct lm_map known_memories; /* the mm_ids whose owner the range itself tells */
	bool failed;
};

void lm_counter_edges_deinit(struct lm_counter_edges *edges);

/* For the listener's latest event, if it made a sample and is not after `from`. */
void lm_counter_edges_note(struct lm_counter_edges *edges, const struct lm_listener *listener,
			   const struct lm_event *event, struct lm_effect effect, int64_t from);

/* For an LM_EVENT_RSS in the range. Only an earlier event may have said whose memory it is about,
 * so the first for each becomes its owner's own. False if it is about nobody's. */
bool lm_counter_edges_bind(struct lm_counter_edges *edges, const struct lm_listener *listener,
			   struct lm_owner owner, struct lm_event *event);

#endif
