/* kernel_events.h - what is kept during loading so that ftrace_event can be built later.
 *
 * A second read gives every column but the utid, which depends on all that came before. So the
 * model logs the few moments at which a tid comes to mean another thread.
 */
#ifndef LM_KERNEL_EVENTS_H
#define LM_KERNEL_EVENTS_H

#include <stdint.h>

#include "base/vec.h"

struct lm_emitter_change {
	uint64_t event; /* counted among listed kernel events */
	uint32_t utid;
};

struct lm_emitter_log {
	LM_VEC(struct lm_emitter_change) changes;
};

#endif
