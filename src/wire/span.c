#include "wire/span.h"

#include <math.h>
#include <stdlib.h>

const char *lm_span_find(struct lm_span span, const char *needle)
{
	return span.at ? memmem(span.at, span.size, needle, strlen(needle)) : NULL;
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

struct lm_span lm_span_trim(struct lm_span span)
{
	while (span.size && is_blank(span.at[0]))
		span = lm_span_after(span, 1);
	while (span.size && is_blank(span.at[span.size - 1]))
		span.size--;
	return span;
}

static bool to_decimal(struct lm_span span, uint64_t *ret)
{
	uint64_t value = 0;
	for (size_t i = 0; i < span.size; i++) {
		unsigned digit = (unsigned char)span.at[i] - (unsigned)'0';
		if (digit > 9 || (i >= 19 && value > (UINT64_MAX - digit) / 10))
			return false;
		value = value * 10 + digit;
	}
	if (!span.size)
		return false;
	*ret = value;
	return true;
}

bool lm_span_to_int(struct lm_span span, int64_t *ret)
{
	bool negative = lm_span_skip(&span, "-");
	if (!negative)
		lm_span_skip(&span, "+");
	uint64_t value;
	if (!to_decimal(span, &value) || value > (uint64_t)INT64_MAX + negative)
		return false;
	*ret = (int64_t)(negative ? 0 - value : value);
	return true;
}

bool lm_span_to_hex(struct lm_span span, uint64_t *ret)
{
	if (!lm_span_skip(&span, "0x"))
		lm_span_skip(&span, "0X");
	uint64_t value = 0;
	for (size_t i = 0; i < span.size; i++) {
		unsigned digit = (unsigned char)span.at[i] - (unsigned)'0';
		unsigned letter = ((unsigned char)span.at[i] | 0x20u) - 'a';
		if ((digit > 9 && letter > 5) || value >> 60)
			return false;
		value = value << 4 | (digit <= 9 ? digit : letter + 10);
	}
	if (!span.size)
		return false;
	*ret = value;
	return true;
}

bool lm_span_to_uint(struct lm_span span, uint64_t *ret)
{
	return lm_span_starts(span, "0x") ? lm_span_to_hex(span, ret) : to_decimal(span, ret);
}

bool lm_span_to_double(struct lm_span span, double *ret)
{
	int64_t whole;
	if (lm_span_to_int(span, &whole)) {
		*ret = (double)whole;
		return true;
	}
	char text[64];
	if (!span.size || span.size >= sizeof(text))
		return false;
	memcpy(text, span.at, span.size);
	text[span.size] = '\0';
	if (strspn(text, "0123456789+-.eE") != span.size)
		return false;
	char *end;
	double value = strtod(text, &end); /* LC_NUMERIC is never changed from "C" */
	if (*end || !isfinite(value))
		return false;
	*ret = value;
	return true;
}

size_t lm_utf8_length(struct lm_span span)
{
	const unsigned char *at = (const unsigned char *)span.at;
	if (at[0] < 0x80)
		return 1;
	size_t size = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
	if (at[0] < 0xc2 || at[0] > 0xf4 || span.size < size)
		return 0;
	for (size_t i = 1; i < size; i++)
		if ((at[i] & 0xc0) != 0x80)
			return 0;
	bool overlong = (at[0] == 0xe0 && at[1] < 0xa0) || (at[0] == 0xf0 && at[1] < 0x90);
	bool surrogate = at[0] == 0xed && at[1] >= 0xa0;
	bool too_large = at[0] == 0xf4 && at[1] >= 0x90;
	return overlong || surrogate || too_large ? 0 : size;
}
