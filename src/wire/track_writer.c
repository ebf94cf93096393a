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

void lm_track_begin_descriptor(struct lm_packet_writer *writer, int64_t ts,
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
}

void lm_track_put_descriptor(struct lm_packet_writer *writer, int64_t ts,
			     const struct lm_track_descriptor *track)
{
	lm_track_begin_descriptor(writer, ts, track);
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

/* Up to eight bytes at once, without a branch per byte. That covers two years of uptime. */
LM_ALWAYS_INLINE char *put_timestamp(char *at, uint64_t ts)
{
	if (LM_UNLIKELY(ts >> 56 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__))
		return put_number(at, LM_PACKET_TIMESTAMP, ts);
	uint64_t word = (ts & 0x0fffffffu) | ts >> 28 << 32;
	word += 3 * (word & 0x0fffc0000fffc000u);
	word += word & 0x3f803f803f803f80u;
	int last = (63 - __builtin_clzll(word | 1)) / 8;
	word |= 0x8080808080808080u & ((UINT64_C(1) << 8 * last) - 1);
	*at = LM_PACKET_TIMESTAMP << 3 | LM_PB_VARINT;
	memcpy(at + 1, &word, sizeof(word));
	return at + last + 2;
}

/* Returns the packet's end. */
LM_ALWAYS_INLINE char *encode_plain(char *packet, const struct lm_track_stamp *stamp,
				    struct lm_plain_event plain)
{
	char *at = put_timestamp(packet + 2, (uint64_t)plain.ts);
	char *event = at + stamp->event_start, *rest = at + stamp->size;
	memcpy(at, stamp->bytes, sizeof(stamp->bytes));
	at = put_number(rest, EVENT_TYPE, plain.type);
	if (plain.name_iid)
		at = put_number(at, EVENT_NAME_IID, plain.name_iid);
	if (plain.category_iid)
		at = put_number(at, EVENT_CATEGORY_IID, plain.category_iid);
	event[-1] = (char)(at - event);
	packet[0] = LM_TRACE_PACKET << 3 | LM_PB_BYTES;
	packet[1] = (char)(at - packet - 2);
	return at;
}

void lm_track_put_plain(struct lm_packet_writer *writer, const struct lm_track_stamp *stamp,
			const struct lm_plain_event *events, size_t count)
{
	char *room = lm_buf_room(&writer->bytes, count * LONGEST_PLAIN_PACKET), *at = room;
	if (!room)
		return;
	const struct lm_track_stamp own = *stamp; /* which no store to the buffer can change */
	for (size_t i = 0; i < count; i++)
		at = encode_plain(at, &own, events[i]);
	writer->bytes.size += (size_t)(at - room);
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
