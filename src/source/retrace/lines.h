/* lines.h - a text file of any size, a line at a time, in constant memory. */
#ifndef LM_RETRACE_LINES_H
#define LM_RETRACE_LINES_H

#include "base/error.h"
#include "wire/span.h"

#define LM_LONGEST_LINE (1 << 20)

/* Takes a line without its surrounding white space. False when out of memory. */
typedef bool lm_line_fn(void *context, struct lm_span line);

/* Reads the same encodings and line ends as lm_file_read_text(), and skips empty lines. A line past
 * LM_LONGEST_LINE is LM_EINPUT. */
int lm_read_lines(const char *path, lm_line_fn *take, void *context, struct lm_error *err);

#endif
