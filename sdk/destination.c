#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "origin.h"

#define MOST_NAMES 100000

const struct lm_format *lm_format_of(const char *path)
{
	struct lm_span name = lm_span_of(path);
	return lm_span_ends(name, ".pftrace") || lm_span_ends(name, ".perfetto-trace")
		       ? &lm_perfetto_format
		       : &lm_systrace_format;
}

static void expand(struct lm_buf *out, struct lm_span pattern)
{
	for (const char *hit; (hit = lm_span_find(pattern, "%p"));) {
		lm_buf_append(out, lm_span_between(pattern.at, hit));
		lm_buf_put_int(out, getpid());
		pattern = lm_span_between(hit + 2, lm_span_end(pattern));
	}
	lm_buf_append(out, pattern);
}

void lm_destination_expand(struct lm_buf *out, const char *pattern)
{
	expand(out, lm_span_of(pattern));
}

/* Additions go before the extension, which says the format. */
static void put_name(struct lm_buf *out, const char *pattern, bool adds_pid, unsigned attempt)
{
	const char *extension = strrchr(pattern, '.');
	if (!extension || strchr(extension, '/'))
		extension = pattern + strlen(pattern);
	out->size = 0;
	expand(out, lm_span_between(pattern, extension));
	if (adds_pid)
		lm_destination_expand(out, ".%p");
	if (attempt)
		lm_buf_printf(out, ".%u", attempt);
	lm_destination_expand(out, extension);
}

static int open_for_writing(const char *path, int flags)
{
	int file = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
	return file < 0 ? -errno : file;
}

/* -EEXIST if the name is taken. A file system without locks is trusted. */
static int claim_file(const char *path, bool must_be_new)
{
	int file = open_for_writing(path, O_CREAT | (must_be_new ? O_EXCL : 0));
	struct stat status;
	if (file < 0 || fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
		return file;
	bool is_taken = (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
			lm_origin_is_kin(path);
	/* ext4 writes out a file that was truncated as soon as it is closed, which delays the exit.
	 */
	if (!is_taken && (lseek(file, 0, SEEK_END) == 0 ||
			  (ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0)))
		return file;
	int error = is_taken ? EEXIST : errno;
	close(file);
	return -error;
}

int lm_destination_open(const char *pattern, enum lm_claim claim, struct lm_error *err,
			struct lm_buf *path)
{
	bool has_pid = strstr(pattern, "%p"), adds_pid = claim == LM_CLAIM_BY_PID && !has_pid;
	int file = -EEXIST;
	for (unsigned attempt = 0; file == -EEXIST && attempt < MOST_NAMES; attempt++) {
		put_name(path, pattern, adds_pid, attempt);
		if (path->failed)
			return lm_fail(err, -ENOMEM, "out of memory");
		file = claim_file(lm_buf_text(path),
				  claim != LM_CLAIM_ANY && (has_pid || adds_pid));
	}
	if (file < 0)
		lm_error_set(err, file, "%s: cannot write: %s", lm_buf_text(path), strerror(-file));
	return file;
}

static int open_temporary(struct lm_draft *draft)
{
	int file = -EEXIST;
	for (unsigned attempt = 0; file == -EEXIST && attempt < MOST_NAMES; attempt++) {
		draft->temporary.size = 0;
		lm_buf_printf(&draft->temporary, "%s.%d-%u.tmp", lm_buf_text(&draft->path),
			      (int)getpid(), attempt);
		if (draft->path.failed || draft->temporary.failed)
			return -ENOMEM;
		file = open_for_writing(lm_buf_text(&draft->temporary), O_CREAT | O_EXCL);
	}
	return file;
}

static int release(struct lm_draft *draft, int rc)
{
	lm_buf_deinit(&draft->path);
	lm_buf_deinit(&draft->temporary);
	return rc;
}

int lm_draft_open(const char *path, struct lm_draft *ret)
{
	*ret = (struct lm_draft){ 0 };
	struct stat status;
	bool exists = stat(path, &status) == 0;
	if (exists && !S_ISREG(status.st_mode)) {
		ret->file = open_for_writing(path, 0);
		return LM_MIN(ret->file, 0);
	}
	char *target = exists ? realpath(path, NULL) : NULL;
	if (exists && !target)
		return -errno;
	lm_buf_puts(&ret->path, target ? target : path);
	free(target);
	if ((ret->file = open_temporary(ret)) < 0)
		return release(ret, ret->file);
	if (exists)
		fchmod(ret->file, status.st_mode & 0777);
	return 0;
}

int lm_draft_close(struct lm_draft *draft, bool keeps)
{
	int rc = close(draft->file) == 0 ? 0 : -errno;
	const char *temporary = lm_buf_text(&draft->temporary);
	if (*temporary && keeps && !rc && rename(temporary, lm_buf_text(&draft->path)) != 0)
		rc = -errno;
	if (*temporary && (rc || !keeps))
		unlink(temporary);
	return release(draft, rc);
}
