/* packet_writer.h - writing the packets of a Perfetto trace that say who and what was traced.
 *
 * Every function appends whole packets of one sequence, which must be started first. Times are
 * nanoseconds on the trace's own clock.
 */
#ifndef LM_PACKET_WRITER_H
#define LM_PACKET_WRITER_H

#include "wire/perfetto.h"
#include "wire/proto_writer.h"

#define LM_PACKET_NO_TIME (-1)

/* The field of Trace that holds a packet, and a packet's flags. */
enum {
	LM_TRACE_PACKET = 1,
	LM_PACKET_CLEARS_STATE = 1,
	LM_PACKET_NEEDS_STATE = 2,
};

struct lm_packet_writer {
	struct lm_buf bytes; /* the owner empties it between packets */
	uint32_t sequence;   /* not 0 */
	size_t packet, body; /* of the open packet */
};

/* Makes readers forget what the sequence has interned. */
void lm_packet_start_sequence(struct lm_packet_writer *writer);

/* Returns the buffer to which the fields of the packet's one message go, until lm_packet_end. */
struct lm_buf *lm_packet_begin(struct lm_packet_writer *writer, enum lm_packet_field kind,
			       int64_t ts);
void lm_packet_end(struct lm_packet_writer *writer);

/* Ids start at 1. */
void lm_packet_put_interned(struct lm_packet_writer *writer, enum lm_interned_kind kind,
			    uint64_t iid, struct lm_span text);

struct lm_packet_process {
	int32_t pid;
	int32_t parent_pid;	/* 0 if unknown */
	int32_t uid;		/* negative if unknown */
	int64_t start_ts;	/* 0 if unknown */
	struct lm_span name;	/* required: readers skip a process without one */
	struct lm_span cmdline; /* used if it starts with the name */
};

void lm_packet_put_process(struct lm_packet_writer *writer, int64_t ts,
			   const struct lm_packet_process *process);

/* `name` may be absent. */
void lm_packet_put_thread(struct lm_packet_writer *writer, int64_t ts, int32_t tid, int32_t pid,
			  struct lm_span name);

/* Fields of TraceStats: the first two its own, the rest its buffer's. */
enum {
	LM_LOSSES_BUFFER = 1,
	LM_LOSSES_FLUSHES_FAILED = 14,
	LM_LOSSES_CHUNKS_OVERWRITTEN = 3,
	LM_LOSSES_BYTES_OVERWRITTEN = 13,
	LM_LOSSES_PACKETS_LOST = 19,
};

struct lm_packet_losses {
	uint64_t events_dropped;
	uint64_t chunks_overwritten, bytes_overwritten;
	uint64_t unfinished_writers; /* those whose last events may be missing */
};

/* As the statistics of a tracing service. Readers keep only a trace's last such packet. */
void lm_packet_put_losses(struct lm_packet_writer *writer, const struct lm_packet_losses *losses);

#endif
