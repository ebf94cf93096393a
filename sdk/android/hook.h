/* hook.h - diverting the framework's marker writes into the rings.
 *
 * The GOT slots of write() and __write_chk() in the framework's libraries are pointed at hooks,
 * which pass every write to another descriptor on to whatever the slot held. A thread may be inside
 * a hook at any time, and another library may keep one to call, so hooks stay valid for good.
 * The functions here are for one thread at a time.
 */
#ifndef LM_ANDROID_HOOK_H
#define LM_ANDROID_HOOK_H

#include "android/framework.h"

/* Scans the modules that are loaded now. With `forwards`, diverted writes reach the kernel too.
 * Returns the number of slots, or a negative errno; call lm_hook_remove in either case. */
int lm_hook_install(const struct lm_framework *framework, bool forwards);

/* Restores each slot that is still loaded and still ours. Any other hook then only passes on. */
void lm_hook_remove(void);

/* Whether a write has been diverted since the hooks were installed. */
bool lm_hook_has_diverted(void);

#endif
