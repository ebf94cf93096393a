#include "wire/bundle_writer.h"

#define FULL_SIZE ((size_t)32 << 10)

enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	BUNDLE_LOST_EVENTS = 3,
	BUNDLE_COMPACT = 4,
	BUNDLE_PREVIOUS_END = 10,

	EVENT_TIMESTAMP = 1,
	EVENT_TID = 2,
	EVENT_FLAGS = 5,

	GENERIC_NAME = 1,
	FIELD_NAME = 1,
	FIELD_TEXT = 3,
	FIELD_INT = 4,
	FIELD_UINT = 5,

	SWITCH_TS = 1,
	SWITCH_PREV_STATE = 2,
	SWITCH_TID = 3,
	SWITCH_PRIO = 4,
	COMPACT_COMMS = 5,
	SWITCH_COMM = 6,
	WAKING_TS = 7,
	WAKING_TID = 8,
	WAKING_TARGET_CPU = 9,
	WAKING_PRIO = 10,
	WAKING_COMM = 11,
	WAKING_FLAGS = 12,
};

void lm_bundle_deinit(struct lm_bundle_writer *bundle)
{
	lm_buf_deinit(&bundle->events);
	for (size_t field = 0; field < LM_COMPACT_FIELDS; field++)
		lm_buf_deinit(&bundle->compact[field]);
}

void lm_bundle_begin_event(struct lm_bundle_writer *bundle, int64_t ts, int32_t tid,
			   int common_flags, const struct lm_ftrace_schema *schema,
			   struct lm_span name)
{
	struct lm_buf *out = &bundle->events;
	bundle->event = lm_pb_begin(out, BUNDLE_EVENT);
	lm_pb_put_int(out, EVENT_TIMESTAMP, ts);
	lm_pb_put_uint(out, EVENT_TID, (uint32_t)tid);
	if (common_flags >= 0)
		lm_pb_put_int(out, EVENT_FLAGS, common_flags);
	bundle->is_generic = !schema;
	bundle->body = lm_pb_begin(out, schema ? schema->number : LM_GENERIC_EVENT);
	if (!schema)
		lm_pb_put_bytes(out, GENERIC_NAME, name);
}

void lm_bundle_end_event(struct lm_bundle_writer *bundle)
{
	lm_pb_end(&bundle->events, bundle->body);
	lm_pb_end(&bundle->events, bundle->event);
}

static size_t begin_named_field(struct lm_bundle_writer *bundle, struct lm_span name)
{
	size_t field = lm_pb_begin(&bundle->events,
				   bundle->is_generic ? LM_GENERIC_FIELD : LM_EXTRA_FIELD);
	lm_pb_put_bytes(&bundle->events, FIELD_NAME, name);
	return field;
}

void lm_bundle_put_text(struct lm_bundle_writer *bundle, uint32_t number, struct lm_span name,
			struct lm_span value)
{
	size_t begun = number ? 0 : begin_named_field(bundle, name);
	lm_pb_put_bytes(&bundle->events, number ? number : FIELD_TEXT, value);
	if (!number)
		lm_pb_end(&bundle->events, begun);
}

void lm_bundle_put_number(struct lm_bundle_writer *bundle, uint32_t number, struct lm_span name,
			  int64_t value, bool is_signed)
{
	size_t begun = number ? 0 : begin_named_field(bundle, name);
	lm_pb_put_int(&bundle->events, number ? number : is_signed ? FIELD_INT : FIELD_UINT, value);
	if (!number)
		lm_pb_end(&bundle->events, begun);
}

uint32_t lm_bundle_add_comm(struct lm_bundle_writer *bundle, struct lm_span comm)
{
	lm_pb_put_bytes(&bundle->compact[COMPACT_COMMS], COMPACT_COMMS, comm);
	return bundle->comm_count++;
}

static void add_value(struct lm_bundle_writer *bundle, unsigned field, int64_t value)
{
	lm_pb_put_varint(&bundle->compact[field], (uint64_t)value);
}

void lm_bundle_add_switch(struct lm_bundle_writer *bundle, const struct lm_compact_sched *event)
{
	add_value(bundle, SWITCH_TS, event->ts - bundle->last_switch);
	add_value(bundle, SWITCH_PREV_STATE, event->prev_state);
	add_value(bundle, SWITCH_TID, event->tid);
	add_value(bundle, SWITCH_PRIO, event->prio);
	add_value(bundle, SWITCH_COMM, event->comm);
	bundle->last_switch = event->ts;
}

void lm_bundle_add_waking(struct lm_bundle_writer *bundle, const struct lm_compact_sched *event)
{
	add_value(bundle, WAKING_TS, event->ts - bundle->last_waking);
	add_value(bundle, WAKING_TID, event->tid);
	add_value(bundle, WAKING_TARGET_CPU, event->target_cpu);
	add_value(bundle, WAKING_PRIO, event->prio);
	add_value(bundle, WAKING_COMM, event->comm);
	add_value(bundle, WAKING_FLAGS, LM_MAX(event->common_flags, 0));
	bundle->lacks_flags |= event->common_flags < 0;
	bundle->last_waking = event->ts;
}

size_t lm_bundle_size(const struct lm_bundle_writer *bundle)
{
	size_t size = bundle->events.size;
	for (size_t field = 0; field < LM_COMPACT_FIELDS; field++)
		size += bundle->compact[field].size;
	return size;
}

bool lm_bundle_is_full(const struct lm_bundle_writer *bundle)
{
	return lm_bundle_size(bundle) >= FULL_SIZE;
}

static void put_compact(const struct lm_bundle_writer *bundle, struct lm_buf *out)
{
	size_t compact = lm_pb_begin(out, BUNDLE_COMPACT);
	for (uint32_t field = 0; field < LM_COMPACT_FIELDS; field++) {
		struct lm_span values = lm_buf_span(&bundle->compact[field]);
		if (field == COMPACT_COMMS)
			lm_buf_append(out, values);
		else if (values.size && !(field == WAKING_FLAGS && bundle->lacks_flags))
			lm_pb_put_bytes(out, field, values);
	}
	lm_pb_end(out, compact);
}

static void empty(struct lm_buf *part, struct lm_packet_writer *writer)
{
	writer->bytes.failed |= part->failed;
	part->size = 0;
}

void lm_bundle_flush(struct lm_bundle_writer *bundle, struct lm_packet_writer *writer)
{
	if (lm_bundle_size(bundle) || bundle->lost_events) {
		struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_BUNDLE, LM_PACKET_NO_TIME);
		lm_pb_put_uint(out, BUNDLE_CPU, bundle->cpu);
		lm_buf_append(out, lm_buf_span(&bundle->events));
		if (bundle->lost_events)
			lm_pb_put_uint(out, BUNDLE_LOST_EVENTS, true);
		if (bundle->comm_count)
			put_compact(bundle, out);
		if (bundle->complete_from)
			lm_pb_put_int(out, BUNDLE_PREVIOUS_END, bundle->complete_from);
		lm_packet_end(writer);
	}
	empty(&bundle->events, writer);
	for (size_t field = 0; field < LM_COMPACT_FIELDS; field++)
		empty(&bundle->compact[field], writer);
	bundle->lost_events = bundle->lacks_flags = false;
	bundle->complete_from = bundle->last_switch = bundle->last_waking = 0;
	bundle->comm_count = 0;
}
