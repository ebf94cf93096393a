#include "base/escape.h"

#include <ctype.h>

#define REPLACEMENT "\xef\xbf\xbd"

/* Appends the ASCII character at text.at[at] in a language's own way. */
typedef void put_fn(struct lm_buf *out, struct lm_span text, size_t at);

static inline bool is_always_safe(unsigned char c)
{
	return (unsigned)(c | 0x20) - 'a' < 26 || (unsigned)c - '0' < 10 || c == ' ';
}

static inline void escape(struct lm_buf *out, struct lm_span text, put_fn *put)
{
	for (size_t at = 0; at < text.size;) {
		size_t end = at;
		while (end < text.size && is_always_safe((unsigned char)text.at[end]))
			end++;
		lm_buf_append(out, (struct lm_span){ text.at + at, end - at });
		if ((at = end) == text.size)
			break;

		size_t size = lm_utf8_length(lm_span_after(text, at));
		if (size == 1)
			put(out, text, at);
		else if (size)
			lm_buf_append(out, (struct lm_span){ text.at + at, size });
		else
			lm_buf_puts(out, REPLACEMENT);
		at += size ? size : 1;
	}
}

static void put_plain(struct lm_buf *out, struct lm_span text, size_t at)
{
	lm_buf_putc(out, text.at[at]);
}

void lm_escape_utf8(struct lm_buf *out, struct lm_span text)
{
	escape(out, text, put_plain);
}

static void put_json(struct lm_buf *out, struct lm_span text, size_t at)
{
	char c = text.at[at];
	if (c == '"' || c == '\\')
		lm_buf_putc(out, '\\');
	if (c == '\n')
		lm_buf_puts(out, "\\n");
	else if (c == '\t')
		lm_buf_puts(out, "\\t");
	else if (c < ' ')
		lm_buf_printf(out, "\\u%04x", c);
	else
		lm_buf_putc(out, c);
}

void lm_escape_json(struct lm_buf *out, struct lm_span text)
{
	lm_buf_putc(out, '"');
	escape(out, text, put_json);
	lm_buf_putc(out, '"');
}

static void put_csv(struct lm_buf *out, struct lm_span text, size_t at)
{
	if (text.at[at] == '"')
		lm_buf_putc(out, '"');
	lm_buf_putc(out, text.at[at]);
}

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static bool is_formula(struct lm_span text)
{
	struct lm_span visible = lm_span_trim(text);
	double number;
	return visible.size && is_one_of(visible.at[0], "=+-@") &&
	       !lm_span_to_double(visible, &number);
}

void lm_escape_csv(struct lm_buf *out, struct lm_span text)
{
	/* Empty text is quoted to tell it from NULL. Some locales' spreadsheets split at ';'. */
	bool quoted = !text.size;
	for (size_t i = 0; i < text.size && !quoted; i++)
		quoted = is_one_of(text.at[i], ",;\"\t\r\n");
	if (quoted)
		lm_buf_putc(out, '"');
	if (is_formula(text))
		lm_buf_putc(out, '\'');
	escape(out, text, put_csv);
	if (quoted)
		lm_buf_putc(out, '"');
}

static void put_terminal(struct lm_buf *out, struct lm_span text, size_t at)
{
	char c = text.at[at];
	if (c == '\n')
		lm_buf_puts(out, "\\n");
	else if (c == '\t')
		lm_buf_puts(out, "\\t");
	else if (c < ' ' || c == 0x7f)
		lm_buf_printf(out, "\\x%02x", c);
	else
		lm_buf_putc(out, c);
}

void lm_escape_terminal(struct lm_buf *out, struct lm_span text)
{
	/* U+0080 to U+009F are controls too, and some terminals act on them. */
	for (size_t at = 0; at + 1 < text.size; at++) {
		unsigned char next = (unsigned char)text.at[at + 1];
		if ((unsigned char)text.at[at] != 0xc2 || next < 0x80 || next > 0x9f)
			continue;
		escape(out, (struct lm_span){ text.at, at }, put_terminal);
		lm_buf_printf(out, "\\u%04x", next);
		text = lm_span_after(text, at + 2);
		at = (size_t)-1;
	}
	escape(out, text, put_terminal);
}

static void put_markdown(struct lm_buf *out, struct lm_span text, size_t at)
{
	char c = text.at[at];
	bool follows_word = at > 0 && isalnum((unsigned char)text.at[at - 1]);
	bool precedes_word = at + 1 < text.size && isalnum((unsigned char)text.at[at + 1]);
	bool is_emphasis = c == '_' && !(follows_word && precedes_word);
	if (is_emphasis || is_one_of(c, "\\`*[]<>|&~$"))
		lm_buf_putc(out, '\\');
	put_terminal(out, text, at);
	/* A word joiner keeps a code host from notifying the user of that name. */
	if (c == '@' && !follows_word && precedes_word)
		lm_buf_puts(out, "&#8288;");
}

void lm_escape_markdown(struct lm_buf *out, struct lm_span text)
{
	escape(out, text, put_markdown);
}
