#include "anr/dump_text.h"

#include <ctype.h>

#include "anr/syntax.h"
#include "base/file.h"
#include "base/text.h"
#include "base/zip.h"
#include "read/container/inflate.h"

/* What editors and web pages make of a dump that is pasted through them. */
static const struct {
	const char *pasted;
	char plain; /* 0 for nothing */
} respellings[] = {
	{ "\xc2\xa0", ' ' },	 { "\xe2\x80\x9c", '"' }, { "\xe2\x80\x9d", '"' },
	{ "\xe2\x80\x93", '-' }, { "\xe2\x80\x94", '-' }, { "\xe2\x80\xa2", '-' },
	{ "\xe2\x80\x8b", 0 },	 { LM_UTF8_BOM, ' ' },	  { "&nbsp;", ' ' },
	{ "&quot;", '"' },	 { "&#34;", '"' },	  { "&lt;", '<' },
	{ "&gt;", '>' },	 { "&amp;", '&' },	  { "<br>", '\n' },
	{ "<br/>", '\n' },	 { "<br />", '\n' },	  { "<pre>", 0 },
	{ "</pre>", 0 },	 { "<code>", 0 },	  { "</code>", 0 },
};

static char take_plain_character(struct lm_span *rest)
{
	char c = *rest->at;
	for (size_t i = 0; (c & 0x80 || c == '&' || c == '<') && i < LM_COUNT(respellings); i++)
		if (lm_span_skip(rest, respellings[i].pasted))
			return respellings[i].plain;
	/* Markdown's escapes. */
	if (c == '\\' && rest->size > 1 && ispunct((unsigned char)rest->at[1])) {
		*rest = lm_span_after(*rest, 1);
		c = *rest->at;
	}
	*rest = lm_span_after(*rest, 1);
	return c == '\t' || !c ? ' ' : c;
}

/* As `logcat -v color` writes them. */
static bool skip_colour(struct lm_span *rest)
{
	struct lm_span code = *rest;
	if (!lm_span_skip(&code, "\x1b["))
		return false;
	while (code.size && (isdigit((unsigned char)*code.at) || *code.at == ';'))
		code = lm_span_after(code, 1);
	bool is_colour = lm_span_skip(&code, "m");
	*rest = is_colour ? code : *rest;
	return is_colour;
}

/* Also makes one space of several, which the sources differ in. */
static void normalize(struct lm_buf *bytes)
{
	size_t size = 0;
	for (struct lm_span rest = lm_buf_span(bytes); rest.size;) {
		if (skip_colour(&rest))
			continue;
		char c = take_plain_character(&rest);
		if (c && (c != ' ' || !size || bytes->data[size - 1] != ' '))
			bytes->data[size++] = c;
	}
	bytes->size = size;
}

/* Crashlytics' page has a thread's numbers under its name. They are moved up behind it. */
static bool continues_header(struct lm_dump_text *text, struct lm_span line)
{
	struct lm_span *above = text->lines.count ? lm_vec_last(&text->lines) : NULL;
	if (!above || !lm_span_starts_any(line, LM_WORDS("tid=", "systid=")) ||
	    !(lm_span_ends(*above, ")") || lm_span_ends(*above, "):")))
		return false;
	memmove(text->bytes.data + (lm_span_end(*above) - text->bytes.data), line.at, line.size);
	above->size += line.size;
	return true;
}

static bool split_lines(struct lm_dump_text *text)
{
	normalize(&text->bytes);
	for (struct lm_span rest = lm_buf_span(&text->bytes); rest.at;) {
		struct lm_span line = lm_dump_unwrap(lm_span_split(&rest, '\n'));
		if (line.size && !continues_header(text, line) &&
		    !lm_vec_append(&text->lines, line))
			return false;
	}
	return true;
}

/* Most of a bug report's files are binary, or copies of /proc. */
static bool may_hold_dumps(const char *path)
{
	struct lm_span name = lm_span_of(path);
	if (lm_span_starts(name, "__MACOSX/") || lm_span_ends(name, "dumpstate_board.txt"))
		return false;
	return strcasestr(path, "anr") || strstr(path, "traces") || lm_span_ends(name, ".txt") ||
	       (lm_span_ends(name, ".log") && !lm_span_starts(name, "FS/"));
}

static int add_member(struct lm_dump_text *text, struct lm_zip *zip, struct lm_error *err)
{
	if (zip->size > LM_DUMP_LIMIT - LM_MIN(text->bytes.size, LM_DUMP_LIMIT))
		return lm_fail(err, LM_EINPUT,
			       "%s: unpacks to more than the limit of %u bytes; name one of its "
			       "files in FS/data/anr instead",
			       text->name, LM_DUMP_LIMIT);
	struct lm_buf bytes = { 0 };
	lm_buf_printf(&text->bytes, "\n" LM_TITLE_RULE " %s " LM_TITLE_RULE "\n", zip->path);
	int rc = lm_zip_read(zip, err, &bytes);
	if (!rc && !lm_text_decode(lm_buf_span(&bytes), &text->bytes))
		rc = lm_fail_memory(err);
	lm_buf_deinit(&bytes);
	return rc;
}

/* A file that is alone in its zip is read whatever its name, which takes a second pass. */
static int unzip(struct lm_dump_text *text, struct lm_span bytes, struct lm_error *err)
{
	int rc = 0;
	for (size_t pass = 0, count = 1; !rc && pass < 2 && count == 1 && !text->bytes.size;
	     pass++) {
		struct lm_zip zip;
		rc = lm_zip_open(&zip, text->name, bytes, err);
		for (count = 0; !rc && !(rc = lm_zip_next(&zip, err)) && zip.path; count++)
			if (pass || may_hold_dumps(zip.path))
				rc = add_member(text, &zip, err);
		lm_zip_close(&zip);
	}
	if (!rc && !text->bytes.size)
		rc = lm_fail(err, LM_EINPUT,
			     "%s: not a bug report: it holds no .txt file and none from /data/anr",
			     text->name);
	return rc;
}

/* The drop box keeps its long entries so. */
static int gunzip(struct lm_dump_text *text, struct lm_span bytes, struct lm_error *err)
{
	struct lm_buf plain = { 0 };
	enum lm_inflate_result result = lm_inflate(bytes, LM_DUMP_LIMIT, &plain);
	int rc = 0;
	if (result != LM_INFLATE_DONE && result != LM_INFLATE_NO_MEMORY)
		rc = lm_fail(err, LM_EINPUT, "%s: cannot be unpacked: %s", text->name,
			     result == LM_INFLATE_TOO_LARGE ? "it is past the limit of 512 MB"
							    : "it is damaged or cut short");
	else if (result == LM_INFLATE_NO_MEMORY ||
		 !lm_text_decode(lm_buf_span(&plain), &text->bytes))
		rc = lm_fail_memory(err);
	lm_buf_deinit(&plain);
	return rc;
}

int lm_dump_text_init(struct lm_dump_text *text, const char *path, struct lm_error *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	*text = (struct lm_dump_text){ is_stdin ? "standard input" : path };
	struct lm_buf raw = { 0 };
	int rc = lm_file_read(is_stdin ? "/dev/stdin" : path, LM_DUMP_LIMIT, err, &raw);
	struct lm_span bytes = lm_buf_span(&raw);
	if (!rc && lm_span_starts(bytes, "PK\3\4"))
		rc = unzip(text, bytes, err);
	else if (!rc && lm_span_starts(bytes, "\x1f\x8b"))
		rc = gunzip(text, bytes, err);
	else if (!rc && !lm_text_decode(bytes, &text->bytes))
		rc = lm_fail_memory(err);
	lm_buf_deinit(&raw);
	if (!rc && !split_lines(text))
		rc = lm_fail_memory(err);
	if (!rc && !text->lines.count)
		rc = lm_fail(err, LM_EINPUT, "%s: the file is empty", text->name);
	return rc;
}

void lm_dump_text_deinit(struct lm_dump_text *text)
{
	lm_buf_deinit(&text->bytes);
	lm_vec_deinit(&text->lines);
}
