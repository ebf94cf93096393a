/* scratch.h - room on disk for what a recording holds before its output is written.
 *
 * Large files go beside the output, since /tmp is often memory and on a phone does not exist. The
 * folder that other programs write to goes to TMPDIR, out of the way of a command that lists or
 * cleans its working directory. Each falls back on the other's place.
 */
#ifndef LM_SCRATCH_H
#define LM_SCRATCH_H

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/error.h"
#include "wire/span.h"

struct lm_scratch {
	const char *beside;    /* the output's directory, or NULL if it is no file */
	char folder[PATH_MAX]; /* empty until it is needed */
	int lock;	       /* on the folder, while it is in use */
};

/* Removes the folder and its files. */
void lm_scratch_deinit(struct lm_scratch *scratch);

/* A file without a name, open for reading and writing. */
int lm_scratch_open(const struct lm_scratch *scratch, struct lm_error *err, FILE **ret);

/* Fails with LM_EOUTPUT if a write to such a file has. */
int lm_scratch_flush(FILE *file, struct lm_error *err);

/* The absolute path of `name` in a folder that only this user can enter. */
int lm_scratch_path(struct lm_scratch *scratch, const char *name, struct lm_error *err,
		    char ret[PATH_MAX]);

/* Makes the folder that programs write to, inside that one, and gives it to `owner` unless that is
 * 0. Those that killed recordings have left beside it are removed. */
int lm_scratch_make_inbox(struct lm_scratch *scratch, uid_t owner, struct lm_error *err,
			  char ret[PATH_MAX]);

/* A whole file as memory. An empty one gives an absent span, which unmap accepts. */
int lm_scratch_map(int fd, struct lm_error *err, struct lm_span *ret);
void lm_scratch_unmap(struct lm_span bytes);

#endif
