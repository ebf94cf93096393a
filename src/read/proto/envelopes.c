#include "read/proto/envelopes.h"

#include "read/proto/framing.h"

/* Enough to be worth a thread's turn, and few enough to stay in its cache. */
#define MOST_PACKETS 4096
#define MOST_BYTES ((ptrdiff_t)2 << 20)

#define TRUSTED_PID 79
#define FIRST_ON_SEQUENCE 87

void lm_envelopes_deinit(struct lm_envelopes *envelopes)
{
	lm_vec_deinit(&envelopes->all);
	lm_vec_deinit(&envelopes->summaries);
}

void lm_envelopes_take(struct lm_envelopes *envelopes, struct lm_pb *pb)
{
	struct lm_pb rest = *pb;
	size_t count = 0;
	envelopes->resumed = NULL;
	for (struct lm_span bytes;
	     count < MOST_PACKETS && rest.at - pb->at < MOST_BYTES && !lm_pb_done(&rest);) {
		if (!lm_take_packet(&rest, &bytes)) {
			envelopes->resumed = lm_find_packets(rest);
			break;
		}
		if (!lm_vec_reserve(&envelopes->all, count + 1)) {
			envelopes->failed = true;
			break;
		}
		envelopes->all.items[count++].bytes = bytes;
	}
	envelopes->all.count = count;
	envelopes->bytes = lm_span_between(pb->at, rest.at);
	pb->at = envelopes->resumed ? envelopes->resumed : rest.at;
}

static bool is_wanted(uint32_t field)
{
	switch (field) {
	case LM_PACKET_BUNDLE:
	case LM_PACKET_PROCESS_TREE:
	case LM_PACKET_CLOCK_SNAPSHOT:
	case LM_PACKET_SYS_STATS:
	case LM_PACKET_PROCESS_STATS:
	case LM_PACKET_TRACK_EVENT:
	case LM_PACKET_CONFIG:
	case LM_PACKET_FTRACE_STATS:
	case LM_PACKET_TRACE_STATS:
	case LM_PACKET_BATTERY:
	case LM_PACKET_LOG:
	case LM_PACKET_POWER_RAILS:
	case LM_PACKET_PROCESS:
	case LM_PACKET_THREAD:
	case LM_PACKET_SYSTEM_INFO:
	case LM_PACKET_PACKAGES:
	case LM_PACKET_ZLIB:
	case LM_PACKET_GPU_COUNTERS:
	case LM_PACKET_TRACK:
	case LM_PACKET_SYMBOLS:
	case LM_PACKET_DEOBFUSCATION:
	case LM_PACKET_SAMPLE:
	case LM_PACKET_STACK_SAMPLE:
	case LM_PACKET_SERVICE_EVENT:
	case LM_PACKET_FRAME:
	case LM_PACKET_CPUS:
	case LM_PACKET_BUFFER_EVENT:
	case LM_PACKET_DISPLAY_STATE:
	case LM_PACKET_GPU_MEMORY:
	case LM_PACKET_DESCRIPTORS:
	case LM_PACKET_PROPERTIES:
	case LM_PACKET_UUID:
	case LM_PACKET_ATTRIBUTES:
	case LM_PACKET_INTERRUPTS:
	case LM_PACKET_ZSTD:
		return true;
	default:
		return false;
	}
}

/* Takes the fields that nearly every packet has, where they come next, without a jump table. */
LM_ALWAYS_INLINE void take_usual_fields(struct lm_pb *pb, struct lm_envelope *ret)
{
	uint64_t value;
	if (lm_pb_expect(pb, LM_PACKET_TIMESTAMP, &value)) {
		ret->packet.has_timestamp = true;
		ret->packet.ts = (int64_t)value;
	}
	if (lm_pb_expect(pb, LM_PACKET_SEQUENCE, &value))
		ret->packet.sequence = (uint32_t)value;
	if (lm_pb_expect(pb, LM_PACKET_FLAGS, &value))
		ret->flags |= (uint8_t)value;
	if (lm_pb_expect_bytes(pb, LM_PACKET_TRACK_EVENT, &ret->packet.body))
		ret->packet.field = LM_PACKET_TRACK_EVENT;
}

static bool open_envelope(struct lm_envelope *ret)
{
	/* In parts, because compilers clear a struct of this size with a slow string instruction.
	 */
	ret->packet = (struct lm_packet){ .clock = LM_NONE };
	ret->defaults = ret->interned = (struct lm_span){ 0 };
	ret->clock_id = ret->machine = ret->unread_field = 0;
	ret->writer = ret->flags = ret->lost_previous = ret->is_first = 0;
	struct lm_pb pb = lm_pb_open(ret->bytes);
	for (struct lm_pb_field field; take_usual_fields(&pb, ret), lm_pb_next(&pb, &field);) {
		switch (field.number) {
		case LM_PACKET_TIMESTAMP:
			ret->packet.has_timestamp = true;
			ret->packet.ts = (int64_t)field.value;
			break;
		case LM_PACKET_SEQUENCE:
			ret->packet.sequence = (uint32_t)field.value;
			break;
		case LM_PACKET_CLOCK:
			ret->clock_id = field.value;
			break;
		case LM_PACKET_FLAGS:
			ret->flags |= (uint8_t)field.value;
			break;
		case LM_PACKET_STATE_CLEARED:
			ret->flags |= field.value ? LM_FLAG_STATE_CLEARED : 0;
			break;
		case LM_PACKET_PREVIOUS_DROPPED:
			ret->lost_previous = field.value;
			break;
		case FIRST_ON_SEQUENCE:
			ret->is_first = field.value;
			break;
		case LM_PACKET_MACHINE:
			ret->machine = field.value;
			break;
		case TRUSTED_PID:
			ret->writer = (int32_t)field.value;
			break;
		case LM_PACKET_DEFAULTS:
			ret->defaults = field.bytes;
			break;
		case LM_PACKET_INTERNED:
			ret->interned = field.bytes;
			break;
		default:
			if (field.bytes.at && is_wanted(field.number)) {
				ret->packet.field = field.number;
				ret->packet.body = field.bytes;
			} else if (field.bytes.at && field.number != LM_PACKET_SYNC_MARKER) {
				ret->unread_field = field.number;
			}
		}
	}
	return lm_pb_done(&pb);
}

void lm_envelopes_open(struct lm_envelopes *envelopes)
{
	envelopes->summaries.count = 0;
	lm_vec_for_each(struct lm_envelope, envelope, &envelopes->all) {
		struct lm_packet *packet = &envelope->packet;
		envelope->is_sound = open_envelope(envelope);
		if (packet->field == LM_PACKET_TRACK_EVENT)
			lm_proto_skim_track_event(packet);
		if (packet->field != LM_PACKET_BUNDLE)
			continue;
		struct lm_bundle_summary *summary = lm_vec_push(&envelopes->summaries);
		if (summary)
			lm_bundle_summarize(packet->body, summary);
		envelopes->failed |= !summary;
	}
}
