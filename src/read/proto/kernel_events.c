#include "read/proto/kernel_events.h"

#include <stdlib.h>

#include "read/kernel_labels.h"
#include "read/proto/kernel_fields.h"

#define MOST_BOUND_FIELDS 32
#define DIRECT_TYPES 1024

/* What is worked out once per kind of event. */
struct event_type {
	lm_str name;
	const struct lm_kernel_rule *rule;
	int8_t slots[MOST_BOUND_FIELDS]; /* by field number, for an event with a schema */
	uint32_t symbols;		 /* the field numbers that hold a kernel symbol, as bits */
	bool may_count;			 /* a field may be kept as a counter */
};

/* Compact events say neither who emitted them nor who is switched out: the one who runs. */
struct running {
	bool is_known;
	int16_t prio;
	int32_t tid;
	lm_str comm;
};

struct lm_kernel_events_decoder {
	struct lm_proto_pass *pass;
	lm_str sched_switch, sched_waking;
	struct running cpus[LM_MOST_CPUS];
	struct event_type direct[DIRECT_TYPES]; /* by number; unset while `name` is */
	LM_VEC(struct event_type) others;
	struct lm_map other_ids;
	int64_t too_early, switches_skipped, wakings_skipped;
};

struct lm_kernel_events_decoder *lm_kernel_events_create(struct lm_proto_pass *pass)
{
	struct lm_kernel_events_decoder *decoder = calloc(1, sizeof(*decoder));
	if (!decoder)
		return NULL;
	decoder->pass = pass;
	decoder->sched_switch = lm_label(&pass->kernel, "sched_switch");
	decoder->sched_waking = lm_label(&pass->kernel, "sched_waking");
	return decoder;
}

void lm_kernel_events_destroy(struct lm_kernel_events_decoder *decoder)
{
	if (!decoder)
		return;
	struct lm_stats *stats = &decoder->pass->reader->source->stats;
	lm_stats_add(stats, LM_STAT_FTRACE_BEFORE_START, LM_NO_INDEX, decoder->too_early);
	lm_stats_add(stats, LM_STAT_COMPACT_SWITCH_SKIPPED, LM_NO_INDEX, decoder->switches_skipped);
	lm_stats_add(stats, LM_STAT_COMPACT_WAKING_SKIPPED, LM_NO_INDEX, decoder->wakings_skipped);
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
	if (!lm_proto_kept(pass->reader,
			   type && lm_map_put(&decoder->other_ids, message->number, name,
					      (uint32_t)decoder->others.count - 1)))
		return NULL;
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

static void note_running(struct lm_kernel_events_decoder *decoder, const struct lm_event *event)
{
	decoder->cpus[event->cpu] = (struct running){ true, event->kernel.sched_switch.next_prio,
						      event->kernel.sched_switch.next_tid,
						      event->kernel.sched_switch.next_comm };
}

static void emit_ordinary(struct lm_kernel_events_decoder *decoder, uint16_t cpu,
			  const struct lm_queued_event *queued, uint8_t flags)
{
	struct lm_proto_pass *pass = decoder->pass;
	struct lm_kernel_message message = lm_kernel_message_open(
		(struct lm_span){ queued->message.at, queued->message.size });
	const struct event_type *type = message.number ? type_of(decoder, &message) : NULL;
	if (!type || (flags && type->name == decoder->sched_switch))
		return;

	struct lm_event *event = lm_emit(pass->emitter);
	event->ts = queued->ts;
	event->args = pass->reader->base.first_ref +
		      LM_PLACE_OF_KERNEL_EVENT(queued->message.at - pass->reader->bytes.at);
	event->tid = message.tid;
	event->name = type->name;
	event->cpu = cpu;
	event->flags = flags | (message.has_flags ? LM_EVENT_HAS_FLAGS : 0);
	event->kernel.common_flags = message.common_flags;
	if (flags)
		return;

	struct lm_event origin;
	if (type->may_count)
		origin = *event;
	if (type->rule) {
		struct lm_kernel_fields fields;
		fields.present = 0;
		if (message.number == LM_GENERIC_EVENT)
			gather_named(pass, type, &message, &fields);
		else
			gather_numbered(pass, type, message.body, queued->message.state, &fields);
		type->rule->apply(&pass->kernel, &fields, event);
		if (type->name == decoder->sched_switch)
			note_running(decoder, event);
	}
	if (type->may_count)
		emit_counters(pass, &message, &origin);
}

static struct lm_event *emit_compact(struct lm_kernel_events_decoder *decoder, uint16_t cpu,
				     int64_t ts, uint8_t flags)
{
	struct lm_event *event = lm_emit(decoder->pass->emitter);
	event->ts = ts;
	event->tid = decoder->cpus[cpu].tid;
	event->cpu = cpu;
	event->flags = flags | LM_EVENT_COMPACT;
	return event;
}

static void emit_switch(struct lm_kernel_events_decoder *decoder, uint16_t cpu,
			const struct lm_queued_event *queued, uint8_t flags)
{
	const struct running *prev = &decoder->cpus[cpu];
	struct lm_event *event = emit_compact(decoder, cpu, queued->ts, flags);
	event->name = decoder->sched_switch;
	event->kind = prev->is_known ? LM_EVENT_SWITCH : LM_EVENT_CPU_TASK;
	event->flags |= prev->is_known ? 0 : LM_EVENT_UNLISTED;
	decoder->switches_skipped += !prev->is_known;
	event->kernel.state_bits = queued->compact.state_or_cpu;
	event->kernel.sched_switch.prev_tid = prev->tid;
	event->kernel.sched_switch.prev_comm = prev->comm;
	event->kernel.sched_switch.prev_prio = prev->prio;
	event->kernel.sched_switch.prev_state = lm_kernel_task_state(
		&decoder->pass->kernel, queued->compact.state_or_cpu, (struct lm_span){ 0 });
	event->kernel.sched_switch.next_tid = queued->compact.tid;
	event->kernel.sched_switch.next_comm = queued->compact.comm;
	event->kernel.sched_switch.next_prio = queued->compact.prio;
	note_running(decoder, event);
}

static void emit_waking(struct lm_kernel_events_decoder *decoder, uint16_t cpu,
			const struct lm_queued_event *queued, uint8_t flags)
{
	if (!decoder->cpus[cpu].is_known) {
		decoder->wakings_skipped++;
		return;
	}
	struct lm_event *event = emit_compact(decoder, cpu, queued->ts, flags | LM_EVENT_HAS_FLAGS);
	event->name = decoder->sched_waking;
	event->kind = LM_EVENT_WAKING;
	event->kernel.common_flags = queued->compact.flags;
	event->kernel.task.tid = queued->compact.tid;
	event->kernel.task.comm = queued->compact.comm;
	event->kernel.task.prio = queued->compact.prio;
	event->kernel.task.target_cpu = (int16_t)queued->compact.state_or_cpu;
}

void lm_kernel_events_emit(struct lm_kernel_events_decoder *decoder,
			   const struct lm_kernel_queue *queue,
			   const struct lm_queued_event *queued)
{
	const struct lm_proto_reader *reader = decoder->pass->reader;
	if (LM_UNLIKELY(queued->ts < reader->tracing_started)) {
		decoder->too_early++;
		return;
	}
	uint8_t flags = queued->ts < reader->all_cpus_valid ? LM_EVENT_EARLY : 0;
	if (queue->kind == LM_QUEUE_EVENTS)
		emit_ordinary(decoder, queue->cpu, queued, flags);
	else if (queue->kind == LM_QUEUE_SWITCHES)
		emit_switch(decoder, queue->cpu, queued, flags);
	else
		emit_waking(decoder, queue->cpu, queued, flags);
}
