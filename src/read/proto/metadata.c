/* metadata.c - the packets that name and describe a recording, and say how it was set up. */
#include "read/proto/reader.h"
#include "wire/task_state.h"

static void set_row(struct lm_source *source, uint32_t row, lm_str name, const char *key_type,
		    int64_t number, struct lm_span text)
{
	struct lm_metadata *metadata = &source->metadata;
	metadata->name[row] = name;
	metadata->key_type[row] = lm_intern_text(source->strings, key_type);
	metadata->int_value[row] = number;
	metadata->str_value[row] = lm_intern(source->strings, text);
}

void lm_proto_add_metadata(struct lm_source *source, const char *name, int64_t number,
			   struct lm_span text)
{
	set_row(source, lm_table_add(&source->metadata.table),
		lm_intern_text(source->strings, name), "multi", number, text);
}

static void set_text(struct lm_proto_reader *reader, const char *name, struct lm_buf *text)
{
	if (lm_proto_kept(reader, !text->failed))
		lm_source_set_text(reader->source, name, lm_buf_span(text));
	lm_buf_deinit(text);
}

static void note_uuid(struct lm_proto_reader *reader, uint64_t high, uint64_t low)
{
	struct lm_buf text = { 0 };
	if (!high && !low)
		return;
	lm_buf_printf(&text, "%08x-%04x-%04x-%04x-%04x%08x", (uint32_t)(high >> 32),
		      (uint16_t)(high >> 16), (uint16_t)high, (uint16_t)(low >> 48),
		      (uint16_t)(low >> 32), (uint32_t)low);
	set_text(reader, "trace_uuid", &text);
}

static void note_attributes(struct lm_proto_reader *reader, struct lm_span message)
{
	struct lm_source *source = reader->source;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, 1, &field);) {
		struct lm_pb_record attribute;
		lm_pb_read(field.bytes, &attribute);
		lm_str name = lm_intern_printf(source->strings, "trace_attribute.%.*s",
					       LM_SPAN_ARG(lm_pb_bytes(&attribute, 1)));
		uint32_t row = lm_map_get(&reader->named, LM_PACKET_ATTRIBUTES, name);
		if (row == LM_NONE) {
			row = lm_table_add(&source->metadata.table);
			lm_proto_kept(reader,
				      lm_map_put(&reader->named, LM_PACKET_ATTRIBUTES, name, row));
		}
		set_row(source, row, name, "single",
			lm_pb_has(&attribute, 2) ? lm_pb_int64(&attribute, 2) : LM_NULL_I64,
			lm_pb_bytes(&attribute, 3));
	}
}

static void request(struct lm_proto_reader *reader, enum lm_request kind, struct lm_span message,
		    uint32_t number)
{
	struct lm_source *source = reader->source;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, number, &field);)
		lm_proto_kept(reader, lm_vec_append(&source->requests[kind],
						    lm_intern(source->strings, field.bytes)));
}

static void note_config(struct lm_proto_reader *reader, struct lm_span message)
{
	enum {
		UUID_HIGH = 27,
		UUID_LOW = 28,
		ATTRIBUTES = 48
	};
	struct lm_pb_record config;
	lm_pb_read(message, &config);
	if (lm_source_metadata(reader->source, "trace_uuid") == LM_NONE)
		note_uuid(reader, lm_pb_uint(&config, UUID_HIGH), lm_pb_uint(&config, UUID_LOW));
	note_attributes(reader, lm_pb_bytes(&config, ATTRIBUTES));
	struct lm_buf text = { 0 };
	lm_proto_put_config_text(message, &text);
	set_text(reader, "trace_config_pbtxt", &text);

	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, 2, &field);) {
		struct lm_span asked = lm_pb_child(field.bytes, 1),
			       ftrace = lm_pb_child(asked, 100);
		request(reader, LM_REQUEST_DATA_SOURCE, asked, 1);
		request(reader, LM_REQUEST_KERNEL_EVENT, ftrace, 1);
		request(reader, LM_REQUEST_ATRACE_CATEGORY, ftrace, 2);
		request(reader, LM_REQUEST_ATRACE_APP, ftrace, 3);
	}
	lm_source_set_text(reader->source, "unique_session_name", lm_pb_bytes(&config, 22));
}

/* Older traces give only "brand/product/device:release/id/...". */
static int64_t sdk_of_fingerprint(struct lm_span fingerprint)
{
	static const struct {
		const char *release;
		int sdk;
	} releases[] = { { "9", 28 },  { "10", 29 }, { "Q", 29 },  { "11", 30 }, { "R", 30 },
			 { "12", 31 }, { "S", 31 },  { "13", 33 }, { "14", 34 }, { "15", 35 } };
	lm_span_split(&fingerprint, ':');
	struct lm_span release = lm_span_split(&fingerprint, '/');
	for (size_t i = 0; i < LM_COUNT(releases); i++)
		if (lm_span_is(release, releases[i].release))
			return releases[i].sdk;
	return 0;
}

static void note_system(struct lm_proto_reader *reader, const struct lm_pb_record *system)
{
	struct lm_source *source = reader->source;
	static const char *const names[] = {
		[4] = "tracing_service_version",
		[7] = "timezone_off_mins",
		[9] = "android_soc_model",
		[10] = "android_hardware_revision",
		[11] = "android_storage_model",
		[12] = "android_ram_model",
		[14] = "android_device_manufacturer",
		[16] = "system_ram_bytes",
	};
	for (unsigned field = 0; field < LM_COUNT(names); field++) {
		if (names[field] && lm_pb_bytes(system, field).at)
			lm_source_set_text(source, names[field], lm_pb_bytes(system, field));
		else if (names[field] && lm_pb_has(system, field))
			lm_source_set_int(source, names[field], lm_pb_int64(system, field));
	}
	/* "brand/product/device:release/id/incremental:type/tags" */
	struct lm_span rest = lm_pb_bytes(system, 2);
	for (const char *end = "://"; *end; end++)
		lm_span_split(&rest, *end);
	lm_source_set_text(source, "android_incremental_build", lm_span_split(&rest, ':'));

	struct lm_pb_record uname;
	lm_pb_read(lm_pb_bytes(system, 1), &uname);
	lm_source_set_text(source, "system_name", lm_pb_bytes(&uname, 1));
	lm_source_set_text(source, "system_version", lm_pb_bytes(&uname, 2));
	lm_source_set_text(source, "system_release", lm_pb_bytes(&uname, 3));
	lm_source_set_text(source, "system_machine", lm_pb_bytes(&uname, 4));
	lm_source_set_text(source, "android_build_fingerprint", lm_pb_bytes(system, 2));
	if (lm_span_is(lm_pb_bytes(&uname, 1), "Linux"))
		reader->kernel_version = lm_kernel_version(lm_pb_bytes(&uname, 3));
	reader->machine = lm_pb_bytes(&uname, 4);
	if (lm_pb_has(system, 6))
		reader->page_size = (uint32_t)lm_pb_uint(system, 6);
	int64_t sdk = lm_pb_has(system, 5) ? lm_pb_int64(system, 5)
					   : sdk_of_fingerprint(lm_pb_bytes(system, 2));
	if (sdk)
		lm_source_set_int(source, "android_sdk_version", sdk);
}

static void note_slow_sources(struct lm_proto_reader *reader, const char *name, struct lm_span list)
{
	struct lm_buf text = { 0 };
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(list); lm_pb_find(&pb, 1, &field); text.size = 0) {
		lm_buf_append(&text, lm_pb_child(field.bytes, 1));
		lm_buf_putc(&text, ' ');
		lm_buf_append(&text, lm_pb_child(field.bytes, 2));
		lm_proto_add_metadata(reader->source, name, LM_NULL_I64, lm_buf_span(&text));
	}
	lm_proto_kept(reader, !text.failed);
	lm_buf_deinit(&text);
}

static void note_service_event(struct lm_proto_reader *reader, const struct lm_pb_record *event,
			       int64_t ts)
{
	enum {
		FLUSHED = 3,
		SLOW_TO_START = 7,
		SLOW_TO_FLUSH = 8
	};
	if (lm_pb_uint(event, FLUSHED))
		lm_proto_add_metadata(reader->source, "all_data_source_flushed_ns", ts,
				      (struct lm_span){ 0 });
	note_slow_sources(reader, "slow_start_data_source", lm_pb_bytes(event, SLOW_TO_START));
	note_slow_sources(reader, "slow_flush_data_source", lm_pb_bytes(event, SLOW_TO_FLUSH));
	if (lm_pb_uint(event, 1))
		lm_source_set_int(reader->source, "all_data_source_started_ns", ts);
	if (lm_pb_uint(event, 5))
		lm_source_set_int(reader->source, "tracing_disabled_ns", ts);
	/* Of traces joined end to end, none may lose its events to another's start. */
	if (lm_pb_uint(event, 2) && (!reader->tracing_started || ts < reader->tracing_started)) {
		reader->tracing_started = ts;
		lm_source_set_int(reader->source, "tracing_started_ns", ts);
	}
}

void lm_proto_note_metadata(struct lm_proto_reader *reader, const struct lm_packet *packet)
{
	struct lm_pb_record record;
	lm_pb_read(packet->body, &record);
	switch (packet->field) {
	case LM_PACKET_CONFIG:
		note_config(reader, packet->body);
		break;
	case LM_PACKET_ATTRIBUTES:
		note_attributes(reader, packet->body);
		break;
	case LM_PACKET_UUID:
		note_uuid(reader, lm_pb_uint(&record, 1), lm_pb_uint(&record, 2));
		break;
	case LM_PACKET_SYSTEM_INFO:
		note_system(reader, &record);
		break;
	case LM_PACKET_SERVICE_EVENT:
		note_service_event(reader, &record, packet->ts);
		break;
	default:
		break;
	}
}

void lm_proto_note_file(struct lm_proto_reader *reader, size_t size)
{
	struct lm_source *source = reader->source;
	if (source->readers.items[0] != &reader->base)
		return;
	lm_source_set_text(source, "trace_type", lm_span_of("proto"));
	lm_source_set_int(source, "trace_size_bytes", (int64_t)size);
	lm_source_set_int(source, "trace_time_clock_id",
			  reader->clocks.primary_id ? reader->clocks.primary_id
						    : LM_CLOCK_BOOTTIME);
}
