/* kernel_fields.h - a kernel event's fields by name.
 *
 * Most events have a number of their own, and a schema names their fields: a built-in one, or one
 * that the trace brings. A generic event names itself and each of its fields.
 */
#ifndef LM_PROTO_KERNEL_FIELDS_H
#define LM_PROTO_KERNEL_FIELDS_H

#include "read/proto/reader.h"
#include "wire/ftrace_schema.h"

/* An FtraceEvent message, taken apart. */
struct lm_kernel_message {
	uint64_t ts; /* UINT64_MAX if it has none */
	int32_t tid;
	uint8_t common_flags;
	bool has_flags;
	uint32_t number; /* 0 if it holds no event */
	struct lm_span body;
};

LM_ALWAYS_INLINE struct lm_kernel_message lm_kernel_message_open(struct lm_span bytes)
{
	struct lm_kernel_message message = { .ts = UINT64_MAX };
	struct lm_pb pb = lm_pb_open(bytes);
	uint64_t tid;
	if (lm_pb_expect(&pb, 1, &message.ts) && lm_pb_expect(&pb, 2, &tid))
		message.tid = (int32_t)tid;
	for (struct lm_pb_field field; lm_pb_next(&pb, &field);) {
		if (field.type == LM_PB_BYTES) {
			message.number = field.number;
			message.body = field.bytes;
		} else if (field.number == 1 && message.ts == UINT64_MAX) {
			message.ts = field.value;
		} else if (field.number == 2) {
			message.tid = (int32_t)field.value;
		} else if (field.number == 5) {
			message.common_flags = (uint8_t)field.value;
			message.has_flags = true;
		}
	}
	return message;
}

/* NULL for a generic event, and for one newer than the built-in schemas. */
const struct lm_ftrace_schema *lm_proto_schema(const struct lm_proto_reader *reader,
					       uint32_t number);

/* The fields of the event at this offset. */
struct lm_span lm_proto_kernel_event_body(const struct lm_proto_reader *reader, uint64_t offset);

struct lm_named_field {
	struct lm_span name; /* absent if no schema knows it */
	uint32_t number;
	char type; /* as in lm_ftrace_field */
	int64_t value;
	struct lm_span text;
};

struct lm_named_fields {
	struct lm_pb pb;
	const struct lm_ftrace_schema *schema;
	bool is_generic;
};

struct lm_named_fields lm_named_fields_open(const struct lm_proto_reader *reader,
					    const struct lm_kernel_message *message);
bool lm_named_fields_next(struct lm_named_fields *fields, struct lm_named_field *ret);

#endif
