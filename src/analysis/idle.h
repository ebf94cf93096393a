/* idle.h - a thread that waits for work is no stall, and waits for nobody. */
#ifndef LM_IDLE_H
#define LM_IDLE_H

#include "model/trace.h"

/* Whether a thread that sleeps with `slice` as its innermost open slice is waiting for work: that
 * is an event loop's own frame or its poll, or a polling system call that nothing else encloses.
 * What the poll calls back, such as an input event, is work. LM_NONE, for no slice, is idle. */
bool lm_slice_is_idle(const struct lm_trace *trace, uint32_t slice);

/* The same by name alone, for callers that remember the answer for each string. */
enum lm_idleness {
	LM_IDLE_NEVER = 1,
	LM_IDLE_AS_ITS_PARENT,
	LM_IDLE_ALWAYS,
};

enum lm_idleness lm_idleness_of(struct lm_span name);

/* Whether a slice is one message of Android's main looper, in which it never idles. */
bool lm_is_looper_message(struct lm_span name);

#endif
