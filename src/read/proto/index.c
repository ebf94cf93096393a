/* index.c - the first pass: each packet's sequence state, its time, and who wants its message. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "read/formats.h"
#include "read/proto/envelopes.h"
#include "read/proto/framing.h"

#define BYTES_PER_THREAD ((size_t)1 << 20)
#define RELEASE_EVERY ((ptrdiff_t)2 << 20)
#define MOST_COMPRESSION_LEVELS 4
/* The share of a load's time that this pass takes, for the progress bar. */
#define PROGRESS_SHARE 0.25

struct scan {
	struct lm_proto_reader *reader;
	struct lm_envelopes *batches; /* by worker */
	struct lm_pb rest;

	LM_VEC(struct lm_packet) unconverted; /* waiting for a snapshot of their clock */
	uint64_t machine;
	bool has_machine;
	const char *released;
	const char *compressed; /* where the packet begins that stopped the scan */
	struct lm_error *err;
	int rc;
};

/* Returns whether the packet can be understood with what its sequence has kept. */
static bool update_sequence(struct lm_proto_reader *reader, struct lm_envelope *envelope)
{
	bool is_new;
	struct lm_sequence *sequence =
		lm_sequence_get(&reader->sequences, envelope->packet.sequence, &is_new);
	if (!sequence)
		return false;
	sequence->has_start |= envelope->is_first;
	/* The service marks the first packet of every sequence this way. */
	if (envelope->lost_previous && !is_new)
		lm_proto_count(reader, LM_STAT_PACKETS_DROPPED);
	if (envelope->flags & LM_FLAG_STATE_CLEARED)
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

	if (sequence->is_valid || !(envelope->flags & LM_FLAG_NEEDS_STATE) ||
	    envelope->packet.field == LM_PACKET_CLOCK_SNAPSHOT)
		return true;
	lm_proto_count(reader, LM_STAT_SKIPPED_PACKETS);
	return false;
}

bool lm_proto_enqueue(struct lm_proto_reader *reader, const struct lm_packet *packet)
{
	if (packet->ts < 0 || packet->ts > LM_LATEST_TIME) {
		lm_proto_count(reader, LM_STAT_BAD_TIMESTAMPS);
		return false;
	}
	struct lm_pb_token token = {
		.ts = packet->ts,
		.offset = (uint64_t)(packet->body.at - reader->bytes.at),
		.place = packet->has_args,
		.size = (uint32_t)packet->body.size,
		.state = packet->state,
		.first_value = (uint32_t)reader->values.count - packet->value_count,
		.value_count = (uint16_t)LM_MIN(packet->value_count, UINT16_MAX),
		.field = (uint16_t)packet->field,
	};
	reader->latest = LM_MAX(reader->latest, packet->ts);
	reader->has_tokens = true;
	size_t queue = packet->field == LM_PACKET_TRACK_EVENT ? LM_QUEUE_OF_TRACK_EVENTS
							      : LM_QUEUE_OF_PACKETS;
	return lm_proto_kept(reader, lm_token_log_add(&reader->tokens[queue], &token));
}

/* A packet that gives no events still interrupts the queue being drained, which decides the order
 * of the events of equal time that follow. */
static void hold_place(struct lm_proto_reader *reader, int64_t ts)
{
	if (ts >= 0 && ts <= LM_LATEST_TIME)
		lm_proto_kept(reader, lm_token_log_add(&reader->tokens[LM_QUEUE_OF_PACKETS],
						       &(struct lm_pb_token){ ts }));
}

/* `summary` is that of a bundle, or NULL. */
static void dispatch(struct lm_proto_reader *reader, struct lm_packet *packet,
		     const struct lm_bundle_summary *summary)
{
	if (packet->ts <= LM_LATEST_TIME)
		reader->latest = LM_MAX(reader->latest, packet->ts);
	switch (packet->field) {
	case LM_PACKET_BUNDLE:
		lm_proto_index_bundle(reader, packet, summary);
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
	case LM_PACKET_BUFFER_EVENT:
		lm_proto_index_buffer_event(reader, packet);
		break;
	case LM_PACKET_PROPERTIES:
		lm_proto_index_properties(reader, packet);
		break;
	case LM_PACKET_PROCESS_TREE:
		lm_proto_note_namespaces(reader, packet->body);
		lm_proto_enqueue(reader, packet);
		break;
	case LM_PACKET_PROCESS_STATS:
	case LM_PACKET_SYS_STATS:
	case LM_PACKET_BATTERY:
	case LM_PACKET_DISPLAY_STATE:
	case LM_PACKET_GPU_MEMORY:
	case LM_PACKET_SAMPLE:
	case LM_PACKET_STACK_SAMPLE:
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
static bool is_from_our_machine(struct scan *scan, const struct lm_envelope *envelope)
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

static void index_packet(struct scan *scan, struct lm_envelope *envelope,
			 const struct lm_bundle_summary *summary)
{
	struct lm_proto_reader *reader = scan->reader;
	struct lm_packet *packet = &envelope->packet;
	if (!is_from_our_machine(scan, envelope) || !update_sequence(reader, envelope))
		return;
	if (envelope->unread_field)
		lm_stats_add(&reader->source->stats, LM_STAT_UNREAD_PACKETS,
			     (int32_t)envelope->unread_field, 1);
	if (packet->field == LM_PACKET_CLOCK_SNAPSHOT) {
		lm_proto_note_snapshot(reader, packet);
		return;
	}

	uint64_t id = envelope->clock_id;
	if (!id && packet->field == LM_PACKET_SERVICE_EVENT)
		id = LM_CLOCK_BOOTTIME;
	else if (!id)
		id = reader->sequences.states.items[packet->state].clock_id;
	if (!packet->has_timestamp) {
		packet->ts = reader->latest;
	} else if (id) {
		packet->clock = lm_clocks_get(&reader->clocks, packet->sequence, id);
		packet->ts =
			lm_clocks_advance(&reader->clocks, packet->clock, (uint64_t)packet->ts);
		if (!lm_clocks_convert(&reader->clocks, packet->clock, &packet->ts)) {
			if (packet->field)
				lm_proto_kept(reader, lm_vec_append(&scan->unconverted, *packet));
			return;
		}
	}
	dispatch(reader, packet, summary);
}

/* A trace with no snapshot at all is taken to be on one clock. */
static void retry_unconverted(struct scan *scan)
{
	struct lm_proto_reader *reader = scan->reader;
	lm_vec_for_each(struct lm_packet, packet, &scan->unconverted) {
		if (lm_clocks_convert(&reader->clocks, packet->clock, &packet->ts) ||
		    !reader->clocks.links.count)
			dispatch(reader, packet, NULL);
		else
			lm_proto_count(reader, LM_STAT_CLOCK_SYNC_FAILURE);
	}
}

static int count_fault(struct lm_proto_reader *reader, const struct lm_envelopes *before,
		       struct lm_error *err)
{
	struct lm_pb pb = { lm_span_end(before->bytes), lm_span_end(reader->bytes) };
	uint64_t length = lm_claimed_length(pb);
	if (length > LM_LONGEST_PACKET && before->resumed == pb.end)
		return lm_fail(err, LM_EINPUT,
			       "%s: byte %td: a packet claims a length of %" PRIu64
			       " bytes, past the limit of 2 GiB; the file is damaged",
			       lm_input_name(reader->input), pb.at - reader->bytes.at, length);
	if (lm_proto_detect(lm_span_between(pb.at, pb.end)) && before->resumed == pb.end)
		lm_proto_count(reader, LM_STAT_TRUNCATED);
	else
		lm_stats_add(&reader->source->stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX,
			     before->resumed - pb.at);
	return 0;
}

static bool has_failed(const struct lm_proto_reader *reader)
{
	return reader->failed || reader->sequences.failed || reader->clocks.failed ||
	       reader->types.failed;
}

static bool take_batch(void *context, unsigned worker)
{
	struct scan *scan = context;
	if (lm_pb_done(&scan->rest))
		return false;
	lm_envelopes_take(&scan->batches[worker], &scan->rest);
	return true;
}

static void open_batch(void *context, unsigned worker)
{
	lm_envelopes_open(&((struct scan *)context)->batches[worker]);
}

static bool index_batch(void *context, unsigned worker)
{
	struct scan *scan = context;
	struct lm_proto_reader *reader = scan->reader;
	struct lm_envelopes *batch = &scan->batches[worker];
	const struct lm_bundle_summary *summary = batch->summaries.items;
	const char *at = batch->bytes.at;
	reader->failed |= batch->failed;
	lm_vec_for_each(struct lm_envelope, envelope, &batch->all) {
		uint32_t field = envelope->packet.field;
		if (has_failed(reader))
			return false;
		const struct lm_bundle_summary *own = field == LM_PACKET_BUNDLE ? summary++ : NULL;
		if (!envelope->is_sound) {
			lm_proto_count(reader, LM_STAT_BAD_PACKETS);
		} else if (field == LM_PACKET_ZLIB || field == LM_PACKET_ZSTD) {
			scan->compressed = at;
			return false;
		} else {
			index_packet(scan, envelope, own);
		}
		at = lm_span_end(envelope->bytes);
	}
	if (at - scan->released >= RELEASE_EVERY) {
		lm_input_release(reader->input, lm_span_between(scan->released, at));
		scan->released = at;
		lm_source_progress(reader->source, PROGRESS_SHARE *
							   (double)(at - reader->bytes.at) /
							   (double)reader->bytes.size);
	}
	scan->rc = batch->resumed ? count_fault(reader, batch, scan->err) : 0;
	return !scan->rc && !has_failed(reader);
}

/* Returns where the scan goes on. The packets waiting for a snapshot point into the bytes that
 * are being replaced. */
static size_t inflate_rest(struct scan *scan, int level)
{
	struct lm_proto_reader *reader = scan->reader;
	const char *old = reader->bytes.at;
	size_t offset = (size_t)(scan->compressed - old);
	if (level == MOST_COMPRESSION_LEVELS)
		scan->rc = lm_fail(scan->err, LM_EINPUT,
				   "%s: compressed packets nest more than %d deep",
				   lm_input_name(reader->input), MOST_COMPRESSION_LEVELS);
	else
		scan->rc = lm_proto_inflate(reader, offset, scan->err);
	lm_vec_for_each(struct lm_packet, packet, &scan->unconverted)
		packet->body.at = reader->bytes.at + (packet->body.at - old);
	return offset;
}

static void scan_packets(struct scan *scan)
{
	static const struct lm_pipeline stages = { take_batch, open_batch, index_batch };
	struct lm_proto_reader *reader = scan->reader;
	unsigned threads = reader->source->options.threads;
	scan->batches = calloc(threads, sizeof(*scan->batches));
	if (!lm_proto_kept(reader, scan->batches))
		return;
	size_t offset = 0;
	for (int level = 0; !scan->rc; level++) {
		scan->rest = lm_pb_open(lm_span_after(reader->bytes, offset));
		scan->released = scan->rest.at;
		scan->compressed = NULL;
		lm_parallel_pipeline(
			&stages,
			(unsigned)LM_MIN(threads, reader->bytes.size / BYTES_PER_THREAD + 1), scan);
		if (!scan->compressed)
			break;
		offset = inflate_rest(scan, level);
	}
	for (unsigned i = 0; i < threads; i++)
		lm_envelopes_deinit(&scan->batches[i]);
	free(scan->batches);
}

/* Damage with nothing sound beside it is no trace. A mere cut is. */
static bool is_only_damage(const struct scan *scan)
{
	struct lm_stats *stats = &scan->reader->source->stats;
	return !scan->reader->has_tokens && !scan->reader->queues.count &&
	       (lm_stats_total(stats, LM_STAT_DAMAGED_BYTES) ||
		lm_stats_total(stats, LM_STAT_BAD_PACKETS) ||
		lm_stats_total(stats, LM_STAT_FTRACE_BAD_BUNDLES));
}

int lm_proto_index(struct lm_proto_reader *reader, struct lm_error *err)
{
	struct scan scan = { .reader = reader, .err = err };
	scan_packets(&scan);
	if (!scan.rc && !has_failed(reader))
		retry_unconverted(&scan);
	lm_vec_deinit(&scan.unconverted);
	if (scan.rc)
		return scan.rc;

	lm_proto_finish_bundles(reader);
	lm_proto_finish_tracks(reader);
	lm_proto_types_finish(&reader->types, reader->source);
	for (size_t queue = 0; queue < LM_TOKEN_QUEUES; queue++)
		lm_proto_kept(reader, lm_token_log_close(&reader->tokens[queue]));
	if (has_failed(reader))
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
