#include "record/program_file.h"

#include "wire/proto.h"

static struct lm_packet_losses read_losses(struct lm_span message)
{
	struct lm_pb_record trace, buffer;
	lm_pb_read(message, &trace);
	lm_pb_read(lm_pb_bytes(&trace, LM_LOSSES_BUFFER), &buffer);
	return (struct lm_packet_losses){
		.events_dropped = lm_pb_uint(&buffer, LM_LOSSES_PACKETS_LOST),
		.chunks_overwritten = lm_pb_uint(&buffer, LM_LOSSES_CHUNKS_OVERWRITTEN),
		.bytes_overwritten = lm_pb_uint(&buffer, LM_LOSSES_BYTES_OVERWRITTEN),
		.unfinished_writers = lm_pb_uint(&trace, LM_LOSSES_FLUSHES_FAILED),
	};
}

/* The bytes of a packet up to and with its event's tag, but for the low bits of its time. */
struct ring_head {
	uint64_t words[2], mask[2];
};

/* It stays as it was for a packet of another shape. */
static void learn_head(struct ring_head *head, struct lm_span packet, const char *tag)
{
	enum {
		LOW_BYTES = 4
	};
	unsigned char mask[sizeof(head->mask)] = { 0 };
	size_t size = (size_t)(tag + 1 - packet.at);
	if (packet.size < sizeof(mask) || size > sizeof(mask) ||
	    *packet.at != (LM_PACKET_TIMESTAMP << 3 | LM_PB_VARINT) ||
	    !(packet.at[1] & packet.at[2] & packet.at[3] & 0x80))
		return;
	memset(mask, 0xff, size);
	memset(mask + 1, 0x80, LOW_BYTES);
	memcpy(head->mask, mask, sizeof(mask));
	memcpy(head->words, packet.at, sizeof(head->words));
}

static bool has_head(const struct ring_head *head, struct lm_span packet)
{
	uint64_t words[2];
	if (packet.size < sizeof(words) || !*head->mask)
		return false;
	memcpy(words, packet.at, sizeof(words));
	return !(((words[0] ^ head->words[0]) & head->mask[0]) |
		 ((words[1] ^ head->words[1]) & head->mask[1]));
}

/* A packet holds one kind of data, so one that begins as an event did need not be parsed. */
static void survey_packets(struct lm_program_file *file)
{
	struct ring_head head = { 0 };
	struct lm_pb packets = lm_pb_open(file->mapped);
	for (struct lm_pb_field packet, field; lm_pb_next(&packets, &packet);) {
		__builtin_prefetch(packets.at + 2048);
		if (has_head(&head, packet.bytes)) {
			file->events++;
			continue;
		}
		struct lm_pb pb = lm_pb_open(packet.bytes);
		for (const char *tag = pb.at; lm_pb_next(&pb, &field); tag = pb.at) {
			if (field.number == LM_PACKET_TRACK_EVENT) {
				file->events++;
				learn_head(&head, packet.bytes, tag);
			} else if (field.number == LM_PACKET_TRACE_STATS) {
				file->losses = read_losses(field.bytes);
			}
		}
	}
	file->bytes.size -= (size_t)(packets.end - packets.at);
}

static void survey_lines(struct lm_program_file *file)
{
	while (file->bytes.size && !lm_span_ends(file->bytes, "\n"))
		file->bytes.size--;
	for (struct lm_span rest = file->bytes; rest.size;) {
		struct lm_span line = lm_span_split(&rest, '\n');
		uint64_t count;
		if (!lm_span_skip(&line, "CPU:0 [LOST "))
			file->events += line.size && line.at[0] != '#';
		else if (lm_span_to_uint(lm_span_split(&line, ' '), &count))
			file->losses.events_dropped += count;
		else
			file->losses.unfinished_writers = 1;
	}
}

/* A capture that is completed has a header, even if it has no events. */
bool lm_program_file_is_cut(const struct lm_program_file *file)
{
	return !file->mapped.size || file->bytes.size != file->mapped.size;
}

void lm_program_file_survey(struct lm_program_file *file, bool is_perfetto)
{
	file->bytes = file->mapped;
	(is_perfetto ? survey_packets : survey_lines)(file);
	if (lm_program_file_is_cut(file))
		file->losses.unfinished_writers = 1;
}

bool lm_program_file_has_loss(const struct lm_program_file *file)
{
	const struct lm_packet_losses *losses = &file->losses;
	return losses->events_dropped || losses->chunks_overwritten || losses->unfinished_writers;
}

void lm_program_files_put_losses(const struct lm_program_file *files, size_t count,
				 struct lm_packet_writer *writer)
{
	struct lm_program_file all = { 0 };
	for (size_t i = 0; i < count; i++) {
		all.losses.events_dropped += files[i].losses.events_dropped;
		all.losses.chunks_overwritten += files[i].losses.chunks_overwritten;
		all.losses.bytes_overwritten += files[i].losses.bytes_overwritten;
		all.losses.unfinished_writers += files[i].losses.unfinished_writers;
	}
	if (lm_program_file_has_loss(&all))
		lm_packet_put_losses(writer, &all.losses);
}
