/* roots.h - the folders whose files a server may read. */
#ifndef LM_MCP_ROOTS_H
#define LM_MCP_ROOTS_H

#include "base/arena.h"
#include "base/vec.h"

/* A zeroed struct admits nothing. Once filled, any thread may ask. */
struct lm_roots {
	LM_VEC(const char *) folders; /* absolute, and through no link */
	struct lm_arena arena;
};

int lm_roots_add(struct lm_roots *roots, const char *folder, struct lm_error *err);
void lm_roots_deinit(struct lm_roots *roots);

/* Whether the path leads, past all links, to a regular file or a folder in a root. One that is
 * missing is judged by its folder, so the verdict tells nothing of what exists outside. */
bool lm_roots_admit(const struct lm_roots *roots, const char *path);

#endif
