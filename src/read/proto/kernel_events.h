/* kernel_events.h - decoding the kernel events of bundles, once they are in time order. */
#ifndef LM_PROTO_KERNEL_EVENTS_H
#define LM_PROTO_KERNEL_EVENTS_H

#include "read/proto/kernel_queue.h"

struct lm_kernel_events_decoder;

/* NULL when out of memory. */
struct lm_kernel_events_decoder *lm_kernel_events_create(struct lm_proto_pass *pass);
void lm_kernel_events_destroy(struct lm_kernel_events_decoder *decoder);

void lm_kernel_events_emit(struct lm_kernel_events_decoder *decoder,
			   const struct lm_kernel_queue *queue,
			   const struct lm_queued_event *queued);

#endif
