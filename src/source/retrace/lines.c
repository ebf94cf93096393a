#include "source/retrace/lines.h"

#include <errno.h>
#include <stdio.h>

#include "base/host.h"
#include "base/utf16.h"

#define CHUNK (1 << 17)

struct reader {
	FILE *file;
	struct lm_buf wide; /* UTF-16 that is not yet converted */
	struct lm_buf text; /* begins at the start of a line */
	enum lm_utf16 order;
	char line_end; /* 0 before the first chunk */
};

static void drop_front(struct lm_buf *buf, size_t size)
{
	if (size)
		memmove(buf->data, buf->data + size, buf->size - size);
	buf->size -= size;
}

static bool read_chunk(struct reader *reader)
{
	struct lm_buf *raw = reader->order ? &reader->wide : &reader->text;
	char *room = lm_buf_room(raw, CHUNK);
	if (!room)
		return false;
	raw->size += fread(room, 1, CHUNK, reader->file);
	if (!reader->line_end && (reader->order = lm_utf16_detect(lm_buf_span(raw)))) {
		reader->wide = reader->text;
		reader->text = (struct lm_buf){ 0 };
	}
	if (reader->order)
		drop_front(&reader->wide, lm_utf16_convert(lm_buf_span(&reader->wide),
							   reader->order, &reader->text));
	struct lm_span text = lm_buf_span(&reader->text);
	if (!reader->line_end)
		reader->line_end =
			!lm_span_find(text, "\n") && lm_span_find(text, "\r") ? '\r' : '\n';
	return !reader->text.failed;
}

static bool deliver_lines(struct reader *reader, lm_line_fn *take, void *context)
{
	for (struct lm_span rest = lm_buf_span(&reader->text); rest.at;) {
		struct lm_span line = lm_span_split(&rest, reader->line_end);
		if (!rest.at && !feof(reader->file)) {
			drop_front(&reader->text, reader->text.size - line.size);
			break;
		}
		/* Files that were joined have a mark at the start of each. */
		while (lm_span_skip(&line, LM_UTF8_BOM))
			;
		line = lm_span_trim(line);
		if (line.size && !take(context, line))
			return false;
	}
	return true;
}

int lm_read_lines(const char *path, lm_line_fn *take, void *context, struct lm_error *err)
{
	if (lm_host_admit(path, err))
		return err->code;
	struct reader reader = { .file = fopen(path, "rbe") };
	if (!reader.file)
		return lm_fail(err, LM_EINPUT, "%s: cannot open: %s", path, strerror(errno));
	int rc = 0;
	while (!rc && !feof(reader.file)) {
		if (reader.text.size > LM_LONGEST_LINE)
			rc = lm_fail(err, LM_EINPUT, "%s: has a line past the limit of %d bytes",
				     path, LM_LONGEST_LINE);
		else if (!read_chunk(&reader) || !deliver_lines(&reader, take, context))
			rc = lm_fail_memory(err);
		else if (ferror(reader.file))
			rc = lm_fail(err, LM_EINPUT, "%s: cannot read: %s", path, strerror(errno));
	}
	fclose(reader.file);
	lm_buf_deinit(&reader.wide);
	lm_buf_deinit(&reader.text);
	return rc;
}
