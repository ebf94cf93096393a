/* demangle.h - the name of a C or C++ function as its author wrote it. */
#ifndef LM_DEMANGLE_H
#define LM_DEMANGLE_H

#include "base/arena.h"

/* Also drops what compilers and linkers append, such as .lto_priv.0 and @GLIBC_2.2.5. The symbol
 * must not be empty. NULL when out of memory. */
const char *lm_demangle(const char *symbol, bool with_parameters, struct lm_arena *arena);

/* The name of a frame as profilers show it, in place. It may be absent, a stub's or in any
 * language. False when out of memory. */
bool lm_demangle_frame(struct lm_span *name, struct lm_arena *arena);

#endif
