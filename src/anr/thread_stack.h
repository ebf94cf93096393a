/* thread_stack.h - a thread's frames under their real names, and what they say of the thread. */
#ifndef LM_THREAD_STACK_H
#define LM_THREAD_STACK_H

#include "anr/dump.h"
#include "retrace/retrace.h"
#include "source/place.h"

/* Retracing makes several of one recorded frame if calls were inlined, and none of an outline. */
struct lm_anr_stack_entry {
	const struct lm_dump_frame *recorded;
	const struct lm_java_frame *java; /* NULL for native code */
	const char *symbol;		  /* with all the names of an ambiguous one; may be NULL */
	bool is_ours, is_retraced, is_inlined;
	bool is_in_doubt; /* the mapping fits it to several methods, or to none */
	struct lm_place place;
};

struct lm_anr_stack {
	LM_VEC(struct lm_anr_stack_entry) entries; /* the innermost first */
};

/* The entry to name a thread by: the nearest own one, else a library's, else the platform's. NULL
 * if it has none. `*rank` is lower for a more telling kind. */
const struct lm_anr_stack_entry *lm_anr_stack_telling(const struct lm_anr_stack *stack, int *rank);

/* The innermost Java entry, else the innermost; or NULL. */
const struct lm_anr_stack_entry *lm_anr_stack_top(const struct lm_anr_stack *stack);

/* Whether the thread's looper waits for a message. */
bool lm_anr_stack_polls(const struct lm_anr_stack *stack);

/* Whether the thread waits for work, in that way or another. `state` is lm_dump_thread's. */
bool lm_anr_stack_is_idle(const struct lm_anr_stack *stack, const char *state);

#endif
