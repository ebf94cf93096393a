/* facts.c - packets that tell about the trace itself: its machine, and what it lost. */
#include "read/proto/reader.h"

static void note_packages(struct lm_proto_reader *reader, struct lm_span message)
{
	struct lm_packages *packages = &reader->source->packages;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, 1, &field);) {
		struct lm_pb_record record;
		lm_pb_read(field.bytes, &record);
		lm_str name = lm_intern(reader->source->strings, lm_pb_bytes(&record, 1));
		/* The list is written again each time the trace is flushed. */
		if (lm_map_get(&reader->known_packages, name, 0) != LM_NONE)
			continue;
		uint32_t row = lm_table_add(&packages->table);
		lm_proto_kept(reader, lm_map_put(&reader->known_packages, name, 0, row));
		packages->package_name[row] = name;
		packages->uid[row] = lm_pb_int64(&record, 2);
		packages->debuggable[row] = lm_pb_uint(&record, 3) != 0;
		packages->profileable_from_shell[row] = lm_pb_uint(&record, 4) != 0;
		packages->version_code[row] = lm_pb_int64(&record, 5);
	}
}

/* The kernel counts from boot, so what this trace lost is the end's count less the start's. */
static void note_cpu_stats(struct lm_proto_reader *reader, struct lm_span message, bool is_start)
{
	static const struct {
		unsigned field;
		enum lm_stat stat;
	} losses[] = { { 3, LM_STAT_FTRACE_OVERRUN },
		       { 4, LM_STAT_FTRACE_COMMIT_OVERRUN },
		       { 8, LM_STAT_FTRACE_DROPPED } };
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	struct lm_cpu_index *cpu = lm_proto_cpu(reader, lm_pb_uint(&record, 1));
	for (size_t i = 0; cpu && i < LM_COUNT(losses); i++) {
		int64_t count = lm_pb_int64(&record, losses[i].field);
		if (is_start)
			cpu->lost_before[i] = LM_MAX(count, 0);
		else if (count >= cpu->lost_before[i])
			lm_stats_set(&reader->source->stats, losses[i].stat,
				     lm_pb_int32(&record, 1), count - cpu->lost_before[i]);
	}
}

static void note_ftrace_stats(struct lm_proto_reader *reader, struct lm_span message)
{
	enum {
		PARSE_ERRORS = 9,
		EMPTY_PAGE = 12
	};
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	bool is_start = lm_pb_uint(&record, 1) == 1;
	reader->keeps_old_events |= is_start && lm_pb_uint(&record, 8);

	struct lm_buf errors = { 0 };
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_next(&pb, &field);) {
		if (field.number == 2)
			note_cpu_stats(reader, field.bytes, is_start);
		if (field.number == PARSE_ERRORS && field.value == EMPTY_PAGE)
			lm_proto_count(reader, LM_STAT_FTRACE_EMPTY_PAGES);
		if (!is_start || field.number < 5 || field.number > 7 || !field.bytes.size)
			continue;
		static const char *const causes[] = { "Atrace failures", "Ftrace event unknown",
						      "Ftrace event failed" };
		lm_buf_printf(&errors, "%s: %.*s\n", causes[field.number - 5],
			      LM_SPAN_ARG(field.bytes));
		lm_proto_count(reader, LM_STAT_FTRACE_SETUP_ERRORS);
	}
	if (errors.size)
		lm_source_set_text(reader->source, "ftrace_setup_errors", lm_buf_span(&errors));
	lm_proto_kept(reader, !errors.failed);
	lm_buf_deinit(&errors);
}

struct stat_field {
	unsigned field;
	enum lm_stat stat;
};

static void note_totals(struct lm_proto_reader *reader, struct lm_span message, int32_t index,
			const struct stat_field *totals, size_t count)
{
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	for (size_t i = 0; i < count; i++)
		lm_stats_set(&reader->source->stats, totals[i].stat, index,
			     lm_pb_int64(&record, totals[i].field));
}

static void note_trace_stats(struct lm_proto_reader *reader, struct lm_span message)
{
	static const struct stat_field of_service[] = {
		{ 8, LM_STAT_CHUNKS_DISCARDED },
		{ 9, LM_STAT_PATCHES_DISCARDED },
		{ 10, LM_STAT_INVALID_PACKETS },
		{ 14, LM_STAT_FLUSHES_FAILED },
	};
	static const struct stat_field of_buffer[] = {
		{ 12, LM_STAT_BUFFER_SIZE },
		{ 1, LM_STAT_BUFFER_WRITTEN },
		{ 13, LM_STAT_BUFFER_OVERWRITTEN },
		{ 4, LM_STAT_BUFFER_WRAPS },
		{ 3, LM_STAT_BUFFER_CHUNKS_OVERWRITTEN },
		{ 18, LM_STAT_BUFFER_CHUNKS_DISCARDED },
		{ 6, LM_STAT_BUFFER_PATCHES_FAILED },
		{ 9, LM_STAT_BUFFER_ABI_VIOLATIONS },
		{ 19, LM_STAT_BUFFER_WRITER_LOSS },
	};
	note_totals(reader, message, LM_NO_INDEX, of_service, LM_COUNT(of_service));
	struct lm_pb pb = lm_pb_open(message);
	struct lm_pb_field field;
	for (int32_t buffer = 0; buffer < 256 && lm_pb_find(&pb, 1, &field); buffer++)
		note_totals(reader, field.bytes, buffer, of_buffer, LM_COUNT(of_buffer));
}

static void note_interrupts(struct lm_proto_reader *reader, struct lm_span message)
{
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, 1, &field);) {
		struct lm_pb_record record;
		lm_pb_read(field.bytes, &record);
		struct lm_interrupt interrupt = { (uint32_t)lm_pb_uint(&record, 1),
						  lm_intern(reader->source->strings,
							    lm_pb_bytes(&record, 2)) };
		lm_proto_kept(reader,
			      lm_vec_append(&reader->source->machine.interrupts, interrupt));
	}
}

void lm_proto_note_facts(struct lm_proto_reader *reader, const struct lm_packet *packet)
{
	switch (packet->field) {
	case LM_PACKET_CPUS:
		lm_proto_note_cpus(reader, packet->body);
		break;
	case LM_PACKET_INTERRUPTS:
		note_interrupts(reader, packet->body);
		break;
	case LM_PACKET_DESCRIPTORS:
		lm_proto_types_add(&reader->types, reader->source, packet->body);
		break;
	case LM_PACKET_PACKAGES:
		note_packages(reader, packet->body);
		break;
	case LM_PACKET_FTRACE_STATS:
		note_ftrace_stats(reader, packet->body);
		break;
	case LM_PACKET_TRACE_STATS:
		note_trace_stats(reader, packet->body);
		break;
	case LM_PACKET_SYMBOLS:
	case LM_PACKET_DEOBFUSCATION:
		lm_proto_kept(reader, lm_vec_append(&reader->symbol_packets, *packet));
		break;
	default:
		lm_proto_note_metadata(reader, packet);
	}
}
