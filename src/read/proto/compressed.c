/* compressed.c - packets that hold a compressed run of packets, inflated a batch at a time. */
#include <stdatomic.h>

#include "base/parallel.h"
#include "read/container/inflate.h"
#include "read/proto/framing.h"
#include "read/proto/reader.h"

#define BATCH_PACKETS 64
#define BATCH_BYTES ((size_t)1 << 20)

/* Recorders reach a ratio of about 10. Both must be passed for a trace to be refused. */
#define SUSPECT_SIZE ((size_t)256 << 20)
#define SUSPECT_RATIO 200

struct packet_job {
	struct lm_span plain; /* the packets in front of it, copied as they are */
	struct lm_span stream;
	struct lm_buf out;
	enum lm_inflate_result result;
};

struct packet_batch {
	struct packet_job jobs[BATCH_PACKETS];
	size_t count;
	atomic_size_t inflated; /* in all batches */
	size_t allowed;
};

static struct lm_span compressed_part(struct lm_span packet)
{
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(packet); lm_pb_next(&pb, &field);)
		if (field.bytes.at &&
		    (field.number == LM_PACKET_ZLIB || field.number == LM_PACKET_ZSTD))
			return field.bytes;
	return (struct lm_span){ 0 };
}

/* Damage is copied like the rest, for the index to find. */
static void fill_batch(struct packet_batch *batch, struct lm_pb *pb)
{
	const char *first = pb->at;
	for (batch->count = 0; batch->count < BATCH_PACKETS && !lm_pb_done(pb) &&
			       (size_t)(pb->at - first) < BATCH_BYTES;) {
		struct packet_job *job = &batch->jobs[batch->count++];
		const char *begin = pb->at, *end;
		job->stream = (struct lm_span){ 0 };
		do {
			struct lm_span packet;
			end = pb->at;
			if (lm_take_packet(pb, &packet))
				job->stream = compressed_part(packet);
			else
				pb->at = lm_find_packets(*pb);
		} while (!job->stream.at && !lm_pb_done(pb) &&
			 (size_t)(pb->at - begin) < BATCH_BYTES);
		job->plain = lm_span_between(begin, job->stream.at ? end : pb->at);
	}
}

static void inflate_job(void *context, size_t position, unsigned worker)
{
	(void)worker;
	struct packet_batch *batch = context;
	struct packet_job *job = &batch->jobs[position];
	size_t used = batch->inflated;
	job->out.size = 0;
	if (!job->stream.size)
		job->result = LM_INFLATE_DONE;
	else if (used >= batch->allowed)
		job->result = LM_INFLATE_TOO_LARGE;
	else
		job->result = lm_inflate(job->stream, batch->allowed - used, &job->out);
	batch->inflated += job->out.size;
}

/* A packet left open would swallow those that follow. */
static struct lm_span whole_packets(struct lm_span bytes)
{
	struct lm_pb pb = lm_pb_open(bytes);
	for (struct lm_span packet; lm_take_packet(&pb, &packet);)
		;
	return lm_span_between(bytes.at, pb.at);
}

static int write_job(struct lm_proto_reader *reader, const struct packet_job *job,
		     struct lm_staging *staging, struct lm_error *err)
{
	if (job->result == LM_INFLATE_NO_MEMORY)
		return lm_fail(err, LM_ENOMEM, "%s: out of memory for a compressed packet",
			       lm_input_name(reader->input));
	if (job->result == LM_INFLATE_TOO_LARGE)
		return lm_fail(
			err, LM_EINPUT,
			"%s: byte %td: compressed packets unpack to more than %d times their "
			"size, which no recording does",
			lm_input_name(reader->input), job->stream.at - reader->bytes.at,
			SUSPECT_RATIO);
	struct lm_span packets = whole_packets(lm_buf_span(&job->out));
	if (job->result != LM_INFLATE_DONE || packets.size != job->out.size)
		lm_proto_count(reader, LM_STAT_BAD_PACKETS);
	int rc = lm_staging_write(staging, job->plain, err);
	return rc ? rc : lm_staging_write(staging, packets, err);
}

static int write_all(struct lm_proto_reader *reader, size_t offset, struct lm_staging *staging,
		     struct lm_error *err)
{
	struct packet_batch batch = { 0 };
	int rc = lm_staging_write(staging, (struct lm_span){ reader->bytes.at, offset }, err);
	for (struct lm_pb pb = lm_pb_open(lm_span_after(reader->bytes, offset));
	     !rc && !lm_pb_done(&pb);) {
		const char *first = pb.at;
		fill_batch(&batch, &pb);
		batch.allowed =
			LM_MAX(SUSPECT_SIZE, (size_t)(pb.at - reader->bytes.at) * SUSPECT_RATIO);
		lm_parallel_for(batch.count, reader->source->options.threads, inflate_job, &batch);
		for (size_t i = 0; !rc && i < batch.count; i++)
			rc = write_job(reader, &batch.jobs[i], staging, err);
		lm_input_release(reader->input, lm_span_between(first, pb.at));
	}
	for (size_t i = 0; i < BATCH_PACKETS; i++)
		lm_buf_deinit(&batch.jobs[i].out);
	return rc;
}

int lm_proto_inflate(struct lm_proto_reader *reader, size_t offset, struct lm_error *err)
{
	struct lm_source *source = reader->source;
	struct lm_staging *staging = NULL;
	int rc = lm_staging_create(lm_input_name(reader->input), source->options.max_size, err,
				   &staging);
	if (!rc)
		rc = write_all(reader, offset, staging, err);
	rc = lm_source_add_staging(source, staging, rc, err, &reader->input);
	reader->bytes = rc ? reader->bytes : lm_input_bytes(reader->input);
	return rc;
}
