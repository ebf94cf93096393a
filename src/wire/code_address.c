#include "wire/code_address.h"

#include <ctype.h>

/* Removes the hexadecimal digits at the end of *text and returns them. */
static struct lm_span take_last_digits(struct lm_span *text)
{
	const char *end = lm_span_end(*text);
	while (text->size && isxdigit((unsigned char)text->at[text->size - 1]))
		text->size--;
	return lm_span_between(lm_span_end(*text), end);
}

static bool take_suffix(struct lm_span *text, const char *suffix)
{
	if (!lm_span_ends(*text, suffix))
		return false;
	text->size -= strlen(suffix);
	return true;
}

/* A file's name may hold anything but a slash, so the path begins at the first. */
bool lm_code_address_parse(struct lm_span name, struct lm_code_address *ret)
{
	if (!take_suffix(&name, ")"))
		return false;
	struct lm_span id = take_suffix(&name, LM_NO_BUILD_ID) ? lm_span_of(LM_NO_BUILD_ID)
							       : take_last_digits(&name);
	if (!id.size || id.size > 2 * LM_LONGEST_BUILD_ID || !take_suffix(&name, LM_BUILD_ID_LABEL))
		return false;
	const char *slash = memchr(name.at, '/', name.size);
	if (!slash)
		return false;
	struct lm_span short_name = lm_span_between(name.at, slash);
	if (!take_suffix(&short_name, " ("))
		return false;
	struct lm_span file = short_name;
	uint64_t offset;
	if (!lm_span_to_hex(take_last_digits(&file), &offset) || !lm_span_ends(file, "+0x"))
		return false;
	*ret = (struct lm_code_address){ short_name, lm_span_between(slash, lm_span_end(name)), id,
					 offset };
	return true;
}
