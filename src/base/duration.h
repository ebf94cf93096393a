/* duration.h - arithmetic on times, and their rounding. */
#ifndef LM_DURATION_H
#define LM_DURATION_H

#include <math.h>

#include "wire/span.h"

#define LM_NS_PER_US 1000
#define LM_NS_PER_MS 1000000

/* The length that two ranges share. */
static inline int64_t lm_overlap(int64_t from, int64_t to, int64_t other_from, int64_t other_to)
{
	from = LM_MAX(from, other_from);
	to = LM_MIN(to, other_to);
	return to > from ? to - from : 0;
}

/* A sum of durations, which a damaged trace can make too large to hold. */
static inline int64_t lm_add_time(int64_t sum, int64_t dur)
{
	return dur > INT64_MAX - sum ? INT64_MAX : sum + dur;
}

/* To the microsecond: the times of a text trace can be a nanosecond off, and a slice of exactly
 * 16 ms must pass a gate of 16. */
static inline double lm_ms(double ns)
{
	return round(ns / LM_NS_PER_US) / 1000;
}

/* Whether a number is an integer that a double holds exactly. */
static inline bool lm_is_whole(double value)
{
	return fabs(value) < 0x1p53 && value == floor(value);
}

/* As reports show a number. */
static inline double lm_two_decimals(double value)
{
	return fabs(value) < 1e15 ? round(value * 100) / 100 + 0.0 : value;
}

#endif
