/* dialects.h - events that print in a style of their own, rewritten as "field=value". */
#ifndef LM_FTRACE_DIALECTS_H
#define LM_FTRACE_DIALECTS_H

#include "wire/buf.h"
#include "wire/systrace.h"

/* Replaces *out with the line's body under the kernel's names for its fields. False if the body
 * needs no rewriting, or is in no known style. */
bool lm_ftrace_reword(const struct lm_ftrace_line *line, struct lm_buf *out);

/* The name of the line's tracepoint. System calls print "sys_read(fd: 3)" and "sys_read -> 0x1",
 * and for those it is made in `scratch`. */
struct lm_span lm_ftrace_tracepoint(const struct lm_ftrace_line *line, struct lm_buf *scratch);

/* trace-cmd prints a function that calls no other, and its return, as one funcgraph_entry line.
 * The nanoseconds from the one to the other; negative for one that does call others. */
int64_t lm_ftrace_leaf_time(const struct lm_ftrace_line *line);

#endif
