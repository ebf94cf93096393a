/* filters.h - the settings by which a kernel leaves out some of the events that are enabled.
 *
 * Nothing in a trace shows that they were in force: it reads as if the threads had not run.
 */
#ifndef LM_FILTERS_H
#define LM_FILTERS_H

#include "record/kernel/tracing.h"

/* Lifts those on pids, on CPUs and on the chosen events until the changes are undone, or warns of
 * each if the request is to keep them. */
int lm_filters_lift(struct lm_tracing *tracing, struct lm_error *err);

#endif
