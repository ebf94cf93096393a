/* filters.h - which calls are left out, as the environment says when a capture sees its first. */
#ifndef LM_FUNCTIONS_FILTERS_H
#define LM_FUNCTIONS_FILTERS_H

#include <stddef.h>
#include <stdint.h>

struct lm_filters {
	size_t most_depth;    /* the outermost call has depth 1 */
	uint64_t least_ticks; /* 0 keeps all */
};

/* Any thread may call this. A value that is no whole number is ignored, with a line on stderr. */
struct lm_filters lm_filters_for(uint32_t epoch);

#endif
