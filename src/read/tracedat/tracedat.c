/* tracedat.c - from the transcript of a trace.dat file to events, by the rules of kernel.h. */
#include "read/tracedat/tracedat.h"

#include <stdlib.h>

#include "read/kernel.h"
#include "read/tracedat/transcript.h"
#include "wire/marker.h"
#include "wire/proto.h"

#define MAGIC "\x17\x08\x44tracing"
#define RELEASE_EVERY ((ptrdiff_t)1 << 20)

struct field {
	struct lm_span name;
	uint32_t type;	/* one of LM_DAT_LAYOUT_* */
	int slot;	/* in the event's rule, or -1 */
	lm_str counter; /* what its values are kept as, if anything */
};

struct layout {
	lm_str name;
	const struct lm_kernel_rule *rule;
	size_t first_field, field_count; /* among the reader's */
	bool is_printk, has_counters;
};

struct dat_reader {
	struct lm_reader base;
	struct lm_source *source;
	const struct lm_input *transcript;
	LM_VEC(struct layout) layouts;
	LM_VEC(struct field) fields;
	struct lm_map comms; /* by tid */
};

bool lm_tracedat_detect(struct lm_span bytes)
{
	return lm_span_starts(bytes, MAGIC);
}

static bool add_layout(struct dat_reader *reader, struct lm_span entry)
{
	struct lm_span name = lm_pb_child(entry, LM_DAT_LAYOUT_NAME);
	struct layout layout = {
		.name = lm_intern(reader->source->strings, name),
		.rule = lm_kernel_rule_find(name),
		.first_field = reader->fields.count,
		.is_printk = lm_span_is(name, "bprint") || lm_span_is(name, "bputs"),
	};
	struct lm_pb_field item;
	for (struct lm_pb pb = lm_pb_open(entry); lm_pb_next(&pb, &item);)
		if (item.number != LM_DAT_LAYOUT_NAME &&
		    !lm_vec_append(&reader->fields, (struct field){ item.bytes, item.number }))
			return false;

	layout.field_count = reader->fields.count - layout.first_field;
	for (size_t i = layout.first_field; i < reader->fields.count; i++) {
		struct field *field = &reader->fields.items[i];
		field->slot = layout.rule ? lm_kernel_rule_slot(layout.rule, field->name) : -1;
		if (field->type == LM_DAT_LAYOUT_SIGNED || field->type == LM_DAT_LAYOUT_UNSIGNED)
			field->counter = lm_kernel_counter_name(reader->source, name, field->name,
								layout.field_count == 1);
		layout.has_counters |= field->counter != LM_STR_NULL;
	}
	return lm_vec_append(&reader->layouts, layout);
}

static bool add_task(struct dat_reader *reader, struct lm_span entry)
{
	struct lm_pb_record task;
	lm_pb_read(entry, &task);
	return lm_map_put(&reader->comms, (uint32_t)lm_pb_int32(&task, LM_DAT_TASK_TID), 0,
			  lm_intern(reader->source->strings, lm_pb_bytes(&task, LM_DAT_TASK_NAME)));
}

static int64_t loss_time(const struct lm_pb_record *loss, unsigned number)
{
	return lm_pb_uint(loss, number) <= LM_LATEST_TIME ? lm_pb_int64(loss, number)
							  : LM_UNKNOWN_TIME;
}

static void add_loss(struct dat_reader *reader, struct lm_span entry)
{
	struct lm_pb_record loss;
	if (!lm_pb_read(entry, &loss) || lm_pb_uint(&loss, LM_DAT_LOSS_STAT) >= LM_STATS)
		return;
	lm_stats_add_range(&reader->source->stats,
			   (struct lm_stat_count){
				   .stat = (enum lm_stat)lm_pb_uint(&loss, LM_DAT_LOSS_STAT),
				   .index = lm_pb_int32(&loss, LM_DAT_LOSS_INDEX),
				   .value = lm_pb_int64(&loss, LM_DAT_LOSS_VALUE),
				   .from = loss_time(&loss, LM_DAT_LOSS_FROM),
				   .to = loss_time(&loss, LM_DAT_LOSS_TO),
			   });
}

static void note_system(struct lm_kernel_decoder *decoder, struct lm_span uname)
{
	lm_kernel_note_system(decoder->source, uname);
	lm_kernel_decoder_take_system(decoder);
}

/* An event of the transcript, with a cursor at its values. */
struct entry {
	uint64_t common[LM_DAT_EVENT_VALUES];
	const struct layout *layout;
	const struct field *fields;
	struct lm_pb values;
};

static bool open_entry(const struct dat_reader *reader, struct lm_span bytes, struct entry *ret)
{
	struct lm_pb_field item;
	ret->values = lm_pb_open(bytes);
	for (unsigned number = 1; number < LM_DAT_EVENT_VALUES; number++) {
		if (!lm_pb_next(&ret->values, &item))
			return false;
		ret->common[number] = item.value;
	}
	if (ret->common[LM_DAT_EVENT_LAYOUT] >= reader->layouts.count)
		return false;
	ret->layout = &reader->layouts.items[ret->common[LM_DAT_EVENT_LAYOUT]];
	ret->fields =
		ret->layout->field_count ? &reader->fields.items[ret->layout->first_field] : NULL;
	return true;
}

/* The field that the next value is of, or NULL after the last. */
static inline const struct field *next_value(struct entry *entry, struct lm_pb_field *value)
{
	if (!lm_pb_next(&entry->values, value) ||
	    value->number - LM_DAT_EVENT_VALUES >= entry->layout->field_count)
		return NULL;
	return &entry->fields[value->number - LM_DAT_EVENT_VALUES];
}

static void apply_rule(struct lm_kernel_decoder *decoder, struct entry entry,
		       struct lm_event *event)
{
	struct lm_kernel_fields slots;
	struct lm_pb_field value;
	slots.present = 0;
	for (const struct field *field; (field = next_value(&entry, &value));) {
		if (field->slot < 0)
			continue;
		if (slots.present >> field->slot & 1 && value.bytes.at)
			slots.texts[field->slot] = value.bytes;
		else
			lm_kernel_set(&slots, (unsigned)field->slot, (int64_t)value.value,
				      value.bytes);
	}
	entry.layout->rule->apply(decoder, &slots, event);
}

/* Drivers write atrace markers with trace_printk(), among messages of any other kind. */
static void apply_printk(struct lm_kernel_decoder *decoder, struct entry entry,
			 struct lm_event *event)
{
	struct lm_pb_field value;
	struct lm_marker marker;
	for (const struct field *field; (field = next_value(&entry, &value));) {
		if (field->type == LM_DAT_LAYOUT_TEXT && lm_span_find(value.bytes, "|") &&
		    lm_marker_parse(value.bytes, &marker)) {
			lm_kernel_marker(decoder, value.bytes, event);
			return;
		}
	}
}

static void emit_counters(struct lm_kernel_decoder *decoder, struct entry entry,
			  const struct lm_event *origin)
{
	struct lm_pb_field value;
	for (const struct field *field; (field = next_value(&entry, &value));)
		if (field->counter)
			lm_kernel_counter(decoder, origin, field->counter,
					  field->type == LM_DAT_LAYOUT_SIGNED
						  ? (double)(int64_t)value.value
						  : (double)value.value);
}

static void emit_event(struct dat_reader *reader, struct lm_kernel_decoder *decoder,
		       struct lm_span bytes, uint64_t place)
{
	struct entry entry;
	if (!open_entry(reader, bytes, &entry) || entry.common[LM_DAT_EVENT_CPU] >= LM_MOST_CPUS ||
	    entry.common[LM_DAT_EVENT_TS] > LM_LATEST_TIME) {
		lm_stats_count(&reader->source->stats, LM_STAT_FTRACE_BAD_BUNDLES);
		return;
	}
	int32_t tid = (int32_t)entry.common[LM_DAT_EVENT_TID];
	uint32_t comm = lm_map_get(&reader->comms, (uint32_t)tid, 0);
	const struct lm_event origin = {
		.ts = (int64_t)entry.common[LM_DAT_EVENT_TS],
		.args = reader->base.first_ref + place,
		.tid = tid,
		.name = entry.layout->name,
		.cpu = (uint16_t)entry.common[LM_DAT_EVENT_CPU],
		.kind = LM_EVENT_OTHER,
		.flags = LM_EVENT_HAS_FLAGS,
		.kernel.comm = comm == LM_NONE ? LM_STR_NULL : comm,
		.kernel.common_flags = (uint8_t)entry.common[LM_DAT_EVENT_FLAGS],
	};
	struct lm_event *event = lm_emit(decoder->emitter);
	*event = origin;
	if (entry.layout->is_printk)
		apply_printk(decoder, entry, event);
	else if (entry.layout->rule)
		apply_rule(decoder, entry, event);
	if (entry.layout->has_counters)
		emit_counters(decoder, entry, &origin);
}

/* False when out of memory. */
static bool read_entries(struct dat_reader *reader, struct lm_kernel_decoder *decoder)
{
	struct lm_span bytes = lm_input_bytes(reader->transcript);
	struct lm_pb pb = lm_pb_open(bytes);
	struct lm_pb_field entry;
	bool has_memory = true;
	reader->layouts.count = reader->fields.count = 0;
	for (const char *start = pb.at, *kept = start; has_memory && lm_pb_next(&pb, &entry);
	     start = pb.at) {
		if (entry.number == LM_DAT_EVENT)
			emit_event(reader, decoder, entry.bytes, (uint64_t)(start - bytes.at));
		else if (entry.number == LM_DAT_LAYOUT)
			has_memory = add_layout(reader, entry.bytes);
		else if (entry.number == LM_DAT_TASK)
			has_memory = add_task(reader, entry.bytes);
		else if (entry.number == LM_DAT_LOSS)
			add_loss(reader, entry.bytes);
		else if (entry.number == LM_DAT_UNAME)
			note_system(decoder, entry.bytes);
		if (pb.at - kept >= RELEASE_EVERY) {
			lm_input_release(reader->transcript, lm_span_between(kept, pb.at));
			kept = pb.at;
			lm_source_progress(reader->source,
					   (double)(kept - bytes.at) / (double)bytes.size);
		}
	}
	return has_memory;
}

static int read_events(struct lm_reader *base, struct lm_sink *sink, struct lm_error *err)
{
	struct dat_reader *reader = (struct dat_reader *)base;
	struct lm_kernel_decoder *decoder = calloc(1, sizeof(*decoder));
	if (!decoder)
		return lm_fail_memory(err);
	struct lm_backlog backlog;
	lm_backlog_init(&backlog);
	lm_kernel_decoder_init(decoder, reader->source, &backlog.emitter);
	int rc = read_entries(reader, decoder) ? 0 : lm_fail_memory(err);
	lm_kernel_decoder_deinit(decoder);
	free(decoder);
	if (!rc) {
		lm_kernel_adopt_wakeups(&backlog, 1);
		rc = lm_backlog_deliver(&backlog, 1, sink, err);
	}
	lm_backlog_deinit(&backlog);
	return rc;
}

/* A symbol's name replaces its address. A thread's state stays a number, as in protobuf. */
static void read_args(struct lm_reader *base, uint64_t place, struct lm_arg_list *out)
{
	const struct dat_reader *reader = (struct dat_reader *)base;
	struct lm_pb pb =
		lm_pb_open(lm_span_after(lm_input_bytes(reader->transcript), (size_t)place));
	struct lm_pb_field value;
	struct entry entry;
	if (!lm_pb_next(&pb, &value) || !open_entry(reader, value.bytes, &entry))
		return;
	for (const struct field *field; (field = next_value(&entry, &value));) {
		enum lm_arg_type type = field->type == LM_DAT_LAYOUT_UNSIGNED ? LM_ARG_UINT
					: field->type == LM_DAT_LAYOUT_SYMBOL ? LM_ARG_POINTER
									      : LM_ARG_INT;
		if (!value.bytes.at)
			lm_arg_put_integer(out, field->name, type, (int64_t)value.value);
		else if (field->type != LM_DAT_LAYOUT_STATE)
			lm_arg_put_text(out, field->name, LM_ARG_STRING, value.bytes);
	}
}

static void destroy(struct lm_reader *base)
{
	struct dat_reader *reader = (struct dat_reader *)base;
	lm_vec_deinit(&reader->layouts);
	lm_vec_deinit(&reader->fields);
	lm_map_deinit(&reader->comms);
	free(reader);
}

int lm_tracedat_open(struct lm_source *source, const struct lm_input *input, struct lm_span bytes,
		     struct lm_error *err)
{
	struct lm_span rest = lm_span_after(bytes, strlen(MAGIC));
	uint64_t version = 0;
	if (lm_span_to_uint(lm_span_split(&rest, '\0'), &version) && version != 6 && version != 7)
		return lm_fail(err, LM_EINPUT,
			       "%s: is a trace.dat of version %ju, and lagmap reads 6 and 7; try "
			       "'trace-cmd convert --file-version 7'",
			       lm_input_name(input), (uintmax_t)version);

	/* Version 7 says at its end where the events are. */
	struct lm_input *transcript;
	int rc = lm_dat_transcribe(input, version == 6, source->options.max_size, err, &transcript);
	if (!rc)
		rc = lm_source_add_input(source, transcript, err);
	if (rc)
		return rc;
	struct dat_reader *reader = malloc(sizeof(*reader));
	if (!reader)
		return lm_fail_memory(err);
	*reader = (struct dat_reader){
		.base = { "trace.dat", read_events, read_args, destroy },
		.source = source,
		.transcript = transcript,
	};
	return lm_source_add_reader(source, &reader->base, err);
}
