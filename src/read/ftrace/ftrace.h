/* ftrace.h - the reader of ftrace text: the kernel's, atrace's and trace-cmd report's, bare or
 * inside a systrace page. */
#ifndef LM_READ_FTRACE_H
#define LM_READ_FTRACE_H

#include "read/source.h"

/* Whether a tracer header or an event line comes early in the bytes, or they are an HTML page. */
bool lm_ftrace_detect(struct lm_span bytes);

lm_format_open_fn lm_ftrace_open;

#endif
