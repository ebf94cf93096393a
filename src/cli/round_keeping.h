/* round_keeping.h - what a command recorded or analysed, kept as a round of the open hunt.
 *
 * Without an open hunt these do nothing. A failure is a warning: it never changes a result.
 */
#ifndef LM_CLI_ROUND_KEEPING_H
#define LM_CLI_ROUND_KEEPING_H

#include "engine/engine.h"

/* `paths` has one on each line. `scenario` may be NULL. */
void lm_keep_recorded(const struct lm_call *call, struct lm_span paths, const char *scenario);

/* After `why` or `analyze`. The first has no report of its own, so one is made if the round lacks
 * it, from the request's cache. */
void lm_keep_answered(const struct lm_engine_request *request, struct lm_reply *reply);

#endif
