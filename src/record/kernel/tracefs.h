/* tracefs.h - finding the kernel's tracing folder, and reading and writing its files.
 *
 * Nothing here mounts anything. A `folder` is the top level or an instance; `name` is a path in it.
 */
#ifndef LM_TRACEFS_H
#define LM_TRACEFS_H

#include <limits.h>

#include "base/arena.h"
#include "wire/buf.h"

#define LM_SETTING_SIZE 256

/* Takes `named` if given, else LAGMAP_TRACEFS if set, else the first mount that has tracing_on.
 * Fails with LM_EUSAGE, saying why there is none and what to do about it. */
int lm_tracefs_find(const char *named, struct lm_arena *arena, struct lm_error *err,
		    const char **ret);

/* Whether this process may change a file. Opens nothing. */
int lm_tracefs_check_writable(const char *folder, const char *name, struct lm_error *err);

/* False for a copy of the files, whose settings say nothing about the running kernel. */
bool lm_tracefs_is_live(const char *folder);

/* A path that is too long comes back empty, and so names no file. */
const char *lm_tracefs_path(const char *folder, const char *name, char ret[PATH_MAX]);

bool lm_tracefs_has(const char *folder, const char *name);

/* Replaces the contents of *out. Fails with LM_EUSAGE. */
int lm_tracefs_read(const char *folder, const char *name, struct lm_error *err, struct lm_buf *out);

/* The first line, trimmed. Empty if the file cannot be read. */
const char *lm_tracefs_line(const char *folder, const char *name, char ret[LM_SETTING_SIZE]);

/* As `echo value >file` and `echo value >>file`. NULL only truncates. Both fail with LM_EUSAGE and
 * leave the cause in errno. */
int lm_tracefs_write(const char *folder, const char *name, const char *value, struct lm_error *err);
int lm_tracefs_append(const char *folder, const char *name, const char *value,
		      struct lm_error *err);

/* Fails with LM_EUSAGE for errno, naming the owner and mode if it is about permission. */
int lm_tracefs_fail(const char *path, const char *action, struct lm_error *err);

#endif
