/* examples.h - a cause's longest piece in one trace, kept so that it can be placed without it.
 *
 * Placing needs the checkout and the build's mapping, which cost far more than a trace. So it waits
 * for the summary, and is done for the few examples that are shown.
 */
#ifndef LM_FLEET_EXAMPLES_H
#define LM_FLEET_EXAMPLES_H

#include "report/report_places.h"

/* As a cause of why.schema.json, with the origins of its sections and functions. Those share `ms`.
 * NULL when out of memory. */
json_t *lm_example_create(const struct lm_cause *cause, double ms, const struct lm_source *source);

/* Lists an object that has an example's keys in the job, which borrows from it and from the arena.
 * It comes from a file, so any key may be absent or of another type. False when out of memory. */
bool lm_example_list(json_t *example, struct lm_placing_job *job, struct lm_arena *arena);

/* Removes what only placing needed. */
void lm_example_tidy(json_t *example);

#endif
