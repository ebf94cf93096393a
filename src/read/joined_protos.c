/* joined_protos.c - an archive's protobuf files of one time line, read as one.
 *
 * They share sequences, and symbols often come in a file of their own.
 */
#include "read/formats.h"
#include "read/found.h"
#include "read/proto/framing.h"
#include "wire/proto.h"

#define SNAPSHOT_FIELD 6
/* The wall clock may be corrected by less while one recording runs. */
#define SAME_BOOT ((uint64_t)100 * 1000 * 1000)

void lm_found_date_proto(struct lm_found_trace *trace)
{
	struct lm_span packet, snapshot = { 0 };
	struct lm_pb pb = lm_pb_open(trace->bytes);
	while (!snapshot.size && lm_take_packet(&pb, &packet))
		snapshot = lm_pb_child(packet, SNAPSHOT_FIELD);
	lm_input_release(trace->input, lm_span_between(trace->bytes.at, pb.at));
	uint64_t wall = 0, boot = 0;
	trace->clock = snapshot.size ? LM_CLOCK_BOOTTIME : 0;
	struct lm_pb_field field;
	for (pb = lm_pb_open(snapshot); lm_pb_next(&pb, &field);) {
		struct lm_pb_record reading;
		if (field.number == 2 && field.value)
			trace->clock = field.value;
		if (field.number != 1 || !lm_pb_read(field.bytes, &reading))
			continue;
		if (lm_pb_uint(&reading, 1) == LM_CLOCK_REALTIME)
			wall = lm_pb_uint(&reading, 2);
		else if (lm_pb_uint(&reading, 1) == LM_CLOCK_BOOTTIME)
			boot = lm_pb_uint(&reading, 2);
	}
	trace->boot_date = wall && boot ? wall - boot : 0;
}

/* Whether a file that is yet to be opened is on the time line of the protobuf file `first`. */
static bool joins(const struct lm_found_trace *first, const struct lm_found_trace *trace)
{
	return trace->content == LM_CONTENT_PROTO && !trace->is_open &&
	       (!first->clock || !trace->clock || first->clock == trace->clock) &&
	       (!first->boot_date || !trace->boot_date ||
		first->boot_date - trace->boot_date + SAME_BOOT <= 2 * SAME_BOOT);
}

/* Leaves out a last packet that is cut off, which would swallow the start of the next file. */
static int append_packets(struct lm_source *source, const struct lm_found_trace *trace,
			  struct lm_staging *staging, struct lm_error *err)
{
	struct lm_pb pb = lm_pb_open(trace->bytes);
	for (struct lm_pb_field packet; lm_pb_next(&pb, &packet);)
		;
	if (!lm_pb_done(&pb))
		lm_stats_count(&source->stats, LM_STAT_TRUNCATED);
	int rc = lm_staging_write(staging, lm_span_between(trace->bytes.at, pb.at), err);
	lm_input_release(trace->input, trace->bytes);
	return rc;
}

int lm_found_open_protos(struct lm_source *source, struct lm_found *found,
			 struct lm_found_trace *first, struct lm_error *err)
{
	size_t count = 0;
	lm_vec_for_each(const struct lm_found_trace, trace, &found->traces)
		count += joins(first, trace);
	if (count == 1)
		return lm_proto_open(source, first->input, first->bytes, err);

	struct lm_staging *staging = NULL;
	int rc = lm_staging_create(source->name, source->options.max_size, err, &staging);
	lm_vec_for_each(struct lm_found_trace, trace, &found->traces) {
		if (rc || !joins(first, trace))
			continue;
		first->clock = first->clock ? first->clock : trace->clock;
		first->boot_date = first->boot_date ? first->boot_date : trace->boot_date;
		trace->is_open = true;
		rc = append_packets(source, trace, staging, err);
	}
	const struct lm_input *joined = NULL;
	rc = lm_source_add_staging(source, staging, rc, err, &joined);
	return rc ? rc : lm_proto_open(source, joined, lm_input_bytes(joined), err);
}
