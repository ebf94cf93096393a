/* metadata.c - rows of `metadata` that only name and describe a recording. */
#include "read/proto/reader.h"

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
}

static void note_system(struct lm_source *source, const struct lm_pb_record *system)
{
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

void lm_proto_note_metadata(struct lm_proto_reader *reader, const struct lm_packet *packet)
{
	enum {
		FLUSHED = 3,
		SLOW_TO_START = 7,
		SLOW_TO_FLUSH = 8
	};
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
		note_system(reader->source, &record);
		break;
	case LM_PACKET_SERVICE_EVENT:
		if (lm_pb_uint(&record, FLUSHED))
			lm_proto_add_metadata(reader->source, "all_data_source_flushed_ns",
					      packet->ts, (struct lm_span){ 0 });
		note_slow_sources(reader, "slow_start_data_source",
				  lm_pb_bytes(&record, SLOW_TO_START));
		note_slow_sources(reader, "slow_flush_data_source",
				  lm_pb_bytes(&record, SLOW_TO_FLUSH));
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
