/* ranges.h - named stretches of code, and the one that holds an address.
 *
 * A zeroed struct has none. Names are borrowed. Running out of memory is sticky.
 */
#ifndef LM_SYMBOLS_RANGES_H
#define LM_SYMBOLS_RANGES_H

#include <stdint.h>

#include "base/vec.h"
#include "wire/span.h"

struct lm_range {
	uint64_t start, size; /* one of size 0 reaches to the next */
	struct lm_span name;
	uint32_t rank; /* among those that start together, the lowest is found */
};

struct lm_ranges {
	LM_VEC(struct lm_range) list;
	bool is_sorted, failed;
};

void lm_ranges_add(struct lm_ranges *ranges, struct lm_range range);

/* Adds the functions of the text of /proc/kallsyms. Returns the address of `anchor`, or 0. */
uint64_t lm_ranges_add_kallsyms(struct lm_ranges *ranges, struct lm_span text, const char *anchor);

/* Adds those of a JIT compiler's perf-PID.map. */
void lm_ranges_add_perf_map(struct lm_ranges *ranges, struct lm_span text);

/* NULL if none holds it. */
const struct lm_range *lm_ranges_find(struct lm_ranges *ranges, uint64_t address);

/* Ranks the names of one function as perf does, so that both show the same. */
uint32_t lm_symbol_rank(struct lm_span name, bool has_size, bool is_weak, bool is_global);

#endif
