/* systrace_writer.h - writing the kernel's text format, in the form that every viewer reads.
 *
 *	          worker-412   (  400) [001] .... 12.000345: tracing_mark_write: B|400|load
 */
#ifndef LM_SYSTRACE_WRITER_H
#define LM_SYSTRACE_WRITER_H

#include "wire/marker_writer.h"

#define LM_MARKER_EVENT "tracing_mark_write"

struct lm_systrace_line {
	struct lm_span task; /* absent or empty if unknown */
	int32_t tid;
	int32_t pid; /* 0 if unknown */
	unsigned cpu;
	uint8_t common_flags;
	bool lacks_flags;
	int64_t ts;	     /* nanoseconds, not negative */
	bool in_nanoseconds; /* else it is rounded to microseconds, as the kernel prints it */
	struct lm_span event;
	struct lm_span start; /* what lm_systrace_start_line gave for this task, or absent */
};

/* The comment lines by which viewers know the format. */
void lm_systrace_put_header(struct lm_buf *out);

/* Follows the header. The numbers of system calls depend on the machine. */
void lm_systrace_put_system(struct lm_buf *out, struct lm_span release, struct lm_span machine);

/* The kernel's own notice of lost events. A count of 0 is unknown. */
void lm_systrace_put_gap(struct lm_buf *out, unsigned cpu, uint64_t count);

/* A whole line, whose event it names itself. Returns as lm_marker_put does. */
bool lm_systrace_put_marker(struct lm_buf *out, struct lm_systrace_line line,
			    const struct lm_marker *marker);

/* The columns that `task`, `tid` and `pid` decide. */
void lm_systrace_start_line(struct lm_buf *out, const struct lm_systrace_line *line);

/* All that precedes an event's fields, or its name if that is absent. The caller adds the rest and
 * a newline. */
void lm_systrace_begin_line(struct lm_buf *out, const struct lm_systrace_line *line);

/* Text within a line: line ends and NULs become spaces. */
void lm_systrace_put_text(struct lm_buf *out, struct lm_span text);

#endif
