/* path.h - the names of files: putting them together, and what they stand for. */
#ifndef LM_PATH_H
#define LM_PATH_H

#include "base/arena.h"

/* `path` as seen from `directory`. NULL when out of memory. */
const char *lm_path_from(const char *directory, const char *path, struct lm_arena *arena);

/* The directory that holds a file. NULL when out of memory. */
const char *lm_path_directory(const char *path, struct lm_arena *arena);

/* What follows the last slash, or all of it. */
const char *lm_path_name(const char *path);

/* The folder for temporary files: TMPDIR, else /tmp. */
const char *lm_path_temporary(void);

/* These follow symbolic links. */
bool lm_path_is_file(const char *path);
bool lm_path_is_directory(const char *path);

#endif
