/* tail_calls.h - the functions that a stack lacks because they ended in a jump to the next.
 *
 * DWARF names the function that each call is to. If another is found in its place, the first one's
 * own jumps tell how it got there, as long as only one of them can have.
 */
#ifndef LM_SYMBOLS_TAIL_CALLS_H
#define LM_SYMBOLS_TAIL_CALLS_H

#include "symbols/image.h"

#define LM_MOST_TAIL_CALLS 8

/* `address` is one within the function, or 0 if that is in another file. `name` may be absent. */
struct lm_callee {
	uint64_t address;
	struct lm_span name;
};

/* An address in each function between a call and the callee, outermost first: that of its jump, or
 * its entry if the jump is unknown. Returns how many. */
size_t lm_tail_calls(struct lm_image *code, uint64_t return_address, struct lm_callee callee,
		     uint64_t ret[LM_MOST_TAIL_CALLS]);

#endif
