#include "read/proto/kernel_messages.h"

#include <stdlib.h>

#include "read/kernel_labels.h"
#include "read/proto/kernel_fields.h"

#define MOST_BOUND_FIELDS 32
#define DIRECT_TYPES 1024
#define BYTES_AHEAD 512

/* What is worked out once per kind of event. */
struct event_type {
	lm_str name;
	const struct lm_kernel_rule *rule;
	int8_t slots[MOST_BOUND_FIELDS]; /* by field number, for an event with a schema */
	uint32_t symbols;		 /* the field numbers that hold a kernel symbol, as bits */
	bool repeats;	/* its meaning follows from its bytes, and is worth remembering */
	bool may_count; /* a field may be kept as a counter */
};

struct lm_kernel_events_decoder {
	struct lm_proto_pass *pass;
	struct event_type direct[DIRECT_TYPES]; /* by number; unset while `name` is */
	LM_VEC(struct event_type) others;
	struct lm_map other_ids;
	struct lm_open_compact compacts[16]; /* by CPU */
};

struct lm_kernel_events_decoder *lm_kernel_events_create(struct lm_proto_pass *pass)
{
	struct lm_kernel_events_decoder *decoder = calloc(1, sizeof(*decoder));
	if (decoder)
		decoder->pass = pass;
	return decoder;
}

void lm_kernel_events_destroy(struct lm_kernel_events_decoder *decoder)
{
	if (!decoder)
		return;
	for (size_t i = 0; i < LM_COUNT(decoder->compacts); i++)
		lm_vec_deinit(&decoder->compacts[i].comms);
	lm_vec_deinit(&decoder->others);
	lm_map_deinit(&decoder->other_ids);
	free(decoder);
}

static void bind_schema(struct lm_proto_pass *pass, uint32_t number, struct event_type *type)
{
	const struct lm_ftrace_schema *schema = lm_proto_schema(pass->reader, number);
	memset(type->slots, -1, sizeof(type->slots));
	if (!schema) {
		type->name = lm_label_number(&pass->kernel, "ftrace_event_%", number);
		return;
	}
	type->name = lm_pass_intern(pass, lm_span_of(schema->name));
	type->rule = lm_kernel_rule_find(lm_span_of(schema->name));
	struct lm_ftrace_field field = { 0 };
	for (const char *cursor = schema->fields; lm_ftrace_schema_next(&cursor, &field);) {
		bool is_only = !*cursor && field.number == 1;
		type->may_count |=
			lm_kernel_counter_name(pass->reader->source, lm_span_of(schema->name),
					       field.name, is_only) != LM_STR_NULL;
		if (!type->rule || field.number >= MOST_BOUND_FIELDS)
			continue;
		type->slots[field.number] = (int8_t)lm_kernel_rule_slot(type->rule, field.name);
		type->symbols |= (uint32_t)(field.type == 'k') << field.number;
	}
	type->repeats = type->rule && type->rule->repeats && !type->may_count && !type->symbols &&
			number < DIRECT_TYPES;
}

/* A generic event that shares its name with a well-known one is some vendor's other event. */
static void bind_generic(struct lm_proto_pass *pass, lm_str name, struct event_type *type)
{
	struct lm_span text = lm_str_span(pass->reader->source->strings, name);
	type->name = name;
	type->rule = lm_ftrace_schema_by_name(text) ? NULL : lm_kernel_rule_find(text);
	type->may_count = true;
}

static const struct event_type *type_of(struct lm_kernel_events_decoder *decoder,
					const struct lm_kernel_message *message)
{
	struct lm_proto_pass *pass = decoder->pass;
	bool is_generic = message->number == LM_GENERIC_EVENT;
	if (LM_LIKELY(message->number < DIRECT_TYPES && !is_generic)) {
		struct event_type *type = &decoder->direct[message->number];
		if (LM_UNLIKELY(!type->name))
			bind_schema(pass, message->number, type);
		return type;
	}

	lm_str name =
		is_generic ? lm_pass_intern(pass, lm_pb_child(message->body, 1)) : LM_STR_NULL;
	uint32_t at = lm_map_get(&decoder->other_ids, message->number, name);
	if (at != LM_NONE)
		return &decoder->others.items[at];
	struct event_type *type = lm_vec_push(&decoder->others);
	if (!type || !lm_map_put(&decoder->other_ids, message->number, name,
				 (uint32_t)decoder->others.count - 1)) {
		pass->emitter->failed = true;
		return NULL;
	}
	if (is_generic)
		bind_generic(pass, name, type);
	else
		bind_schema(pass, message->number, type);
	return type;
}

static void gather_numbered(const struct lm_proto_pass *pass, const struct event_type *type,
			    struct lm_span body, uint32_t state, struct lm_kernel_fields *fields)
{
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(body); lm_pb_next(&pb, &field);) {
		int slot = field.number < MOST_BOUND_FIELDS ? type->slots[field.number] : -1;
		/* A conversion from text names a field that has no number, or is none there. */
		if (LM_UNLIKELY(field.number == LM_EXTRA_FIELD)) {
			struct lm_named_field named = lm_named_field_read(field.bytes);
			slot = lm_kernel_rule_slot(type->rule, named.name);
			if (slot >= 0)
				lm_kernel_set(fields, (unsigned)slot, named.value, named.text);
			continue;
		}
		if (slot < 0)
			continue;
		if (LM_UNLIKELY(type->symbols >> field.number & 1))
			field.bytes = lm_interned_text(&pass->reader->sequences, state,
						       LM_INTERNED_KERNEL_SYMBOL, field.value);
		lm_kernel_set(fields, (unsigned)slot, (int64_t)field.value, field.bytes);
	}
}

static void gather_named(const struct lm_proto_pass *pass, const struct event_type *type,
			 const struct lm_kernel_message *message, struct lm_kernel_fields *fields)
{
	struct lm_named_fields cursor = lm_named_fields_open(pass->reader, message);
	for (struct lm_named_field field; lm_named_fields_next(&cursor, &field);) {
		int slot = lm_kernel_rule_slot(type->rule, field.name);
		if (slot >= 0)
			lm_kernel_set(fields, (unsigned)slot, field.value, field.text);
	}
}

static void emit_counters(struct lm_proto_pass *pass, const struct lm_kernel_message *message,
			  const struct lm_event *origin)
{
	struct lm_source *source = pass->reader->source;
	struct lm_span event = lm_str_span(source->strings, origin->name);
	struct lm_named_fields cursor = lm_named_fields_open(pass->reader, message);
	bool is_first = true;
	for (struct lm_named_field field; lm_named_fields_next(&cursor, &field); is_first = false) {
		if (!is_first && !source->options.counter_count)
			return;
		lm_str name = lm_kernel_counter_name(source, event, field.name,
						     is_first && lm_pb_done(&cursor.pb));
		if (name && !field.text.at)
			lm_kernel_counter(&pass->kernel, origin, name,
					  field.type == 'i' ? (double)field.value
							    : (double)(uint64_t)field.value);
	}
}

static void apply_rule(struct lm_proto_pass *pass, const struct event_type *type,
		       const struct lm_kernel_message *message, uint32_t state,
		       struct lm_event *event)
{
	if (!type->rule)
		return;
	struct lm_kernel_fields fields;
	fields.present = 0;
	if (message->number == LM_GENERIC_EVENT)
		gather_named(pass, type, message, &fields);
	else
		gather_numbered(pass, type, message->body, state, &fields);
	type->rule->apply(&pass->kernel, &fields, event);
}

static void begin_event(const struct lm_proto_reader *reader, const char *at,
			const struct lm_kernel_message *message, struct lm_event *event)
{
	event->ts = (int64_t)message->ts;
	event->args = reader->base.first_ref + LM_PLACE_OF_KERNEL_EVENT(at - reader->bytes.at);
	event->tid = message->tid;
	event->flags = message->has_flags ? LM_EVENT_HAS_FLAGS : 0;
	event->kernel.common_flags = message->common_flags;
}

static void end_event(const struct lm_proto_reader *reader, struct lm_event *event)
{
	if (LM_UNLIKELY(reader->host_ids.count) && event->kind == LM_EVENT_MARKER)
		lm_proto_marker_to_host(reader, event);
}

/* Any event, by its rule. */
static void emit_new(struct lm_kernel_events_decoder *decoder, const char *at,
		     struct lm_kernel_message message, const struct lm_bundle *bundle, uint16_t cpu)
{
	struct lm_proto_pass *pass = decoder->pass;
	const struct event_type *type =
		message.number && message.ts <= LM_LATEST_TIME ? type_of(decoder, &message) : NULL;
	if (!type)
		return;
	struct lm_event *event = lm_emit(pass->emitter);
	begin_event(pass->reader, at, &message, event);
	event->name = type->name;
	event->cpu = cpu;
	if (type->may_count) {
		struct lm_event origin = *event;
		apply_rule(pass, type, &message, bundle->state, event);
		emit_counters(pass, &message, &origin);
		return;
	}
	apply_rule(pass, type, &message, bundle->state, event);
	/* Only a rule that repeats is sure to leave `event` valid. */
	if (!type->repeats)
		return;
	struct lm_memo_key key = lm_memo_key((uint16_t)message.number, message.body);
	lm_kernel_remember(&pass->kernel, &key, event);
	end_event(pass->reader, event);
}

/* Emits events for as long as their bytes have been seen before, which most have. Returns with the
 * next one that has not, or false at the bundle's end. */
static bool emit_known(struct lm_kernel_events_decoder *decoder, struct lm_pb *bundle, uint16_t cpu,
		       const char **at, struct lm_kernel_message *ret)
{
	struct lm_proto_pass *pass = decoder->pass;
	struct lm_pb pb = *bundle;
	for (struct lm_pb_field field; lm_bundle_next(&pb, &field);) {
		if (field.number != LM_BUNDLE_EVENT)
			continue;
		__builtin_prefetch(pb.at + BYTES_AHEAD);
		struct lm_kernel_message message;
		if (LM_UNLIKELY(!field.bytes.at || pb.end - field.bytes.at < LM_SKIM_REACH ||
				!lm_kernel_message_skim(field.bytes, &message)))
			message = lm_kernel_message_open(field.bytes);
		const struct lm_kernel_meaning *meaning = NULL;
		if (message.number < DIRECT_TYPES && decoder->direct[message.number].repeats &&
		    message.ts <= LM_LATEST_TIME) {
			struct lm_memo_key key =
				lm_memo_key((uint16_t)message.number, message.body);
			meaning = lm_memo_get(&pass->kernel.meanings, &key);
		}
		if (!meaning) {
			*bundle = pb;
			*at = field.bytes.at;
			*ret = message;
			return true;
		}
		struct lm_event *event = lm_emit(pass->emitter);
		begin_event(pass->reader, field.bytes.at, &message, event);
		event->cpu = cpu;
		lm_kernel_give_meaning(meaning, event);
		end_event(pass->reader, event);
	}
	return false;
}

void lm_kernel_events_emit(struct lm_kernel_events_decoder *decoder,
			   const struct lm_kernel_queue *queue, size_t part)
{
	const struct lm_proto_reader *reader = decoder->pass->reader;
	const struct lm_bundle *bundle = &reader->bundles.items[queue->parts.items[part].bundle];
	if (queue->kind != LM_QUEUE_EVENTS) {
		lm_compact_emit(decoder->pass, queue,
				lm_proto_bytes(reader, bundle->offset + bundle->compact_offset,
					       bundle->compact_size),
				&decoder->compacts[queue->cpu % LM_COUNT(decoder->compacts)]);
		return;
	}
	struct lm_pb pb = lm_pb_open(lm_proto_bytes(reader, bundle->offset, bundle->size));
	struct lm_kernel_message message;
	for (const char *at; emit_known(decoder, &pb, queue->cpu, &at, &message);)
		emit_new(decoder, at, message, bundle, queue->cpu);
}
