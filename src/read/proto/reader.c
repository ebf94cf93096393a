#include "read/formats.h"

#include <stdlib.h>

#include "read/align.h"
#include "read/proto/framing.h"
#include "read/proto/kernel_fields.h"

/* Whether the bytes begin with a packet's tag, which text does too: it is a line feed. */
bool lm_proto_detect(struct lm_span bytes)
{
	return bytes.size && bytes.at[0] == LM_PACKET_TAG;
}

static void put_args(struct lm_reader *base, uint64_t place, struct lm_arg_list *out)
{
	const struct lm_proto_reader *reader = (const struct lm_proto_reader *)base;
	uint64_t offset = place % LM_PLACE_OF_BUFFER_EVENT >> 1;
	if (place & LM_PLACE_OF_LOG_LINE) {
		lm_proto_log_line_args(lm_proto_message_at(reader, offset), out);
	} else if (place & LM_PLACE_OF_BUFFER_EVENT) {
		lm_proto_buffer_event_args(lm_proto_message_at(reader, offset), out);
	} else if (place & 1) {
		struct lm_pb_token token =
			lm_token_at(&reader->tokens[LM_QUEUE_OF_TRACK_EVENTS], place >> 1);
		lm_proto_track_event_args(reader, &token, out);
	} else {
		lm_proto_kernel_event_args(reader, offset, out);
	}
}

static bool is_of_kernel(uint64_t place)
{
	return !(place & (1 | LM_PLACE_OF_LOG_LINE | LM_PLACE_OF_BUFFER_EVENT));
}

static uint64_t layout(const struct lm_reader *base, uint64_t place)
{
	return !is_of_kernel(place) ? 0
				    : lm_proto_kernel_event_layout(
					      (const struct lm_proto_reader *)base, place >> 1);
}

static struct lm_span field_bytes(const struct lm_reader *base, uint64_t place)
{
	return !is_of_kernel(place) ? (struct lm_span){ 0 }
				    : lm_proto_kernel_event_body(
					      (const struct lm_proto_reader *)base, place >> 1);
}

/* As the first snapshot has them. */
static void put_clocks(struct lm_reader *base, struct lm_clock_offsets *out)
{
	static const uint64_t ids[] = { [LM_SHARED_REALTIME] = LM_CLOCK_REALTIME,
					[LM_SHARED_MONOTONIC] = LM_CLOCK_MONOTONIC,
					[LM_SHARED_BOOTTIME] = LM_CLOCK_BOOTTIME };
	struct lm_clocks *clocks = &((struct lm_proto_reader *)base)->clocks;
	for (size_t i = LM_SHARED_REALTIME; i < LM_COUNT(ids); i++) {
		struct lm_clock_offset offset = { (enum lm_shared_clock)i };
		if (lm_clocks_convert(clocks, lm_clocks_get(clocks, 0, ids[i]), &offset.ahead))
			lm_clock_offsets_add(out, offset);
	}
}

static void destroy(struct lm_reader *base)
{
	struct lm_proto_reader *reader = (struct lm_proto_reader *)base;
	lm_clocks_deinit(&reader->clocks);
	lm_sequences_deinit(&reader->sequences);
	for (size_t queue = 0; queue < LM_TOKEN_QUEUES; queue++)
		lm_token_log_deinit(&reader->tokens[queue]);
	lm_vec_deinit(&reader->values);
	lm_vec_deinit(&reader->symbol_packets);
	lm_map_deinit(&reader->known_packages);
	lm_vec_deinit(&reader->tracks);
	lm_map_deinit(&reader->track_ids);
	lm_map_deinit(&reader->latest_values);
	lm_map_deinit(&reader->sample_sessions);
	lm_map_deinit(&reader->stack_rows);
	lm_map_deinit(&reader->named);
	lm_proto_types_deinit(&reader->types);
	lm_vec_deinit(&reader->bundles);
	lm_vec_for_each(struct lm_kernel_queue, queue, &reader->queues)
		lm_vec_deinit(&queue->parts);
	lm_vec_deinit(&reader->queues);
	lm_vec_deinit(&reader->cpus);
	lm_vec_deinit(&reader->own_schemas);
	lm_map_deinit(&reader->own_schema_ids);
	lm_map_deinit(&reader->host_ids);
	free(reader);
}

int lm_proto_open(struct lm_source *source, const struct lm_input *input, struct lm_span bytes,
		  struct lm_error *err)
{
	struct lm_proto_reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return lm_fail_memory(err);
	reader->base = (struct lm_reader){ "perfetto",
					   lm_proto_read,
					   put_args,
					   destroy,
					   .pick = lm_proto_pick,
					   .layout = layout,
					   .field_bytes = field_bytes,
					   .clocks = put_clocks };
	reader->source = source;
	reader->input = input;
	reader->bytes = bytes;
	reader->first_track = (uint32_t)source->tracks.count;
	int rc = lm_source_add_reader(source, &reader->base, err);
	if (!rc)
		rc = lm_proto_index(reader, err);
	if (!rc)
		lm_proto_note_file(reader, bytes.size);
	return rc;
}
