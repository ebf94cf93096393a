/* queue.h - one queue's events in time order, a stretch at a time.
 *
 * A stretch is the fewest parts after which no earlier event is left. For a trace in order that is
 * one part, so memory does not grow with the trace; only what is really out of order is held
 * together and sorted.
 */
#ifndef LM_PROTO_QUEUE_H
#define LM_PROTO_QUEUE_H

#include "read/proto/parts.h"

/* Starts zeroed but for its number. */
struct lm_queue {
	size_t number, next_part;
	int64_t latest;
	struct lm_event_run stretch;
};

/* Replaces the stretch with the next, in trace time; it is empty only at the queue's end. False
 * when out of memory. */
bool lm_queue_refill(struct lm_queue *queue, struct lm_proto_reader *reader,
		     struct lm_parts *parts);

#endif
