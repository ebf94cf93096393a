/* times.h - a moment of a trace, as a flag gives it. */
#ifndef LM_CLI_TIMES_H
#define LM_CLI_TIMES_H

#include "analysis/why/question.h"
#include "cli/cli.h"

/* "1.5s" counts from the trace's start, and a bare integer is a ts as SQL shows it. Leaves *ret
 * alone if the option was not given. */
int lm_call_moment(const struct lm_call *call, const char *option, struct lm_error *err,
		   struct lm_moment *ret);

#endif
