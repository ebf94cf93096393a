#include "read/proto/framing.h"

/* Nested messages look like packets too, but seldom several in a row with a sequence id. */
#define PACKETS_AS_PROOF 4
#define SEQUENCE_FIELD 10
#define MOST_FIELDS 32

uint64_t lm_claimed_length(struct lm_pb pb)
{
	uint64_t length;
	return !lm_pb_done(&pb) && *pb.at++ == LM_PACKET_TAG && lm_pb_varint(&pb, &length) ? length
											   : 0;
}

static bool is_sound(struct lm_span packet)
{
	bool has_sequence = false;
	struct lm_pb pb = lm_pb_open(packet);
	struct lm_pb_field field;
	for (int count = 0; count < MOST_FIELDS && lm_pb_next(&pb, &field); count++)
		has_sequence |= field.number == SEQUENCE_FIELD && field.type == LM_PB_VARINT;
	return has_sequence && lm_pb_done(&pb);
}

const char *lm_find_packets(struct lm_pb pb)
{
	for (const char *at = pb.at + 1; (at = memchr(at, LM_PACKET_TAG, (size_t)(pb.end - at)));
	     at++) {
		struct lm_pb run = { at, pb.end };
		struct lm_span packet;
		for (int count = 1; lm_take_packet(&run, &packet) && is_sound(packet); count++)
			if (count == PACKETS_AS_PROOF || lm_pb_done(&run))
				return at;
	}
	return pb.end;
}
