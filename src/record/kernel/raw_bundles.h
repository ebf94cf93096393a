/* raw_bundles.h - the kernel's records as the events of a Perfetto trace.
 *
 * Viewers understand an event only under its own field number, so one that Perfetto's schema has
 * goes by that. Any other goes by name, and so does each field that a schema lacks.
 */
#ifndef LM_RECORD_BUNDLES_H
#define LM_RECORD_BUNDLES_H

#include "record/kernel/replay.h"
#include "wire/bundle_writer.h"

struct lm_bundles {
	struct lm_replay *replay;
	struct lm_packet_writer *packets;
	struct lm_bundle_writer *by_cpu;
	size_t cpu_count;
	struct lm_binding *bindings; /* one for each format */
	struct lm_map symbols;	     /* the interned id of each function, by where its name is */
	struct lm_buf text;
	struct lm_arena arena;
};

/* False when out of memory. Call deinit whatever the result. */
bool lm_bundles_init(struct lm_bundles *bundles, struct lm_replay *replay,
		     struct lm_packet_writer *packets);
void lm_bundles_deinit(struct lm_bundles *bundles);

/* Adds the replay's current item. Running out of memory marks the packets as failed. */
void lm_bundles_add(struct lm_bundles *bundles);

void lm_bundles_flush(struct lm_bundles *bundles);

#endif
