/* typed_args.h - the arguments that a program adds to track events as protobuf fields of its own.
 *
 * Only a descriptor in the trace says what such a field is called and how to read it. Descriptors
 * are taken while the trace is opened, and any thread may read by them afterwards. A zeroed struct
 * knows no type.
 */
#ifndef LM_PROTO_TYPED_ARGS_H
#define LM_PROTO_TYPED_ARGS_H

#include "read/source.h"

/* A field of a message, or a value of an enum. */
struct lm_typed_field {
	lm_str name;
	lm_str type_name, scope; /* the first is sought from the second outwards */
	uint8_t type;		 /* as FieldDescriptorProto numbers them */
	bool is_repeated;
};

struct lm_typed_use {
	uint32_t number;
	int64_t count;
};

struct lm_proto_types {
	LM_VEC(struct lm_typed_field) fields;
	struct lm_map field_ids; /* by the full name of their type, and their number */
	LM_VEC(struct lm_typed_use) uses;
	struct lm_map use_ids;
	bool failed;
};

void lm_proto_types_deinit(struct lm_proto_types *types);

/* Whether a field of a track event is a typed argument: an extension, or one of Chrome's. */
static inline bool lm_is_typed_arg(uint32_t number)
{
	const uint64_t of_chrome =
		0x3full << 24 | 1ull << 32 | 1ull << 35 | 0xfull << 38 | 1ull << 43 | 3ull << 49;
	return number >= 1000 || (number < 64 && of_chrome >> number & 1);
}

/* Takes an ExtensionDescriptor message. */
void lm_proto_types_add(struct lm_proto_types *types, struct lm_source *source,
			struct lm_span message);

/* Notes that a track event has this field; the last call counts those without a descriptor. */
void lm_proto_types_use(struct lm_proto_types *types, uint32_t number);
void lm_proto_types_finish(const struct lm_proto_types *types, struct lm_source *source);

void lm_proto_put_typed_args(const struct lm_proto_types *types, struct lm_strings *strings,
			     struct lm_span track_event, struct lm_arg_list *out);

#endif
