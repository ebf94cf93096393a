#include "read/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/host.h"
#include "base/path.h"
#include "read/input_map.h"

#define STAGED_IN_MEMORY ((size_t)4 << 20)
#define PIPE_STEP ((size_t)256 << 10)

/* The bytes are in `map`, in `memory` or in `whole`. */
struct lm_input {
	char *name;
	struct lm_span bytes;
	int fd; /* of the mapped file, else -1 */
	struct lm_input_map map;
	char *memory;
	const struct lm_input *whole;
};

struct lm_staging {
	struct lm_input *input; /* has a file once the bytes have outgrown `pending` */
	struct lm_buf pending;
	uint64_t size, max_size;
	lm_screen_fn *screen;
};

static int input_create(const char *name, struct lm_error *err, struct lm_input **ret)
{
	struct lm_input *input = calloc(1, sizeof(*input));
	if (!input || !(input->name = strdup(name))) {
		free(input);
		return lm_fail_memory(err);
	}
	input->fd = -1;
	*ret = input;
	return 0;
}

void lm_input_destroy(struct lm_input *input)
{
	if (!input)
		return;
	lm_input_map_deinit(&input->map);
	if (input->fd >= 0)
		close(input->fd);
	free(input->memory);
	free(input->name);
	free(input);
}

static int map_file(struct lm_input *input, uint64_t size, struct lm_error *err)
{
	errno = ENOMEM;
	if (size > SIZE_MAX || !lm_input_map_init(&input->map, input->fd, (size_t)size)) {
		if (errno != ENOMEM)
			return lm_fail(err, LM_EINPUT, "%s: cannot map: %s", input->name,
				       strerror(errno));
		return lm_fail(err, LM_ENOMEM,
			       "%s: its %" PRIu64 " bytes do not fit in the address space that "
			       "this process is limited to (see ulimit -v)",
			       input->name, size);
	}
	input->bytes = input->map.bytes;
	return 0;
}

static int fail_temporary(const char *name, struct lm_error *err)
{
	return lm_fail(err, LM_EINPUT,
		       "%s: cannot write a temporary copy in %s: %s; set TMPDIR to another folder",
		       name, lm_path_temporary(), strerror(errno));
}

int lm_staging_create(const char *name, uint64_t max_size, struct lm_error *err,
		      struct lm_staging **ret)
{
	struct lm_staging *staging = calloc(1, sizeof(*staging));
	if (!staging)
		return lm_fail_memory(err);
	int rc = input_create(name, err, &staging->input);
	if (rc) {
		free(staging);
		return rc;
	}
	staging->max_size = max_size;
	*ret = staging;
	return 0;
}

void lm_staging_destroy(struct lm_staging *staging)
{
	if (!staging)
		return;
	lm_input_destroy(staging->input);
	lm_buf_deinit(&staging->pending);
	free(staging);
}

void lm_staging_screen(struct lm_staging *staging, lm_screen_fn *screen)
{
	staging->screen = screen;
}

static int flush_pending(struct lm_staging *staging, struct lm_error *err)
{
	struct lm_input *input = staging->input;
	struct lm_span pending = lm_buf_span(&staging->pending);
	if (input->fd < 0) {
		int rc = staging->screen ? staging->screen(input->name, pending, err) : 0;
		if (rc)
			return rc;
		input->fd = lm_file_open_unlinked(lm_path_temporary());
	}
	if (input->fd < 0 || !lm_write_all(input->fd, pending))
		return fail_temporary(input->name, err);
	staging->pending.size = 0;
	return 0;
}

int lm_staging_write(struct lm_staging *staging, struct lm_span bytes, struct lm_error *err)
{
	struct lm_input *input = staging->input;
	if (bytes.size > staging->max_size - staging->size)
		return lm_fail(err, LM_EINPUT,
			       "%s: holds more than the limit of %" PRIu64
			       " bytes; raise it with --max-size",
			       input->name, staging->max_size);
	staging->size += bytes.size;

	while (bytes.size) {
		if (input->fd >= 0 && !staging->pending.size && bytes.size >= PIPE_STEP / 4)
			return lm_write_all(input->fd, bytes) ? 0
							      : fail_temporary(input->name, err);
		size_t size = LM_MIN(bytes.size, STAGED_IN_MEMORY - staging->pending.size);
		lm_buf_append(&staging->pending, (struct lm_span){ bytes.at, size });
		bytes = lm_span_after(bytes, size);
		if (staging->pending.failed)
			return lm_fail_memory(err);
		int rc =
			staging->pending.size == STAGED_IN_MEMORY ? flush_pending(staging, err) : 0;
		if (rc)
			return rc;
	}
	return 0;
}

/* The copy is of the exact size, so that a sanitizer catches a read past the end. */
static int keep_in_memory(struct lm_input *input, struct lm_span bytes, struct lm_error *err)
{
	input->memory = malloc(LM_MAX(bytes.size, 1));
	if (!input->memory)
		return lm_fail_memory(err);
	if (bytes.size)
		memcpy(input->memory, bytes.at, bytes.size);
	input->bytes = (struct lm_span){ input->memory, bytes.size };
	return 0;
}

int lm_staging_finish(struct lm_staging *staging, struct lm_error *err, struct lm_input **ret)
{
	int rc;
	if (staging->input->fd < 0)
		rc = keep_in_memory(staging->input, lm_buf_span(&staging->pending), err);
	else if (!(rc = flush_pending(staging, err)))
		rc = map_file(staging->input, staging->size, err);
	if (!rc) {
		*ret = staging->input;
		staging->input = NULL;
	}
	lm_staging_destroy(staging);
	return rc;
}

int lm_staging_end(struct lm_staging *staging, int rc, struct lm_error *err, struct lm_input **ret)
{
	if (!rc)
		return lm_staging_finish(staging, err, ret);
	lm_staging_destroy(staging);
	return rc;
}

static int drain(struct lm_staging *staging, int fd, struct lm_error *err)
{
	char *buffer = malloc(PIPE_STEP);
	int rc = buffer ? 0 : lm_fail_memory(err);
	for (ssize_t size; !rc && (size = read(fd, buffer, PIPE_STEP));) {
		if (size > 0)
			rc = lm_staging_write(staging, (struct lm_span){ buffer, (size_t)size },
					      err);
		else if (errno != EINTR)
			rc = lm_fail(err, LM_EINPUT, "%s: cannot read: %s", staging->input->name,
				     strerror(errno));
	}
	free(buffer);
	return rc;
}

static int open_stream(const char *name, int fd, uint64_t max_size, lm_screen_fn *screen,
		       struct lm_error *err, struct lm_input **ret)
{
	struct lm_staging *staging;
	int rc = lm_staging_create(name, max_size, err, &staging);
	if (rc)
		return rc;
	staging->screen = screen;
	return lm_staging_end(staging, drain(staging, fd, err), err, ret);
}

int lm_input_open(const char *path, uint64_t max_size, lm_screen_fn *screen, struct lm_error *err,
		  struct lm_input **ret)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct lm_input *file;
	int rc = lm_host_admit(path, err);
	if (rc || (rc = input_create(is_stdin ? "standard input" : path, err, &file)))
		return rc;

	struct stat st;
	file->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			    : open(path, O_RDONLY | O_CLOEXEC);
	if (file->fd < 0 || fstat(file->fd, &st) != 0) {
		rc = lm_fail(err, LM_EINPUT, "%s: cannot open: %s", file->name, strerror(errno));
	} else if (S_ISDIR(st.st_mode)) {
		rc = lm_fail(err, LM_EINPUT, "%s: is a directory; name a trace file inside it",
			     file->name);
	} else if (isatty(file->fd)) {
		rc = lm_fail(err, LM_EINPUT, "%s: is a terminal; pipe a trace in, or name its file",
			     file->name);
	} else {
		/* The kernel's own files claim a size of 0, and some file systems cannot map. */
		bool may_map = lm_input_map_is_guarded() && S_ISREG(st.st_mode) && st.st_size &&
			       !lseek(file->fd, 0, SEEK_CUR);
		rc = may_map ? map_file(file, (uint64_t)st.st_size, err) : LM_EINPUT;
		if (!rc) {
			*ret = file;
			return 0;
		}
		if (rc != LM_ENOMEM)
			rc = open_stream(file->name, file->fd,
					 LM_MAX(max_size, (uint64_t)st.st_size), screen, err, ret);
	}
	lm_input_destroy(file);
	return rc;
}

int lm_input_from_memory(const char *name, struct lm_span bytes, struct lm_error *err,
			 struct lm_input **ret)
{
	struct lm_input *input = NULL;
	int rc = input_create(name, err, &input);
	if (!rc)
		rc = keep_in_memory(input, bytes, err);
	if (rc)
		lm_input_destroy(input);
	else
		*ret = input;
	return rc;
}

int lm_input_from_part(const char *name, const struct lm_input *whole, struct lm_span bytes,
		       struct lm_error *err, struct lm_input **ret)
{
	int rc = input_create(name, err, ret);
	if (!rc) {
		(*ret)->whole = whole->whole ? whole->whole : whole;
		(*ret)->bytes = bytes;
	}
	return rc;
}

const char *lm_input_name(const struct lm_input *input)
{
	return input->name;
}

struct lm_span lm_input_bytes(const struct lm_input *input)
{
	return input->bytes;
}

void lm_input_release(const struct lm_input *input, struct lm_span bytes)
{
	lm_input_map_release(input->whole ? &input->whole->map : &input->map, bytes);
}

int lm_input_check(const struct lm_input *input, struct lm_error *err)
{
	if (input->whole)
		input = input->whole;
	struct stat st;
	if (input->fd < 0)
		return 0;
	if (fstat(input->fd, &st) == 0 && (uint64_t)st.st_size < input->bytes.size)
		return lm_fail(err, LM_EINPUT,
			       "%s: shrank from %zu to %jd bytes while it was being read; wait "
			       "until it is complete, or work on a copy",
			       input->name, input->bytes.size, (intmax_t)st.st_size);
	if (input->map.has_faulted)
		return lm_fail(err, LM_EINPUT,
			       "%s: was rewritten, or its disk failed, while it was being read",
			       input->name);
	return 0;
}
