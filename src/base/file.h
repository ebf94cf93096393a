/* file.h - small files read whole, and outputs that appear whole or not at all. */
#ifndef LM_FILE_H
#define LM_FILE_H

#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "wire/buf.h"

/* For reading, if the host allows. Fails with LM_EINPUT. */
int lm_file_open(const char *path, struct lm_error *err, FILE **ret);

/* Appends the bytes of a file or pipe to *out, refusing more than `limit`. Fails with LM_EINPUT,
 * and leaves in *out what was read by then. For text, see text.h. */
int lm_file_read(const char *path, size_t limit, struct lm_error *err, struct lm_buf *out);

static inline bool lm_is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static inline bool lm_leads_to_file(const char *path, const struct stat *file)
{
	struct stat found;
	return stat(path, &found) == 0 && lm_is_same_file(&found, file);
}

/* False, with errno set, on failure. */
bool lm_write_all(int fd, struct lm_span bytes);

/* A new, private file without a name, for reading and writing; or -1 with errno set. */
int lm_file_open_unlinked(const char *directory);

/* lagmap's own folder in a checkout. Anyone who can commit may have put a link there, so no write
 * goes through one that is this folder or lies in it. */
#define LM_STATE_DIRECTORY ".lagmap"

/* Like mkdir -p. A state directory on the way gets a .gitignore, unless it has one. */
int lm_make_directories(const char *path, struct lm_error *err);

/* What an output must keep to. A zeroed struct asks nothing. */
struct lm_output_terms {
	mode_t withheld; /* permissions that an input does not give */
	gid_t group;	 /* the one whose members may read the inputs, if any is withheld */
	/* The user typed this name, so a link or a pipe there is theirs. Anything in the place of a
	 * name that lagmap made up is replaced. */
	bool is_typed;
};

/* Narrows the terms to those who may read this input too. */
void lm_output_terms_add(struct lm_output_terms *terms, const struct stat *input);

/* Takes from an open file the permissions that the terms withhold. False if it cannot. */
bool lm_output_terms_apply(const struct lm_output_terms *terms, int fd);

/* Written under a temporary name beside its destination and renamed when complete. A device or pipe
 * is written directly; "-", /dev/stdout and their kin stand for the descriptor that is open. */
struct lm_output {
	FILE *stream;
	char *path, *destination, *temporary; /* the second: past any links */
	mode_t mode;
	bool is_unnamed;
};

int lm_output_open(struct lm_output *output, const char *path, struct lm_error *err);
int lm_output_open_as(struct lm_output *output, const char *path,
		      const struct lm_output_terms *terms, struct lm_error *err);

/* Reports any write error on the stream, so writers need not check each call. Closes the output
 * whether or not it succeeds. */
int lm_output_commit(struct lm_output *output, struct lm_error *err);

/* Closes the output and leaves the destination as it was. Harmless after a commit, after a
 * failed open and on a zeroed struct. */
void lm_output_abandon(struct lm_output *output);

/* Open, write and commit in one step. */
int lm_file_write(const char *path, struct lm_span bytes, struct lm_error *err);
int lm_file_write_as(const char *path, const struct lm_output_terms *terms, struct lm_span bytes,
		     struct lm_error *err);

#endif
