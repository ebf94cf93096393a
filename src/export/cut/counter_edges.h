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
	struct lm_map closed;	      /* the tracks that have had a sample after the range */
	/* The latest listed event, if it can be repeated at the start for the totals that it gives.
	 */
	struct lm_event carrier;
	struct lm_owner carrier_owner;
	bool has_carrier, failed;
};

/* Whether it is a sample that says all that its kernel event does, and so can stand for it. */
static inline bool lm_gauge_is_whole_event(const struct lm_event *event)
{
	return event->kind == LM_EVENT_GAUGE && event->name == event->kernel.gauge.name;
}

void lm_counter_edges_deinit(struct lm_counter_edges *edges);

/* For each listed event. */
void lm_counter_edges_follow(struct lm_counter_edges *edges, const struct lm_event *event,
			     struct lm_effect effect);

/* For an event after the range: whether it gives the value that held at the range's end. */
bool lm_counter_edges_is_awaited(struct lm_counter_edges *edges, const struct lm_listener *listener,
				 const struct lm_event *event, struct lm_effect effect);

/* For the listener's latest event, if it made a sample and is not after `from`. */
void lm_counter_edges_note(struct lm_counter_edges *edges, const struct lm_listener *listener,
			   const struct lm_event *event, struct lm_effect effect, int64_t from);

/* For an LM_EVENT_RSS in the range. Only an earlier event may have said whose memory it is about,
 * so the first for each becomes its owner's own. False if it is about nobody's. */
bool lm_counter_edges_bind(struct lm_counter_edges *edges, const struct lm_listener *listener,
			   struct lm_owner owner, struct lm_event *event);

#endif
