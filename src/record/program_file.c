#include "record/program_file.h"

#include "wire/proto.h"

enum {
	STATS_BUFFER = 1,
	STATS_FLUSHES_FAILED = 14,
};

static bool survey_packets(struct lm_program_file *part)
{
	struct lm_pb file = lm_pb_open(part->mapped);
	for (struct lm_pb_field packet, field; lm_pb_next(&file, &packet);) {
		for (struct lm_pb pb = lm_pb_open(packet.bytes); lm_pb_next(&pb, &field);) {
			part->events += field.number == LM_PACKET_TRACK_EVENT;
			if (field.number == LM_PACKET_TRACE_STATS)
				part->losses = field.bytes;
		}
	}
	part->bytes.size -= (size_t)(file.end - file.at);
	return !part->losses.at;
}

static bool survey_lines(struct lm_program_file *part)
{
	while (part->bytes.size && !lm_span_ends(part->bytes, "\n"))
		part->bytes.size--;
	bool has_loss = false;
	for (struct lm_span rest = part->bytes; rest.size;) {
		struct lm_span line = lm_span_split(&rest, '\n');
		bool is_loss = lm_span_starts(line, "CPU:");
		has_loss |= is_loss;
		part->events += line.size && line.at[0] != '#' && !is_loss;
	}
	return !has_loss;
}

bool lm_program_file_survey(struct lm_program_file *part, bool is_perfetto)
{
	part->bytes = part->mapped;
	bool is_clean = is_perfetto ? survey_packets(part) : survey_lines(part);
	return is_clean && part->bytes.size == part->mapped.size;
}

static void add_numbers(struct lm_span message, uint64_t sums[LM_PB_RECORD_FIELDS])
{
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	for (unsigned number = 1; number < LM_PB_RECORD_FIELDS; number++)
		sums[number] += lm_pb_uint(&record, number);
}

static void put_numbers(const uint64_t sums[LM_PB_RECORD_FIELDS], struct lm_buf *out)
{
	for (unsigned number = 1; number < LM_PB_RECORD_FIELDS; number++)
		if (sums[number])
			lm_pb_put_uint(out, number, sums[number]);
}

void lm_program_files_put_losses(const struct lm_program_file *parts, size_t count,
				 struct lm_packet_writer *writer)
{
	uint64_t of_trace[LM_PB_RECORD_FIELDS] = { 0 }, of_buffer[LM_PB_RECORD_FIELDS] = { 0 };
	bool any = false;
	for (const struct lm_program_file *part = parts; count--; part++) {
		bool is_cut = part->bytes.size != part->mapped.size;
		any |= part->losses.at || is_cut;
		of_trace[STATS_FLUSHES_FAILED] += is_cut;
		add_numbers(part->losses, of_trace);
		add_numbers(lm_pb_child(part->losses, STATS_BUFFER), of_buffer);
	}
	if (!any)
		return;
	struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_TRACE_STATS, LM_PACKET_NO_TIME);
	size_t buffer = lm_pb_begin(out, STATS_BUFFER);
	put_numbers(of_buffer, out);
	lm_pb_end(out, buffer);
	put_numbers(of_trace, out);
	lm_packet_end(writer);
}
