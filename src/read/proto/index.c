/* index.c - the first pass: each packet's sequence state, its time, and who wants its message. */
#include <inttypes.h>

#include "read/proto/framing.h"
#include "read/proto/reader.h"

#define RELEASE_EVERY ((size_t)4 << 20)
#define MOST_COMPRESSION_LEVELS 4
/* The share of a load's time that this pass takes, for the progress bar. */
#define PROGRESS_SHARE 0.25

#define TRUSTED_PID 79

#define FLAG_STATE_CLEARED 1
#define FLAG_NEEDS_STATE 2

struct envelope {
	struct lm_packet packet;
	uint64_t timestamp, clock_id, flags, machine;
	struct lm_span defaults, interned;
	int32_t writer;
	bool lost_previous;
};

struct scan {
	struct lm_proto_reader *reader;
	LM_VEC(struct lm_packet) unconverted; /* waiting for a snapshot of their clock */
	uint64_t machine;
	bool has_machine;
};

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
	case LM_PACKET_SERVICE_EVENT:
	case LM_PACKET_FRAME:
	case LM_PACKET_ZSTD:
		return true;
	default:
		return false;
	}
}

static bool open_envelope(struct lm_span bytes, struct envelope *ret)
{
	/* Copied, because compilers clear a struct of this size with a slow string instruction. */
	static const struct envelope empty = { .packet.clock = LM_NONE };
	*ret = empty;
	struct lm_pb pb = lm_pb_open(bytes);
	for (struct lm_pb_field field; lm_pb_next(&pb, &field);) {
		switch (field.number) {
		case LM_PACKET_TIMESTAMP:
			ret->packet.has_timestamp = true;
			ret->timestamp = field.value;
			break;
		case LM_PACKET_SEQUENCE:
			ret->packet.sequence = (uint32_t)field.value;
			break;
		case LM_PACKET_CLOCK:
			ret->clock_id = field.value;
			break;
		case LM_PACKET_FLAGS:
			ret->flags |= field.value;
			break;
		case LM_PACKET_STATE_CLEARED:
			ret->flags |= field.value ? FLAG_STATE_CLEARED : 0;
			break;
		case LM_PACKET_PREVIOUS_DROPPED:
			ret->lost_previous = field.value;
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
			}
		}
	}
	return lm_pb_done(&pb);
}

/* Returns whether the packet can be understood with what its sequence has kept. */
static bool update_sequence(struct lm_proto_reader *reader, struct envelope *envelope)
{
	bool is_new;
	struct lm_sequence *sequence =
		lm_sequence_get(&reader->sequences, envelope->packet.sequence, &is_new);
	if (!sequence)
		return false;
	/* The service marks the first packet of every sequence this way. */
	if (envelope->lost_previous && !is_new)
		lm_proto_count(reader, LM_STAT_PACKETS_DROPPED);
	if (envelope->flags & FLAG_STATE_CLEARED)
		lm_sequence_clear(&reader->sequences, sequence);
	else if (envelope->lost_previous)
		sequence->is_valid = sequence->has_times = false;
	if (envelope->writer && envelope->writer != lm_proto_writer(reader, sequence->state))
		lm_sequence_set_writer(&reader->sequences, sequence, envelope->writer);
	if (envelope->defaults.at)
		lm_sequence_set_defaults(&reader->sequences, sequence, envelope->defaults);
	if (envelope->interned.at)
		lm_sequence_intern(&reader->sequences, sequence, envelope->interned);
	envelope->packet.state = sequence->state;

	if (sequence->is_valid || !(envelope->flags & FLAG_NEEDS_STATE) ||
	    envelope->packet.field == LM_PACKET_CLOCK_SNAPSHOT)
		return true;
	lm_proto_count(reader, LM_STAT_SKIPPED_PACKETS);
	return false;
}

struct lm_token *lm_proto_enqueue(struct lm_proto_reader *reader, const struct lm_packet *packet)
{
	if (packet->ts < 0 || packet->ts > LM_LATEST_TIME) {
		lm_proto_count(reader, LM_STAT_BAD_TIMESTAMPS);
		return NULL;
	}
	struct lm_token token = { (uint64_t)(packet->body.at - reader->bytes.at),
				  (uint32_t)packet->body.size, packet->state,
				  .field = (uint16_t)packet->field };
	struct lm_keyed key = { packet->ts, reader->tokens.count };
	reader->latest = LM_MAX(reader->latest, packet->ts);
	bool is_kept =
		lm_vec_append(&reader->tokens, token) &&
		(packet->field == LM_PACKET_TRACK_EVENT ? lm_vec_append(&reader->track_events, key)
							: lm_vec_append(&reader->packets, key));
	return lm_proto_kept(reader, is_kept) ? lm_vec_last(&reader->tokens) : NULL;
}

/* A packet that gives no events still interrupts the queue being drained, which decides the order
 * of the events of equal time that follow. */
static void hold_place(struct lm_proto_reader *reader, int64_t ts)
{
	if (ts >= 0 && ts <= LM_LATEST_TIME)
		lm_proto_kept(reader, lm_vec_append(&reader->packets,
						    (struct lm_keyed){ ts, LM_NO_TOKEN }));
}

static void dispatch(struct lm_proto_reader *reader, struct lm_packet *packet)
{
	if (packet->ts <= LM_LATEST_TIME)
		reader->latest = LM_MAX(reader->latest, packet->ts);
	switch (packet->field) {
	case LM_PACKET_BUNDLE:
		lm_proto_index_bundle(reader, packet);
		break;
	case LM_PACKET_TRACK_EVENT:
		lm_proto_index_track_event(reader, packet);
		break;
	case LM_PACKET_TRACK:
	case LM_PACKET_PROCESS:
	case LM_PACKET_THREAD:
		lm_proto_index_descriptor(reader, packet);
		break;
	case LM_PACKET_LOG:
		lm_proto_index_log(reader, packet);
		break;
	case LM_PACKET_POWER_RAILS:
	case LM_PACKET_GPU_COUNTERS:
		lm_proto_index_meters(reader, packet);
		break;
	case LM_PACKET_PROCESS_TREE:
		lm_proto_note_namespaces(reader, packet->body);
		lm_proto_enqueue(reader, packet);
		break;
	case LM_PACKET_PROCESS_STATS:
	case LM_PACKET_SYS_STATS:
	case LM_PACKET_BATTERY:
	case LM_PACKET_SAMPLE:
	case LM_PACKET_FRAME:
		lm_proto_enqueue(reader, packet);
		break;
	default:
		lm_proto_note_facts(reader, packet);
		if (packet->field != LM_PACKET_SERVICE_EVENT)
			hold_place(reader, packet->ts);
	}
}

/* Of a trace from several machines, the first to say anything is read. */
static bool is_from_our_machine(struct scan *scan, const struct envelope *envelope)
{
	if (!scan->has_machine && envelope->packet.field) {
		scan->has_machine = true;
		scan->machine = envelope->machine;
	}
	if (envelope->machine == scan->machine || !envelope->machine)
		return true;
	lm_proto_count(scan->reader, LM_STAT_OTHER_MACHINE);
	return false;
}

static void index_packet(struct scan *scan, struct envelope *envelope)
{
	struct lm_proto_reader *reader = scan->reader;
	struct lm_packet *packet = &envelope->packet;
	if (!is_from_our_machine(scan, envelope) || !update_sequence(reader, envelope))
		return;
	if (packet->field == LM_PACKET_CLOCK_SNAPSHOT) {
		lm_clocks_read_snapshot(&reader->clocks, packet->sequence, packet->body);
		return;
	}

	packet->ts = reader->latest;
	if (packet->has_timestamp) {
		uint64_t id = envelope->clock_id;
		if (!id && packet->field == LM_PACKET_SERVICE_EVENT)
			id = LM_CLOCK_BOOTTIME;
		else if (!id)
			id = reader->sequences.states.items[packet->state].clock_id;
		packet->clock = lm_clocks_get(&reader->clocks, packet->sequence, id);
		packet->ts = lm_clocks_advance(&reader->clocks, packet->clock, envelope->timestamp);
		if (!lm_clocks_convert(&reader->clocks, packet->clock, &packet->ts)) {
			if (packet->field)
				lm_proto_kept(reader, lm_vec_append(&scan->unconverted, *packet));
			return;
		}
	}
	dispatch(reader, packet);
}

/* A trace with no snapshot at all is taken to be on one clock. */
static void retry_unconverted(struct scan *scan)
{
	struct lm_proto_reader *reader = scan->reader;
	lm_vec_for_each(struct lm_packet, packet, &scan->unconverted) {
		if (lm_clocks_convert(&reader->clocks, packet->clock, &packet->ts) ||
		    !reader->clocks.links.count)
			dispatch(reader, packet);
		else
			lm_proto_count(reader, LM_STAT_CLOCK_SYNC_FAILURE);
	}
}

static int skip_fault(struct lm_proto_reader *reader, struct lm_pb *pb, struct lm_error *err)
{
	uint64_t length = lm_claimed_length(*pb);
	const char *resumed = lm_find_packets(*pb);
	if (length > LM_LONGEST_PACKET && resumed == pb->end)
		return lm_fail(err, LM_EINPUT,
			       "%s: byte %td: a packet claims a length of %" PRIu64
			       " bytes, past the limit of 2 GiB; the file is damaged",
			       lm_input_name(reader->input), pb->at - reader->bytes.at, length);
	if (*pb->at == LM_PACKET_TAG && resumed == pb->end)
		lm_proto_count(reader, LM_STAT_TRUNCATED);
	else
		lm_stats_add(&reader->source->stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX,
			     resumed - pb->at);
	pb->at = resumed;
	return 0;
}

/* The packets waiting for a snapshot point into the bytes that are being replaced. */
static int inflate_from(struct scan *scan, struct lm_pb *pb, int level, struct lm_error *err)
{
	struct lm_proto_reader *reader = scan->reader;
	const char *old = reader->bytes.at;
	if (level == MOST_COMPRESSION_LEVELS)
		return lm_fail(err, LM_EINPUT, "%s: compressed packets nest more than %d deep",
			       lm_input_name(reader->input), MOST_COMPRESSION_LEVELS);
	size_t offset = (size_t)(pb->at - old);
	int rc = lm_proto_inflate(reader, offset, err);
	if (rc)
		return rc;
	lm_vec_for_each(struct lm_packet, packet, &scan->unconverted)
		packet->body.at = reader->bytes.at + (packet->body.at - old);
	*pb = lm_pb_open(lm_span_after(reader->bytes, offset));
	return 0;
}

static bool has_failed(const struct lm_proto_reader *reader)
{
	return reader->failed || reader->sequences.failed || reader->clocks.failed;
}

static int scan_packets(struct scan *scan, struct lm_error *err)
{
	struct lm_proto_reader *reader = scan->reader;
	struct lm_pb pb = lm_pb_open(reader->bytes);
	size_t released = 0;
	int rc = 0, level = 0;
	while (!rc && !lm_pb_done(&pb) && !has_failed(reader)) {
		struct lm_pb next = pb;
		struct lm_span bytes;
		struct envelope envelope;
		if (!lm_take_packet(&next, &bytes)) {
			rc = skip_fault(reader, &pb, err);
		} else if (!open_envelope(bytes, &envelope)) {
			lm_proto_count(reader, LM_STAT_BAD_PACKETS);
			pb = next;
		} else if (envelope.packet.field == LM_PACKET_ZLIB ||
			   envelope.packet.field == LM_PACKET_ZSTD) {
			rc = inflate_from(scan, &pb, level++, err);
		} else {
			index_packet(scan, &envelope);
			pb = next;
		}

		size_t offset = (size_t)(pb.at - reader->bytes.at);
		if (offset - released >= RELEASE_EVERY) {
			lm_input_release(reader->input,
					 lm_span_between(reader->bytes.at + released, pb.at));
			released = offset;
			lm_source_progress(reader->source, PROGRESS_SHARE * (double)offset /
								   (double)reader->bytes.size);
		}
	}
	return rc;
}

/* Damage with nothing sound beside it is no trace. A mere cut is. */
static bool is_only_damage(const struct scan *scan)
{
	struct lm_stats *stats = &scan->reader->source->stats;
	return !scan->reader->tokens.count && !scan->reader->queues.count &&
	       (lm_stats_total(stats, LM_STAT_DAMAGED_BYTES) ||
		lm_stats_total(stats, LM_STAT_BAD_PACKETS) ||
		lm_stats_total(stats, LM_STAT_FTRACE_BAD_BUNDLES));
}

int lm_proto_index(struct lm_proto_reader *reader, struct lm_error *err)
{
	struct scan scan = { .reader = reader };
	int rc = scan_packets(&scan, err);
	if (!rc && !has_failed(reader))
		retry_unconverted(&scan);
	lm_vec_deinit(&scan.unconverted);
	if (rc)
		return rc;

	lm_proto_finish_bundles(reader);
	lm_proto_finish_tracks(reader);
	if (has_failed(reader) || !lm_sort_keyed(reader->packets.items, reader->packets.count) ||
	    !lm_sort_keyed(reader->track_events.items, reader->track_events.count))
		return lm_fail(err, LM_ENOMEM, "%s: out of memory", lm_input_name(reader->input));
	if (is_only_damage(&scan))
		return lm_fail(
			err, LM_EINPUT,
			"%s: begins like a Perfetto trace, but its packets do not decode; it "
			"is damaged, or another kind of file (copy traces with 'adb pull', "
			"since 'adb shell cat' can change their bytes)",
			lm_input_name(reader->input));
	return 0;
}
