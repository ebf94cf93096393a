/* tags.h - keeping the framework's trace points switched on.
 *
 * Android reloads its tag mask whenever a system property changes, which erases our bits. A thread
 * puts them back every 100 ms, and marks in the trace the stretch in which sections may be missing.
 * The functions here are for one thread at a time.
 */
#ifndef LM_ANDROID_TAGS_H
#define LM_ANDROID_TAGS_H

#include <stdatomic.h>
#include <stdint.h>

/* Set in the mask until the framework has initialised itself. */
#define LM_TAG_NOT_READY (UINT64_C(1) << 63)

/* Adds `wanted` to *mask. Returns 0, or a negative errno with *mask as it was. */
int lm_tags_enable(_Atomic uint64_t *mask, uint64_t wanted);

/* Leaves the mask as the framework last had it. Only after lm_tags_enable has succeeded. */
void lm_tags_restore(void);

/* How often the tags were erased since they were enabled. */
unsigned lm_tags_gaps(void);

#endif
