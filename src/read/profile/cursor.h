/* cursor.h - taking little-endian fields off the front of some bytes.
 *
 * What is not there comes as 0 or absent, and leaves the bytes absent, so one check at the end
 * tells whether all was there.
 */
#ifndef LM_PROFILE_CURSOR_H
#define LM_PROFILE_CURSOR_H

#include "wire/load.h"

static inline struct lm_span lm_take_bytes(struct lm_span *rest, uint64_t size)
{
	if (!rest->at || size > rest->size)
		return *rest = (struct lm_span){ 0 };
	struct lm_span taken = { rest->at, (size_t)size };
	*rest = lm_span_after(*rest, (size_t)size);
	return taken;
}

/* `count` items of `size` bytes. */
static inline struct lm_span lm_take_array(struct lm_span *rest, uint64_t count, size_t size)
{
	return lm_take_bytes(rest, count > rest->size ? UINT64_MAX : count * size);
}

/* Of at most 8 bytes. */
static inline uint64_t lm_take_number(struct lm_span *rest, size_t size)
{
	char word[8] = { 0 };
	struct lm_span bytes = lm_take_bytes(rest, size);
	if (bytes.at)
		memcpy(word, bytes.at, size);
	return lm_load64(word);
}

/* Up to a NUL, which is taken too, or else to the end. */
static inline struct lm_span lm_take_text(struct lm_span *rest)
{
	return lm_span_split(rest, '\0');
}

#endif
