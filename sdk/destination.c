#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_NAMES 1000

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

/* -EEXIST if the name is taken. A file system without locks is trusted. */
static int claim_file(const char *path, bool must_be_new)
{
	int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (must_be_new ? O_EXCL : 0), 0666);
	struct stat status;
	if (file < 0)
		return -errno;
	if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
		return file;
	bool is_taken = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
	if (!is_taken && ftruncate(file, 0) == 0)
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
