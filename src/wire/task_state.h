/* task_state.h - the state that a thread leaves the CPU in, spelt as Perfetto spells it. */
#ifndef LM_TASK_STATE_H
#define LM_TASK_STATE_H

#include "wire/span.h"

#define LM_TASK_STATE_SIZE 16

/* From sched_switch's prev_state, whose bits depend on the kernel: major * 1000 + minor, or 0 if
 * that is unknown. False for bits that the kernel would not set. */
bool lm_task_state_from_bits(uint16_t bits, unsigned kernel, char ret[LM_TASK_STATE_SIZE]);

/* From the letters that the kernel prints, such as "R+" or "D|K". */
bool lm_task_state_from_text(struct lm_span text, char ret[LM_TASK_STATE_SIZE]);

/* The inverse of lm_task_state_from_bits. NULL gives bits that no kernel sets. */
uint16_t lm_task_state_to_bits(const char *state, unsigned kernel);

/* `kernel` for a release such as "5.10.43-android12". */
unsigned lm_kernel_version(struct lm_span release);

#endif
