/* destination.h - from the path that a user gave to a file that is this process's alone. */
#ifndef LM_SDK_DESTINATION_H
#define LM_SDK_DESTINATION_H

#include "base/error.h"
#include "writer.h"

const struct lm_format *lm_format_of(const char *path);

/* Appends the path, with this process's id for each %p. */
void lm_destination_expand(struct lm_buf *out, const char *pattern);

enum lm_claim {
	LM_CLAIM_ANY,
	/* A file that has the pid in its name is not replaced: it may be of this process before
	 * an exec, or of an earlier one with the same id. */
	LM_CLAIM_UNLESS_BY_PID,
	/* Likewise, and a path without %p gets one. */
	LM_CLAIM_BY_PID,
};

/* Returns an empty file, or a negative errno value. If the name is taken, if another process is
 * writing there, or if the file is an earlier part of this run, it becomes app.1.pftrace,
 * app.2.pftrace and so on. The name is left in *path. */
int lm_destination_open(const char *pattern, enum lm_claim claim, struct lm_error *err,
			struct lm_buf *path);

/* A file that appears whole or not at all, by a rename: Android's apps may not make links. A device
 * or a pipe is written directly, and a symbolic link is followed. */
struct lm_draft {
	int file;
	struct lm_buf path, temporary;
};

/* These two return 0 or a negative errno value. A draft that failed to open needs no closing. */
int lm_draft_open(const char *path, struct lm_draft *ret);
int lm_draft_close(struct lm_draft *draft, bool keeps);

#endif
