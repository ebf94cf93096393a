/* line_ends.h - text whose lines end in a carriage return alone, as some serial terminals log it.
 */
#ifndef LM_FTRACE_LINE_ENDS_H
#define LM_FTRACE_LINE_ENDS_H

#include "read/source.h"

/* If *bytes is such text, replaces it and *input with a copy that has line feeds. */
int lm_ftrace_mend_line_ends(struct lm_source *source, const struct lm_input **input,
			     struct lm_span *bytes, struct lm_error *err);

#endif
