/* buf.h - bytes being built up in memory.
 *
 * Failure is sticky: after an allocation fails, appends do nothing and `failed` stays set, so a
 * writer checks once, at the end. A zeroed struct is an empty buffer.
 */
#ifndef LM_BUF_H
#define LM_BUF_H

#include <stdarg.h>

#include "wire/span.h"

struct lm_buf {
	char *data;
	size_t size, capacity;
	bool failed;
};

/* Frees the bytes and leaves the buffer empty and usable. */
void lm_buf_deinit(struct lm_buf *buf);

/* For lm_buf_room. */
bool lm_buf_grow(struct lm_buf *buf, size_t extra);

/* Room for `extra` bytes and a NUL at the end, or NULL. The caller adds what it used to `size`. */
static inline char *lm_buf_room(struct lm_buf *buf, size_t extra)
{
	if (LM_UNLIKELY(extra >= buf->capacity - buf->size) && !lm_buf_grow(buf, extra))
		return NULL;
	return buf->data + buf->size;
}

static inline void lm_buf_append(struct lm_buf *buf, struct lm_span bytes)
{
	char *room = lm_buf_room(buf, bytes.size);
	if (room && bytes.size) {
		memcpy(room, bytes.at, bytes.size);
		buf->size += bytes.size;
	}
}

static inline void lm_buf_puts(struct lm_buf *buf, const char *text)
{
	lm_buf_append(buf, lm_span_of(text));
}

static inline void lm_buf_putc(struct lm_buf *buf, char c)
{
	lm_buf_append(buf, (struct lm_span){ &c, 1 });
}

static inline struct lm_span lm_buf_span(const struct lm_buf *buf)
{
	return (struct lm_span){ buf->data ? buf->data : "", buf->size };
}

/* Digits, without printf's cost. */
void lm_buf_put_int(struct lm_buf *buf, int64_t value);
void lm_buf_put_uint(struct lm_buf *buf, uint64_t value);
void lm_buf_put_hex(struct lm_buf *buf, uint64_t value);

/* The shortest decimal form that reads back as the same finite double. */
void lm_buf_put_double(struct lm_buf *buf, double value);

void lm_buf_printf(struct lm_buf *buf, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void lm_buf_vprintf(struct lm_buf *buf, const char *format, va_list given)
	__attribute__((format(printf, 2, 0)));

/* The contents as a C string, valid until the next append. Never NULL. */
const char *lm_buf_text(struct lm_buf *buf);

#endif
