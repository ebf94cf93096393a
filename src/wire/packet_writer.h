/* packet_writer.h - writing the packets of a Perfetto trace that say who and what was traced.
 *
 * Every function appends whole packets of one sequence, which must be started first. Times are
 * nanoseconds on the trace's own clock.
 */
#ifndef LM_PACKET_WRITER_H
#define LM_PACKET_WRITER_H

#include "wire/proto_writer.h"

#define LM_PACKET_NO_TIME (-1)

/* Fields of TracePacket, of which a packet has one. */
enum lm_packet_kind {
	LM_PACKET_BUNDLE = 1,
	LM_PACKET_PROCESS_TREE = 2,
	LM_PACKET_SYS_STATS = 7,
	LM_PACKET_PROCESS_STATS = 9,
	LM_PACKET_TRACK_EVENT = 11,
	LM_PACKET_INTERNED = 12,
	LM_PACKET_CONFIG = 33,
	LM_PACKET_FTRACE_STATS = 34,
	LM_PACKET_TRACE_STATS = 35,
	LM_PACKET_SYSTEM_INFO = 45,
	LM_PACKET_PACKAGES = 47,
	LM_PACKET_TRACK = 60,
	LM_PACKET_SAMPLE = 66,
	LM_PACKET_FRAME = 76,
};

/* Fields of InternedData. Each has its own numbers, which start at 1. */
enum lm_interned_kind {
	LM_INTERNED_CATEGORY = 1,
	LM_INTERNED_EVENT_NAME = 2,
	LM_INTERNED_FUNCTION = 5,
	LM_INTERNED_FRAME = 6,
	LM_INTERNED_CALLSTACK = 7,
	LM_INTERNED_BUILD_ID = 16,
	LM_INTERNED_PATH_PART = 17,
	LM_INTERNED_MAPPING = 19,
	LM_INTERNED_KERNEL_SYMBOL = 26,
};

struct lm_packet_writer {
	struct lm_buf bytes; /* the owner empties it between packets */
	uint32_t sequence;   /* not 0 */
	size_t packet, body; /* of the open packet */
};

/* Makes readers forget what the sequence has interned. */
void lm_packet_start_sequence(struct lm_packet_writer *writer);

/* Returns the buffer to which the fields of the packet's one message go, until lm_packet_end. */
struct lm_buf *lm_packet_begin(struct lm_packet_writer *writer, enum lm_packet_kind kind,
			       int64_t ts);
void lm_packet_end(struct lm_packet_writer *writer);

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

#endif
