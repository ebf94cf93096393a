/* directory.h - the files of a directory, in an order that does not depend on the file system. */
#ifndef LM_DIRECTORY_H
#define LM_DIRECTORY_H

#include "base/arena.h"
#include "base/vec.h"

struct lm_paths {
	LM_VEC(const char *) list;
};

/* Appends the path of each file that is not hidden, with "run2" before "run10".
 * The text goes into the arena. Fails with LM_EINPUT. */
int lm_directory_list(const char *directory, struct lm_arena *arena, struct lm_error *err,
		      struct lm_paths *out);

/* Whether a file is named like one that analyze, compare or fleet writes, which --out may have put
 * among the traces. */
bool lm_is_own_output(const char *path);

#endif
