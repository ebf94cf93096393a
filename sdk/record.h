/* record.h - an event as it lies in a ring, in 64-bit words.
 *
 * Word 0 is the header, with the kind in its low byte, and word 1 the time in ticks. A brief record
 * ends there, and the rest of its header is a value. A full one goes on with a number, the name,
 * and for each argument a word of sizes, the key, and a word or a string. Text is padded to whole
 * words.
 */
#ifndef LM_SDK_RECORD_H
#define LM_SDK_RECORD_H

#include <lagmap/lagmap.h>

#include "wire/span.h"

#define LM_BRIEF_WORDS 2
#define LM_LONGEST_TEXT 1023
#define LM_MOST_ARGS 32

enum lm_record_kind {
	LM_RECORD_PADDING, /* a single word: the rest of the chunk is unused */

	LM_RECORD_END,
	LM_RECORD_REPAIRED_END,
	LM_RECORD_METHOD_END,	  /* the value is the method's id */
	LM_RECORD_METHOD_BEGIN,	  /* likewise */
	LM_RECORD_SITE_BEGIN,	  /* the value is the site's id */
	LM_RECORD_FUNCTION_BEGIN, /* the value is the name's address */

	/* Full records. */
	LM_RECORD_BEGIN,
	LM_RECORD_INSTANT,
	LM_RECORD_COUNTER,	 /* the number is a double's bits */
	LM_RECORD_WHOLE_COUNTER, /* it is an integer */
	LM_RECORD_ASYNC_BEGIN,	 /* it is the cookie */
	LM_RECORD_ASYNC_END,
	LM_RECORD_MARKER, /* the name is a whole marker, or a log line */
};

static inline bool lm_record_ends(enum lm_record_kind kind)
{
	return kind <= LM_RECORD_METHOD_END;
}

static inline bool lm_record_begins(enum lm_record_kind kind)
{
	return kind >= LM_RECORD_METHOD_BEGIN && kind <= LM_RECORD_BEGIN;
}

static inline bool lm_record_may_pair_across_threads(enum lm_record_kind kind)
{
	return kind >= LM_RECORD_ASYNC_BEGIN;
}

static inline bool lm_record_is_brief(enum lm_record_kind kind)
{
	return kind < LM_RECORD_BEGIN;
}

static inline uint64_t lm_brief_header(enum lm_record_kind kind, uint64_t value)
{
	return value << 8 | kind;
}

static inline enum lm_record_kind lm_header_kind(uint64_t header)
{
	return (enum lm_record_kind)(header & 0xff);
}

static inline uint64_t lm_header_value(uint64_t header)
{
	return header >> 8;
}

/* A full record's length in words stands in the next 12 bits. */
static inline size_t lm_header_words(uint64_t header)
{
	return lm_record_is_brief(lm_header_kind(header)) ? LM_BRIEF_WORDS : header >> 8 & 0xfff;
}

/* As much of a string as a record takes, in whole characters. NULL is "(null)". */
struct lm_span lm_record_text(const char *text);
struct lm_span lm_record_cut(struct lm_span text);

/* "#id", with a NUL. */
#define LM_METHOD_NAME_SIZE 12
struct lm_span lm_method_name(uint32_t id, char room[LM_METHOD_NAME_SIZE]);

/* What a brief record is called: absent for a plain end. `room` is for a method's name. */
struct lm_span lm_brief_name(uint64_t header, char room[LM_METHOD_NAME_SIZE]);

struct lm_record_arg {
	enum lagmap_type_ type;
	struct lm_span key, text;
	uint64_t bits;
};

/* A full record, on its way into a ring or out of one. */
struct lm_record {
	enum lm_record_kind kind;
	uint32_t site;
	uint64_t number;
	struct lm_span name; /* absent for the site's */
	size_t arg_count;
	const struct lm_record_arg *args;
};

size_t lm_record_words(const struct lm_record *record);

/* Stores all but the time. `words` is what lm_record_words gave. */
void lm_record_store(const struct lm_record *record, size_t words, uint64_t *to);

/* The result borrows from `words`, and from `args`, which has room for LM_MOST_ARGS. */
struct lm_record lm_record_load(const uint64_t *words, struct lm_record_arg *args);

/* Every store into a ring is atomic, because a flight dump may be reading there. */
static inline void lm_store_word(uint64_t *to, uint64_t word)
{
	__atomic_store_n(to, word, __ATOMIC_RELAXED);
}

#endif
