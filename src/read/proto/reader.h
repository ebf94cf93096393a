/* reader.h - the protobuf reader's state, shared by its files.
 *
 * Reading takes two passes. Opening goes over the packets in file order, which is the order that
 * sequence state and incremental clocks depend on, and builds an index: a token for each packet
 * that will give events, and an entry for each bundle of kernel events. Reading then merges
 * those by time and decodes them in place. Opening is the only pass that changes the index, so
 * any thread may decode from it.
 */
#ifndef LM_PROTO_READER_H
#define LM_PROTO_READER_H

#include "read/kernel.h"
#include "read/proto/clocks.h"
#include "read/proto/sequences.h"
#include "read/proto/tokens.h"
#include "read/proto/typed_args.h"
#include "wire/ftrace_schema.h"
#include "wire/proto.h"

/* In the order of creation, which decides ties; the kernel queues follow. */
enum lm_token_queue {
	LM_QUEUE_OF_PACKETS,
	LM_QUEUE_OF_TRACK_EVENTS,
	LM_TOKEN_QUEUES,
};

/* A packet's envelope, and the message that it carries. */
struct lm_packet {
	struct lm_span body;
	uint32_t field;
	uint32_t sequence, state, clock;
	int64_t ts;	      /* in trace time */
	uint32_t typed_field; /* the last of a track event's typed arguments, or 0 */
	bool has_timestamp;

	/* Of a track event. A plain one takes nothing from those before it. */
	bool has_args, has_track, is_plain;
	uint32_t value_count; /* the last of the reader's `values` */
	uint64_t track_uuid;
};

enum lm_queue_kind {
	LM_QUEUE_EVENTS,
	LM_QUEUE_SWITCHES,
	LM_QUEUE_WAKINGS,
	LM_QUEUE_KINDS,
};

struct lm_bundle {
	uint64_t offset;
	uint32_t size, state;
	uint32_t compact_offset, compact_size; /* within it */
	uint32_t clock;			       /* to convert its times from */
};

/* What one bundle adds to a queue. Times are on the bundle's clock. */
struct lm_queue_part {
	uint32_t bundle, count;
	int64_t earliest, latest;
};

/* One kind of kernel event on one CPU. */
struct lm_kernel_queue {
	uint16_t cpu;
	uint8_t kind;
	LM_VEC(struct lm_queue_part) parts;
};

struct lm_cpu_index {
	uint32_t queues[LM_QUEUE_KINDS];
	bool was_seen;
	int64_t latest;		/* the time of its latest event so far */
	int64_t lost_before[3]; /* the kernel's loss counts when tracing began */
};

/* What the reader alone needs to know of a described track. */
struct lm_track_index {
	bool is_described, is_incremental, is_on_thread;
	int64_t multiplier;
};

/* A counter sample that a track event carries; with track 0, its thread's CPU time. */
struct lm_track_value {
	double value;
	uint32_t track;
};

/* In place of a track: the instructions that the thread has run. */
#define LM_THREAD_INSTRUCTIONS LM_NONE

struct lm_proto_reader {
	struct lm_reader base;
	struct lm_source *source;
	const struct lm_input *input; /* with compressed packets inflated */
	struct lm_span bytes;
	bool failed;	 /* memory ran out */
	bool has_tokens; /* other than those that hold a place */

	struct lm_clocks clocks;
	struct lm_sequences sequences;
	int64_t latest; /* the time that a packet without one gets */

	struct lm_token_log tokens[LM_TOKEN_QUEUES];
	LM_VEC(struct lm_track_value) values;
	struct lm_map latest_values; /* by generation and track, for counters that add up */
	LM_VEC(struct lm_packet) symbol_packets;
	struct lm_map known_packages, sample_sessions, stack_rows;
	struct lm_map host_ids; /* by a host's pid and an id in its PID namespace */

	LM_VEC(struct lm_track_index) tracks; /* beside the source's, from first_track on */
	uint32_t first_track;
	uint64_t latest_uuid; /* known to have a track */
	struct lm_map track_ids;
	struct lm_map named; /* by a packet field and an id: what packets of that kind named */
	struct lm_proto_types types;

	LM_VEC(struct lm_bundle) bundles;
	LM_VEC(struct lm_kernel_queue) queues;
	LM_VEC(struct lm_cpu_index) cpus;
	uint32_t cpus_with_queue[LM_QUEUE_KINDS];
	LM_VEC(struct lm_ftrace_schema) own_schemas; /* events that the trace itself describes */
	struct lm_map own_schema_ids;
	unsigned kernel_version;
	uint32_t page_size; /* 0 if the trace does not say */
	struct lm_span machine;
	int64_t tracing_started; /* kernel events before this are dropped */
	int64_t all_cpus_valid;	 /* and before this they are only listed */
	bool keeps_old_events;
};

/* What decoding one token needs. */
struct lm_proto_pass {
	struct lm_proto_reader *reader;
	struct lm_emitter *emitter;
	struct lm_map latest_ids; /* for lm_pass_exchange */
	LM_VEC(struct lm_span) latest;
	struct lm_kernel_decoder kernel; /* whose interner serves all packets */
	int64_t ts;
	const struct lm_pb_token *token;
	struct lm_known_state {
		uint16_t bits;
		lm_str name;
	} states[37]; /* no two single bits share a remainder of this */
};

static inline bool lm_proto_kept(struct lm_proto_reader *reader, bool was_kept)
{
	reader->failed |= !was_kept;
	return was_kept;
}

static inline void lm_proto_count(const struct lm_proto_reader *reader, enum lm_stat stat)
{
	lm_stats_count(&reader->source->stats, stat);
}

static inline struct lm_span lm_proto_bytes(const struct lm_proto_reader *reader, uint64_t offset,
					    uint32_t size)
{
	return (struct lm_span){ reader->bytes.at + offset, size };
}

static inline lm_str lm_pass_intern(struct lm_proto_pass *pass, struct lm_span text)
{
	return lm_interner_get(&pass->kernel.interner, text);
}

/* An event at the time of the token being decoded. */
static inline struct lm_event *lm_pass_emit(struct lm_proto_pass *pass, enum lm_event_kind kind)
{
	struct lm_event *event = lm_emit(pass->emitter);
	event->ts = pass->ts;
	event->kind = (uint8_t)kind;
	event->cpu = LM_NO_CPU;
	return event;
}

/* An args place is a track event's token's, or the offset of a kernel event; the low bit says
 * which. */
#define LM_PLACE_OF_TOKEN(place) ((uint64_t)(place) << 1 | 1)
#define LM_PLACE_OF_KERNEL_EVENT(offset) ((uint64_t)(offset) << 1)

/* With one of these bits, a place like a kernel event's is that of another message. */
#define LM_PLACE_OF_LOG_LINE ((uint64_t)1 << 47)
#define LM_PLACE_OF_BUFFER_EVENT ((uint64_t)1 << 46)

/* Opening. */

/* index.c */
int lm_proto_index(struct lm_proto_reader *reader, struct lm_error *err);

/* Queues the packet's message at its time. False if it was dropped. */
bool lm_proto_enqueue(struct lm_proto_reader *reader, const struct lm_packet *packet);

/* compressed.c: replaces the reader's input with one in which the compressed packets from
 * `offset` on are inflated. What precedes keeps its offsets. */
int lm_proto_inflate(struct lm_proto_reader *reader, size_t offset, struct lm_error *err);

/* machine.c */
void lm_proto_note_cpus(struct lm_proto_reader *reader, struct lm_span message);
void lm_proto_note_snapshot(struct lm_proto_reader *reader, const struct lm_packet *packet);

/* metadata.c. The second comes after the last packet. */
void lm_proto_note_metadata(struct lm_proto_reader *reader, const struct lm_packet *packet);
void lm_proto_note_file(struct lm_proto_reader *reader, size_t size);

/* One more row of a name that may have several. */
void lm_proto_add_metadata(struct lm_source *source, const char *name, int64_t number,
			   struct lm_span text);

/* config_text.c: appends a TraceConfig to an empty buffer. */
void lm_proto_put_config_text(struct lm_span config, struct lm_buf *out);

/* facts.c: packets that tell about the trace and give no events. */
void lm_proto_note_facts(struct lm_proto_reader *reader, const struct lm_packet *packet);

/* bundles.c. The summary is made if it is NULL. */
struct lm_bundle_summary;
void lm_proto_index_bundle(struct lm_proto_reader *reader, const struct lm_packet *packet,
			   const struct lm_bundle_summary *summary);
void lm_proto_finish_bundles(struct lm_proto_reader *reader);
struct lm_cpu_index *lm_proto_cpu(struct lm_proto_reader *reader, uint64_t cpu);

/* descriptors.c. Tracks are numbered as in events; 0 means that memory ran out. */
uint32_t lm_proto_track(struct lm_proto_reader *reader, uint64_t uuid);
void lm_proto_index_descriptor(struct lm_proto_reader *reader, struct lm_packet *packet);
void lm_proto_finish_tracks(struct lm_proto_reader *reader);

/* A track of the whole machine for packets of another kind, which `named` has under this key. */
uint32_t lm_proto_own_track(struct lm_proto_reader *reader, uint64_t kind, uint64_t id,
			    const char *type, lm_str name);

static inline struct lm_track_index *lm_proto_track_index(const struct lm_proto_reader *reader,
							  uint32_t track)
{
	return &reader->tracks.items[track - 1 - reader->first_track];
}

/* namespaces.c */
void lm_proto_note_namespaces(struct lm_proto_reader *reader, struct lm_span tree);

/* Replaces the ids that the process `writer` gives itself with the host's. `tid` may be NULL. */
void lm_proto_to_host(const struct lm_proto_reader *reader, int32_t writer, int32_t *pid,
		      int32_t *tid);
void lm_proto_marker_to_host(const struct lm_proto_reader *reader, struct lm_event *event);

/* The pid of the process that wrote a packet, by the tracing service's word; 0 if unknown. */
static inline int32_t lm_proto_writer(const struct lm_proto_reader *reader, uint32_t state)
{
	return reader->sequences.states.items[state].writer;
}

/* track_event_index.c. Any thread may skim. */
void lm_proto_skim_track_event(struct lm_packet *packet);
void lm_proto_index_track_event(struct lm_proto_reader *reader, struct lm_packet *packet);

/* buffer_events.c */
void lm_proto_index_buffer_event(struct lm_proto_reader *reader, struct lm_packet *packet);

/* logs.c */
void lm_proto_index_log(struct lm_proto_reader *reader, const struct lm_packet *packet);

/* meters.c and named_meters.c */
void lm_proto_index_properties(struct lm_proto_reader *reader, const struct lm_packet *packet);
void lm_proto_index_meters(struct lm_proto_reader *reader, const struct lm_packet *packet);

/* Reading. Each takes the message of the pass's token. */

int lm_proto_read(struct lm_reader *base, struct lm_sink *sink, struct lm_error *err);

void lm_proto_emit_descriptor(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_track_event(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_process_tree(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_process_stats(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_log_line(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_meters(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_buffer_event(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_frame(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_stack_sample(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_sample(struct lm_proto_pass *pass, struct lm_span message);

/* Emits the log message of a track event, which has the thread and the arguments of `slice`. */
void lm_proto_emit_log_message(struct lm_proto_pass *pass, struct lm_span message,
			       const struct lm_event *slice, uint32_t track);

/* Keeps a message of the queue of packets under a key, and returns the one before it, if any. */
struct lm_span lm_pass_exchange(struct lm_proto_pass *pass, uint64_t kind, uint64_t id,
				struct lm_span message);

/* Appends a build id as hexadecimal digits. */
void lm_proto_put_build_id(struct lm_span raw, struct lm_buf *out);

/* symbols.c: names the frames of the stacks, once they are all known. */
void lm_proto_apply_symbols(struct lm_proto_reader *reader);

/* Arguments. */

/* The message that begins at an offset. */
struct lm_span lm_proto_message_at(const struct lm_proto_reader *reader, uint64_t offset);
void lm_proto_buffer_event_args(struct lm_span message, struct lm_arg_list *out);
void lm_proto_log_line_args(struct lm_span line, struct lm_arg_list *out);

void lm_proto_track_event_args(const struct lm_proto_reader *reader,
			       const struct lm_pb_token *token, struct lm_arg_list *out);
bool lm_proto_pick(const struct lm_reader *base, uint64_t place, struct lm_picker *picker);
uint64_t lm_proto_kernel_event_layout(const struct lm_proto_reader *reader, uint64_t offset);
void lm_proto_kernel_event_args(const struct lm_proto_reader *reader, uint64_t offset,
				struct lm_arg_list *out);

#endif
