#include "symbols/packets.h"

#include "wire/location.h"
#include "wire/perfetto.h"
#include "wire/proto.h"
#include "wire/proto_writer.h"

enum {
	TRACE_PACKET = 1,

	EVENT_NAME_IID = 10,
	EVENT_NAME = 23,

	INTERNED_IID = 1,
	INTERNED_TEXT = 2,
};

/* A field, and its bytes from the tag on. */
struct field {
	struct lm_pb_field pb;
	struct lm_span whole;
};

LM_ALWAYS_INLINE bool take_field(struct lm_pb *pb, struct field *ret)
{
	const char *start = pb->at;
	if (!lm_pb_next(pb, &ret->pb))
		return false;
	ret->whole = lm_span_between(start, pb->at);
	return true;
}

static struct lm_span rest_of(const struct lm_pb *pb)
{
	return lm_span_between(pb->at, pb->end);
}

void lm_packet_namer_deinit(struct lm_packet_namer *namer)
{
	lm_map_deinit(&namer->functions);
}

/* An `iid` of 0 is for a location that is not interned. */
static void put_location(struct lm_buf *out, uint32_t number, uint64_t iid,
			 const struct lm_function *function, struct lm_span address)
{
	size_t location = lm_pb_begin(out, number);
	if (iid)
		lm_pb_put_uint(out, INTERNED_IID, iid);
	if (function->file) {
		lm_pb_put_text(out, LM_LOCATION_FILE, function->file);
		lm_pb_put_text(out, LM_LOCATION_FUNCTION, function->signature);
		lm_pb_put_uint(out, LM_LOCATION_LINE, (uint32_t)function->line);
	} else {
		lm_pb_put_bytes(out, LM_LOCATION_FUNCTION, address);
	}
	lm_pb_end(out, location);
}

static void put_name(struct lm_buf *out, uint64_t iid, const struct lm_function *function)
{
	size_t name = lm_pb_begin(out, LM_INTERNED_NAME);
	lm_pb_put_uint(out, INTERNED_IID, iid);
	lm_pb_put_text(out, INTERNED_TEXT, function->name);
	lm_pb_end(out, name);
}

/* A name that holds an address is followed by its location. A location that holds one is from an
 * earlier try, and its name is then the entry before it, which starts at `previous` in *out. */
static void copy_entry(struct lm_packet_namer *namer, uint64_t sequence, const struct field *entry,
		       size_t previous, struct lm_buf *out)
{
	bool is_name = entry->pb.number == LM_INTERNED_NAME;
	const struct lm_function *function = NULL;
	struct lm_span address = { 0 };
	uint64_t iid = 0;
	struct lm_pb_record record;
	if ((is_name || entry->pb.number == LM_INTERNED_SOURCE_LOCATION) &&
	    lm_pb_read(entry->pb.bytes, &record)) {
		iid = lm_pb_uint(&record, INTERNED_IID);
		address = lm_pb_bytes(&record, is_name ? INTERNED_TEXT : LM_LOCATION_FUNCTION);
		function = lm_function_of(namer->resolver, address);
	}
	if (!function || !(is_name || function->signature)) {
		if (is_name)
			lm_map_take(&namer->functions, sequence, iid);
		lm_buf_append(out, entry->whole);
		return;
	}
	if (!is_name && !out->failed)
		out->size = previous;
	put_name(out, iid, function);
	put_location(out, LM_INTERNED_SOURCE_LOCATION, iid, function, address);
	namer->failed |= !lm_map_put(&namer->functions, sequence, iid, 0);
}

static void copy_interned(struct lm_packet_namer *namer, uint64_t sequence, struct lm_span message,
			  struct lm_buf *out)
{
	size_t interned = lm_pb_begin(out, LM_PACKET_INTERNED), previous = out->size;
	struct lm_pb pb = lm_pb_open(message);
	for (struct field entry; take_field(&pb, &entry);) {
		size_t start = out->size;
		copy_entry(namer, sequence, &entry, previous, out);
		previous = entry.pb.number == LM_INTERNED_NAME ? start : out->size;
	}
	lm_buf_append(out, rest_of(&pb));
	lm_pb_end(out, interned);
}

/* Appends the fields that follow the event's own, and overrule them. */
static void put_additions(struct lm_packet_namer *namer, uint64_t sequence, struct lm_span event,
			  struct lm_buf *out)
{
	uint64_t iid = 0;
	struct lm_span name = { 0 };
	struct lm_pb_field field;
	struct lm_pb pb = lm_pb_open(event);
	while (lm_pb_next(&pb, &field)) {
		if (field.number == LM_EVENT_LOCATION || field.number == LM_EVENT_LOCATION_IID)
			return;
		if (field.number == EVENT_NAME_IID)
			iid = field.value;
		else if (field.number == EVENT_NAME)
			name = field.bytes;
	}
	if (!lm_pb_done(&pb))
		return;
	const struct lm_function *function = name.at ? lm_function_of(namer->resolver, name) : NULL;
	if (function) {
		lm_pb_put_text(out, EVENT_NAME, function->name);
		put_location(out, LM_EVENT_LOCATION, 0, function, name);
	} else if (iid && lm_map_get(&namer->functions, sequence, iid) != LM_NONE) {
		lm_pb_put_uint(out, LM_EVENT_LOCATION_IID, iid);
	}
}

bool lm_packet_namer_copy(struct lm_packet_namer *namer, struct lm_span *trace, struct lm_buf *out)
{
	struct lm_pb packets = lm_pb_open(*trace);
	struct field packet, field;
	if (!take_field(&packets, &packet) || packet.pb.number != TRACE_PACKET ||
	    !packet.pb.bytes.at)
		return false;
	*trace = rest_of(&packets);

	uint64_t sequence = 0;
	struct lm_span interned = { 0 }, event = { 0 };
	struct lm_pb pb = lm_pb_open(packet.pb.bytes);
	size_t start = out->size, begun = lm_pb_begin(out, TRACE_PACKET);
	while (take_field(&pb, &field)) {
		if (field.pb.number == LM_PACKET_SEQUENCE)
			sequence = field.pb.value;
		if (field.pb.number == LM_PACKET_INTERNED && !interned.at)
			interned = field.pb.bytes;
		else if (field.pb.number == LM_PACKET_TRACK_EVENT && !event.at)
			event = field.pb.bytes;
		else
			lm_buf_append(out, field.whole);
	}
	if (!lm_pb_done(&pb) || (!interned.at && !event.at)) {
		out->size = out->failed ? out->size : start;
		lm_buf_append(out, packet.whole);
		return true;
	}
	if (interned.at)
		copy_interned(namer, sequence, interned, out);
	if (event.at) {
		size_t body = lm_pb_begin(out, LM_PACKET_TRACK_EVENT);
		lm_buf_append(out, event);
		put_additions(namer, sequence, event, out);
		lm_pb_end(out, body);
	}
	lm_pb_end(out, begun);
	return true;
}
