/* trace_processor.h - the command line of Perfetto's trace_processor_shell, which the program takes
 * when it is called through the link lagmap-trace-processor. */
#ifndef LM_TRACE_PROCESSOR_H
#define LM_TRACE_PROCESSOR_H

#include "base/error.h"

#define LM_TRACE_PROCESSOR "lagmap-trace-processor"

/* The words of lagmap's own command line that do the same. They point into the given ones. */
struct lm_translation {
	int argc;
	char *argv[10];
};

int lm_trace_processor_translate(int argc, char **argv, struct lm_error *err,
				 struct lm_translation *ret);

#endif
