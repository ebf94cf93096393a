/* syncs.h - the markers by which atrace and systrace tie the kernel's clock to others. */
#ifndef LM_FTRACE_SYNCS_H
#define LM_FTRACE_SYNCS_H

#include "read/align.h"

void lm_ftrace_find_syncs(struct lm_span text, struct lm_strings *strings,
			  struct lm_clock_offsets *out);

#endif
