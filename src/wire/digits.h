/* digits.h - decimal numbers, eight digits at a time. */
#ifndef LM_DIGITS_H
#define LM_DIGITS_H

#include "wire/load.h"

/* The room that storing a number may overwrite. */
#define LM_DIGITS_ROOM 24

/* The value is below 10^8, and `least` is 1 to 8. */
LM_ALWAYS_INLINE char *lm_put_few_digits(char *at, uint32_t value, unsigned least)
{
	/* Each step splits every lane of the word in two; the first digit ends in the low byte. */
	uint64_t word = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t high = word * 10486 >> 20 & 0x0000007f0000007fu;
	word = high | (word - 100 * high) << 16;
	high = word * 103 >> 10 & 0x000f000f000f000fu;
	word = high | (word - 10 * high) << 8;
	unsigned zeros = (unsigned)__builtin_ctzll(word | UINT64_C(1) << 8 * (8 - least)) / 8;
	word = (word | 0x3030303030303030u) >> 8 * zeros;
	word = LM_BIG_ENDIAN ? __builtin_bswap64(word) : word;
	memcpy(at, &word, sizeof(word));
	return at + 8 - zeros;
}

/* Returns the end of the digits. */
char *lm_put_decimal(char *at, uint64_t value);

#endif
