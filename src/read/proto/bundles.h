/* bundles.h - the layout of a bundle of kernel events. */
#ifndef LM_PROTO_BUNDLES_H
#define LM_PROTO_BUNDLES_H

#include "read/event.h"
#include "wire/proto.h"

enum lm_bundle_field {
	LM_BUNDLE_CPU = 1,
	LM_BUNDLE_EVENT = 2,
	LM_BUNDLE_LOST_EVENTS = 3,
	LM_BUNDLE_COMPACT = 4,
	LM_BUNDLE_CLOCK = 5,
	LM_BUNDLE_FTRACE_TIME = 6,
	LM_BUNDLE_BOOT_TIME = 7,
	LM_BUNDLE_LAST_READ = 9,
	LM_BUNDLE_PREVIOUS_END = 10,
	LM_BUNDLE_DESCRIPTOR = 11,
};

/* Compact sched holds each field of its events as a list of its own. Times are deltas. */
enum lm_compact_field {
	LM_SWITCH_TIME = 1,
	LM_SWITCH_PREV_STATE = 2,
	LM_SWITCH_NEXT_PID = 3,
	LM_SWITCH_NEXT_PRIO = 4,
	LM_COMPACT_COMM = 5,
	LM_SWITCH_NEXT_COMM = 6,
	LM_WAKING_TIME = 7,
	LM_WAKING_PID = 8,
	LM_WAKING_TARGET_CPU = 9,
	LM_WAKING_PRIO = 10,
	LM_WAKING_COMM = 11,
	LM_WAKING_FLAGS = 12,
};

struct lm_time_range {
	int64_t earliest, latest; /* the latest is negative if it is empty */
	uint32_t count;
};

/* A bundle's own fields, and the times of its events. */
struct lm_bundle_summary {
	uint64_t numbers[LM_BUNDLE_DESCRIPTOR];
	uint32_t present; /* one bit per field number */
	int64_t faults;
	struct lm_span compact;
	struct lm_time_range events, switches, wakings;
};

void lm_bundle_summarize(struct lm_span bundle, struct lm_bundle_summary *ret);

/* By field number, the stretch of a CompactSched message that holds the field. */
struct lm_compact {
	struct lm_pb fields[LM_WAKING_FLAGS + 1];
};

/* How many values of a list are unpacked at once. */
#define LM_COMPACT_STEP 128

void lm_compact_open(struct lm_span message, struct lm_compact *ret);

static inline struct lm_pb_list lm_compact_list(const struct lm_compact *compact, uint32_t number)
{
	return (struct lm_pb_list){ compact->fields[number], .number = number };
}

/* lm_pb_next, with the usual case of an event first. */
LM_ALWAYS_INLINE bool lm_bundle_next(struct lm_pb *pb, struct lm_pb_field *field)
{
	field->number = LM_BUNDLE_EVENT;
	return LM_LIKELY(lm_pb_expect_bytes(pb, LM_BUNDLE_EVENT, &field->bytes)) ||
	       lm_pb_next(pb, field);
}

/* Negative if the event has no time, or an impossible one. Recorders write it first. */
LM_ALWAYS_INLINE int64_t lm_kernel_event_time(struct lm_span event)
{
	uint64_t ts;
	if (LM_LIKELY(event.size > sizeof(ts) && *event.at == 1 << 3 &&
		      lm_pb_word_varint(lm_load64(event.at + 1), &(const char *){ event.at }, &ts)))
		return (int64_t)ts;
	struct lm_pb pb = lm_pb_open(event);
	struct lm_pb_field field;
	return lm_pb_find(&pb, 1, &field) && field.value <= LM_LATEST_TIME ? (int64_t)field.value
									   : -1;
}

#endif
