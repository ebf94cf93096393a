/* parts.h - the trace's queues as runs of decoded events, made ahead of need on spare threads.
 *
 * A part is what one bundle adds to one kernel queue, or a number of tokens. Parts decode
 * independently, so helper threads work through them in the order that the merge will want them,
 * and keep only a little ahead. The merging thread decodes whatever it gets to first, and the
 * sink's thread joins in when it has no events, which balances the load by itself. The merging
 * thread alone decodes the queue of packets, since those share state.
 */
#ifndef LM_PROTO_PARTS_H
#define LM_PROTO_PARTS_H

#include "read/proto/reader.h"

/* The kind of an event that only holds a place in its queue. */
#define LM_EVENT_NOTHING LM_EVENT_KINDS

struct lm_event_run {
	LM_VEC(struct lm_event) events;
	bool is_in_order; /* false where that is not known */
};

struct lm_parts;

/* NULL when out of memory. */
struct lm_parts *lm_parts_create(struct lm_proto_reader *reader);
void lm_parts_destroy(struct lm_parts *parts);

/* Exchanges *run, whose memory is used again, for the events of a part, in the order they were
 * written and on their bundle's clock. Each part is taken once. False when out of memory. */
bool lm_parts_take(struct lm_parts *parts, size_t queue, size_t position, struct lm_event_run *run);

/* For the thread of the sink: decodes the part that will be wanted next, if there is room. */
bool lm_parts_work_ahead(void *parts);

#endif
