#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/host.h"
#include "base/utf16.h"

int lm_file_read(const char *path, size_t limit, struct lm_error *err, struct lm_buf *out)
{
	if (lm_host_admit(path, err))
		return err->code;
	FILE *file = fopen(path, "rbe");
	if (!file && errno == ENOMEM)
		return lm_fail(err, LM_ENOMEM, "%s: out of memory", path);
	if (!file)
		return lm_fail(err, LM_EINPUT, "%s: cannot open: %s", path, strerror(errno));

	enum {
		STEP = 1 << 16
	};
	int rc = 0;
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

static void append_lines(struct lm_buf *out, struct lm_span text)
{
	while (text.at) {
		lm_buf_append(out, lm_span_split(&text, '\r'));
		if (!text.at)
			break;
		size_t more = 0;
		while (more < text.size && text.at[more] == '\r')
			more++;
		if (more < text.size && text.at[more] == '\n') {
			text = lm_span_after(text, more);
			continue;
		}
		/* Old Mac line ends. */
		for (size_t i = 0; i <= more; i++)
			lm_buf_putc(out, '\n');
		text = lm_span_after(text, more);
	}
}

bool lm_text_decode(struct lm_span bytes, struct lm_buf *out)
{
	struct lm_buf narrow = { 0 };
	enum lm_utf16 order = lm_utf16_detect(bytes);
	if (order) {
		lm_utf16_convert(bytes, order, &narrow);
		bytes = lm_buf_span(&narrow);
	}
	while (lm_span_skip(&bytes, LM_UTF8_BOM))
		;
	append_lines(out, bytes);
	out->failed |= narrow.failed;
	lm_buf_deinit(&narrow);
	return !out->failed;
}

int lm_file_read_text(const char *path, size_t limit, struct lm_error *err, struct lm_buf *out)
{
	struct lm_buf raw = { 0 };
	int rc = lm_file_read(path, limit, err, &raw);
	if (!rc && !lm_text_decode(lm_buf_span(&raw), out))
		rc = lm_fail(err, LM_ENOMEM, "%s: out of memory", path);
	lm_buf_deinit(&raw);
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
