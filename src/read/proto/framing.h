/* framing.h - a trace is a run of packets, each a tag, a length and that many bytes. */
#ifndef LM_PROTO_FRAMING_H
#define LM_PROTO_FRAMING_H

#include "wire/proto.h"

#define LM_PACKET_TAG 0x0a
#define LM_LONGEST_PACKET ((uint64_t)1 << 31)

/* Moves past the next packet. False at the end, and at bytes that are no whole packet. */
static inline bool lm_take_packet(struct lm_pb *pb, struct lm_span *ret)
{
	struct lm_pb_field field;
	struct lm_pb next = *pb;
	if (lm_pb_done(pb) || *pb->at != LM_PACKET_TAG || !lm_pb_next(&next, &field) ||
	    field.bytes.size > LM_LONGEST_PACKET)
		return false;
	*pb = next;
	*ret = field.bytes;
	return true;
}

/* The length that the packet at the cursor claims, or 0 if no packet begins there. */
uint64_t lm_claimed_length(struct lm_pb pb);

/* Where sound packets begin again after a fault at the cursor; the end if they never do. */
const char *lm_find_packets(struct lm_pb pb);

#endif
