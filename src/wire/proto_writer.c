#include "wire/proto_writer.h"

#include "wire/proto.h"

void lm_pb_put_varint(struct lm_buf *out, uint64_t value)
{
	char *room = lm_buf_room(out, LM_PB_LONGEST_VARINT);
	if (room)
		out->size += lm_pb_encode(room, value);
}

/* A tag, and the number or the length that follows it. */
static inline void put_pair(struct lm_buf *out, uint32_t number, enum lm_pb_type type,
			    uint64_t value)
{
	char *room = lm_buf_room(out, (size_t)2 * LM_PB_LONGEST_VARINT);
	if (!room)
		return;
	size_t size = lm_pb_encode(room, (uint64_t)number << 3 | type);
	out->size += size + lm_pb_encode(room + size, value);
}

static void put_tag(struct lm_buf *out, uint32_t number, enum lm_pb_type type)
{
	lm_pb_put_varint(out, (uint64_t)number << 3 | type);
}

static void put_little_endian(struct lm_buf *out, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		lm_buf_putc(out, (char)(value >> 8 * i));
}

void lm_pb_put_uint(struct lm_buf *out, uint32_t number, uint64_t value)
{
	put_pair(out, number, LM_PB_VARINT, value);
}

void lm_pb_put_int(struct lm_buf *out, uint32_t number, int64_t value)
{
	lm_pb_put_uint(out, number, (uint64_t)value);
}

void lm_pb_put_fixed64(struct lm_buf *out, uint32_t number, uint64_t value)
{
	put_tag(out, number, LM_PB_FIXED64);
	put_little_endian(out, value, sizeof(value));
}

void lm_pb_put_double(struct lm_buf *out, uint32_t number, double value)
{
	uint64_t bits;
	memcpy(&bits, &value, sizeof(bits));
	lm_pb_put_fixed64(out, number, bits);
}

void lm_pb_put_float(struct lm_buf *out, uint32_t number, float value)
{
	uint32_t bits;
	memcpy(&bits, &value, sizeof(bits));
	put_tag(out, number, LM_PB_FIXED32);
	put_little_endian(out, bits, sizeof(bits));
}

void lm_pb_put_bytes(struct lm_buf *out, uint32_t number, struct lm_span bytes)
{
	put_pair(out, number, LM_PB_BYTES, bytes.size);
	lm_buf_append(out, bytes);
}

void lm_pb_put_present(struct lm_buf *out, uint32_t number, struct lm_span bytes)
{
	if (bytes.at)
		lm_pb_put_bytes(out, number, bytes);
}

void lm_pb_put_text(struct lm_buf *out, uint32_t number, const char *text)
{
	lm_pb_put_bytes(out, number, lm_span_of(text));
}

/* One byte is set aside for the length, which suits most messages; a longer one moves up. */
size_t lm_pb_begin(struct lm_buf *out, uint32_t number)
{
	put_pair(out, number, LM_PB_BYTES, 0);
	return out->size;
}

void lm_pb_end(struct lm_buf *out, size_t begun)
{
	if (out->failed)
		return;
	if (LM_LIKELY(out->size - begun < 0x80)) {
		out->data[begun - 1] = (char)(out->size - begun);
		return;
	}
	char length[LM_PB_LONGEST_VARINT];
	size_t size = out->size - begun, extra = lm_pb_encode(length, size) - 1;
	if (!lm_buf_room(out, extra))
		return;
	memmove(out->data + begun + extra, out->data + begun, size);
	out->size += extra;
	memcpy(out->data + begun - 1, length, extra + 1);
}
