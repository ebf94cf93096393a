/* library.h - shared libraries that are loaded when they are first needed.
 *
 * Linking a library costs every run its loading, and that of all it depends on. A file that uses
 * one which few runs need lists its functions instead, and calls them through a struct:
 *
 *	#define FUNCTIONS(F) F(el_init) F(el_end)
 *	LM_LIBRARY(libedit, "libedit.so.2", FUNCTIONS)
 *
 *	if (!load_libedit(err))
 *		libedit.el_init(...);
 */
#ifndef LM_LIBRARY_H
#define LM_LIBRARY_H

#include "base/error.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations
#define LM_LIBRARY_POINTER(name) __typeof__(name) *name;
#define LM_LIBRARY_NAME(name) #name "\0"
#define LM_LIBRARY(variable, file, functions) \
	static struct { \
		functions(LM_LIBRARY_POINTER) \
	} variable; \
	static int load_##variable(struct lm_error *err) \
	{ \
		return lm_library_load(file, functions(LM_LIBRARY_NAME), &variable, err); \
	}
// NOLINTEND(bugprone-macro-parentheses)

/* Fills an array of pointers, unless that was done. `names` end with an empty one. Any thread may
 * call it. The library stays loaded. */
int lm_library_load(const char *file, const char *names, void *pointers, struct lm_error *err);

#endif
