#include "base/text.h"

#include <errno.h>

#include "base/file.h"

#define CHUNK (1 << 17)
/* Each terminal on the way puts another before the line feed. */
#define MOST_RETURNS_IN_A_LINE_END 8

static bool starts_as_wide_ascii(struct lm_span start, size_t low_byte)
{
	enum {
		SAMPLE = 16
	};
	for (size_t at = 0; at < SAMPLE; at += 2)
		if (start.size < SAMPLE || start.at[at + !low_byte] ||
		    start.at[at + low_byte] < '\t' || start.at[at + low_byte] > '~')
			return false;
	return true;
}

/* As iconv calls it, or NULL. */
static const char *wide_encoding(struct lm_span start)
{
	if (lm_span_starts(start, "\xff\xfe") || starts_as_wide_ascii(start, 0))
		return "UTF-16LE";
	if (lm_span_starts(start, "\xfe\xff") || starts_as_wide_ascii(start, 1))
		return "UTF-16BE";
	return NULL;
}

bool lm_text_is_utf16(struct lm_span start)
{
	return wide_encoding(start);
}

bool lm_text_has_bare_returns(struct lm_span text)
{
	while (lm_span_split(&text, '\r'), text.at)
		if (!text.size || (*text.at != '\n' && *text.at != '\r'))
			return true;
	return false;
}

struct lm_span lm_text_past_marks(struct lm_span text)
{
	while (lm_span_skip(&text, LM_UTF8_BOM))
		;
	return text;
}

static void end_lines(struct lm_text_decoder *decoder, struct lm_buf *out)
{
	for (; decoder->returns; decoder->returns--)
		lm_buf_putc(out, '\n');
}

static void append_lines(struct lm_text_decoder *decoder, struct lm_span text, struct lm_buf *out)
{
	while (text.size) {
		struct lm_span run = lm_span_split(&text, '\r');
		if (lm_span_starts(run, "\n"))
			decoder->returns = 0;
		if (run.size || decoder->returns == MOST_RETURNS_IN_A_LINE_END)
			end_lines(decoder, out);
		lm_buf_append(out, run);
		decoder->returns += text.at != NULL;
	}
}

size_t lm_text_decoder_take(struct lm_text_decoder *decoder, struct lm_span bytes,
			    struct lm_buf *out)
{
	const char *encoding = decoder->has_begun ? NULL : wide_encoding(bytes);
	decoder->has_begun = true;
	if (encoding) {
		decoder->converter = iconv_open("UTF-8", encoding);
		decoder->is_wide = (intptr_t)decoder->converter != -1;
		out->failed |= !decoder->is_wide;
	}
	if (!decoder->is_wide) {
		append_lines(decoder, bytes, out);
		return bytes.size;
	}
	char *in = (char *)bytes.at;
	for (size_t left = bytes.size; left;) {
		char narrow[4096], *end = narrow;
		size_t room = sizeof(narrow);
		int stop =
			iconv(decoder->converter, &in, &left, &end, &room) == SIZE_MAX ? errno : 0;
		append_lines(decoder, lm_span_between(narrow, end), out);
		if (stop == EILSEQ) { /* half of a pair */
			append_lines(decoder, lm_span_of("\xef\xbf\xbd"), out);
			in += 2;
			left -= 2;
		} else if (stop != E2BIG) {
			break;
		}
	}
	return (size_t)(in - bytes.at);
}

void lm_text_decoder_finish(struct lm_text_decoder *decoder, struct lm_buf *out)
{
	end_lines(decoder, out);
	if (decoder->is_wide)
		iconv_close(decoder->converter);
	decoder->is_wide = false;
}

static void drop(struct lm_buf *buf, size_t from, size_t size)
{
	if (size)
		memmove(buf->data + from, buf->data + from + size, buf->size - from - size);
	buf->size -= size;
}

bool lm_text_decode(struct lm_span bytes, struct lm_buf *out)
{
	struct lm_text_decoder decoder = { 0 };
	size_t from = out->size;
	lm_text_decoder_take(&decoder, bytes, out);
	lm_text_decoder_finish(&decoder, out);
	if (out->failed)
		return false;
	struct lm_span text = lm_span_after(lm_buf_span(out), from);
	drop(out, from, text.size - lm_text_past_marks(text).size);
	return true;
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

/* Leaves the last line in `text` unless it is the file's last. */
static bool deliver_lines(struct lm_buf *text, bool is_last, lm_line_fn *take, void *context)
{
	for (struct lm_span rest = lm_buf_span(text); rest.at;) {
		struct lm_span line = lm_span_split(&rest, '\n');
		if (!rest.at && !is_last) {
			drop(text, 0, text->size - line.size);
			break;
		}
		/* Files that were joined have a mark at the start of each. */
		line = lm_span_trim(lm_text_past_marks(line));
		if (line.size && !take(context, line))
			return false;
	}
	return true;
}

int lm_read_lines(const char *path, lm_line_fn *take, void *context, struct lm_error *err)
{
	FILE *file;
	int rc = lm_file_open(path, err, &file);
	if (rc)
		return rc;
	struct lm_text_decoder decoder = { 0 };
	struct lm_buf raw = { 0 }, text = { 0 };
	while (!rc && !feof(file)) {
		char *room = lm_buf_room(&raw, CHUNK);
		raw.size += room ? fread(room, 1, CHUNK, file) : 0;
		if (ferror(file)) {
			rc = lm_fail(err, LM_EINPUT, "%s: cannot read: %s", path, strerror(errno));
			break;
		}
		drop(&raw, 0, lm_text_decoder_take(&decoder, lm_buf_span(&raw), &text));
		if (!room || text.failed || !deliver_lines(&text, feof(file), take, context))
			rc = lm_fail_memory(err);
		else if (!feof(file) && text.size > LM_LONGEST_TEXT_LINE)
			rc = lm_fail(err, LM_EINPUT, "%s: has a line past the limit of %d bytes",
				     path, LM_LONGEST_TEXT_LINE);
	}
	fclose(file);
	lm_text_decoder_finish(&decoder, &text);
	lm_buf_deinit(&raw);
	lm_buf_deinit(&text);
	return rc;
}

void lm_utf8_put(struct lm_buf *out, uint32_t code)
{
	if (code < 0x80) {
		lm_buf_putc(out, (char)code);
		return;
	}
	int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
	lm_buf_putc(out, (char)(0xff80u >> following | code >> 6 * following));
	while (following--)
		lm_buf_putc(out, (char)(0x80 | (code >> 6 * following & 0x3f)));
}
