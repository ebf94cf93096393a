#include "read/proto/typed_args.h"

#include "base/places.h"
#include "read/container/inflate.h"
#include "wire/proto.h"

#define TRACK_EVENT ".perfetto.protos.TrackEvent"
#define DEEPEST_MESSAGE 32
#define LONGEST_NAME 512
#define LARGEST_DESCRIPTORS ((size_t)64 << 20)

/* In `field_ids`, says that the type exists. */
#define ITSELF UINT64_MAX

enum field_type {
	DOUBLE = 1,
	FLOAT,
	INT64,
	UINT64,
	INT32,
	FIXED64,
	FIXED32,
	BOOL,
	STRING,
	MESSAGE = 11,
	BYTES,
	UINT32,
	ENUM,
	SFIXED32,
	SFIXED64,
	SINT32,
	SINT64,
};

void lm_proto_types_deinit(struct lm_proto_types *types)
{
	lm_vec_deinit(&types->fields);
	lm_map_deinit(&types->field_ids);
	lm_vec_deinit(&types->uses);
	lm_map_deinit(&types->use_ids);
}

static void add_entry(struct lm_proto_types *types, lm_str owner, uint64_t number,
		      struct lm_typed_field field)
{
	types->failed |=
		!lm_vec_append(&types->fields, field) ||
		!lm_map_put(&types->field_ids, owner, number, (uint32_t)types->fields.count - 1);
}

/* An extension belongs to the message that it extends, and not to the one around it. */
static void add_fields(struct lm_proto_types *types, struct lm_strings *strings, lm_str scope,
		       struct lm_span message, uint32_t list)
{
	enum {
		NAME = 1,
		EXTENDED,
		NUMBER,
		LABEL,
		TYPE,
		TYPE_NAME,
		REPEATED = 3
	};
	struct lm_pb_field entry;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, list, &entry);) {
		struct lm_pb_record record;
		lm_pb_read(entry.bytes, &record);
		struct lm_span extended = lm_pb_bytes(&record, EXTENDED);
		if (lm_span_is(extended, "TrackEvent") ||
		    lm_span_ends(extended, "protos.TrackEvent"))
			extended = lm_span_of(TRACK_EVENT);
		struct lm_typed_field field = {
			lm_intern(strings, lm_pb_bytes(&record, NAME)),
			lm_intern(strings, lm_pb_bytes(&record, TYPE_NAME)),
			scope,
			(uint8_t)lm_pb_uint(&record, TYPE),
			lm_pb_uint(&record, LABEL) == REPEATED,
		};
		/* Each value's key has a copy of the name. */
		if (field.name && lm_pb_bytes(&record, NAME).size <= LONGEST_NAME &&
		    lm_pb_bytes(&record, TYPE_NAME).size <= 2 * LONGEST_NAME)
			add_entry(types, extended.at ? lm_intern(strings, extended) : scope,
				  lm_pb_uint(&record, NUMBER), field);
	}
}

/* The full name of a message or an enum; LM_STR_NULL if it is too long. */
static lm_str add_type(struct lm_proto_types *types, struct lm_strings *strings, lm_str scope,
		       struct lm_span descriptor)
{
	struct lm_span outer = lm_str_span(strings, scope), name = lm_pb_child(descriptor, 1);
	if (outer.size + name.size > LONGEST_NAME)
		return LM_STR_NULL;
	lm_str full = lm_intern_printf(strings, "%.*s.%.*s", LM_SPAN_ARG(outer), LM_SPAN_ARG(name));
	types->failed |= !lm_map_put(&types->field_ids, full, ITSELF, 0);
	return full;
}

/* A file and a message list the same things under different numbers. Each level lengthens the
 * name, which bounds the depth. */
static void add_scope(struct lm_proto_types *types, struct lm_strings *strings, lm_str scope,
		      struct lm_span descriptor, bool is_file)
{
	const uint32_t messages = is_file ? 4 : 3, enums = messages + 1;
	if (!is_file)
		add_fields(types, strings, scope, descriptor, 2);
	add_fields(types, strings, scope, descriptor, is_file ? 7 : 6);
	struct lm_pb_field inner, value;
	for (struct lm_pb pb = lm_pb_open(descriptor); lm_pb_next(&pb, &inner);) {
		lm_str name = inner.number == messages || inner.number == enums
				      ? add_type(types, strings, scope, inner.bytes)
				      : LM_STR_NULL;
		if (name && inner.number == messages)
			add_scope(types, strings, name, inner.bytes, false);
		for (struct lm_pb values = lm_pb_open(inner.bytes);
		     name && inner.number == enums && lm_pb_find(&values, 2, &value);) {
			struct lm_pb_record record;
			lm_pb_read(value.bytes, &record);
			add_entry(types, name, (uint32_t)lm_pb_uint(&record, 2),
				  (struct lm_typed_field){
					  lm_intern(strings, lm_pb_bytes(&record, 1)) });
		}
	}
}

void lm_proto_types_add(struct lm_proto_types *types, struct lm_source *source,
			struct lm_span message)
{
	struct lm_span files = lm_pb_child(message, 1), packed = lm_pb_child(message, 2);
	struct lm_buf unpacked = { 0 };
	if (packed.at) {
		types->failed |=
			lm_inflate(packed, LARGEST_DESCRIPTORS, &unpacked) == LM_INFLATE_NO_MEMORY;
		files = lm_buf_span(&unpacked);
	}
	struct lm_pb_field file;
	for (struct lm_pb pb = lm_pb_open(files); lm_pb_find(&pb, 1, &file);) {
		struct lm_span package = lm_pb_child(file.bytes, 2);
		lm_str scope = lm_intern_printf(source->strings, "%s%.*s", package.size ? "." : "",
						LM_SPAN_ARG(package));
		if (package.size < LONGEST_NAME)
			add_scope(types, source->strings, scope, file.bytes, true);
	}
	lm_buf_deinit(&unpacked);
}

void lm_proto_types_use(struct lm_proto_types *types, uint32_t number)
{
	uint32_t at = lm_vec_place(&types->use_ids, number, 0, &types->uses, { number });
	if (!(types->failed |= at == LM_NONE))
		types->uses.items[at].count++;
}

static const struct lm_typed_field *field_of(const struct lm_proto_types *types, lm_str owner,
					     uint32_t number)
{
	uint32_t at = lm_map_get(&types->field_ids, owner, number);
	return at == LM_NONE || !owner ? NULL : &types->fields.items[at];
}

void lm_proto_types_finish(const struct lm_proto_types *types, struct lm_source *source)
{
	lm_str event = lm_strings_find(source->strings, lm_span_of(TRACK_EVENT));
	lm_vec_for_each(const struct lm_typed_use, use, &types->uses)
		if (!field_of(types, event, use->number))
			lm_stats_add(&source->stats, LM_STAT_UNREAD_ARGS, (int32_t)use->number,
				     use->count);
}

struct typed_walk {
	const struct lm_proto_types *types;
	struct lm_strings *strings;
	struct lm_arg_list *out;
	struct lm_buf key, name;
	int depth;
};

static lm_str type_of(struct typed_walk *walk, const struct lm_typed_field *field)
{
	struct lm_span name = lm_str_span(walk->strings, field->type_name);
	struct lm_span scope = lm_str_span(walk->strings, field->scope);
	if (lm_span_starts(name, "."))
		return field->type_name;
	for (const char *dot = lm_span_end(scope); dot; dot = memrchr(scope.at, '.', scope.size)) {
		scope = lm_span_between(scope.at, dot);
		walk->name.size = 0;
		lm_buf_printf(&walk->name, "%.*s.%.*s", LM_SPAN_ARG(scope), LM_SPAN_ARG(name));
		lm_str full = lm_strings_find(walk->strings, lm_buf_span(&walk->name));
		if (full && lm_map_get(&walk->types->field_ids, full, ITSELF) != LM_NONE)
			return full;
	}
	return LM_STR_NULL;
}

static void put_number(struct typed_walk *walk, const struct lm_typed_field *field, uint64_t bits)
{
	struct lm_span key = lm_buf_span(&walk->key);
	uint8_t type = field->type;
	const struct lm_typed_field *value =
		type == ENUM ? field_of(walk->types, type_of(walk, field), (uint32_t)bits) : NULL;
	if (value && value->name)
		lm_arg_put_text(walk->out, key, LM_ARG_STRING,
				lm_str_span(walk->strings, value->name));
	else if (type == DOUBLE || type == FLOAT)
		lm_arg_put_real(walk->out, key,
				type == FLOAT ? lm_pb_float(bits) : lm_pb_double(bits));
	else if (type == BOOL)
		lm_arg_put_integer(walk->out, key, LM_ARG_BOOL, bits != 0);
	else if (type == UINT64 || type == UINT32 || type == FIXED64 || type == FIXED32)
		lm_arg_put_integer(walk->out, key, LM_ARG_UINT, (int64_t)bits);
	else if (type == SINT32 || type == SINT64)
		lm_arg_put_integer(walk->out, key, LM_ARG_INT,
				   (int64_t)(bits >> 1 ^ (0 - (bits & 1))));
	else
		lm_arg_put_integer(walk->out, key, LM_ARG_INT,
				   type == INT64 || type == SFIXED64 ? (int64_t)bits
								     : (int32_t)bits);
}

/* Makes the key that of a field's next value. `counts` has how many it had so far. */
static void name_value(struct typed_walk *walk, size_t parent, const struct lm_typed_field *field,
		       struct lm_map *counts)
{
	walk->key.size = LM_MIN(parent, walk->key.size);
	lm_buf_puts(&walk->key, parent ? "." : "");
	lm_buf_append(&walk->key, lm_str_span(walk->strings, field->name));
	if (!field->is_repeated)
		return;
	uint32_t position = lm_map_get(counts, field->name, 0) + 1;
	lm_buf_printf(&walk->key, "[%u]", position);
	walk->out->failed |= !lm_map_put(counts, field->name, 0, position);
}

static bool next_packed(struct lm_pb *pb, uint8_t type, uint64_t *ret)
{
	return type == DOUBLE || type == FIXED64 || type == SFIXED64  ? lm_pb_fixed(pb, 8, ret)
	       : type == FLOAT || type == FIXED32 || type == SFIXED32 ? lm_pb_fixed(pb, 4, ret)
								      : lm_pb_varint(pb, ret);
}

static void put_message(struct typed_walk *walk, lm_str type, struct lm_span message)
{
	size_t parent = walk->key.size;
	struct lm_map counts = { 0 };
	struct lm_pb_field value;
	walk->depth++;
	for (struct lm_pb pb = lm_pb_open(message);
	     walk->depth <= DEEPEST_MESSAGE && lm_pb_next(&pb, &value);) {
		const struct lm_typed_field *field = field_of(walk->types, type, value.number);
		if (!field || !field->name || (walk->depth == 1 && !lm_is_typed_arg(value.number)))
			continue;
		if (value.bytes.at && field->type != MESSAGE && field->type != STRING &&
		    field->type != BYTES) {
			struct lm_pb packed = lm_pb_open(value.bytes);
			for (uint64_t bits; next_packed(&packed, field->type, &bits);) {
				name_value(walk, parent, field, &counts);
				put_number(walk, field, bits);
			}
			continue;
		}
		name_value(walk, parent, field, &counts);
		if (!value.bytes.at) {
			put_number(walk, field, value.value);
		} else if (field->type == MESSAGE) {
			put_message(walk, type_of(walk, field), value.bytes);
		} else {
			walk->name.size = 0;
			lm_buf_printf(&walk->name, "<bytes size=%zu>", value.bytes.size);
			lm_arg_put_text(walk->out, lm_buf_span(&walk->key), LM_ARG_STRING,
					field->type == BYTES ? lm_buf_span(&walk->name)
							     : value.bytes);
		}
	}
	walk->depth--;
	lm_map_deinit(&counts);
}

void lm_proto_put_typed_args(const struct lm_proto_types *types, struct lm_strings *strings,
			     struct lm_span track_event, struct lm_arg_list *out)
{
	if (!types->fields.count)
		return;
	struct typed_walk walk = { types, strings, out };
	put_message(&walk, lm_strings_find(strings, lm_span_of(TRACK_EVENT)), track_event);
	out->failed |= walk.key.failed || walk.name.failed;
	lm_buf_deinit(&walk.key);
	lm_buf_deinit(&walk.name);
}
