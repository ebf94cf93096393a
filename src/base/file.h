/* file.h - small files read whole, and outputs that appear whole or not at all. */
#ifndef LM_FILE_H
#define LM_FILE_H

#include <stdio.h>

#include "base/error.h"
#include "wire/buf.h"

/* Appends the bytes of a file or pipe to *out, refusing more than `limit`. Fails with LM_EINPUT. */
int lm_file_read(const char *path, size_t limit, struct lm_error *err, struct lm_buf *out);

/* The same for text as editors and shells save it: UTF-16 becomes UTF-8, a byte order mark is
 * dropped and line ends become "\n". *out must be empty. */
int lm_file_read_text(const char *path, size_t limit, struct lm_error *err, struct lm_buf *out);

/* False, with errno set, on failure. */
bool lm_write_all(int fd, struct lm_span bytes);

/* Like mkdir -p. */
int lm_make_directories(const char *path, struct lm_error *err);

/* Written under a temporary name beside its destination and renamed when complete. "-" is
 * standard output; a device or pipe is written directly; a symbolic link is followed. */
struct lm_output {
	FILE *stream;
	char *path, *temporary;
	bool is_unnamed;
};

int lm_output_open(struct lm_output *output, const char *path, struct lm_error *err);

/* Reports any write error on the stream, so writers need not check each call. Closes the output
 * whether or not it succeeds. */
int lm_output_commit(struct lm_output *output, struct lm_error *err);

/* Closes the output and leaves the destination as it was. Harmless after a commit, after a
 * failed open and on a zeroed struct. */
void lm_output_abandon(struct lm_output *output);

/* Open, write and commit in one step. */
int lm_file_write(const char *path, struct lm_span bytes, struct lm_error *err);

#endif
