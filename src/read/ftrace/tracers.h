/* tracers.h - the lines of the kernel's tracers, which unlike a tracepoint's begin with no name:
 * function, timerlat, osnoise and hwlat, and stack traces. They get the names and fields that they
 * have in a trace.dat. */
#ifndef LM_FTRACE_TRACERS_H
#define LM_FTRACE_TRACERS_H

#include "read/kernel.h"
#include "wire/systrace.h"

/* NULL for any other line. */
const char *lm_ftrace_tracer_event(const struct lm_ftrace_line *line);

/* Appends "field=value" for such a line, or for one of osnoise's tracepoints. Else false. */
bool lm_ftrace_reword_tracer(const struct lm_ftrace_line *line, struct lm_buf *out);

static inline bool lm_ftrace_begins_stack(const struct lm_ftrace_line *line)
{
	return lm_span_is(line->event, "<stack") || lm_span_is(line->event, "kernel_stack");
}

/* Emits where the thread blocked. `text` begins within the event's line; its frames follow. */
void lm_ftrace_read_stack(struct lm_kernel_decoder *decoder, struct lm_span text,
			  const struct lm_event *origin);

#endif
