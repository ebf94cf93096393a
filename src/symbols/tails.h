/* tails.h - packets that were seen before, but for their time, and what became of them.
 *
 * A trace of function calls is millions of packets, each a timestamp and one of few short tails.
 * Those that repeat are copied without being parsed.
 */
#ifndef LM_SYMBOLS_TAILS_H
#define LM_SYMBOLS_TAILS_H

#include "wire/buf.h"

struct lm_tails;

/* NULL when out of memory. It is freed with free(). */
struct lm_tails *lm_tails_create(void);

/* Notes that a whole packet, with its tag, was rewritten as `result`, which has the same timestamp.
 * Does nothing for one of another shape. */
void lm_tails_learn(struct lm_tails *tails, struct lm_span packet, struct lm_span result);

void lm_tails_forget(struct lm_tails *tails);

/* Rewrites the known packets at the start of `trace`, and returns how many bytes those were. */
size_t lm_tails_copy(const struct lm_tails *tails, struct lm_span trace, struct lm_buf *out);

#endif
