#include "read/proto/kernel_fields.h"

#include <stdio.h>

const struct lm_ftrace_schema *lm_proto_schema(const struct lm_proto_reader *reader,
					       uint32_t number)
{
	uint32_t at = lm_map_get(&reader->own_schema_ids, number, 0);
	return at != LM_NONE ? &reader->own_schemas.items[at] : lm_ftrace_schema_by_number(number);
}

struct lm_named_fields lm_named_fields_open(const struct lm_proto_reader *reader,
					    const struct lm_kernel_message *message)
{
	return (struct lm_named_fields){ lm_pb_open(message->body),
					 lm_proto_schema(reader, message->number),
					 message->number == LM_GENERIC_EVENT };
}

struct lm_named_field lm_named_field_read(struct lm_span message)
{
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	return (struct lm_named_field){
		.name = lm_pb_bytes(&record, 1),
		.type = lm_pb_has(&record, 3)	? 's'
			: lm_pb_has(&record, 4) ? 'i'
						: 'u',
		.value = lm_pb_int64(&record, lm_pb_has(&record, 4) ? 4 : 5),
		.text = lm_pb_bytes(&record, 3),
	};
}

bool lm_named_fields_next(struct lm_named_fields *fields, struct lm_named_field *ret)
{
	struct lm_pb_field field;
	if (fields->is_generic ? !lm_pb_find(&fields->pb, LM_GENERIC_FIELD, &field)
			       : !lm_pb_next(&fields->pb, &field))
		return false;
	if (fields->is_generic || field.number == LM_EXTRA_FIELD) {
		*ret = lm_named_field_read(field.bytes);
		return true;
	}
	*ret = (struct lm_named_field){ .number = field.number,
					.type = 'u',
					.value = (int64_t)field.value,
					.text = field.bytes };
	/* Fields mostly come in the schema's order, so the search goes on from the one before. */
	for (int round = 0; fields->schema && round < 2; round++) {
		while (fields->cursor && lm_ftrace_schema_next(&fields->cursor, &fields->known)) {
			if (fields->known.number == field.number) {
				ret->name = fields->known.name;
				ret->type = fields->known.type;
				return true;
			}
		}
		fields->cursor = fields->schema->fields;
		fields->known.number = 0;
	}
	return true;
}

/* Bundles that waited for a clock snapshot are out of file order, and so the search may miss. */
static uint32_t state_at(const struct lm_proto_reader *reader, uint64_t offset)
{
	size_t low = 0;
	for (size_t high = reader->bundles.count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		if (reader->bundles.items[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return reader->bundles.items[low].state;
}

/* The message's length is the number in front of it. */
struct lm_span lm_proto_message_at(const struct lm_proto_reader *reader, uint64_t offset)
{
	const char *begin = reader->bytes.at + offset;
	struct lm_pb pb = { begin - 1, reader->bytes.at + reader->bytes.size };
	while (pb.at[-1] & 0x80)
		pb.at--;
	uint64_t size = 0;
	lm_pb_varint(&pb, &size);
	return (struct lm_span){ begin, LM_MIN((size_t)size, (size_t)(pb.end - begin)) };
}

/* The event's number, and a bit for each field, if those come in order and are named by numbers. */
uint64_t lm_proto_kernel_event_layout(const struct lm_proto_reader *reader, uint64_t offset)
{
	enum {
		FIELD_BITS = 44
	};
	struct lm_kernel_message message =
		lm_kernel_message_open(lm_proto_message_at(reader, offset));
	if (message.number == LM_GENERIC_EVENT || message.number >> (64 - FIELD_BITS))
		return 0;
	uint64_t present = 0;
	struct lm_pb pb = lm_pb_open(message.body);
	for (struct lm_pb_field field; lm_pb_next(&pb, &field);
	     present |= UINT64_C(1) << field.number)
		if (field.number >= FIELD_BITS || field.number == LM_EXTRA_FIELD ||
		    present >> field.number)
			return 0;
	return (uint64_t)message.number << FIELD_BITS | present;
}

struct lm_span lm_proto_kernel_event_body(const struct lm_proto_reader *reader, uint64_t offset)
{
	return lm_kernel_message_open(lm_proto_message_at(reader, offset)).body;
}

void lm_proto_kernel_event_args(const struct lm_proto_reader *reader, uint64_t offset,
				struct lm_arg_list *out)
{
	struct lm_kernel_message message =
		lm_kernel_message_open(lm_proto_message_at(reader, offset));
	struct lm_named_fields fields = lm_named_fields_open(reader, &message);
	for (struct lm_named_field field; lm_named_fields_next(&fields, &field);) {
		char unnamed[24];
		if (!field.name.at) {
			snprintf(unnamed, sizeof(unnamed), "field_%u", field.number);
			field.name = lm_span_of(unnamed);
		}
		if (field.type == 'k')
			field.text =
				lm_interned_text(&reader->sequences, state_at(reader, offset),
						 LM_INTERNED_KERNEL_SYMBOL, (uint64_t)field.value);
		if (field.text.at)
			lm_arg_put_text(out, field.name, LM_ARG_STRING, field.text);
		else
			lm_arg_put_integer(out, field.name,
					   field.type == 'i' ? LM_ARG_INT : LM_ARG_UINT,
					   field.value);
	}
}
