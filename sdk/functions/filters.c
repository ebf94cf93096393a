#include "functions/filters.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "emit.h"

/* 0 if it is not set. */
static uint64_t number_in(const char *variable)
{
	const char *text = getenv(variable);
	uint64_t number = 0;
	if (text && *text && !lm_span_to_uint(lm_span_trim(lm_span_of(text)), &number))
		fprintf(stderr, "lagmap: %s is not a whole number, and is ignored\n", variable);
	return number;
}

/* Threads that race here store the same. */
struct lm_filters lm_filters_for(uint32_t epoch)
{
	static _Atomic uint64_t depth, ticks;
	static _Atomic uint32_t read_in;
	if (read_in != epoch) {
		uint64_t least_ns = number_in("LAGMAP_FUNCTION_MIN_NS");
		ticks = least_ns ? lagmap_private_ticks_in(least_ns) : 0;
		depth = number_in("LAGMAP_FUNCTION_DEPTH");
		read_in = epoch;
	}
	uint64_t most = depth;
	return (struct lm_filters){ most && most < SIZE_MAX ? (size_t)most : SIZE_MAX, ticks };
}
