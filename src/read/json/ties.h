/* ties.h - the order of JSON events that have the same time.
 *
 * Writers put a complete event out when it ends, so after its children. Among one thread's events
 * of one time, the others stay as written, and complete events go between them: after the ends
 * of earlier slices, and among the begins from the longest slice down.
 */
#ifndef LM_JSON_TIES_H
#define LM_JSON_TIES_H

#include "read/emit.h"
#include "read/source.h"

/* Some writers put a begin out only together with its end, so after the slices inside it. Where
 * such begins have one time, this puts the longest first. The backlogs must be closed. False when
 * out of memory. */
bool lm_json_order_pairs(struct lm_backlog *backlogs, size_t count);

/* Gives each begin the `dur` that its end will make it, for the function below. The backlogs must
 * be closed. False when out of memory. */
bool lm_json_measure_begins(struct lm_backlog *backlogs, size_t count);

/* Like lm_backlog_deliver, with ties in that order. */
int lm_json_deliver_untied(struct lm_backlog *backlogs, size_t count, struct lm_source *source,
			   struct lm_sink *sink, struct lm_error *err);

#endif
