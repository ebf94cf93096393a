#include "wire/track_writer.h"

#include "wire/proto.h"

/* Below 128, so that each length takes one byte. */
#define LONGEST_PLAIN_PACKET 64

enum {
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5,
	TRACK_COUNTER = 8,
	OWNER_PID = 1,
	OWNER_TID = 2,
	THREAD_NAME = 5,
	PROCESS_NAME = 6,
	COUNTER_UNIT_NAME = 6,

	EVENT_CATEGORY_IID = 3,
	EVENT_LEGACY = 6,
	EVENT_TYPE = 9,
	EVENT_NAME_IID = 10,
	EVENT_TRACK = 11,
	EVENT_EXTRA_VALUE = 12,
	EVENT_EXTRA_TRACK = 31,
	EVENT_DOUBLE_VALUE = 44,
	EVENT_FLOW = 47,
	EVENT_ENDING_FLOW = 48,

	LEGACY_PHASE = 2,
	LEGACY_MICROSECONDS = 3,

	ANNOTATION_NAME_IID = 1,
	ANNOTATION_NAME = 10,
};

static void put_owner(struct lm_buf *out, const struct lm_track_descriptor *track)
{
	bool is_thread = track->kind == LM_TRACK_OF_THREAD;
	size_t owner = lm_pb_begin(out, is_thread ? TRACK_THREAD : TRACK_PROCESS);
	lm_pb_put_int(out, OWNER_PID, track->pid);
	if (is_thread)
		lm_pb_put_int(out, OWNER_TID, track->tid);
	lm_pb_put_present(out, is_thread ? THREAD_NAME : PROCESS_NAME, track->owner_name);
	lm_pb_end(out, owner);
}

void lm_track_put_descriptor(struct lm_packet_writer *writer, int64_t ts,
			     const struct lm_track_descriptor *track)
{
	struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_TRACK, ts);
	lm_pb_put_uint(out, TRACK_UUID, track->uuid);
	if (track->parent_uuid)
		lm_pb_put_uint(out, TRACK_PARENT, track->parent_uuid);
	lm_pb_put_present(out, TRACK_NAME, track->name);
	if (track->kind == LM_TRACK_OF_COUNTER) {
		size_t counter = lm_pb_begin(out, TRACK_COUNTER);
		lm_pb_put_present(out, COUNTER_UNIT_NAME, track->unit);
		lm_pb_end(out, counter);
	} else if (track->kind != LM_TRACK_OF_SLICES) {
		put_owner(out, track);
	}
	lm_packet_end(writer);
}

struct lm_buf *lm_track_begin_event(struct lm_packet_writer *writer,
				    const struct lm_track_event *event)
{
	struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_TRACK_EVENT, event->ts);
	if (event->type == LM_TRACK_COMPLETE) {
		size_t legacy = lm_pb_begin(out, EVENT_LEGACY);
		lm_pb_put_uint(out, LEGACY_PHASE, 'X');
		lm_pb_put_int(out, LEGACY_MICROSECONDS, event->microseconds);
		lm_pb_end(out, legacy);
	} else {
		lm_pb_put_uint(out, EVENT_TYPE, event->type);
	}
	lm_pb_put_uint(out, EVENT_TRACK, event->track_uuid);
	if (event->name_iid)
		lm_pb_put_uint(out, EVENT_NAME_IID, event->name_iid);
	if (event->category_iid)
		lm_pb_put_uint(out, EVENT_CATEGORY_IID, event->category_iid);
	if (event->type == LM_TRACK_COUNTER)
		lm_pb_put_double(out, EVENT_DOUBLE_VALUE, event->value);
	return out;
}

/* Field numbers here are below 16, and so their tags are single bytes. */
static char *put_number(char *at, uint32_t field, uint64_t value)
{
	*at++ = (char)(field << 3 | LM_PB_VARINT);
	return at + lm_pb_encode(at, value);
}

struct lm_track_stamp lm_track_stamp_of(const struct lm_packet_writer *writer, uint64_t track_uuid)
{
	struct lm_track_stamp stamp = { 0 };
	char *at = put_number(stamp.bytes, LM_PACKET_SEQUENCE, writer->sequence);
	at = put_number(at, LM_PACKET_FLAGS, LM_PACKET_NEEDS_STATE);
	*at = LM_PACKET_TRACK_EVENT << 3 | LM_PB_BYTES;
	stamp.event_start = (uint8_t)(at + 2 - stamp.bytes);
	stamp.size = (uint8_t)(put_number(at + 2, EVENT_TRACK, track_uuid) - stamp.bytes);
	return stamp;
}

void lm_track_put_plain(struct lm_packet_writer *writer, const struct lm_track_stamp *stamp,
			int64_t ts, enum lm_track_event_type type, uint32_t name_iid,
			uint32_t category_iid)
{
	char *packet = lm_buf_room(&writer->bytes, LONGEST_PLAIN_PACKET);
	if (!packet)
		return;
	char *at = put_number(packet + 2, LM_PACKET_TIMESTAMP, (uint64_t)ts);
	char *event = at + stamp->event_start, *rest = at + stamp->size;
	memcpy(at, stamp->bytes, sizeof(stamp->bytes));
	at = put_number(rest, EVENT_TYPE, type);
	if (name_iid)
		at = put_number(at, EVENT_NAME_IID, name_iid);
	if (category_iid)
		at = put_number(at, EVENT_CATEGORY_IID, category_iid);
	event[-1] = (char)(at - event);
	packet[0] = LM_TRACE_PACKET << 3 | LM_PB_BYTES;
	packet[1] = (char)(at - packet - 2);
	writer->bytes.size += (size_t)(at - packet);
}

void lm_track_put_flow(struct lm_buf *out, uint64_t id, bool ends_here)
{
	lm_pb_put_fixed64(out, ends_here ? EVENT_ENDING_FLOW : EVENT_FLOW, id);
}

void lm_track_put_extra_value(struct lm_buf *out, uint64_t track_uuid, int64_t value)
{
	lm_pb_put_uint(out, EVENT_EXTRA_TRACK, track_uuid);
	lm_pb_put_int(out, EVENT_EXTRA_VALUE, value);
}

size_t lm_track_begin_annotation(struct lm_buf *out, enum lm_annotation_place place,
				 struct lm_span name)
{
	size_t annotation = lm_pb_begin(out, place);
	if (place != LM_ANNOTATION_IN_ARRAY)
		lm_pb_put_bytes(out, ANNOTATION_NAME, name);
	return annotation;
}

size_t lm_track_begin_interned_annotation(struct lm_buf *out, uint64_t name_iid)
{
	size_t annotation = lm_pb_begin(out, LM_ANNOTATION_IN_EVENT);
	lm_pb_put_uint(out, ANNOTATION_NAME_IID, name_iid);
	return annotation;
}
