/* notices.h - lines that are no events but belong in a trace: comments and words of lost data. */
#ifndef LM_FTRACE_NOTICES_H
#define LM_FTRACE_NOTICES_H

#include "read/stats.h"

/* Counts any loss that a line of `text` tells of. Returns false for a line that has no place in a
 * trace. */
bool lm_ftrace_notice(struct lm_span line, struct lm_span text, struct lm_stats *stats);

#endif
