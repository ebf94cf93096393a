#include "symbols/packets.h"

#include <stdlib.h>

#include "symbols/marker_symbols.h"
#include "wire/code_address.h"
#include "wire/location.h"
#include "wire/packet_writer.h"
#include "wire/proto.h"

enum {
	EVENT_NAME_IID = 10,
	EVENT_NAME = 23,

	INTERNED_IID = 1,
	INTERNED_TEXT = 2,
};

/* A tag of two bytes and a number. */
#define LONGEST_ADDITION 12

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
	free(namer->tails);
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

/* What an event calls itself. Zeroed if it has its place in the source, or is malformed. */
struct event_name {
	uint64_t iid;
	struct lm_span text;
	bool is_retried; /* `text` is what an earlier try left in the event's own location */
};

LM_ALWAYS_INLINE struct event_name name_in(struct lm_span event)
{
	struct event_name name = { 0 };
	struct lm_pb_field field;
	struct lm_pb pb = lm_pb_open(event);
	while (lm_pb_next(&pb, &field)) {
		if (field.number == LM_EVENT_LOCATION_IID)
			return (struct event_name){ 0 };
		if (field.number == LM_EVENT_LOCATION)
			name = (struct event_name){ 0,
						    lm_pb_child(field.bytes, LM_LOCATION_FUNCTION),
						    true };
		else if (field.number == EVENT_NAME_IID && !name.is_retried)
			name.iid = field.value;
		else if (field.number == EVENT_NAME && !name.is_retried)
			name.text = field.bytes;
	}
	return lm_pb_done(&pb) ? name : (struct event_name){ 0 };
}

struct packet {
	struct lm_span whole, fields;
	uint64_t sequence;
	struct lm_span interned, event; /* absent in a malformed packet */
	struct event_name name;
	bool has_markers; /* with addresses, among kernel events */
};

LM_ALWAYS_INLINE bool take_packet(struct lm_pb *trace, struct packet *ret)
{
	struct lm_pb next = *trace;
	struct field outer;
	if (!take_field(&next, &outer) || outer.pb.number != LM_TRACE_PACKET || !outer.pb.bytes.at)
		return false;
	*trace = next;
	*ret = (struct packet){ outer.whole, outer.pb.bytes };
	struct lm_pb_field field;
	struct lm_pb pb = lm_pb_open(ret->fields);
	while (lm_pb_next(&pb, &field)) {
		if (field.number == LM_PACKET_SEQUENCE)
			ret->sequence = field.value;
		else if (field.number == LM_PACKET_TRACK_EVENT)
			ret->event = field.bytes;
		else if (field.number == LM_PACKET_INTERNED)
			ret->interned = field.bytes;
		else if (field.number == LM_PACKET_BUNDLE)
			ret->has_markers = lm_span_find(field.bytes, LM_BUILD_ID_LABEL);
	}
	if (!lm_pb_done(&pb))
		*ret = (struct packet){ outer.whole };
	ret->name = name_in(ret->event);
	return true;
}

LM_ALWAYS_INLINE bool has_location(const struct lm_packet_namer *namer, const struct packet *packet)
{
	return packet->name.iid &&
	       lm_map_get(&namer->functions, packet->sequence, packet->name.iid) != LM_NONE;
}

static void put_nameless(struct lm_span event, struct lm_buf *out)
{
	struct lm_pb pb = lm_pb_open(event);
	for (struct field field; take_field(&pb, &field);)
		if (field.pb.number != EVENT_NAME_IID && field.pb.number != EVENT_NAME &&
		    field.pb.number != LM_EVENT_LOCATION)
			lm_buf_append(out, field.whole);
}

static void copy_event(struct lm_packet_namer *namer, const struct packet *packet,
		       struct lm_buf *out)
{
	size_t event = lm_pb_begin(out, LM_PACKET_TRACK_EVENT);
	const struct lm_function *function = lm_function_of(namer->resolver, packet->name.text);
	if (function && (function->signature || !packet->name.is_retried)) {
		put_nameless(packet->event, out);
		lm_pb_put_text(out, EVENT_NAME, function->name);
		put_location(out, LM_EVENT_LOCATION, 0, function, packet->name.text);
	} else {
		lm_buf_append(out, packet->event);
		if (has_location(namer, packet))
			lm_pb_put_uint(out, LM_EVENT_LOCATION_IID, packet->name.iid);
	}
	lm_pb_end(out, event);
}

static void copy_bundle(struct lm_packet_namer *namer, struct lm_span message, struct lm_buf *out)
{
	size_t bundle = lm_pb_begin(out, LM_PACKET_BUNDLE);
	lm_symbols_put_bundle(namer->resolver, message, out);
	lm_pb_end(out, bundle);
}

/* An event may use what its own packet interns, so it comes last. */
static void rebuild(struct lm_packet_namer *namer, struct packet packet, struct lm_buf *out)
{
	size_t begun = lm_pb_begin(out, LM_TRACE_PACKET);
	struct lm_pb pb = lm_pb_open(packet.fields);
	for (struct field field; take_field(&pb, &field);) {
		if (field.pb.number == LM_PACKET_INTERNED && field.pb.bytes.at)
			copy_interned(namer, packet.sequence, field.pb.bytes, out);
		else if (field.pb.number == LM_PACKET_BUNDLE && field.pb.bytes.at)
			copy_bundle(namer, field.pb.bytes, out);
		else if (!packet.event.at || field.pb.bytes.at != packet.event.at)
			lm_buf_append(out, field.whole);
	}
	if (packet.event.at)
		copy_event(namer, &packet, out);
	lm_pb_end(out, begun);
}

/* Nearly every begin is a short packet that ends with its event. A field can then be appended to
 * both, whose lengths stay single bytes. */
LM_ALWAYS_INLINE bool can_extend(const struct packet *packet)
{
	return packet->event.at && packet->whole.size == packet->fields.size + 2 &&
	       packet->fields.size + LONGEST_ADDITION < 0x80 && !(packet->event.at[-2] & 0x80) &&
	       lm_span_end(packet->event) == lm_span_end(packet->whole);
}

LM_ALWAYS_INLINE void extend(const struct packet *packet, struct lm_buf *out)
{
	char *end = lm_buf_room(out, LONGEST_ADDITION);
	if (!end)
		return;
	size_t added = lm_pb_encode(end, LM_EVENT_LOCATION_IID << 3 | LM_PB_VARINT);
	added += lm_pb_encode(end + added, packet->name.iid);
	*(end - packet->fields.size - 1) = (char)(packet->fields.size + added);
	*(end - packet->event.size - 1) = (char)(packet->event.size + added);
	out->size += added;
}

static void copy_packet(struct lm_packet_namer *namer, const struct packet *packet,
			struct lm_buf *out)
{
	bool is_plain = !packet->interned.at && !packet->name.text.at && !packet->has_markers;
	bool is_extended = is_plain && has_location(namer, packet);
	if (packet->interned.at)
		lm_tails_forget(namer->tails);
	if (!is_plain || (is_extended && !can_extend(packet))) {
		rebuild(namer, *packet, out);
		return;
	}
	size_t start = out->size;
	lm_buf_append(out, packet->whole);
	if (is_extended && !out->failed)
		extend(packet, out);
	if (!out->failed)
		lm_tails_learn(namer->tails, packet->whole, lm_span_after(lm_buf_span(out), start));
}

bool lm_packet_namer_copy(struct lm_packet_namer *namer, struct lm_span *trace, size_t enough,
			  struct lm_buf *out)
{
	if (!namer->tails && !(namer->tails = lm_tails_create()))
		namer->failed = true;
	struct lm_pb pb = lm_pb_open(*trace);
	const char *last = pb.at + LM_MIN(enough, trace->size);
	struct packet packet;
	bool goes_on = !namer->failed;
	while (goes_on && pb.at < last) {
		pb.at += lm_tails_copy(namer->tails, lm_span_between(pb.at, last), out);
		if ((goes_on = take_packet(&pb, &packet)))
			copy_packet(namer, &packet, out);
	}
	*trace = rest_of(&pb);
	return goes_on;
}
