/* kernel_queue.h - one queue of kernel events, a stretch at a time.
 *
 * A stretch is the fewest bundles after which no earlier event is left. For a trace in order that
 * is one bundle, so memory does not grow with the trace; only what is really out of order is held
 * together and sorted.
 */
#ifndef LM_PROTO_KERNEL_QUEUE_H
#define LM_PROTO_KERNEL_QUEUE_H

#include "read/proto/reader.h"

struct lm_queued_event {
	int64_t ts;
	union {
		struct {
			const char *at;
			uint32_t size, state;
		} message; /* an ordinary event */
		struct {
			int32_t tid;
			lm_str comm;
			int16_t prio;
			uint16_t state_or_cpu; /* a switch's prev_state, a waking's target_cpu */
			uint8_t flags;
		} compact;
	};
};

struct lm_queue_cursor {
	const struct lm_kernel_queue *queue;
	size_t next_part;
	int64_t latest;
	LM_VEC(struct lm_queued_event) events;
};

/* Replaces `events` with the next stretch; they are empty only at the queue's end. False when out
 * of memory. */
bool lm_queue_refill(struct lm_queue_cursor *cursor, struct lm_proto_pass *pass);

#endif
