#include "wire/track_writer.h"

enum {
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5,
	TRACK_COUNTER = 8,
	OWNER_PID = 1,
	OWNER_TID = 2,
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

	ANNOTATION_NAME = 10,
};

static void put_owner(struct lm_buf *out, const struct lm_track_descriptor *track)
{
	bool is_thread = track->kind == LM_TRACK_OF_THREAD;
	size_t owner = lm_pb_begin(out, is_thread ? TRACK_THREAD : TRACK_PROCESS);
	lm_pb_put_int(out, OWNER_PID, track->pid);
	if (is_thread)
		lm_pb_put_int(out, OWNER_TID, track->tid);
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
