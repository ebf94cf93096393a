#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/host.h"

int lm_file_open(const char *path, struct lm_error *err, FILE **ret)
{
	int rc = lm_host_admit(path, err);
	if (rc || (*ret = fopen(path, "rbe")))
		return rc;
	if (errno == ENOMEM)
		return lm_fail(err, LM_ENOMEM, "%s: out of memory", path);
	return lm_fail(err, LM_EINPUT, "%s: cannot open: %s", path, strerror(errno));
}

int lm_file_read(const char *path, size_t limit, struct lm_error *err, struct lm_buf *out)
{
	FILE *file;
	int rc = lm_file_open(path, err, &file);
	if (rc)
		return rc;

	enum {
		STEP = 1 << 16
	};
	for (size_t total = 0; !rc && !feof(file);) {
		char *room = lm_buf_room(out, STEP);
		if (!room) {
			rc = lm_fail(err, LM_ENOMEM, "%s: out of memory", path);
			break;
		}
		size_t size = fread(room, 1, STEP, file);
		out->size += size;
		total += size;
		if (ferror(file))
			rc = lm_fail(err, LM_EINPUT, "%s: cannot read: %s", path, strerror(errno));
		else if (total > limit)
			rc = lm_fail(err, LM_EINPUT, "%s: larger than the limit of %zu bytes", path,
				     limit);
	}
	fclose(file);
	return rc;
}

bool lm_write_all(int fd, struct lm_span bytes)
{
	while (bytes.size) {
		ssize_t size = write(fd, bytes.at, bytes.size);
		if (size < 0 && errno != EINTR)
			return false;
		bytes = lm_span_after(bytes, (size_t)LM_MAX(size, 0));
	}
	return true;
}

int lm_file_open_unlinked(const char *directory)
{
	char *path;
	if (asprintf(&path, "%s/.lagmap-XXXXXX", directory) < 0)
		return -1;
	int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}
