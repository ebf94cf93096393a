/* track_event_index.c - what a track event takes from those before it in its sequence: its time,
 * its thread's time and the values of its counters. */
#include "read/proto/reader.h"
#include "read/proto/track_event_fields.h"

static void add_value(struct lm_proto_reader *reader, uint32_t track, double value)
{
	lm_proto_kept(reader,
		      lm_vec_append(&reader->values, (struct lm_track_value){ value, track }));
}

static void add_counter(struct lm_proto_reader *reader, uint32_t generation, uint64_t uuid,
			double value)
{
	uint32_t track = lm_map_get(&reader->track_ids, uuid, 0);
	if (track == LM_NONE || !reader->source->tracks.items[track - 1].is_counter) {
		lm_proto_count(reader, LM_STAT_TRACK_EVENT_ERRORS);
		return;
	}
	const struct lm_track_index *index = lm_proto_track_index(reader, track);
	if (index->multiplier > 0)
		value *= (double)index->multiplier;
	if (index->is_incremental) {
		uint32_t before = lm_map_get(&reader->latest_values, generation, track);
		value += before == LM_NONE ? 0 : reader->values.items[before].value;
		if (!lm_proto_kept(reader,
				   lm_vec_reserve(&reader->values, reader->values.count + 1) &&
					   lm_map_put(&reader->latest_values, generation, track,
						      (uint32_t)reader->values.count)))
			return;
	}
	add_value(reader, track, value);
}

static void add_extra_counters(struct lm_proto_reader *reader, const struct lm_packet *packet,
			       const struct lm_pb_record *event, bool are_doubles)
{
	unsigned tracks_field = are_doubles ? LM_TE_EXTRA_DOUBLE_TRACKS : LM_TE_EXTRA_TRACKS;
	unsigned values_field = are_doubles ? LM_TE_EXTRA_DOUBLE_VALUES : LM_TE_EXTRA_VALUES;
	if (!lm_pb_has(event, values_field))
		return;
	const struct lm_sequence_state *state = &reader->sequences.states.items[packet->state];
	struct lm_pb_list uuids = lm_pb_list_open(
		lm_pb_has(event, tracks_field) ? packet->body : state->track_defaults, tracks_field,
		LM_PB_VARINT);
	struct lm_pb_list values = lm_pb_record_list(event, packet->body, values_field,
						     are_doubles ? LM_PB_FIXED64 : LM_PB_VARINT);
	for (uint64_t uuid, bits;
	     lm_pb_list_next(&values, &bits) && lm_pb_list_next(&uuids, &uuid);)
		add_counter(reader, state->generation, uuid,
			    are_doubles ? lm_pb_double(bits) : (double)(int64_t)bits);
}

/* The fields in microseconds: a delta that moves *running on, or an absolute time. Returns false
 * for a delta with nothing to add it to. */
static bool take_micros(const struct lm_sequence *sequence, const struct lm_pb_record *event,
			unsigned delta, unsigned absolute, int64_t *running, int64_t *ret)
{
	if (!lm_pb_has(event, delta)) {
		*ret = (int64_t)(lm_pb_uint(event, absolute) * 1000);
		return true;
	}
	*ret = *running = (int64_t)((uint64_t)*running + lm_pb_uint(event, delta) * 1000);
	return sequence->has_times;
}

static bool settle_times(struct lm_proto_reader *reader, struct lm_packet *packet,
			 const struct lm_pb_record *event)
{
	bool has_time = lm_pb_has(event, LM_TE_TIME_DELTA_US) || lm_pb_uint(event, LM_TE_TIME_US);
	bool has_thread_time = lm_pb_has(event, LM_TE_THREAD_TIME_DELTA_US) ||
			       lm_pb_has(event, LM_TE_THREAD_TIME_US);
	if (!has_time && !has_thread_time)
		return packet->has_timestamp;
	struct lm_sequence *sequence = lm_sequence_get(&reader->sequences, packet->sequence, NULL);
	if (!sequence || (!has_time && !packet->has_timestamp))
		return false;
	if (has_time) {
		if (!take_micros(sequence, event, LM_TE_TIME_DELTA_US, LM_TE_TIME_US,
				 &sequence->time, &packet->ts))
			return false;
		lm_clocks_convert(&reader->clocks,
				  lm_clocks_get(&reader->clocks, 0, LM_CLOCK_MONOTONIC),
				  &packet->ts);
	}
	int64_t thread_time;
	if (has_thread_time &&
	    take_micros(sequence, event, LM_TE_THREAD_TIME_DELTA_US, LM_TE_THREAD_TIME_US,
			&sequence->thread_time, &thread_time))
		add_value(reader, 0, (double)thread_time);
	return true;
}

static void add_instructions(struct lm_proto_reader *reader, const struct lm_packet *packet,
			     const struct lm_pb_record *event)
{
	struct lm_sequence *sequence =
		lm_pb_has(event, LM_TE_INSTRUCTIONS_DELTA)
			? lm_sequence_get(&reader->sequences, packet->sequence, NULL)
			: NULL;
	if (sequence && sequence->has_times) {
		sequence->instructions += lm_pb_uint(event, LM_TE_INSTRUCTIONS_DELTA);
		add_value(reader, LM_THREAD_INSTRUCTIONS, (double)sequence->instructions);
	} else if (lm_pb_has(event, LM_TE_INSTRUCTIONS)) {
		add_value(reader, LM_THREAD_INSTRUCTIONS,
			  (double)lm_pb_int64(event, LM_TE_INSTRUCTIONS));
	}
}

#define BIT(field) ((uint64_t)1 << LM_TE_##field)

void lm_proto_skim_track_event(struct lm_packet *packet)
{
	const uint64_t with_args =
		BIT(ANNOTATIONS) | BIT(TASK) | BIT(LOG) | BIT(SOURCE) | BIT(SOURCE_ID);
	const uint64_t with_state = BIT(TIME_DELTA_US) | BIT(TIME_US) | BIT(THREAD_TIME_DELTA_US) |
				    BIT(THREAD_TIME_US) | BIT(EXTRA_VALUES) |
				    BIT(EXTRA_DOUBLE_VALUES) | BIT(INSTRUCTIONS_DELTA) |
				    BIT(INSTRUCTIONS);
	uint64_t present = 0, type = 0;
	struct lm_pb pb = lm_pb_open(packet->body);
	for (struct lm_pb_field field; lm_pb_next(&pb, &field);) {
		present |= field.number < LM_PB_RECORD_FIELDS ? (uint64_t)1 << field.number : 0;
		type = field.number == LM_TE_TYPE ? field.value : type;
		if (field.number == LM_TE_TRACK)
			packet->track_uuid = field.value;
		else if (field.number > LM_TE_NAME && lm_is_typed_arg(field.number))
			packet->typed_field = field.number;
	}
	packet->has_args = present & with_args || packet->typed_field;
	packet->has_track = present & BIT(TRACK);
	packet->is_plain = lm_pb_done(&pb) && packet->has_timestamp && !(present & with_state) &&
			   type != LM_TE_COUNTER;
}

void lm_proto_index_track_event(struct lm_proto_reader *reader, struct lm_packet *packet)
{
	struct lm_pb_record event;
	size_t first_value = reader->values.count;
	bool is_plain = packet->is_plain;
	if (!is_plain &&
	    (!lm_pb_read(packet->body, &event) || !settle_times(reader, packet, &event))) {
		lm_proto_count(reader, LM_STAT_TRACK_EVENTS_DROPPED);
		return;
	}
	const struct lm_sequence_state *state = &reader->sequences.states.items[packet->state];
	uint64_t uuid = packet->has_track ? packet->track_uuid : state->track_uuid;
	if (packet->typed_field)
		lm_proto_types_use(&reader->types, packet->typed_field);
	if (!uuid || uuid != reader->latest_uuid)
		lm_proto_track(reader, reader->latest_uuid = uuid);
	if (!is_plain) {
		add_instructions(reader, packet, &event);
		add_extra_counters(reader, packet, &event, false);
		add_extra_counters(reader, packet, &event, true);
		if (lm_pb_uint(&event, LM_TE_TYPE) == LM_TE_COUNTER)
			add_counter(reader, state->generation, uuid,
				    lm_pb_has(&event, LM_TE_DOUBLE_VALUE)
					    ? lm_pb_double(lm_pb_uint(&event, LM_TE_DOUBLE_VALUE))
					    : (double)lm_pb_int64(&event, LM_TE_VALUE));
		packet->value_count = (uint32_t)(reader->values.count - first_value);
	}
	lm_proto_enqueue(reader, packet);
}
