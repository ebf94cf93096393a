#include "symbols/tails.h"

#include <stdlib.h>

#include "wire/packet_writer.h"
#include "wire/proto.h"

#define SLOT_BITS 12
/* The packet's tag and length, and the timestamp's tag. */
#define FIXED_SIZE 3
#define HEAD_ROOM 16
#define TAIL_WORDS 4
#define TAIL_ROOM (TAIL_WORDS * sizeof(uint64_t))
#define RESULT_ROOM 40
#define PREFETCH 1024 /* bytes ahead; the processor's own stops at each page */
/* Whole words are read and written, past the end of a packet. */
#define REACH (HEAD_ROOM + RESULT_ROOM)

/* A packet, as its head, which ends with the timestamp, and its tail, padded with zeros. */
struct shape {
	size_t head_size, tail_size;
	uint64_t tail[TAIL_WORDS];
};

struct repeat {
	uint64_t tail[TAIL_WORDS];
	char result[RESULT_ROOM];
	uint64_t age;
	uint8_t tail_size, result_size;
};

struct lm_tails {
	uint64_t age; /* slots of another are empty */
	struct repeat slots[1 << SLOT_BITS];
};

struct lm_tails *lm_tails_create(void)
{
	struct lm_tails *tails = calloc(1, sizeof(*tails));
	if (tails)
		tails->age = 1;
	return tails;
}

void lm_tails_forget(struct lm_tails *tails)
{
	tails->age++;
}

/* REACH bytes must be readable. */
LM_ALWAYS_INLINE bool take_shape(const char *packet, struct shape *ret)
{
	static const uint64_t masks[2 * TAIL_WORDS] = { UINT64_MAX, UINT64_MAX, UINT64_MAX,
							UINT64_MAX };
	uint64_t stops = ~lm_load64(packet + FIXED_SIZE) & 0x8080808080808080u;
	if (packet[0] != (LM_TRACE_PACKET << 3 | LM_PB_BYTES) ||
	    packet[2] != (LM_PACKET_TIMESTAMP << 3 | LM_PB_VARINT) || !stops)
		return false;
	ret->head_size = FIXED_SIZE + (size_t)__builtin_ctzll(stops) / 8 + 1;
	/* A length of two bytes, or one that ends inside the timestamp, gives too much here. */
	ret->tail_size = (unsigned char)packet[1] + (size_t)2 - ret->head_size;
	if (ret->tail_size > TAIL_ROOM)
		return false;
	const char *mask = (const char *)masks + TAIL_ROOM - ret->tail_size;
#pragma GCC unroll 4
	for (size_t i = 0; i < TAIL_WORDS; i++)
		ret->tail[i] = lm_load64(packet + ret->head_size + 8 * i) & lm_load64(mask + 8 * i);
	return true;
}

LM_ALWAYS_INLINE size_t slot_of(const struct shape *shape)
{
	const uint64_t *tail = shape->tail, odd = 0x9e3779b97f4a7c15u;
	uint64_t hash = (tail[0] + 3 * tail[1] + 5 * tail[2] + 7 * tail[3]) * odd;
	return (size_t)((hash ^ hash >> 32) * odd >> (64 - SLOT_BITS));
}

void lm_tails_learn(struct lm_tails *tails, struct lm_span packet, struct lm_span result)
{
	char padded[REACH] = { 0 };
	memcpy(padded, packet.at, LM_MIN(packet.size, sizeof(padded)));
	struct shape shape;
	if (!take_shape(padded, &shape) || result.size - shape.head_size > RESULT_ROOM ||
	    result.size > 2 * packet.size)
		return;
	struct repeat *repeat = &tails->slots[slot_of(&shape)];
	repeat->age = tails->age;
	repeat->tail_size = (uint8_t)shape.tail_size;
	repeat->result_size = (uint8_t)(result.size - shape.head_size);
	memcpy(repeat->tail, shape.tail, TAIL_ROOM);
	memcpy(repeat->result, result.at + shape.head_size, repeat->result_size);
}

size_t lm_tails_copy(const struct lm_tails *tails, struct lm_span trace, struct lm_buf *out)
{
	/* No packet that was learnt more than doubles. */
	char *const room = lm_buf_room(out, 2 * trace.size + REACH), *to = room;
	const char *at = trace.at;
	const uint64_t age = tails->age;
	for (struct shape shape;
	     room && lm_span_end(trace) - at >= REACH && take_shape(at, &shape);) {
		const struct repeat *repeat = &tails->slots[slot_of(&shape)];
		uint64_t differs = (repeat->age ^ age) | (repeat->tail_size ^ shape.tail_size);
#pragma GCC unroll 4
		for (size_t i = 0; i < TAIL_WORDS; i++)
			differs |= repeat->tail[i] ^ shape.tail[i];
		if (differs)
			break;
		size_t size = shape.head_size + repeat->result_size;
		__builtin_prefetch(at + PREFETCH);
		memcpy(to, at, HEAD_ROOM);
		memcpy(to + shape.head_size, repeat->result, RESULT_ROOM);
		to[1] = (char)(size - 2);
		to += size;
		at += (unsigned char)at[1] + 2;
	}
	out->size += (size_t)(to - room);
	return (size_t)(at - trace.at);
}
