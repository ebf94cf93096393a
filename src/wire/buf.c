#include "wire/buf.h"

#include <stdio.h>

#include "wire/digits.h"
#include "wire/heap.h"

void lm_buf_deinit(struct lm_buf *buf)
{
	lm_free(buf->data);
	*buf = (struct lm_buf){ 0 };
}

bool lm_buf_grow(struct lm_buf *buf, size_t extra)
{
	if (!buf->failed && extra < SIZE_MAX / 4 - buf->size) {
		size_t capacity = LM_MAX(buf->capacity * 2, buf->size + extra + 64);
		char *data = lm_realloc(buf->data, capacity);
		if (data) {
			buf->data = data;
			buf->capacity = capacity;
			return true;
		}
	}
	buf->failed = true;
	return false;
}

char *lm_put_decimal(char *at, uint64_t value)
{
	const uint64_t group = 100000000, above = value / group;
	if (above >= group)
		at = lm_put_few_digits(at, (uint32_t)(above / group), 1);
	if (above)
		at = lm_put_few_digits(at, (uint32_t)(above % group), above >= group ? 8 : 1);
	return lm_put_few_digits(at, (uint32_t)(value % group), above ? 8 : 1);
}

void lm_buf_put_uint(struct lm_buf *buf, uint64_t value)
{
	char *room = lm_buf_room(buf, LM_DIGITS_ROOM);
	if (room)
		buf->size += (size_t)(lm_put_decimal(room, value) - room);
}

void lm_buf_put_hex(struct lm_buf *buf, uint64_t value)
{
	for (int shift = (63 - __builtin_clzll(value | 1)) / 4 * 4; shift >= 0; shift -= 4)
		lm_buf_putc(buf, "0123456789abcdef"[value >> shift & 0xf]);
}

void lm_buf_put_int(struct lm_buf *buf, int64_t value)
{
	if (value < 0)
		lm_buf_putc(buf, '-');
	lm_buf_put_uint(buf, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void lm_buf_put_double(struct lm_buf *buf, double value)
{
	if (value > -0x1p53 && value < 0x1p53 && value == (double)(int64_t)value) {
		lm_buf_put_int(buf, (int64_t)value);
		return;
	}
	char text[32];
	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	/* liblagmap runs in the locale of its host program. */
	char *comma = strchr(text, ',');
	if (comma)
		*comma = '.';
	lm_buf_puts(buf, text);
}

void lm_buf_printf(struct lm_buf *buf, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	lm_buf_vprintf(buf, format, args);
	va_end(args);
}

void lm_buf_vprintf(struct lm_buf *buf, const char *format, va_list given)
{
	size_t wanted = 128;
	for (char *room; (room = lm_buf_room(buf, wanted));) {
		va_list args;
		va_copy(args, given);
		int size = vsnprintf(room, buf->capacity - buf->size, format, args);
		va_end(args);
		if (size < 0) {
			buf->failed = true;
			return;
		}
		if ((size_t)size < buf->capacity - buf->size) {
			buf->size += (size_t)size;
			return;
		}
		wanted = (size_t)size;
	}
}

const char *lm_buf_text(struct lm_buf *buf)
{
	if (!buf->data)
		return "";
	buf->data[buf->size] = '\0';
	return buf->data;
}
