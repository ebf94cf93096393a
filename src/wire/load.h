/* load.h - little-endian words at any address, for code that looks at several bytes at once. */
#ifndef LM_LOAD_H
#define LM_LOAD_H

#include "wire/span.h"

#define LM_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint64_t lm_load64(const char *at)
{
	uint64_t word;
	memcpy(&word, at, sizeof(word));
	return LM_BIG_ENDIAN ? __builtin_bswap64(word) : word;
}

static inline uint32_t lm_load32(const char *at)
{
	uint32_t word;
	memcpy(&word, at, sizeof(word));
	return LM_BIG_ENDIAN ? __builtin_bswap32(word) : word;
}

#endif
