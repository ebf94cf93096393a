/* tie_order.h - keeping simultaneous events in order in a Perfetto trace.
 *
 * Readers keep the order of equal timestamps only within a queue: one per CPU, and one for track
 * events. Microsecond inputs and the edges of a cut are full of ties, and a waking that is read
 * after the switch it caused changes the rows. So an event that depends on a simultaneous one in
 * another queue joins that queue if its own CPU means nothing, and otherwise comes 1 ns later.
 * A zeroed struct is ready for use.
 */
#ifndef LM_TIE_ORDER_H
#define LM_TIE_ORDER_H

#include "base/map.h"
#include "base/vec.h"
#include "read/event.h"

#define LM_TRACK_QUEUE LM_MOST_CPUS

struct lm_placement {
	int64_t ts;
	uint16_t queue; /* a CPU, or LM_TRACK_QUEUE */
};

struct lm_tie_subjects {
	struct {
		uint64_t kind, id;
	} items[2];
	size_t count;
	bool is_bound_to_queue;
};

struct lm_ties {
	struct lm_tie_subjects last_subjects; /* of the latest event; not yet in `latest` */
	struct lm_placement last;
	LM_VEC(struct lm_placement) latest; /* of each subject's latest event */
	struct lm_map subjects;
	int64_t queue_ends[LM_TRACK_QUEUE + 1], end;
	bool failed;
};

void lm_ties_deinit(struct lm_ties *ties);

/* Call these in the order in which events must be read. */
struct lm_placement lm_ties_place_kernel_event(struct lm_ties *ties, const struct lm_event *event);

/* For a track event that shares the stack of the thread's markers. Returns its time. */
int64_t lm_ties_place_thread_slice(struct lm_ties *ties, int32_t tid, int64_t ts);

#endif
