/* proto_writer.h - writing the protobuf wire format into a buffer.
 *
 *	size_t packet = lm_pb_begin(out, 1);
 *	lm_pb_put_uint(out, 8, ts);
 *	lm_pb_end(out, packet);
 */
#ifndef LM_PROTO_WRITER_H
#define LM_PROTO_WRITER_H

#include "wire/buf.h"

#define LM_PB_LONGEST_VARINT 10

/* Returns the size of the varint that it stores. */
static inline size_t lm_pb_encode(char *at, uint64_t value)
{
	size_t size = 0;
	for (; value > 0x7f; value >>= 7)
		at[size++] = (char)(value | 0x80);
	at[size++] = (char)value;
	return size;
}

/* A bare number, as inside a packed field. */
void lm_pb_put_varint(struct lm_buf *out, uint64_t value);

void lm_pb_put_uint(struct lm_buf *out, uint32_t number, uint64_t value);
/* int32 and int64 alike: no zigzag, so a negative value takes ten bytes. */
void lm_pb_put_int(struct lm_buf *out, uint32_t number, int64_t value);
void lm_pb_put_fixed64(struct lm_buf *out, uint32_t number, uint64_t value);
void lm_pb_put_double(struct lm_buf *out, uint32_t number, double value);
void lm_pb_put_float(struct lm_buf *out, uint32_t number, float value);
void lm_pb_put_bytes(struct lm_buf *out, uint32_t number, struct lm_span bytes);
/* Writes nothing for an absent span. */
void lm_pb_put_present(struct lm_buf *out, uint32_t number, struct lm_span bytes);
void lm_pb_put_text(struct lm_buf *out, uint32_t number, const char *text);

/* Opens a nested message or a packed field, and returns what lm_pb_end needs to close it.
 * Close them innermost first. */
size_t lm_pb_begin(struct lm_buf *out, uint32_t number);
void lm_pb_end(struct lm_buf *out, size_t begun);

#endif
