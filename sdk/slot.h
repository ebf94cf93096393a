/* slot.h - changing a GOT slot that other threads may be calling through. */
#ifndef LM_SDK_SLOT_H
#define LM_SDK_SLOT_H

/* Stores `value` atomically if the slot still holds `expected`, and leaves its page as protected
 * as it was. Returns 0, -EAGAIN if the slot holds something else, or another negative errno. */
int lm_slot_replace(void **slot, void *expected, void *value);

#endif
