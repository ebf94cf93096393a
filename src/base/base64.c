#include "base/base64.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void lm_base64_encode(struct lm_buf *out, const unsigned char *bytes, size_t size)
{
	char *room = lm_buf_room(out, size / 3 * 4 + 4);
	if (!room)
		return;
	for (size_t at = 0; at < size; at += 3) {
		size_t left = size - at;
		uint32_t bits = 0;
		for (size_t i = 0; i < 3; i++)
			bits = bits << 8 | (i < left ? bytes[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			*room++ = (char)(i <= left ? digits[bits >> (18 - 6 * i) & 63] : '=');
	}
	out->size = (size_t)(room - out->data);
}

bool lm_base64_decode(struct lm_buf *out, struct lm_span text)
{
	while (lm_span_ends(text, "="))
		text.size--;
	uint32_t bits = 0;
	for (size_t i = 0; i < text.size; i++) {
		int letter = text.at[i] == '-' ? '+' : text.at[i] == '_' ? '/' : text.at[i];
		const char *found = letter ? strchr(digits, letter) : NULL;
		if (!found)
			return false;
		bits = bits << 6 | (uint32_t)(found - digits);
		if (i % 4)
			lm_buf_putc(out, (char)(bits >> (6 - i % 4 * 2)));
	}
	return text.size % 4 != 1;
}
