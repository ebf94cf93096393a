/* fields.h - the named values in the body of an event line.
 *
 * Tracepoints print in several styles: "a=1 b=x y", "a = 1, b = 2" and "a 1 b 2". A value runs
 * up to the next key, so it may hold spaces. Text in front of the first key is called `name`, and
 * a body in no such style is one field called `text`.
 */
#ifndef LM_FTRACE_FIELDS_H
#define LM_FTRACE_FIELDS_H

#include "read/arg_list.h"
#include "wire/buf.h"
#include "wire/systrace.h"

struct lm_ftrace_fields {
	struct lm_span rest;
	enum {
		LM_FIELDS_KEYED,
		LM_FIELDS_PAIRED,
		LM_FIELDS_WHOLE
	} style;
};

/* A few events print in a style of their own, which is rewritten into `scratch`. */
struct lm_ftrace_fields lm_ftrace_fields_open(const struct lm_ftrace_line *line,
					      struct lm_buf *scratch);
bool lm_ftrace_fields_next(struct lm_ftrace_fields *fields, struct lm_span *key,
			   struct lm_span *value);

/* The number that a value begins with, or 0. */
int64_t lm_ftrace_leading_number(struct lm_span value);

/* Whether lines of this event carry what a program wrote to trace_marker, and that text. */
bool lm_ftrace_is_marker(struct lm_span event);
struct lm_span lm_ftrace_marker_text(const struct lm_ftrace_line *line);

void lm_ftrace_put_args(const struct lm_ftrace_line *line, struct lm_arg_list *out);

#endif
