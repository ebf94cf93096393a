/* annotations.c - the arguments of a track event. */
#include "read/json/json_args.h"
#include "read/proto/reader.h"
#include "read/proto/track_event_fields.h"

#define DEEPEST_ANNOTATION 64

struct walk {
	const struct lm_sequences *sequences;
	uint32_t state;
	struct lm_buf key;
	struct lm_arg_list *out;
	size_t earlier_args; /* those of the begin, when this is an end */
	int depth;
};

typedef bool put_fn(struct walk *walk, struct lm_span message);

/* Dots and brackets in a name would read as structure. */
static void push_name(struct walk *walk, struct lm_span name)
{
	lm_buf_putc(&walk->key, '.');
	for (size_t i = 0; i < name.size; i++) {
		char c = name.at[i];
		lm_buf_putc(&walk->key, c == '.' || c == '[' || c == ']' ? '_' : c);
	}
}

/* Puts a value under the key as it has just been lengthened, and shortens it again. Like all the
 * functions of its type, it returns whether there was a value. */
static bool descend(struct walk *walk, size_t key_size, put_fn *put, struct lm_span message)
{
	bool was_put = ++walk->depth <= DEEPEST_ANNOTATION && put(walk, message);
	walk->depth--;
	walk->key.size = LM_MIN(key_size, walk->key.size);
	return was_put;
}

/* An end adds to the arrays of its begin. */
static size_t earlier_elements(const struct walk *walk)
{
	size_t count = 0;
	for (size_t i = 0; i < walk->earlier_args; i++) {
		struct lm_span key = walk->out->args.items[i].key;
		uint64_t position;
		if (key.size <= walk->key.size || key.at[walk->key.size] != '[' ||
		    !lm_span_equal((struct lm_span){ key.at, walk->key.size },
				   lm_buf_span(&walk->key)))
			continue;
		key = lm_span_after(key, walk->key.size + 1);
		if (lm_span_to_uint(lm_span_split(&key, ']'), &position))
			count = LM_MAX(count, position + 1);
	}
	return count;
}

static bool put_array(struct walk *walk, struct lm_span message, uint32_t number, put_fn *put)
{
	size_t key_size = walk->key.size, count = earlier_elements(walk);
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, number, &field);) {
		lm_buf_printf(&walk->key, "[%zu]", count);
		count += descend(walk, key_size, put, field.bytes);
	}
	return count;
}

/* Which field of a message holds a value of which type. */
struct scalar {
	unsigned field;
	enum lm_arg_type type;
};

static bool put_scalar(struct walk *walk, const struct lm_pb_record *record,
		       const struct scalar *scalars, size_t count)
{
	struct lm_span key = lm_buf_span(&walk->key);
	for (const struct scalar *at = scalars; at < scalars + count; at++) {
		if (!lm_pb_has(record, at->field))
			continue;
		uint64_t bits = lm_pb_uint(record, at->field);
		if (at->type == LM_ARG_REAL)
			lm_arg_put_real(walk->out, key, lm_pb_double(bits));
		else if (at->type == LM_ARG_JSON)
			lm_json_flatten(lm_pb_bytes(record, at->field), key, walk->out);
		else if (at->type == LM_ARG_STRING)
			lm_arg_put_text(walk->out, key, at->type, lm_pb_bytes(record, at->field));
		else
			lm_arg_put_integer(walk->out, key, at->type,
					   at->type == LM_ARG_BOOL ? bits != 0 : (int64_t)bits);
		return true;
	}
	return false;
}

/* The older form of a structured value, with a dictionary's keys and values in two lists. */
static bool put_nested(struct walk *walk, struct lm_span message)
{
	enum {
		DICTIONARY = 1,
		ARRAY = 2
	};
	static const struct scalar scalars[] = {
		{ 7, LM_ARG_BOOL }, { 5, LM_ARG_INT }, { 6, LM_ARG_REAL }, { 8, LM_ARG_STRING }
	};
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	if (lm_pb_uint(&record, 1) == ARRAY)
		return put_array(walk, message, 4, put_nested);
	if (lm_pb_uint(&record, 1) != DICTIONARY)
		return put_scalar(walk, &record, scalars, LM_COUNT(scalars));

	size_t key_size = walk->key.size;
	struct lm_pb keys = lm_pb_open(message), values = keys;
	for (struct lm_pb_field key, value;
	     lm_pb_find(&keys, 2, &key) && lm_pb_find(&values, 3, &value);) {
		push_name(walk, key.bytes);
		descend(walk, key_size, put_nested, value.bytes);
	}
	return true;
}

static bool put_annotation(struct walk *walk, struct lm_span message);

static void put_named(struct walk *walk, struct lm_span message, uint32_t number)
{
	size_t key_size = walk->key.size;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, number, &field);) {
		struct lm_pb_record record;
		lm_pb_read(field.bytes, &record);
		struct lm_span name = lm_pb_uint(&record, 1)
					      ? lm_interned_text(walk->sequences, walk->state,
								 LM_INTERNED_ANNOTATION_NAME,
								 lm_pb_uint(&record, 1))
					      : lm_pb_bytes(&record, 10);
		if (!name.at)
			continue;
		push_name(walk, name);
		descend(walk, key_size, put_annotation, field.bytes);
	}
}

static bool put_annotation(struct walk *walk, struct lm_span message)
{
	enum {
		NESTED = 8,
		ENTRIES = 11,
		ELEMENTS = 12,
		TEXT_ID = 17
	};
	static const struct scalar scalars[] = {
		{ 2, LM_ARG_BOOL },   { 3, LM_ARG_UINT },    { 4, LM_ARG_INT },	 { 5, LM_ARG_REAL },
		{ 6, LM_ARG_STRING }, { 7, LM_ARG_POINTER }, { 9, LM_ARG_JSON },
	};
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	if (lm_pb_has(&record, ENTRIES)) {
		put_named(walk, message, ENTRIES);
		return true;
	}
	if (lm_pb_has(&record, ELEMENTS))
		return put_array(walk, message, ELEMENTS, put_annotation);
	if (lm_pb_has(&record, NESTED))
		return put_nested(walk, lm_pb_bytes(&record, NESTED));
	if (!lm_pb_has(&record, TEXT_ID))
		return put_scalar(walk, &record, scalars, LM_COUNT(scalars));
	struct lm_span text =
		lm_interned_text(walk->sequences, walk->state, LM_INTERNED_ANNOTATION_TEXT,
				 lm_pb_uint(&record, TEXT_ID));
	if (text.at)
		lm_arg_put_text(walk->out, lm_buf_span(&walk->key), LM_ARG_STRING, text);
	return text.at;
}

static void put_location(struct walk *walk, const char *prefix, struct lm_span location)
{
	static const struct {
		const char *name;
		struct scalar scalar;
	} parts[] = { { "file_name", { 2, LM_ARG_STRING } },
		      { "function_name", { 3, LM_ARG_STRING } },
		      { "line_number", { 4, LM_ARG_UINT } } };
	struct lm_pb_record record;
	lm_pb_read(location, &record);
	for (size_t i = 0; i < LM_COUNT(parts); i++) {
		walk->key.size = 0;
		lm_buf_printf(&walk->key, "%s.%s", prefix, parts[i].name);
		put_scalar(walk, &record, &parts[i].scalar, 1);
	}
}

static void put_interned_location(struct walk *walk, const char *prefix, uint64_t id)
{
	const struct lm_interned *location =
		lm_interned_find(walk->sequences, walk->state, LM_INTERNED_SOURCE_LOCATION, id);
	if (location)
		put_location(walk, prefix, location->message);
}

static void put_log(struct walk *walk, struct lm_span message)
{
	struct lm_pb_record log;
	lm_pb_read(message, &log);
	struct lm_span text = lm_interned_text(walk->sequences, walk->state, LM_INTERNED_LOG_BODY,
					       lm_pb_uint(&log, 2));
	if (text.at)
		lm_arg_put_text(walk->out, lm_span_of("track_event.log_message.message"),
				LM_ARG_STRING, text);
	put_interned_location(walk, "track_event.log_message", lm_pb_uint(&log, 1));
}

void lm_proto_track_event_args(const struct lm_proto_reader *reader,
			       const struct lm_pb_token *token, struct lm_arg_list *out)
{
	struct walk walk = { &reader->sequences, token->state, .out = out,
			     .earlier_args = out->args.count };
	struct lm_span message = lm_proto_bytes(reader, token->offset, token->size);
	struct lm_pb_record event, task;
	lm_pb_read(message, &event);
	if (lm_pb_has(&event, LM_TE_SOURCE))
		put_location(&walk, "source", lm_pb_bytes(&event, LM_TE_SOURCE));
	if (lm_pb_has(&event, LM_TE_SOURCE_ID))
		put_interned_location(&walk, "source", lm_pb_uint(&event, LM_TE_SOURCE_ID));
	if (lm_pb_has(&event, LM_TE_TASK) && lm_pb_read(lm_pb_bytes(&event, LM_TE_TASK), &task))
		put_interned_location(&walk, "task.posted_from", lm_pb_uint(&task, 1));
	if (lm_pb_has(&event, LM_TE_LOG))
		put_log(&walk, lm_pb_bytes(&event, LM_TE_LOG));

	lm_proto_put_typed_args(&reader->types, reader->source->strings, message, out);

	walk.key.size = 0;
	lm_buf_puts(&walk.key, "debug");
	put_named(&walk, message, LM_TE_ANNOTATIONS);
	out->failed |= walk.key.failed;
	lm_buf_deinit(&walk.key);
}
