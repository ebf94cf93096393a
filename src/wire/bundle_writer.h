/* bundle_writer.h - gathering one CPU's kernel events into the bundles of a Perfetto trace.
 *
 * Add events in time order, and flush whenever the bundle is full. A zeroed struct
 * with `cpu` set is an empty bundle.
 */
#ifndef LM_BUNDLE_WRITER_H
#define LM_BUNDLE_WRITER_H

#include "wire/ftrace_schema.h"
#include "wire/packet_writer.h"

#define LM_COMPACT_FIELDS 13

struct lm_bundle_writer {
	uint32_t cpu;
	bool lost_events;
	int64_t complete_from; /* readers only list what any CPU has from before this; or 0 */

	struct lm_buf events;
	size_t event, body; /* of the open event */
	bool is_generic;

	struct lm_buf compact[LM_COMPACT_FIELDS]; /* by field number in CompactSched */
	uint32_t comm_count;
	int64_t last_switch, last_waking;
	bool lacks_flags;
};

void lm_bundle_deinit(struct lm_bundle_writer *bundle);

/* Viewers understand an event only under the number that its schema has. Without one it goes by
 * `name`. Negative flags are unknown. */
void lm_bundle_begin_event(struct lm_bundle_writer *bundle, int64_t ts, int32_t tid,
			   int common_flags, const struct lm_ftrace_schema *schema,
			   struct lm_span name);
void lm_bundle_end_event(struct lm_bundle_writer *bundle);

/* A field of the open event, with its number in the schema. With 0 it goes by its name. */
void lm_bundle_put_text(struct lm_bundle_writer *bundle, uint32_t number, struct lm_span name,
			struct lm_span value);
void lm_bundle_put_number(struct lm_bundle_writer *bundle, uint32_t number, struct lm_span name,
			  int64_t value, bool is_signed);

/* A switch or a waking in a few bytes. Readers infer who ran from the CPU's previous switch. */
struct lm_compact_sched {
	int64_t ts;
	int32_t tid, prio; /* of the thread that runs next, or is woken */
	uint32_t comm;	   /* from lm_bundle_add_comm; a flush ends its use */
	int64_t prev_state;
	int32_t target_cpu;
	int common_flags; /* of a waking; negative if unknown */
};

uint32_t lm_bundle_add_comm(struct lm_bundle_writer *bundle, struct lm_span comm);
void lm_bundle_add_switch(struct lm_bundle_writer *bundle, const struct lm_compact_sched *event);
void lm_bundle_add_waking(struct lm_bundle_writer *bundle, const struct lm_compact_sched *event);

size_t lm_bundle_size(const struct lm_bundle_writer *bundle);
bool lm_bundle_is_full(const struct lm_bundle_writer *bundle);

/* Appends a packet, unless there is nothing to say, and empties the bundle. If memory ran out
 * while it was filled, the writer's bytes are marked as failed. */
void lm_bundle_flush(struct lm_bundle_writer *bundle, struct lm_packet_writer *writer);

#endif
