/* stack_writer.h - the packets that a Perfetto trace's samples refer to. Ids start at 1. */
#ifndef LM_STACK_WRITER_H
#define LM_STACK_WRITER_H

#include "wire/packet_writer.h"

/* The first two are interned ids, or 0. Readers put a slash in front of the path. */
struct lm_packet_mapping {
	uint64_t path, build_id;
	int64_t start_offset, exact_offset, start, end, load_bias;
};

void lm_packet_put_mapping(struct lm_packet_writer *writer, uint64_t iid,
			   const struct lm_packet_mapping *mapping);

struct lm_packet_frame {
	uint64_t function, mapping; /* interned ids; the first may be 0 */
	int64_t address;
	bool is_kernel;
};

void lm_packet_put_frame(struct lm_packet_writer *writer, uint64_t iid,
			 const struct lm_packet_frame *frame);

/* `frames` are the ids less one, innermost first. */
void lm_packet_put_callstack(struct lm_packet_writer *writer, uint64_t iid, const uint32_t *frames,
			     size_t count);

/* The lines of a file's addresses, which must follow the samples. Up to lm_packet_end, add each
 * address as lm_symbols_begin_address, its lines from the innermost on, and lm_pb_end. */
struct lm_buf *lm_packet_begin_symbols(struct lm_packet_writer *writer, struct lm_span path,
				       struct lm_span build_id);
size_t lm_symbols_begin_address(struct lm_buf *out, int64_t address);

/* Texts may be absent, and a negative line is unknown. */
void lm_symbols_put_place(struct lm_buf *out, struct lm_span function, struct lm_span file,
			  int32_t line);

/* Fields of TracePacketDefaults, then of PerfSampleDefaults, then of what those hold. */
enum {
	LM_DEFAULTS_SAMPLE = 12,
	LM_SAMPLE_TIMEBASE = 1,
	LM_SAMPLE_FOLLOWER = 4,
	LM_TIMEBASE_PERIOD = 1,
	LM_TIMEBASE_FREQUENCY = 2,
	LM_TIMEBASE_NAME = 10,
	LM_FOLLOWER_NAME = 4,
};

#endif
