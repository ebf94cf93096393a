/* proto.h - reading the protobuf wire format in place.
 *
 * A cursor walks the fields of one message and never reads outside it. Nested messages and
 * strings are spans into the same bytes; a field that is not wanted costs only its header.
 *
 *	struct lm_pb_field field;
 *	for (struct lm_pb pb = lm_pb_open(bytes); lm_pb_next(&pb, &field);)
 */
#ifndef LM_PROTO_H
#define LM_PROTO_H

#include "wire/load.h"

enum lm_pb_type {
	LM_PB_VARINT = 0,
	LM_PB_FIXED64 = 1,
	LM_PB_BYTES = 2,
	LM_PB_FIXED32 = 5,
};

struct lm_pb {
	const char *at, *end;
};

struct lm_pb_field {
	uint32_t number;
	enum lm_pb_type type;
	uint64_t value;	      /* 0 for LM_PB_BYTES */
	struct lm_span bytes; /* absent for the other types */
};

static inline struct lm_pb lm_pb_open(struct lm_span message)
{
	const char *at = message.at ? message.at : "";
	return (struct lm_pb){ at, at + message.size };
}

/* For lm_pb_varint: any number, a byte at a time. Returns its end, or NULL. */
const char *lm_pb_long_varint(const char *at, const char *end, uint64_t *ret);

/* A number that ends within `word`, taken without a branch per byte: timestamps have six to eight.
 * Adds its length to *at. */
LM_ALWAYS_INLINE bool lm_pb_word_varint(uint64_t word, const char **at, uint64_t *ret)
{
	uint64_t stops = ~word & 0x8080808080808080u;
	if (LM_UNLIKELY(!stops))
		return false;
	word &= (stops ^ (stops - 1)) & 0x7f7f7f7f7f7f7f7fu;
	word -= word >> 1 & 0x3f803f803f803f80u;
	word -= 3 * (word >> 2 & 0x0fffc0000fffc000u);
	*ret = (uint32_t)word | word >> 32 << 28;
	*at += (unsigned)__builtin_ctzll(stops) / 8 + 1;
	return true;
}

/* False at the end of the bytes or inside a number that they cut off; the cursor then stays. */
LM_ALWAYS_INLINE bool lm_pb_varint(struct lm_pb *pb, uint64_t *ret)
{
	const unsigned char *at = (const unsigned char *)pb->at;
	ptrdiff_t left = pb->end - pb->at;
	if (LM_UNLIKELY(left < 1))
		return false;
	if (LM_LIKELY(at[0] < 0x80)) {
		*ret = at[0];
		pb->at++;
		return true;
	}
	if (left > 1 && at[1] < 0x80) {
		*ret = at[0] - 0x80u + ((unsigned)at[1] << 7);
		pb->at += 2;
		return true;
	}
	if (LM_LIKELY(left >= 8 && lm_pb_word_varint(lm_load64(pb->at), &pb->at, ret)))
		return true;
	uint64_t value;
	const char *after = lm_pb_long_varint(pb->at, pb->end, &value);
	if (!after)
		return false;
	*ret = value;
	pb->at = after;
	return true;
}

/* A length and the bytes that it counts. Perfetto's recorders pad a length to four bytes. */
LM_ALWAYS_INLINE bool lm_pb_counted(struct lm_pb *pb, struct lm_span *ret)
{
	struct lm_pb next = *pb;
	uint32_t word = LM_LIKELY(next.end - next.at >= 4) ? lm_load32(next.at) : 0x80;
	uint64_t size;
	if (!(word & 0x80)) {
		size = word & 0x7f;
		next.at++;
	} else if ((word & 0xffffff80) == 0x00808080) {
		size = word & 0x7f;
		next.at += 4;
	} else if (!lm_pb_varint(&next, &size)) {
		return false;
	}
	if (LM_UNLIKELY(size > (uint64_t)(next.end - next.at)))
		return false;
	*ret = (struct lm_span){ next.at, (size_t)size };
	pb->at = next.at + size;
	return true;
}

/* A little-endian number of `size` bytes. */
LM_ALWAYS_INLINE bool lm_pb_fixed(struct lm_pb *pb, size_t size, uint64_t *ret)
{
	if ((size_t)(pb->end - pb->at) < size)
		return false;
	*ret = 0;
	for (size_t i = 0; i < size; i++)
		*ret |= (uint64_t)(unsigned char)*pb->at++ << 8 * i;
	return true;
}

/* False at the end of the message, or at a field that is malformed or cut off. The cursor then
 * stays in front of that field, so lm_pb_done() tells the two apart. */
LM_ALWAYS_INLINE bool lm_pb_next(struct lm_pb *pb, struct lm_pb_field *field)
{
	struct lm_pb next = *pb;
	uint64_t tag, value = 0;
	if (!lm_pb_varint(&next, &tag) || LM_UNLIKELY(tag - 8 > UINT32_MAX - 8))
		return false;
	field->number = (uint32_t)(tag >> 3);
	field->type = (enum lm_pb_type)(tag & 7);
	field->bytes = (struct lm_span){ 0 };
	if (LM_UNLIKELY(tag & 5)) {
		if ((tag & 3) != 1 ||
		    !lm_pb_fixed(&next, field->type == LM_PB_FIXED64 ? 8 : 4, &value))
			return false;
	} else if (LM_UNLIKELY(field->type == LM_PB_BYTES ? !lm_pb_counted(&next, &field->bytes)
							  : !lm_pb_varint(&next, &value))) {
		return false;
	}
	field->value = value;
	pb->at = next.at;
	return true;
}

static inline bool lm_pb_done(const struct lm_pb *pb)
{
	return pb->at == pb->end;
}

static inline double lm_pb_double(uint64_t bits)
{
	double value;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

static inline float lm_pb_float(uint64_t bits)
{
	uint32_t low = (uint32_t)bits;
	float value;
	memcpy(&value, &low, sizeof(value));
	return value;
}

#define LM_PB_RECORD_FIELDS 64

/* A message's fields numbered below LM_PB_RECORD_FIELDS, for access in any order. Of a repeated
 * field it holds the last. Read it through the functions below. */
struct lm_pb_record {
	uint64_t present, is_number, is_repeated; /* one bit per field number */
	uint64_t values[LM_PB_RECORD_FIELDS];
	const char *starts[LM_PB_RECORD_FIELDS];
};

/* False if the message is malformed; the fields before the fault are kept. */
bool lm_pb_read(struct lm_span message, struct lm_pb_record *ret);

static inline bool lm_pb_has(const struct lm_pb_record *record, unsigned number)
{
	return record->present >> number & 1;
}

/* 0 for a field that is missing or holds bytes. */
static inline uint64_t lm_pb_uint(const struct lm_pb_record *record, unsigned number)
{
	return record->is_number >> number & 1 ? record->values[number] : 0;
}

static inline int32_t lm_pb_int32(const struct lm_pb_record *record, unsigned number)
{
	return (int32_t)lm_pb_uint(record, number);
}

static inline int64_t lm_pb_int64(const struct lm_pb_record *record, unsigned number)
{
	return (int64_t)lm_pb_uint(record, number);
}

/* Absent for a field that is missing or holds a number. */
static inline struct lm_span lm_pb_bytes(const struct lm_pb_record *record, unsigned number)
{
	if (!((record->present & ~record->is_number) >> number & 1))
		return (struct lm_span){ 0 };
	return (struct lm_span){ record->starts[number], (size_t)record->values[number] };
}

/* Takes the next field if it is a number with this tag of one byte, as a writer that keeps to one
 * order makes likely. */
LM_ALWAYS_INLINE bool lm_pb_expect(struct lm_pb *pb, uint32_t number, uint64_t *ret)
{
	if (lm_pb_done(pb) || (unsigned char)*pb->at != number << 3)
		return false;
	struct lm_pb next = { pb->at + 1, pb->end };
	if (!lm_pb_varint(&next, ret))
		return false;
	pb->at = next.at;
	return true;
}

/* The same for a field that holds bytes. */
LM_ALWAYS_INLINE bool lm_pb_expect_bytes(struct lm_pb *pb, uint32_t number, struct lm_span *ret)
{
	if (lm_pb_done(pb) || (unsigned char)*pb->at != (number << 3 | LM_PB_BYTES))
		return false;
	struct lm_pb next = { pb->at + 1, pb->end };
	if (!lm_pb_counted(&next, ret))
		return false;
	pb->at = next.at;
	return true;
}

/* Moves to the next field with this number. */
bool lm_pb_find(struct lm_pb *pb, uint32_t number, struct lm_pb_field *field);

/* The bytes of the first field with this number, or an absent span. */
struct lm_span lm_pb_child(struct lm_span message, uint32_t number);

/* The values of a repeated number field, whether packed or not. */
struct lm_pb_list {
	struct lm_pb message, packed;
	uint32_t number;
	enum lm_pb_type type; /* of the values, needed to unpack them */
	bool has_single;
	uint64_t single;
};

struct lm_pb_list lm_pb_list_open(struct lm_span message, uint32_t number, enum lm_pb_type type);

/* The same for a message that has been read, which is not searched again for a field that it has
 * only once. */
struct lm_pb_list lm_pb_record_list(const struct lm_pb_record *record, struct lm_span message,
				    uint32_t number, enum lm_pb_type type);

/* Takes up to `most` values, and returns how many. Fewer means that the list has ended. */
size_t lm_pb_list_take(struct lm_pb_list *list, uint64_t *out, size_t most);

static inline bool lm_pb_list_next(struct lm_pb_list *list, uint64_t *ret)
{
	return lm_pb_list_take(list, ret, 1);
}

#endif
