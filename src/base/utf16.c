#include "base/utf16.h"

static uint32_t unit_at(struct lm_span bytes, size_t at, enum lm_utf16 order)
{
	uint32_t first = (unsigned char)bytes.at[at], second = (unsigned char)bytes.at[at + 1];
	return order == LM_UTF16_LITTLE ? second << 8 | first : first << 8 | second;
}

static bool starts_as_ascii(struct lm_span start, enum lm_utf16 order)
{
	enum {
		SAMPLE = 16
	};
	for (size_t at = 0; at < SAMPLE; at += 2) {
		uint32_t unit = at + 1 < start.size ? unit_at(start, at, order) : 0;
		if (unit < '\t' || unit > '~')
			return false;
	}
	return true;
}

enum lm_utf16 lm_utf16_detect(struct lm_span start)
{
	if (lm_span_starts(start, "\xff\xfe") || starts_as_ascii(start, LM_UTF16_LITTLE))
		return LM_UTF16_LITTLE;
	if (lm_span_starts(start, "\xfe\xff") || starts_as_ascii(start, LM_UTF16_BIG))
		return LM_UTF16_BIG;
	return LM_UTF16_NO;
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

size_t lm_utf16_convert(struct lm_span bytes, enum lm_utf16 order, struct lm_buf *out)
{
	size_t at = 0;
	for (; at + 1 < bytes.size; at += 2) {
		uint32_t code = unit_at(bytes, at, order);
		if (code >> 10 == 0xd800 >> 10) {
			if (at + 3 >= bytes.size)
				break;
			uint32_t low = unit_at(bytes, at + 2, order);
			if (low >> 10 == 0xdc00 >> 10) {
				code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
				at += 2;
			}
		}
		lm_utf8_put(out, code >> 11 == 0xd800 >> 11 ? 0xfffd : code);
	}
	return at;
}
