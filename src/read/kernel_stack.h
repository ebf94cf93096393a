/* kernel_stack.h - where a thread blocked, from the kernel's stack at its switch.
 *
 * Android's kernels tell that in sched_blocked_reason. For others it is the first caller outside
 * the scheduler, and the wait is for I/O if the way there leads through io_schedule().
 */
#ifndef LM_KERNEL_STACK_H
#define LM_KERNEL_STACK_H

#include "read/kernel.h"

/* Start with a zeroed one. */
struct lm_kernel_stack {
	struct lm_span function; /* absent unless the stack is that of a blocking switch */
	bool is_in_scheduler, is_io_wait;
	bool is_over; /* further frames change nothing */
};

/* Takes the frames from the innermost on, with or without an offset. It borrows the name. */
void lm_kernel_stack_add(struct lm_kernel_stack *stack, struct lm_span name);

/* That of a callsite, which may be LM_NONE. */
struct lm_kernel_stack lm_kernel_stack_at(const struct lm_source *source, uint32_t callsite);

/* Emits the reason, if there is one, as a second meaning of a kernel event of the blocked thread.
 */
void lm_kernel_stack_emit(const struct lm_kernel_stack *stack, struct lm_kernel_decoder *decoder,
			  const struct lm_event *origin);

/* For the sample of a switch: emits where its thread blocked, if its stack tells. */
void lm_kernel_stack_of_sample(struct lm_kernel_decoder *decoder, const struct lm_event *sample);

#endif
