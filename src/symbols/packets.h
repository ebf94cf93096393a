/* packets.h - rewriting the packets of a Perfetto trace whose slices are named by address.
 *
 * An interned name gets an interned source location of the same id, which the events that use the
 * name then refer to. Until a function's file is known, its location keeps the whole address as
 * the function's name, so that another try with better symbols can still find it.
 *
 * A zeroed struct with a resolver is ready. Running out of memory is sticky.
 */
#ifndef LM_SYMBOLS_PACKETS_H
#define LM_SYMBOLS_PACKETS_H

#include "base/map.h"
#include "symbols/resolver.h"
#include "symbols/tails.h"

struct lm_packet_namer {
	struct lm_resolver *resolver;
	struct lm_map functions; /* the sequences and ids of the names that have a location */
	struct lm_tails *tails;
	bool failed;
};

void lm_packet_namer_deinit(struct lm_packet_namer *namer);

/* Moves *trace past whole packets, until those are `enough` bytes, and appends them to *out. False
 * once no whole packet follows. */
bool lm_packet_namer_copy(struct lm_packet_namer *namer, struct lm_span *trace, size_t enough,
			  struct lm_buf *out);

#endif
