/* kernel_messages.h - decoding the kernel events of bundles. */
#ifndef LM_PROTO_KERNEL_EVENTS_H
#define LM_PROTO_KERNEL_EVENTS_H

#include "read/proto/bundles.h"
#include "read/proto/reader.h"

struct lm_kernel_events_decoder;

/* NULL when out of memory. */
struct lm_kernel_events_decoder *lm_kernel_events_create(struct lm_proto_pass *pass);
void lm_kernel_events_destroy(struct lm_kernel_events_decoder *decoder);

/* Emits one part of a queue. Compact events still lack what they take from the switch before. */
void lm_kernel_events_emit(struct lm_kernel_events_decoder *decoder,
			   const struct lm_kernel_queue *queue, size_t part);

/* A CompactSched message, which stays open from its switches to its wakings. Starts zeroed. */
struct lm_open_compact {
	const char *at;
	struct lm_compact compact;
	LM_VEC(lm_str) comms;
};

/* For the function above: the queue's kind of events in such a message. */
void lm_compact_emit(struct lm_proto_pass *pass, const struct lm_kernel_queue *queue,
		     struct lm_span message, struct lm_open_compact *open);

#endif
