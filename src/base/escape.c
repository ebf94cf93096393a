#include "base/escape.h"

#include <ctype.h>

#include "wire/load.h"

#define REPLACEMENT "\xef\xbf\xbd"

/* Appends the ASCII character at text.at[at] in a language's own way. */
typedef void put_fn(struct lm_buf *out, struct lm_span text, size_t at);

static inline bool is_always_safe(unsigned char c)
{
	return (unsigned)(c | 0x20) - 'a' < 26 || (unsigned)c - '0' < 10 || c == ' ';
}

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

/* Of a valid sequence of two bytes or more. */
static uint32_t code_point(const char *at, size_t size)
{
	uint32_t code = (unsigned char)*at & 0x7fu >> size;
	for (size_t i = 1; i < size; i++)
		code = code << 6 | ((unsigned char)at[i] & 0x3f);
	return code;
}

/* Beyond ASCII: the C1 controls, Unicode's line breaks, and what turns the direction of text. */
static bool is_control(uint32_t code)
{
	return code <= 0x9f || code == 0x61c || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Whether only white space, Unicode's included, stands before text.at[at] on its line. */
static bool starts_line(struct lm_span text, size_t at)
{
	while (at && !is_one_of(text.at[at - 1], "\r\n")) {
		size_t end = at--;
		while (at && end - at < 4 && (text.at[at] & 0xc0) == 0x80)
			at--;
		uint32_t code = end - at > 1 ? code_point(text.at + at, end - at) : 0;
		if (!is_one_of(text.at[at], " \t\v\f") && code != 0x85 && code != 0xa0 &&
		    code != 0x1680 && (code < 0x2000 || code > 0x205f) && code != 0x3000)
			return false;
	}
	return true;
}

/* CI systems obey their jobs' output. "::error::" counts at the start of a line (GitHub), and
 * "##[", "##vso[", "##teamcity[" and the like anywhere in it. */
static bool opens_command(struct lm_span text, size_t at)
{
	char c = text.at[at];
	if ((c != ':' && c != '#') || at + 1 == text.size || text.at[at + 1] != c)
		return false;
	if (c == ':')
		return starts_line(text, at);
	for (at += 2; at < text.size && isalpha((unsigned char)text.at[at]);)
		at++;
	return at < text.size && text.at[at] == '[';
}

/* What escape() writes as \uXXXX, which a person can read and JSON and YAML read back. */
enum hazard {
	COMMANDS = 1,
	CONTROLS = 2,
};

static put_fn put_json;

/* Whole traces are written as JSON strings, so this passes over 16 bytes at a time. */
static inline size_t skip_plain_json(struct lm_span text, size_t at)
{
	typedef signed char bytes __attribute__((vector_size(16)));
	for (; at + sizeof(bytes) < text.size; at += sizeof(bytes)) {
		bytes c, next;
		memcpy(&c, text.at + at, sizeof(c));
		memcpy(&next, text.at + at + 1, sizeof(next));
		bytes hits = (c < ' ') | (c == 0x7f) | (c == '"') | (c == '\\') |
			     ((c == next) & ((c == ':') | (c == '#')));
		uint64_t low = lm_load64((char *)&hits), high = lm_load64((char *)&hits + 8);
		if (low | high)
			return at +
			       (size_t)(low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high)) /
				       8;
	}
	for (signed char c; at < text.size; at++)
		if ((c = (signed char)text.at[at]) < ' ' || c == 0x7f || c == '"' || c == '\\' ||
		    c == ':' || c == '#')
			break;
	return at;
}

static inline void escape(struct lm_buf *out, struct lm_span text, put_fn *put, unsigned hazards)
{
	for (size_t at = 0; at < text.size;) {
		size_t end = put == put_json ? skip_plain_json(text, at) : at;
		while (end < text.size && is_always_safe((unsigned char)text.at[end]))
			end++;
		lm_buf_append(out, (struct lm_span){ text.at + at, end - at });
		if ((at = end) == text.size)
			break;

		size_t size = lm_utf8_length(lm_span_after(text, at));
		if (size == 1 && (hazards & COMMANDS) && opens_command(text, at))
			lm_buf_printf(out, "\\u%04x", text.at[at]);
		else if (size == 1)
			put(out, text, at);
		else if (size && (hazards & CONTROLS) && is_control(code_point(text.at + at, size)))
			lm_buf_printf(out, "\\u%04x", code_point(text.at + at, size));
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
	escape(out, text, put_plain, 0);
}

void lm_escape_commands(struct lm_buf *out, struct lm_span text)
{
	escape(out, text, put_plain, COMMANDS);
}

static void put_in_lines(struct lm_buf *out, struct lm_span text, size_t at)
{
	char c = text.at[at];
	bool is_layout = c == '\n' || c == '\t' || lm_span_starts(lm_span_after(text, at), "\r\n");
	if ((c < ' ' || c == 0x7f) && !is_layout)
		lm_buf_printf(out, "\\u%04x", c);
	else
		lm_buf_putc(out, c);
}

void lm_escape_lines(struct lm_buf *out, struct lm_span text)
{
	escape(out, text, put_in_lines, COMMANDS | CONTROLS);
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
	else if (c < ' ' || c == 0x7f)
		lm_buf_printf(out, "\\u%04x", c);
	else
		lm_buf_putc(out, c);
}

void lm_escape_json(struct lm_buf *out, struct lm_span text)
{
	lm_buf_putc(out, '"');
	escape(out, text, put_json, COMMANDS | CONTROLS);
	lm_buf_putc(out, '"');
}

static void put_csv(struct lm_buf *out, struct lm_span text, size_t at)
{
	if (text.at[at] == '"')
		lm_buf_putc(out, '"');
	lm_buf_putc(out, text.at[at]);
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
	/* Empty text is quoted to tell it from NULL. Some locales' spreadsheets split at ';'.
	 * A quote also keeps "::" from the start of a line. */
	bool quoted = !text.size || lm_span_starts(lm_span_trim(text), "::");
	for (size_t i = 0; i < text.size && !quoted; i++)
		quoted = is_one_of(text.at[i], ",;\"\t\r\n");
	if (quoted)
		lm_buf_putc(out, '"');
	if (is_formula(text))
		lm_buf_putc(out, '\'');
	escape(out, text, put_csv, 0);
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
	escape(out, text, put_terminal, COMMANDS | CONTROLS);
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
	escape(out, text, put_markdown, COMMANDS | CONTROLS);
}

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,%@"

void lm_shell_put_word(struct lm_buf *line, struct lm_span word)
{
	bool is_plain = word.size;
	for (size_t i = 0; i < word.size; i++)
		is_plain &= strchr(PLAIN, word.at[i]) != NULL;
	lm_buf_puts(line, is_plain ? " " : " '");
	while (word.at) {
		lm_buf_append(line, lm_span_split(&word, '\''));
		lm_buf_puts(line, word.at ? "'\\''" : is_plain ? "" : "'");
	}
}

static void put_html(struct lm_buf *out, struct lm_span text, size_t at)
{
	if (is_one_of(text.at[at], "<>&\""))
		lm_buf_printf(out, "&#%d;", text.at[at]);
	else
		put_terminal(out, text, at);
}

void lm_escape_html(struct lm_buf *out, struct lm_span text)
{
	escape(out, text, put_html, CONTROLS);
}
