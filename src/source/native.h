/* native.h - the checkout's C and C++ functions, by the names that a stack has for them.
 *
 * A function is known by its own name and that of the class or namespace directly around it. Outer
 * namespaces are left out, since `using namespace` hides them from a reader that expands nothing.
 */
#ifndef LM_SOURCE_NATIVE_H
#define LM_SOURCE_NATIVE_H

#include "base/map.h"
#include "base/vec.h"
#include "source/place.h"

/* A zeroed struct knows no function. */
struct lm_natives {
	LM_VEC(struct lm_native) definitions;
	struct lm_map first; /* by the hashes of the scope and the name */
};

/* The checkout must outlive the result. False when out of memory; call deinit either way. */
bool lm_natives_init(struct lm_natives *natives, const struct lm_checkout *checkout);
void lm_natives_deinit(struct lm_natives *natives);

/* Whether a function of this binary can be a project's, which the kernel's and those of the
 * system's libraries cannot, whatever their names. `library` may be NULL. */
bool lm_library_may_be_ours(const char *library);

/* Whether a source file, which may be NULL, is a standard header or a toolchain's library. */
bool lm_is_system_source(const char *file);

/* The definition behind a demangled name, such as "db::Store<int>::save(int) const"; no file if the
 * checkout has none. Of several, one in a file that is named after the library wins. */
struct lm_place lm_natives_place(const struct lm_natives *natives, const char *name,
				 const char *library);

#endif
