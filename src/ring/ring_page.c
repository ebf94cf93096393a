#include "ring/ring_page.h"

#define LENGTH_MASK ((1u << 27) - 1)
#define MISSED_STORED (1u << 30)
#define MISSED_EVENTS (1u << 31)

#define DELTA_BITS 27
#define ABSOLUTE_BITS 59
#define WORD 4

enum record_type {
	LONG_EVENT = 0, /* the types from here to PADDING give an event's length in words */
	PADDING = 29,
	TIME_EXTENSION = 30,
	ABSOLUTE_TIME = 31,
};

struct record {
	unsigned type;
	uint32_t delta;
	uint32_t extra; /* the second word */
};

uint64_t lm_ring_number(struct lm_span bytes, bool is_swapped)
{
	union {
		uint8_t one;
		uint16_t two;
		uint32_t four;
		uint64_t eight;
	} number;
	switch (bytes.size) {
	case 1:
		return memcpy(&number, bytes.at, 1), number.one;
	case 2:
		return memcpy(&number, bytes.at, 2),
		       is_swapped ? __builtin_bswap16(number.two) : number.two;
	case 4:
		return memcpy(&number, bytes.at, 4),
		       is_swapped ? __builtin_bswap32(number.four) : number.four;
	case 8:
		return memcpy(&number, bytes.at, 8),
		       is_swapped ? __builtin_bswap64(number.eight) : number.eight;
	default:
		return 0;
	}
}

static uint64_t number_at(const struct lm_ring_page *page, const char *at, size_t size)
{
	return lm_ring_number((struct lm_span){ at, size }, page->is_swapped);
}

struct lm_ring_page lm_ring_page_open(const struct lm_ring_layout *layout, struct lm_span bytes)
{
	struct lm_ring_page page = { .is_swapped = layout->is_swapped, .is_damaged = true };
	if (bytes.size < layout->data_offset)
		return page;
	uint64_t commit = number_at(&page, bytes.at + layout->commit_offset, layout->word_size);
	size_t length = commit & LENGTH_MASK, room = bytes.size - layout->data_offset;
	page.rest = (struct lm_span){ bytes.at + layout->data_offset, LM_MIN(length, room) };
	page.ts = number_at(&page, bytes.at + layout->time_offset, sizeof(uint64_t));
	page.follows_gap = commit & MISSED_EVENTS;
	page.is_damaged = length > room;
	if (commit & MISSED_STORED && length + layout->word_size <= room)
		page.missed = number_at(&page, lm_span_end(page.rest), layout->word_size);
	return page;
}

/* The kernel declares the type and the delta as bit fields. */
static struct record read_header(const struct lm_ring_page *page)
{
	struct lm_span bytes = page->rest;
	uint32_t word = (uint32_t)number_at(page, bytes.at, WORD);
	uint32_t extra =
		bytes.size >= 2 * WORD ? (uint32_t)number_at(page, bytes.at + WORD, WORD) : 0;
	if (page->is_swapped == LM_IS_BIG_ENDIAN)
		return (struct record){ word & 31, word >> 5, extra };
	return (struct record){ word >> DELTA_BITS, word & ((1u << DELTA_BITS) - 1), extra };
}

static uint64_t size_of(struct record record)
{
	if (record.type > PADDING)
		return 2 * WORD;
	if (record.type == PADDING || record.type == LONG_EVENT)
		return WORD +
		       (((uint64_t)LM_MAX(record.extra, WORD) + WORD - 1) & ~(uint64_t)(WORD - 1));
	return WORD + record.type * WORD;
}

static uint64_t time_after(uint64_t ts, struct record record)
{
	uint64_t wide = (uint64_t)record.extra << DELTA_BITS | record.delta;
	switch (record.type) {
	case ABSOLUTE_TIME:
		return ts >> ABSOLUTE_BITS << ABSOLUTE_BITS | wide;
	case TIME_EXTENSION:
		return ts + wide;
	case PADDING:
		/* An event that a filter discarded keeps its delta, with 1 standing for none. */
		return ts + (record.delta == 1 ? 0 : record.delta);
	default:
		return ts + record.delta;
	}
}

bool lm_ring_page_next(struct lm_ring_page *page, struct lm_span *ret)
{
	while (page->rest.size >= WORD) {
		struct record record = read_header(page);
		if (record.type == PADDING && !record.delta)
			return false;
		uint64_t size = size_of(record);
		if (size > page->rest.size)
			break;
		struct lm_span whole = { page->rest.at, (size_t)size };
		page->rest = lm_span_after(page->rest, whole.size);
		page->ts = time_after(page->ts, record);
		if (record.type < PADDING) {
			page->latest = whole.at;
			*ret = lm_span_after(whole, record.type == LONG_EVENT ? 2 * WORD : WORD);
			return true;
		}
	}
	page->is_damaged |= page->rest.size != 0;
	return false;
}
