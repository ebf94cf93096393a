/* span.h - borrowed bytes with a length. Never NUL-terminated, never owned. */
#ifndef LM_SPAN_H
#define LM_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LM_MAX(a, b) ((a) > (b) ? (a) : (b))
#define LM_ALWAYS_INLINE static inline __attribute__((always_inline))
#define LM_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LM_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

struct lm_span {
	const char *at; /* NULL for "absent", which differs from empty */
	size_t size;
};

/* The arguments for "%.*s". */
#define LM_SPAN_ARG(span) (int)(span).size, (span).at ? (span).at : ""

static inline struct lm_span lm_span_of(const char *text)
{
	return (struct lm_span){ text, text ? strlen(text) : 0 };
}

static inline struct lm_span lm_span_between(const char *begin, const char *end)
{
	return (struct lm_span){ begin, (size_t)(end - begin) };
}

static inline const char *lm_span_end(struct lm_span span)
{
	return span.at ? span.at + span.size : NULL;
}

/* What follows the first `count` bytes, which must exist. */
static inline struct lm_span lm_span_after(struct lm_span span, size_t count)
{
	return count ? (struct lm_span){ span.at + count, span.size - count } : span;
}

static inline bool lm_span_equal(struct lm_span a, struct lm_span b)
{
	return a.size == b.size && (!a.size || memcmp(a.at, b.at, a.size) == 0);
}

static inline bool lm_span_is(struct lm_span span, const char *text)
{
	return lm_span_equal(span, (struct lm_span){ text, strlen(text) });
}

static inline bool lm_span_starts(struct lm_span span, const char *prefix)
{
	size_t size = strlen(prefix);
	return span.size >= size && (!size || memcmp(span.at, prefix, size) == 0);
}

static inline bool lm_span_ends(struct lm_span span, const char *suffix)
{
	size_t size = strlen(suffix);
	return span.size >= size && lm_span_is(lm_span_after(span, span.size - size), suffix);
}

/* Removes `prefix` if the span starts with it. */
static inline bool lm_span_skip(struct lm_span *span, const char *prefix)
{
	if (!lm_span_starts(*span, prefix))
		return false;
	*span = lm_span_after(*span, strlen(prefix));
	return true;
}

/* Returns what precedes the first `separator`, and leaves *rest after it. Without a separator
 * it returns everything and leaves *rest absent. */
static inline struct lm_span lm_span_split(struct lm_span *rest, char separator)
{
	struct lm_span whole = *rest;
	const char *hit = whole.size ? memchr(whole.at, separator, whole.size) : NULL;
	if (!hit) {
		*rest = (struct lm_span){ 0 };
		return whole;
	}
	*rest = lm_span_between(hit + 1, whole.at + whole.size);
	return lm_span_between(whole.at, hit);
}

/* The first occurrence of `needle`, or NULL. */
const char *lm_span_find(struct lm_span span, const char *needle);

/* Without spaces, tabs and line ends on either side. */
struct lm_span lm_span_trim(struct lm_span span);

/* These take the whole span or fail, leaving *ret alone. They ignore the locale. */
bool lm_span_to_int(struct lm_span span, int64_t *ret);
/* Decimal, or hexadecimal after "0x". */
bool lm_span_to_uint(struct lm_span span, uint64_t *ret);
/* Hexadecimal, with or without "0x". */
bool lm_span_to_hex(struct lm_span span, uint64_t *ret);
/* A finite decimal number, with or without a fraction and an exponent. */
bool lm_span_to_double(struct lm_span span, double *ret);

/* The length of the well-formed UTF-8 character at the start of a non-empty span, or 0. */
size_t lm_utf8_length(struct lm_span span);

#endif
