#include "analysis/family.h"

#include <ctype.h>

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

bool lm_is_composable(struct lm_span name)
{
	if (!lm_span_ends(name, ")"))
		return false;
	const char *open = memrchr(name.at, '(', name.size);
	if (!open || open == name.at || open[-1] != ' ' || !isalpha((unsigned char)open[1]))
		return false;
	const char *extension = lm_span_find(lm_span_between(open, lm_span_end(name)), ".kt:");
	return extension && is_digit(extension[strlen(".kt:")]);
}

void lm_family(struct lm_buf *out, struct lm_span name, const char *temp_prefix)
{
	if (!name.size || lm_span_starts(name, temp_prefix) || lm_is_composable(name)) {
		lm_buf_append(out, name);
		return;
	}
	for (const char *at = name.at, *end = lm_span_end(name); at < end;) {
		const char *text = at;
		while (at < end && !is_digit(*at))
			at++;
		lm_buf_append(out, lm_span_between(text, at));
		if (at == end)
			break;
		bool is_hex = end - at > 2 && at[0] == '0' && at[1] == 'x' &&
			      isxdigit((unsigned char)at[2]);
		lm_buf_puts(out, is_hex ? "0x#" : "#");
		at += is_hex ? 2 : 0;
		while (at < end && (is_hex ? isxdigit((unsigned char)*at) : is_digit(*at)))
			at++;
	}
}
