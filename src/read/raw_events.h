/* raw_events.h - kernel events as the kernel stores them, in a ring page or in a perf sample.
 *
 * A file brings its kernel's format of every event, and uses few. So each is parsed, and bound to
 * its rule, when a record first has it. One thread at a time, but for lm_raw_events_args.
 */
#ifndef LM_RAW_EVENTS_H
#define LM_RAW_EVENTS_H

#include <pthread.h>

#include "read/kernel.h"
#include "ring/format_table.h"
#include "ring/kernel_addresses.h"

/* Zero it, and set the first four members. */
struct lm_raw_events {
	struct lm_source *source;
	struct lm_ring_layout layout; /* for the word size and the byte order */
	struct lm_addresses addresses;
	unsigned kernel; /* its version, or 0 */

	LM_VEC(struct lm_span) texts; /* of the formats */
	struct lm_map unparsed;	      /* positions of those, by ID */
	struct lm_formats formats;
	LM_VEC(struct lm_raw_binding) bindings; /* one for each format */
	struct lm_map states;			/* the letters, by the bits of prev_state */
	struct lm_buf text;
	struct lm_arena scratch;
	pthread_mutex_t args_lock;
	bool failed;
};

void lm_raw_events_deinit(struct lm_raw_events *events);

/* Adds the text of a `format` file, which is borrowed. */
void lm_raw_events_describe(struct lm_raw_events *events, struct lm_span text);

/* NULL if no format describes the record. It lasts until the next call. */
const struct lm_event_format *lm_raw_events_format(struct lm_raw_events *events,
						   struct lm_span record);

/* Emits what the record means. *origin has the time, the CPU, the arguments and the comm, and
 * gains the rest. */
void lm_raw_events_emit(struct lm_raw_events *events, struct lm_kernel_decoder *decoder,
			const struct lm_event_format *format, struct lm_span record,
			struct lm_event *origin);

void lm_raw_events_args(struct lm_raw_events *events, struct lm_span record,
			struct lm_arg_list *out);

/* Whether memory has run out in any of these. */
bool lm_raw_events_failed(const struct lm_raw_events *events);

#endif
