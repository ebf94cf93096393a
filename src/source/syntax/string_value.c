/* string_value.c - the text that a string literal stands for. */
#include <ctype.h>

#include "base/text.h"
#include "source/syntax/quoted.h"

#define REPLACEMENT 0xfffd
#define LAST_CODE 0x10ffff

static uint32_t take_digits(struct lm_span *text, unsigned base, size_t most)
{
	uint32_t value = 0;
	for (; most && text->size && isxdigit((unsigned char)*text->at); most--) {
		int c = tolower((unsigned char)*text->at);
		unsigned digit = (unsigned)(isdigit(c) ? c - '0' : c - 'a' + 10);
		if (digit >= base)
			break;
		value = value * base + digit;
		*text = lm_span_after(*text, 1);
	}
	return value;
}

/* After "\u". The JVM's languages spell a character past U+FFFF as two surrogates. */
static uint32_t take_code(struct lm_span *text)
{
	while (lm_span_skip(text, "u"))
		;
	uint32_t code = take_digits(text, 16, 4);
	struct lm_span rest = *text;
	if (code >> 10 != 0xd800 >> 10 || !lm_span_skip(&rest, "\\u"))
		return code;
	uint32_t low = take_digits(&rest, 16, 4);
	if (low >> 10 != 0xdc00 >> 10)
		return code;
	*text = rest;
	return 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
}

static void put_code(struct lm_buf *out, uint32_t code)
{
	lm_utf8_put(out, code > LAST_CODE || code >> 11 == 0xd800 >> 11 ? REPLACEMENT : code);
}

/* `text` follows a backslash, and is not empty. */
static void put_escape(struct lm_span *text, enum lm_language language, struct lm_buf *out)
{
	static const char letters[] = "abfnrstv", values[] = "\a\b\f\n\r \t\v";
	char c = *text->at;
	if (c >= '0' && c <= '7' && language == LM_JAVA) {
		put_code(out, take_digits(text, 8, c < '4' ? 3 : 2));
	} else if (c >= '0' && c <= '7') {
		lm_buf_putc(out, (char)take_digits(text, 8, 3));
	} else if (lm_span_skip(text, "u")) {
		put_code(out, take_code(text));
	} else if (language == LM_C && lm_span_skip(text, "U")) {
		put_code(out, take_digits(text, 16, 8));
	} else if (language == LM_C && lm_span_skip(text, "x")) {
		lm_buf_putc(out, (char)take_digits(text, 16, SIZE_MAX));
	} else {
		const char *letter = c ? strchr(letters, c) : NULL;
		if (c != '\n')
			lm_buf_putc(out, letter ? values[letter - letters] : c);
		*text = lm_span_after(*text, 1);
	}
}

static void put_unescaped(struct lm_span text, enum lm_language language, struct lm_buf *out)
{
	while (text.size) {
		lm_buf_append(out, lm_span_split(&text, '\\'));
		if (text.size)
			put_escape(&text, language, out);
	}
}

/* Java drops the opening line, the margin that all lines share and the spaces at their ends. */
static void put_text_block(struct lm_span text, struct lm_buf *out)
{
	lm_span_split(&text, '\n');
	size_t margin = SIZE_MAX;
	for (struct lm_span rest = text; rest.at;) {
		struct lm_span line = lm_span_split(&rest, '\n');
		if (lm_span_trim(line).size || !rest.at)
			margin = LM_MIN(margin, strspn(line.at, " \t"));
	}
	struct lm_buf stripped = { 0 };
	while (text.at) {
		struct lm_span line = lm_span_split(&text, '\n'), words = lm_span_trim(line);
		if (words.size)
			lm_buf_append(&stripped,
				      lm_span_between(line.at + margin, lm_span_end(words)));
		lm_buf_puts(&stripped, text.at ? "\n" : "");
	}
	put_unescaped(lm_buf_span(&stripped), LM_JAVA, out);
	out->failed |= stripped.failed;
	lm_buf_deinit(&stripped);
}

static void put_value(struct lm_span literal, enum lm_language language, struct lm_buf *out)
{
	const char *quote = memchr(literal.at, '"', literal.size), *end = lm_span_end(literal);
	if (quote > literal.at && quote[-1] == 'R') {
		size_t fence = strcspn(quote, "(") + 1;
		lm_buf_append(out, lm_span_between(quote + fence, end - fence));
	} else if (!lm_span_starts(lm_span_between(quote, end), "\"\"\"")) {
		put_unescaped(lm_span_between(quote + 1, end - 1), language, out);
	} else if (language == LM_JAVA) {
		put_text_block(lm_span_between(quote + 3, end - 3), out);
	} else {
		lm_buf_append(out, lm_span_between(quote + 3, end - 3));
	}
}

const struct lm_lexeme *lm_string_decode(const struct lm_lexeme *t, enum lm_language language,
					 struct lm_buf *out)
{
	do
		put_value(lm_lexeme_text(t++), language, out);
	while (language == LM_C && t->kind == LM_LEXEME_STRING);
	return t;
}
