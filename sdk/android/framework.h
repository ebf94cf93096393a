/* framework.h - where Android keeps its tracing state in this process.
 *
 * Two variables decide everything: a mask of enabled tags, which each trace point tests, and the
 * descriptor that it then writes to. Their library, their names and the way to reach them differ
 * between SDK levels.
 */
#ifndef LM_ANDROID_FRAMEWORK_H
#define LM_ANDROID_FRAMEWORK_H

#include <stdatomic.h>

#include "module.h"

struct lm_framework {
	int sdk;
	const struct lm_framework_names {
		const char *library, *tags, *marker_fd, *setup;
	} * names;
	bool was_hidden; /* from dlsym, so that the library's own tables had to be searched */
	_Atomic uint64_t *tags;
	_Atomic int *marker_fd;
	/* Any of these may be NULL: early releases have them inline. */
	void (*setup)(void);
	void (*begin)(const char *name);
	void (*end)(void);
};

/* False if a variable is missing; `sdk` and `names` are set even then. LAGMAP_ANDROID_SDK
 * overrules the device's level. After a success, liblagmap's code is never unloaded. */
bool lm_framework_find(struct lm_framework *ret);

/* Whether the module's code may write markers, and so needs the hook. */
bool lm_framework_writes_in(const struct lm_framework *framework, const struct lm_module *module);

#endif
