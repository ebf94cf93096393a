/* bundles.c - indexing kernel events: which queue each bundle feeds, and over what times. */
#include "read/proto/bundles.h"

#include "read/proto/reader.h"

#define FIRST_OWN_EVENT 65536

#define EMPTY_RANGE ((struct lm_time_range){ INT64_MAX, -1 })

struct lm_cpu_index *lm_proto_cpu(struct lm_proto_reader *reader, uint64_t cpu)
{
	while (cpu < LM_MOST_CPUS && reader->cpus.count <= cpu)
		if (!lm_proto_kept(reader, lm_vec_push(&reader->cpus)))
			return NULL;
	return cpu < LM_MOST_CPUS ? &reader->cpus.items[cpu] : NULL;
}

/* Between events of equal time the older queue goes first, so the order of creation matters: the
 * first event of a kind on a CPU creates that kind's queues for all CPUs up to it. */
static void add_part(struct lm_proto_reader *reader, uint16_t cpu, enum lm_queue_kind kind,
		     struct lm_time_range range)
{
	if (range.latest < 0)
		return;
	for (uint32_t *next = &reader->cpus_with_queue[kind]; *next <= cpu; ++*next) {
		struct lm_kernel_queue queue = { (uint16_t)*next, (uint8_t)kind };
		reader->cpus.items[*next].queues[kind] = (uint32_t)reader->queues.count;
		if (!lm_proto_kept(reader, lm_vec_append(&reader->queues, queue)))
			return;
	}
	struct lm_kernel_queue *queue = &reader->queues.items[reader->cpus.items[cpu].queues[kind]];
	struct lm_queue_part part = { (uint32_t)reader->bundles.count - 1, range.count,
				      range.earliest, range.latest };
	lm_proto_kept(reader, lm_vec_append(&queue->parts, part));
}

static void widen(struct lm_time_range *range, int64_t ts)
{
	range->earliest = LM_MIN(range->earliest, ts);
	range->latest = LM_MAX(range->latest, ts);
	range->count++;
}

static struct lm_time_range compact_range(const struct lm_compact *compact, uint32_t field)
{
	struct lm_time_range range = EMPTY_RANGE;
	struct lm_pb_list list = lm_compact_list(compact, field);
	uint64_t ts = 0, deltas[LM_COMPACT_STEP];
	for (size_t count = LM_COMPACT_STEP; count == LM_COMPACT_STEP;) {
		count = lm_pb_list_take(&list, deltas, LM_COMPACT_STEP);
		for (size_t i = 0; i < count; i++)
			if ((ts += deltas[i]) <= LM_LATEST_TIME)
				widen(&range, (int64_t)ts);
	}
	return range;
}

/* Turns a DescriptorProto into the notation of the built-in schemas. */
static void add_schema(struct lm_proto_reader *reader, struct lm_span message)
{
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	struct lm_span descriptor = lm_pb_bytes(&record, 2);
	uint32_t number = (uint32_t)lm_pb_uint(&record, 1);
	if (number < FIRST_OWN_EVENT || lm_map_get(&reader->own_schema_ids, number, 0) != LM_NONE)
		return;

	enum {
		TYPE_INT64 = 3,
		TYPE_INT32 = 5,
		TYPE_STRING = 9
	};
	struct lm_buf fields = { 0 };
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(descriptor); lm_pb_find(&pb, 2, &field);) {
		lm_pb_read(field.bytes, &record);
		uint64_t type = lm_pb_uint(&record, 5);
		lm_buf_printf(&fields, "%u=%.*s:%c ", (unsigned)lm_pb_uint(&record, 3),
			      LM_SPAN_ARG(lm_pb_bytes(&record, 1)),
			      type == TYPE_STRING			 ? 's'
			      : type == TYPE_INT64 || type == TYPE_INT32 ? 'i'
									 : 'u');
	}
	struct lm_strings *strings = reader->source->strings;
	struct lm_ftrace_schema schema = {
		number,
		lm_str_text(strings, lm_intern(strings, lm_pb_child(descriptor, 1))),
		lm_str_text(strings, lm_intern(strings, lm_buf_span(&fields))),
	};
	if (schema.name && schema.fields)
		lm_proto_kept(reader, !fields.failed &&
					      lm_vec_append(&reader->own_schemas, schema) &&
					      lm_map_put(&reader->own_schema_ids, number, 0,
							 (uint32_t)reader->own_schemas.count - 1));
	lm_buf_deinit(&fields);
}

static bool has(const struct lm_bundle_summary *summary, enum lm_bundle_field field)
{
	return summary->present >> field & 1;
}

void lm_bundle_summarize(struct lm_span bundle, struct lm_bundle_summary *ret)
{
	*ret = (struct lm_bundle_summary){ 0 };
	struct lm_time_range range = EMPTY_RANGE;
	int64_t faults = 0;
	struct lm_pb pb = lm_pb_open(bundle);
	for (struct lm_pb_field field; lm_bundle_next(&pb, &field);) {
		if (LM_LIKELY(field.number == LM_BUNDLE_EVENT)) {
			__builtin_prefetch(pb.at + 1024);
			int64_t ts = lm_kernel_event_time(field.bytes);
			if (LM_UNLIKELY(ts < 0))
				faults++;
			else
				widen(&range, ts);
		} else if (field.number == LM_BUNDLE_COMPACT && !ret->compact.at) {
			ret->compact = field.bytes;
		} else if (field.number == LM_BUNDLE_DESCRIPTOR) {
			ret->present |= 1u << field.number;
		} else if (field.number < LM_BUNDLE_DESCRIPTOR) {
			ret->present |= 1u << field.number;
			ret->numbers[field.number] = field.value;
		}
	}
	ret->events = range;
	ret->faults = faults + !lm_pb_done(&pb);
	struct lm_compact compact;
	lm_compact_open(ret->compact, &compact);
	ret->switches = compact_range(&compact, LM_SWITCH_TIME);
	ret->wakings = compact_range(&compact, LM_WAKING_TIME);
}

/* On a kernel without the boot clock, each bundle may bring a snapshot of the clock in use. */
static uint32_t bundle_clock(struct lm_proto_reader *reader, uint32_t sequence,
			     const struct lm_bundle_summary *summary)
{
	enum {
		FTRACE_BOOT = 0,
		FTRACE_MONO_RAW = 4
	};
	uint64_t kind = summary->numbers[LM_BUNDLE_CLOCK];
	uint32_t boot = lm_clocks_get(&reader->clocks, 0, LM_CLOCK_BOOTTIME);
	if (kind == FTRACE_BOOT)
		return boot;
	struct lm_clock_reading readings[] = {
		{ lm_clocks_get(&reader->clocks, sequence,
				kind == FTRACE_MONO_RAW ? LM_CLOCK_MONOTONIC_RAW
							: LM_CLOCK_FIRST_PRIVATE),
		  (int64_t)summary->numbers[LM_BUNDLE_FTRACE_TIME] },
		{ boot, (int64_t)summary->numbers[LM_BUNDLE_BOOT_TIME] },
	};
	if (has(summary, LM_BUNDLE_FTRACE_TIME) && has(summary, LM_BUNDLE_BOOT_TIME))
		lm_clocks_link(&reader->clocks, readings, LM_COUNT(readings));
	return readings[0].clock;
}

static int64_t in_trace_time(struct lm_proto_reader *reader, uint32_t clock, int64_t ts)
{
	lm_clocks_convert(&reader->clocks, clock, &ts);
	return ts < 0 ? 0 : LM_MIN(ts, LM_LATEST_TIME);
}

static void note_gaps(struct lm_proto_reader *reader, const struct lm_bundle_summary *summary,
		      uint32_t clock, struct lm_time_range all)
{
	int32_t number = (int32_t)summary->numbers[LM_BUNDLE_CPU];
	struct lm_cpu_index *cpu = &reader->cpus.items[number];
	bool has_events = all.latest >= 0;
	if (summary->numbers[LM_BUNDLE_LOST_EVENTS])
		lm_stats_add_range(&reader->source->stats,
				   (struct lm_stat_count){
					   LM_STAT_FTRACE_HAS_LOSS, number, 1,
					   cpu->latest ? cpu->latest : LM_UNKNOWN_TIME,
					   has_events ? in_trace_time(reader, clock, all.earliest)
						      : LM_UNKNOWN_TIME });

	/* If a CPU's first bundle is not its first ever, what came before was overwritten. */
	enum lm_bundle_field before =
		has(summary, LM_BUNDLE_PREVIOUS_END) ? LM_BUNDLE_PREVIOUS_END : LM_BUNDLE_LAST_READ;
	if (!cpu->was_seen && summary->numbers[before]) {
		int64_t valid = in_trace_time(reader, clock, (int64_t)summary->numbers[before]);
		reader->all_cpus_valid = LM_MAX(reader->all_cpus_valid, valid);
	}
	cpu->was_seen = true;
	if (has_events) {
		cpu->latest = in_trace_time(reader, clock, all.latest);
		reader->latest = LM_MAX(reader->latest, cpu->latest);
	}
}

void lm_proto_index_bundle(struct lm_proto_reader *reader, const struct lm_packet *packet,
			   const struct lm_bundle_summary *summary)
{
	struct lm_bundle_summary made;
	if (!summary) {
		lm_bundle_summarize(packet->body, &made);
		summary = &made;
	}
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(packet->body);
	     has(summary, LM_BUNDLE_DESCRIPTOR) && lm_pb_find(&pb, LM_BUNDLE_DESCRIPTOR, &field);)
		add_schema(reader, field.bytes);
	lm_stats_add(&reader->source->stats, LM_STAT_FTRACE_BAD_BUNDLES, LM_NO_INDEX,
		     summary->faults);
	if (!has(summary, LM_BUNDLE_CPU) ||
	    !lm_proto_cpu(reader, summary->numbers[LM_BUNDLE_CPU])) {
		if (summary->events.latest >= 0 || summary->compact.size)
			lm_proto_count(reader, LM_STAT_FTRACE_BAD_BUNDLES);
		return;
	}
	struct lm_bundle bundle = { (uint64_t)(packet->body.at - reader->bytes.at),
				    (uint32_t)packet->body.size,
				    packet->state,
				    summary->compact.at
					    ? (uint32_t)(summary->compact.at - packet->body.at)
					    : 0,
				    (uint32_t)summary->compact.size,
				    bundle_clock(reader, packet->sequence, summary) };
	if (!lm_proto_kept(reader, lm_vec_append(&reader->bundles, bundle)))
		return;

	const struct {
		enum lm_queue_kind kind;
		struct lm_time_range range;
	} parts[] = {
		{ LM_QUEUE_SWITCHES, summary->switches },
		{ LM_QUEUE_WAKINGS, summary->wakings },
		{ LM_QUEUE_EVENTS, summary->events },
	};
	struct lm_time_range all = EMPTY_RANGE;
	for (size_t i = 0; i < LM_COUNT(parts); i++) {
		add_part(reader, (uint16_t)summary->numbers[LM_BUNDLE_CPU], parts[i].kind,
			 parts[i].range);
		all.earliest = LM_MIN(all.earliest, parts[i].range.earliest);
		all.latest = LM_MAX(all.latest, parts[i].range.latest);
	}
	note_gaps(reader, summary, bundle.clock, all);
}

void lm_proto_finish_bundles(struct lm_proto_reader *reader)
{
	if (reader->keeps_old_events)
		reader->tracing_started = 0;
	if (reader->all_cpus_valid)
		lm_source_set_int(reader->source, "ftrace_latest_data_start_ns",
				  reader->all_cpus_valid);

	/* From here on a part's `earliest` is that of all the parts from it to the queue's end. */
	lm_vec_for_each(struct lm_kernel_queue, queue, &reader->queues) {
		struct lm_queue_part *parts = queue->parts.items;
		for (size_t i = queue->parts.count; i > 1; i--)
			parts[i - 2].earliest =
				LM_MIN(parts[i - 2].earliest, parts[i - 1].earliest);
	}
}
