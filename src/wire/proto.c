#include "wire/proto.h"

const char *lm_pb_long_varint(const char *at, const char *end, uint64_t *ret)
{
	uint64_t value = 0;
	for (unsigned shift = 0; at != end && shift < 64; shift += 7) {
		value |= (uint64_t)(*at & 0x7f) << shift;
		if (!(*at++ & 0x80)) {
			*ret = value;
			return at;
		}
	}
	return NULL;
}

bool lm_pb_read(struct lm_span message, struct lm_pb_record *ret)
{
	uint64_t present = 0, is_number = 0, is_repeated = 0;
	struct lm_pb pb = lm_pb_open(message);
	for (struct lm_pb_field field; lm_pb_next(&pb, &field);) {
		if (field.number >= LM_PB_RECORD_FIELDS)
			continue;
		uint64_t bit = (uint64_t)1 << field.number;
		is_repeated |= present & bit;
		present |= bit;
		if (field.type == LM_PB_BYTES) {
			is_number &= ~bit;
			ret->starts[field.number] = field.bytes.at;
			ret->values[field.number] = field.bytes.size;
		} else {
			is_number |= bit;
			ret->values[field.number] = field.value;
		}
	}
	ret->present = present;
	ret->is_number = is_number;
	ret->is_repeated = is_repeated;
	return lm_pb_done(&pb);
}

bool lm_pb_find(struct lm_pb *pb, uint32_t number, struct lm_pb_field *field)
{
	while (lm_pb_next(pb, field))
		if (field->number == number)
			return true;
	return false;
}

struct lm_span lm_pb_child(struct lm_span message, uint32_t number)
{
	struct lm_pb pb = lm_pb_open(message);
	struct lm_pb_field field;
	return lm_pb_find(&pb, number, &field) ? field.bytes : (struct lm_span){ 0 };
}

struct lm_pb_list lm_pb_list_open(struct lm_span message, uint32_t number, enum lm_pb_type type)
{
	return (struct lm_pb_list){ .message = lm_pb_open(message),
				    .number = number,
				    .type = type };
}

struct lm_pb_list lm_pb_record_list(const struct lm_pb_record *record, struct lm_span message,
				    uint32_t number, enum lm_pb_type type)
{
	if (record->is_repeated >> number & 1)
		return lm_pb_list_open(message, number, type);
	struct lm_span packed = lm_pb_bytes(record, number);
	return (struct lm_pb_list){ .packed = lm_pb_open(packed),
				    .type = type,
				    .has_single = lm_pb_has(record, number) && !packed.at,
				    .single = lm_pb_uint(record, number) };
}

size_t lm_pb_list_take(struct lm_pb_list *list, uint64_t *out, size_t most)
{
	size_t count = 0, width = list->type == LM_PB_FIXED64 ? 8 : 4;
	if (list->has_single && most) {
		list->has_single = false;
		out[count++] = list->single;
	}
	for (struct lm_pb_field field;; list->packed = lm_pb_open(field.bytes)) {
		struct lm_pb packed = list->packed;
		if (list->type == LM_PB_VARINT)
			while (count < most && lm_pb_varint(&packed, &out[count]))
				count++;
		else
			while (count < most && lm_pb_fixed(&packed, width, &out[count]))
				count++;
		list->packed = packed;
		if (count == most || lm_pb_done(&list->message) ||
		    !lm_pb_find(&list->message, list->number, &field))
			return count;
		if (field.type != LM_PB_BYTES)
			out[count++] = field.value;
	}
}
