#include "read/perf/data_file.h"

#include <stdio.h>

#include "read/container/inflate.h"
#include "read/kernel.h"

#define PIPE_HEADER_SIZE 16
#define RECORD_HEADER_SIZE 8
#define IN_UNPACKED ((uint64_t)1 << 47)
#define SAMPLE_ID_ALL (1u << 18)

/* Records that the tools write, not the kernel. */
enum {
	ATTR = 64,
	TRACING_DATA = 66,
	BUILD_ID = 67,
	AUXTRACE = 71,
	EVENT_UPDATE = 78,
	FEATURE = 80,
	COMPRESSED = 81,
	COMPRESSED_ALIGNED = 83,
	SIMPLEPERF_FIRST = 32768, /* these have a size of 32 bits, its upper half in `misc` */
	SIMPLEPERF_KALLSYMS,
	SIMPLEPERF_EVENT_IDS = 32774,
	SIMPLEPERF_TRACING_DATA = 32777,
};

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOST,
	FEATURE_RELEASE,
	FEATURE_MACHINE = 6,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_SYMBOLS = 128,
	FEATURE_META,
	FEATURE_PACKED_SYMBOLS = 132,
	FEATURE_FIRST_MAPS = 134,
	FEATURES = 256,
};

struct perf_parser {
	struct lm_perf_file *file;
	struct lm_buf compressed;
	struct lm_staging *staging;
	struct lm_error *err;
	int rc;
	bool is_cut;
};

/* As much of it as the file has. */
static struct lm_span take_section(struct perf_parser *parser, struct lm_span *header)
{
	uint64_t offset = lm_take_number(header, 8), size = lm_take_number(header, 8);
	struct lm_span rest = parser->file->bytes;
	lm_take_bytes(&rest, offset);
	parser->is_cut |= !header->at || size > rest.size;
	return lm_take_bytes(&rest, LM_MIN(size, rest.size));
}

/* Leaves *rest absent if the record is cut short, and alone if it makes no sense. */
static bool take_record(struct lm_span *rest, struct lm_perf_record *ret)
{
	struct lm_span next = *rest;
	ret->type = (uint32_t)lm_take_number(&next, 4);
	ret->misc = (uint16_t)lm_take_number(&next, 2);
	uint64_t size = lm_take_number(&next, 2);
	if (ret->type > SIMPLEPERF_FIRST)
		size |= (uint64_t)ret->misc << 16;
	if (next.at && size < RECORD_HEADER_SIZE)
		return false;
	ret->body = lm_take_bytes(&next, size - RECORD_HEADER_SIZE);
	*rest = next;
	return next.at;
}

struct lm_perf_record lm_perf_record_at(const struct lm_perf_file *file, uint64_t place)
{
	struct lm_span rest = place & IN_UNPACKED ? file->unpacked : file->bytes;
	struct lm_perf_record record = { 0 };
	lm_take_bytes(&rest, place & ~IN_UNPACKED);
	take_record(&rest, &record);
	return record;
}

static uint64_t number_at(struct lm_span bytes, size_t offset, size_t size)
{
	lm_take_bytes(&bytes, offset);
	return lm_take_number(&bytes, size);
}

/* For a file that has lost its names. */
static const char *usual_name(const struct lm_perf_attr *attr)
{
	static const char *const names[][4] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches" },
	};
	if (attr->type < LM_COUNT(names) && (uint32_t)attr->config < LM_COUNT(*names))
		return names[attr->type][(uint32_t)attr->config];
	return attr->type == PERF_TYPE_TRACEPOINT ? "unknown:tracepoint" : "unknown";
}

static void add_attr(struct lm_perf_file *file, struct lm_span bytes, struct lm_span ids)
{
	struct lm_perf_attr attr = {
		.type = number_at(bytes, 0, 4),
		.config = number_at(bytes, 8, 8),
		.period = number_at(bytes, 16, 8),
		.sample_type = number_at(bytes, 24, 8),
		.read_format = number_at(bytes, 32, 8),
		.has_trailer = number_at(bytes, 40, 8) & SAMPLE_ID_ALL,
		.branch_type = number_at(bytes, 72, 8),
		.user_registers = number_at(bytes, 80, 8),
	};
	attr.name = lm_intern_text(file->source->strings, usual_name(&attr));
	file->failed |= !lm_vec_append(&file->attrs, attr);
	/* Attributes that share their ids could otherwise cost the square of the file. */
	for (uint64_t id; !file->failed && ids.size >= 8 &&
			  lm_map_get(&file->attr_ids, id = lm_take_number(&ids, 8), 0) == LM_NONE;)
		file->failed |=
			!lm_map_put(&file->attr_ids, id, 0, (uint32_t)file->attrs.count - 1);
}

static struct lm_span take_string(struct lm_span *rest)
{
	struct lm_span padded = lm_take_bytes(rest, lm_take_number(rest, 4));
	return lm_take_text(&padded);
}

static void name_attr(struct lm_perf_file *file, uint64_t position, struct lm_span name)
{
	if (position < file->attrs.count && name.size)
		file->attrs.items[position].name = lm_intern(file->source->strings, name);
}

static void read_event_names(struct lm_perf_file *file, struct lm_span rest)
{
	uint64_t count = lm_take_number(&rest, 4), attr_size = lm_take_number(&rest, 4);
	for (uint64_t i = 0; i < count && rest.at; i++) {
		lm_take_bytes(&rest, attr_size);
		uint64_t ids = lm_take_number(&rest, 4);
		name_attr(file, i, take_string(&rest));
		lm_take_array(&rest, ids, 8);
	}
}

/* simpleperf lists its events as lines of "name,type,config". */
static void read_meta(struct lm_perf_file *file, struct lm_span rest)
{
	while (rest.size) {
		struct lm_span key = lm_take_text(&rest), value = lm_take_text(&rest);
		for (size_t i = 0; lm_span_is(key, "event_type_info") && value.size; i++) {
			struct lm_span line = lm_span_split(&value, '\n');
			name_attr(file, i, lm_span_split(&line, ','));
		}
	}
}

static void read_feature(struct perf_parser *parser, uint64_t id, struct lm_span bytes)
{
	struct lm_perf_file *file = parser->file;
	struct lm_perf_record record;
	if (id == FEATURE_TRACING_DATA && bytes.size)
		file->tracing_data = bytes;
	else if (id == FEATURE_HOST)
		file->host = take_string(&bytes);
	else if (id == FEATURE_RELEASE)
		file->release = take_string(&bytes);
	else if (id == FEATURE_MACHINE)
		file->machine = take_string(&bytes);
	else if (id == FEATURE_EVENT_NAMES)
		read_event_names(file, bytes);
	else if (id == FEATURE_META)
		read_meta(file, bytes);
	else if (id == FEATURE_SYMBOLS)
		file->symbols = bytes;
	else if (id == FEATURE_PACKED_SYMBOLS)
		file->packed_symbols = bytes;
	while (id == FEATURE_BUILD_ID && take_record(&bytes, &record))
		file->failed |= !lm_vec_append(&file->builds, record);
}

/* Some have more bytes after them, which it takes off *rest. */
static void read_tool_record(struct perf_parser *parser, struct lm_perf_record record,
			     struct lm_span *rest)
{
	struct lm_perf_file *file = parser->file;
	struct lm_span body = record.body;
	uint64_t number;
	switch (record.type) {
	case ATTR:
		lm_take_bytes(&body, number_at(body, 4, 4));
		add_attr(file, (struct lm_span){ record.body.at, record.body.size - body.size },
			 body);
		break;
	case TRACING_DATA:
	case SIMPLEPERF_TRACING_DATA:
		number = lm_take_number(&body, 4);
		file->tracing_data = lm_take_bytes(body.size > 4 ? &body : rest, number);
		break;
	case BUILD_ID:
		file->failed |= !lm_vec_append(&file->builds, record);
		break;
	case AUXTRACE:
		lm_take_bytes(rest, lm_take_number(&body, 8));
		break;
	case EVENT_UPDATE:
		if (lm_take_number(&body, 8) == 2) { /* of its name */
			number = lm_map_get(&file->attr_ids, lm_take_number(&body, 8), 0);
			name_attr(file, number, lm_take_text(&body));
		}
		break;
	case FEATURE:
		number = lm_take_number(&body, 8);
		read_feature(parser, number, body);
		break;
	case COMPRESSED_ALIGNED:
		lm_buf_append(&parser->compressed, lm_take_bytes(&body, lm_take_number(&body, 8)));
		break;
	case COMPRESSED:
		lm_buf_append(&parser->compressed, body);
		break;
	case SIMPLEPERF_KALLSYMS:
		file->kallsyms = lm_take_bytes(&body, lm_take_number(&body, 4));
		break;
	case SIMPLEPERF_EVENT_IDS:
		for (lm_take_number(&body, 8); body.size >= 16;) {
			number = lm_take_number(&body, 8);
			file->failed |= number < file->attrs.count &&
					!lm_map_put(&file->attr_ids, number_at(body, 0, 8), 0,
						    (uint32_t)number);
			lm_take_number(&body, 8);
		}
		break;
	default:
		break;
	}
}

/* All events of a file have their id in the same place. */
static const struct lm_perf_attr *attr_of(const struct lm_perf_file *file,
					  const struct lm_perf_record *record)
{
	const struct lm_perf_attr *first = file->attrs.items;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	if (file->attrs.count < 2 || (!is_sample && !first->has_trailer))
		return first;
	uint64_t around =
		is_sample ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
			  : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	size_t offset = 8 * (size_t)__builtin_popcountll(first->sample_type & around);
	if (first->sample_type & PERF_SAMPLE_IDENTIFIER)
		offset = 0;
	else if (!(first->sample_type & PERF_SAMPLE_ID))
		return first;
	uint64_t id =
		number_at(record->body, is_sample ? offset : record->body.size - offset - 8, 8);
	uint32_t at = lm_map_get(&file->attr_ids, id, 0);
	return at != LM_NONE ? first + at : is_sample && id ? NULL : first;
}

bool lm_perf_take_origin(const struct lm_perf_file *file, struct lm_perf_record *record,
			 struct lm_perf_origin *ret)
{
	*ret = (struct lm_perf_origin){ attr_of(file, record), .cpu = UINT64_MAX };
	if (!ret->attr)
		return false;
	uint64_t has = ret->attr->sample_type;
	struct lm_span trailer = record->body, *rest = &record->body;
	if (record->type != PERF_RECORD_SAMPLE) {
		has &= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
		       PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
		has *= ret->attr->has_trailer;
		record->body = lm_take_bytes(&trailer,
					     trailer.size - 8 * (size_t)__builtin_popcountll(has));
		has &= ~(uint64_t)PERF_SAMPLE_IDENTIFIER;
		rest = &trailer;
	}
	lm_take_bytes(rest, has & PERF_SAMPLE_IDENTIFIER ? 8 : 0);
	ret->ip = has & PERF_SAMPLE_IP ? lm_take_number(rest, 8) : 0;
	ret->pid = has & PERF_SAMPLE_TID ? (int32_t)lm_take_number(rest, 4) : 0;
	ret->tid = has & PERF_SAMPLE_TID ? (int32_t)lm_take_number(rest, 4) : 0;
	ret->time = has & PERF_SAMPLE_TIME ? lm_take_number(rest, 8) : 0;
	lm_take_bytes(rest,
		      8 * (size_t)__builtin_popcountll(has & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
							      PERF_SAMPLE_STREAM_ID)));
	if (has & PERF_SAMPLE_CPU)
		ret->cpu = (uint32_t)lm_take_number(rest, 8);
	return rest->at;
}

static void read_records(struct perf_parser *parser, struct lm_span rest, bool is_unpacked)
{
	struct lm_perf_file *file = parser->file;
	const char *base = is_unpacked ? file->unpacked.at : file->bytes.at;
	while (rest.size && !file->failed) {
		uint64_t place = (uint64_t)(rest.at - base) | (is_unpacked ? IN_UNPACKED : 0);
		struct lm_perf_record record;
		struct lm_perf_origin origin;
		if (!take_record(&rest, &record))
			break;
		file->has_thread_switches |= record.type == PERF_RECORD_SWITCH;
		if (record.type >= ATTR)
			read_tool_record(parser, record, &rest);
		else if (!lm_perf_take_origin(file, &record, &origin))
			lm_stats_count(&file->source->stats, LM_STAT_BAD_PACKETS);
		else
			file->failed |= !lm_vec_append(
				&file->records, (struct lm_keyed){ (int64_t)origin.time, place });
	}
	parser->is_cut |= !rest.at;
	lm_stats_add(&file->source->stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX, (int64_t)rest.size);
}

static void read_sections(struct perf_parser *parser, struct lm_span header)
{
	struct lm_perf_file *file = parser->file;
	uint64_t attr_size = lm_take_number(&header, 8);
	struct lm_span attrs = take_section(parser, &header), data = take_section(parser, &header);
	lm_take_bytes(&header, 16);
	struct lm_span flags = lm_take_bytes(&header, FEATURES / 8);
	while (attr_size > 16 && attrs.size >= attr_size) {
		struct lm_span attr = lm_take_bytes(&attrs, attr_size - 16);
		add_attr(file, attr, take_section(parser, &attrs));
	}
	if (!data.at)
		return;
	struct lm_span table = lm_span_between(lm_span_end(data), lm_span_end(file->bytes));
	/* A recorder that was killed has not gone back to write the size. */
	if (!data.size) {
		parser->is_cut = true;
		read_records(parser, table, false);
		return;
	}
	for (size_t id = 0; id < 8 * flags.size; id++) {
		if (!(flags.at[id / 8] >> id % 8 & 1))
			continue;
		struct lm_span feature = take_section(parser, &table);
		if (id == FEATURE_FIRST_MAPS)
			read_records(parser, feature, false);
		else
			read_feature(parser, id, feature);
	}
	read_records(parser, data, false);
}

static bool take_piece(void *context, struct lm_span piece, const char *reached)
{
	(void)reached;
	struct perf_parser *parser = context;
	parser->rc = lm_staging_write(parser->staging, piece, parser->err);
	return !parser->rc;
}

/* The compressed records are one stream, which the recorder flushes but does not end. */
static int unpack(struct perf_parser *parser, const char *name)
{
	struct lm_perf_file *file = parser->file;
	struct lm_span stream = lm_buf_span(&parser->compressed);
	int rc = lm_staging_create(name, file->source->options.max_size, parser->err,
				   &parser->staging);
	if (rc)
		return rc;
	enum lm_inflate_result result =
		lm_inflate_pieces(LM_CODEC_ZSTD, &stream, 1, take_piece, parser);
	file->failed |= result == LM_INFLATE_NO_MEMORY;
	if (result == LM_INFLATE_CORRUPT)
		lm_stats_add(&file->source->stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX,
			     (int64_t)LM_MAX(stream.size, 1));
	const struct lm_input *unpacked;
	rc = lm_source_add_staging(file->source, parser->staging, parser->rc, parser->err,
				   &unpacked);
	if (rc)
		return rc;
	file->unpacked = lm_input_bytes(unpacked);
	read_records(parser, file->unpacked, true);
	return 0;
}

int lm_perf_file_init(struct lm_perf_file *file, struct lm_source *source,
		      const struct lm_input *input, struct lm_span bytes, struct lm_error *err)
{
	*file = (struct lm_perf_file){ source, bytes };
	struct perf_parser parser = { file, .err = err };
	const char *name = lm_input_name(input);
	if (!lm_span_skip(&bytes, "PERFILE2"))
		return lm_fail(
			err, LM_EINPUT,
			"%s: is a perf.data from a big-endian machine; give what 'perf script' "
			"prints of it",
			name);
	if (lm_take_number(&bytes, 8) == PIPE_HEADER_SIZE)
		read_records(&parser, bytes, false);
	else
		read_sections(&parser, bytes);
	int rc = parser.compressed.size ? unpack(&parser, name) : 0;
	file->failed |= parser.compressed.failed ||
			!lm_sort_keyed(file->records.items, file->records.count);
	lm_buf_deinit(&parser.compressed);
	if (rc || file->failed)
		return rc ? rc : lm_fail_memory(err);
	if (!file->attrs.count)
		return lm_fail(err, LM_EINPUT,
			       "%s: is a perf.data that is damaged, or cut short, in its header",
			       name);
	lm_stats_add(&source->stats, LM_STAT_TRUNCATED, LM_NO_INDEX, parser.is_cut);
	char system[256];
	snprintf(system, sizeof(system), "Linux host %.*s %.*s", LM_SPAN_ARG(file->release),
		 LM_SPAN_ARG(file->machine));
	if (file->release.size && file->machine.size)
		lm_kernel_note_system(source, lm_span_of(system));
	return 0;
}

void lm_perf_file_deinit(struct lm_perf_file *file)
{
	lm_vec_deinit(&file->attrs);
	lm_vec_deinit(&file->records);
	lm_vec_deinit(&file->builds);
	lm_map_deinit(&file->attr_ids);
}
