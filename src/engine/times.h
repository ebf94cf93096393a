/* times.h - flags that give a time in a trace. */
#ifndef LM_ENGINE_TIMES_H
#define LM_ENGINE_TIMES_H

#include "engine/call.h"
#include "model/moment.h"

/* "1.5s" counts from the trace's start, and a bare integer is a ts as SQL shows it. Leaves *ret
 * alone if the option was not given. */
int lm_call_moment(const struct lm_call *call, const char *option, struct lm_error *err,
		   struct lm_moment *ret);

#endif
