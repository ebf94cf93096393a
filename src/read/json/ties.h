/* ties.h - the order of JSON events that have the same time.
 *
 * Writers put a complete event out when it ends, so after its children. Among events of one time,
 * ends therefore go first, then complete events from the longest down, then the rest as written.
 * This is Perfetto's order. It also moves an end ahead of its own begin, which is counted.
 */
#ifndef LM_JSON_TIES_H
#define LM_JSON_TIES_H

#include "read/emit.h"
#include "read/source.h"

/* Like lm_backlog_deliver, with ties in that order. */
int lm_json_deliver_untied(struct lm_backlog *backlogs, size_t count, struct lm_source *source,
			   struct lm_sink *sink, struct lm_error *err);

#endif
