/* ring_page.h - the pages of the kernel's ring buffer, as trace_pipe_raw gives them.
 *
 * A page is a time, a word that holds its length, and records. Each record opens with five bits
 * of type and 27 of time since the one before. Neither the kernel's byte order nor its word
 * need be this program's, so the layout comes from events/header_page.
 */
#ifndef LM_RING_PAGE_H
#define LM_RING_PAGE_H

#include "wire/span.h"

/* Every offset lies within `size`. */
struct lm_ring_layout {
	size_t time_offset;
	size_t commit_offset, word_size; /* the kernel's long: 4 or 8 */
	size_t data_offset, size;
	bool is_swapped; /* the byte order is not this machine's */
};

struct lm_ring_page {
	struct lm_span rest;
	bool is_swapped;
	const char *latest; /* where the latest record's header starts */
	uint64_t ts;	    /* of the page, and then of the latest record */
	bool follows_gap;   /* events before this page were overwritten */
	uint64_t missed;    /* how many, or 0 if the page had no room to say */
	bool is_damaged;    /* some of it could not be read */
};

#define LM_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* An unsigned number of 1, 2, 4 or 8 bytes; 0 for any other size. */
uint64_t lm_ring_number(struct lm_span bytes, bool is_swapped);

/* `bytes` may end early. The page is damaged from the start if they lack some of its records. */
struct lm_ring_page lm_ring_page_open(const struct lm_ring_layout *layout, struct lm_span bytes);

/* Moves to the next event, whose time is then page->ts. */
bool lm_ring_page_next(struct lm_ring_page *page, struct lm_span *ret);

#endif
