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

/* How many bytes the next function may look at, whatever the message's size. */
#define LM_SKIM_REACH 32

/* Takes apart a message as recorders write it: a time, a tid, perhaps flags, and the event. Nothing
 * is checked until the end, where the event must end with the message. False for any other. */
LM_ALWAYS_INLINE bool lm_kernel_message_skim(struct lm_span bytes, struct lm_kernel_message *ret)
{
	const char *at = bytes.at;
	if (*at != 1 << 3 || !lm_pb_word_varint(lm_load64(at + 1), &at, &ret->ts) ||
	    *++at != 2 << 3)
		return false;
	uint64_t tid;
	if (!lm_pb_word_varint(lm_load32(at + 1) | UINT64_MAX << 32, &at, &tid))
		return false;
	ret->tid = (int32_t)tid;
	const unsigned char *rest = (const unsigned char *)at + 1;
	ret->has_flags = rest[0] == 5 << 3 && rest[1] < 0x80;
	ret->common_flags = ret->has_flags ? rest[1] : 0;
	rest += 2 * ret->has_flags;

	uint32_t is_long = rest[0] >> 7,
		 tag = (rest[0] & 0x7fu) | ((uint32_t)rest[1] << 7 & -is_long);
	rest += 1 + is_long;
	uint32_t size = rest[0] & 0x7fu;
	if (rest[0] >= 0x80 && lm_load32((const char *)rest) >> 8 != 0x008080)
		return false;
	ret->number = tag >> 3;
	ret->body = (struct lm_span){ (const char *)rest + (rest[0] >= 0x80 ? 4 : 1), size };
	return (tag & (7 | 1 << 14)) == LM_PB_BYTES && ret->number &&
	       (size_t)(ret->body.at - bytes.at) + size == bytes.size;
}

static inline struct lm_kernel_message lm_kernel_message_open(struct lm_span bytes)
{
	struct lm_kernel_message message = { .ts = UINT64_MAX };
	struct lm_pb pb = lm_pb_open(bytes);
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

/* Takes a message that holds a name and a value. */
struct lm_named_field lm_named_field_read(struct lm_span message);

struct lm_named_fields {
	struct lm_pb pb;
	const struct lm_ftrace_schema *schema;
	bool is_generic;
	const char *cursor; /* in the schema, just after `known` */
	struct lm_ftrace_field known;
};

struct lm_named_fields lm_named_fields_open(const struct lm_proto_reader *reader,
					    const struct lm_kernel_message *message);
bool lm_named_fields_next(struct lm_named_fields *fields, struct lm_named_field *ret);

#endif
