/* notices.h - lines that are no events but belong in a trace: comments and words of lost data. */
#ifndef LM_FTRACE_NOTICES_H
#define LM_FTRACE_NOTICES_H

#include "read/stats.h"

/* The notices of one stretch of `text`. Zero all but those two. */
struct lm_ftrace_notices {
	struct lm_span text;
	struct lm_stats *stats;
	LM_VEC(struct lm_ftrace_gap) gaps;
	struct lm_map positions;
	bool failed;
};

/* "CPU:1 [LOST 12 EVENTS]" from the kernel, "CPU:1 [12 EVENTS DROPPED]" from trace-cmd; both
 * leave out a number they do not know. */
bool lm_ftrace_loss_parse(struct lm_span line, struct lm_stat_count *ret);

/* Notes any loss that the line tells of. Returns false for a line that has no place in a trace. */
bool lm_ftrace_notice(struct lm_ftrace_notices *notices, struct lm_span line);

/* Counts the losses and frees all. False if memory ran out at any point. */
bool lm_ftrace_notices_finish(struct lm_ftrace_notices *notices);

#endif
