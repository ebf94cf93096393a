/* envelopes.h - what can be learnt of a packet without those before it, and so on any thread. */
#ifndef LM_PROTO_ENVELOPES_H
#define LM_PROTO_ENVELOPES_H

#include "read/proto/bundles.h"
#include "read/proto/reader.h"

#define LM_FLAG_STATE_CLEARED 1
#define LM_FLAG_NEEDS_STATE 2

struct lm_envelope {
	struct lm_packet packet; /* whose `ts` is as written */
	struct lm_span bytes, defaults, interned;
	uint64_t clock_id, machine;
	int32_t writer;
	uint32_t unread_field; /* of a message that nothing here reads, or 0 */
	uint8_t flags;
	bool lost_previous, is_first, is_sound;
};

/* Some packets in a row. Starts zeroed. */
struct lm_envelopes {
	LM_VEC(struct lm_envelope) all;
	LM_VEC(struct lm_bundle_summary) summaries; /* of the bundles among them */
	struct lm_span bytes;
	const char *resumed; /* if bytes that are no packet follow, where those end */
	bool failed;
};

void lm_envelopes_deinit(struct lm_envelopes *envelopes);

/* Replaces them with the packets at the cursor, of which only `bytes` are set. */
void lm_envelopes_take(struct lm_envelopes *envelopes, struct lm_pb *pb);
void lm_envelopes_open(struct lm_envelopes *envelopes);

#endif
