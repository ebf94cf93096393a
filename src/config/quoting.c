#include "config/quoting.h"

#include <ctype.h>

#include "base/words.h"

size_t lm_yaml_printable(struct lm_span text)
{
	const unsigned char *at = (const unsigned char *)text.at;
	size_t length = lm_utf8_length(text);
	bool is_control =
		length == 1 ? iscntrl(at[0]) : length == 2 && at[0] == 0xc2 && at[1] < 0xa0;
	bool is_special = lm_span_starts_any(
		text, LM_WORDS("\u2028", "\u2029", "\xef\xbf\xbe", "\xef\xbf\xbf"));
	return is_control || is_special ? 0 : length;
}

/* Of a character of up to three bytes; U+FFFD for a stray byte. */
static unsigned code_of(const unsigned char *at, size_t length)
{
	unsigned code = length > 1 ? at[0] & 0xff >> (length + 1) : length ? at[0] : 0xfffd;
	for (size_t i = 1; i < length; i++)
		code = code << 6 | (at[i] & 0x3f);
	return code;
}

void lm_yaml_escape(struct lm_buf *out, struct lm_span text)
{
	while (text.size) {
		size_t length = lm_utf8_length(text);
		char c = *text.at;
		if (c == '"' || c == '\\' || c == '\n' || c == '\t')
			lm_buf_printf(out, "\\%c", c == '\n' ? 'n' : c == '\t' ? 't' : c);
		else if (lm_yaml_printable(text))
			lm_buf_append(out, (struct lm_span){ text.at, length });
		else
			lm_buf_printf(out, "\\u%04x",
				      code_of((const unsigned char *)text.at, length));
		text = lm_span_after(text, LM_MAX(length, 1));
	}
}

void lm_glob_escape(struct lm_buf *out, struct lm_span name)
{
	while (name.size) {
		size_t length = lm_utf8_length(name);
		if (!length)
			lm_buf_putc(out, '?');
		else if (*name.at == '*' || *name.at == '?' || *name.at == '[')
			lm_buf_printf(out, "[%c]", *name.at);
		else
			lm_buf_append(out, (struct lm_span){ name.at, length });
		name = lm_span_after(name, LM_MAX(length, 1));
	}
}
