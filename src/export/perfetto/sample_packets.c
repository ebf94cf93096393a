/* sample_packets.c - callstack samples. Each stack, frame and mapping is interned before its first
 * use, under its row plus one. */
#include "export/perfetto/writer.h"

enum {
	IID = 1,
	MAPPING_BUILD_ID = 2,
	MAPPING_START_OFFSET = 3,
	MAPPING_START = 4,
	MAPPING_END = 5,
	MAPPING_LOAD_BIAS = 6,
	MAPPING_PATH = 7,
	MAPPING_EXACT_OFFSET = 8,
	FRAME_FUNCTION = 2,
	FRAME_MAPPING = 3,
	FRAME_PC = 4,
	CALLSTACK_FRAME = 2,

	MODULE_PATH = 1,
	MODULE_BUILD_ID = 2,
	MODULE_ADDRESS = 3,
	ADDRESS_PC = 1,
	ADDRESS_LINE = 2,
	LINE_FUNCTION = 1,
	LINE_FILE = 2,
	LINE_NUMBER = 3,

	OBFUSCATED_CLASS = 3,
	OBFUSCATED_METHOD = 4,
	OBFUSCATED_NAME = 1,
	REAL_NAME = 2,

	SAMPLE_DEFAULTS = 12,
	TIMEBASE = 1,
	TIMEBASE_NAME = 10,
	FOLLOWER = 4,
	FOLLOWER_NAME = 4,
};

static const struct lm_stacks *stacks_of(const struct lm_perfetto *writer)
{
	return &writer->plan->feed->source->stacks;
}

/* Its bytes, valid until the record's scratch is used again; or its text, if that is no digits. */
static struct lm_span build_id_of(struct lm_perfetto *writer, uint32_t mapping)
{
	struct lm_span digits =
		lm_plan_text(writer->plan, stacks_of(writer)->mappings.build_id[mapping]);
	struct lm_buf *bytes = &writer->record.scratch;
	bytes->size = 0;
	for (size_t at = 0; at < digits.size; at += 2) {
		uint64_t byte;
		if (at + 1 == digits.size ||
		    !lm_span_to_hex((struct lm_span){ digits.at + at, 2 }, &byte))
			return digits;
		lm_buf_putc(bytes, (char)byte);
	}
	lm_plan_kept(writer->plan, !bytes->failed);
	return lm_buf_span(bytes);
}

/* Readers put a slash in front of each part of a path, and one part may hold the other slashes. */
static void intern_mapping(struct lm_perfetto *writer, uint32_t row)
{
	const struct lm_stack_mappings *mappings = &stacks_of(writer)->mappings;
	struct lm_span path = lm_plan_text(writer->plan, mappings->name[row]);
	bool has_path = lm_span_skip(&path, "/") || path.size;
	uint64_t path_iid = has_path ? lm_perfetto_intern(writer, LM_INTERNED_PATH, path) : 0;
	uint64_t build_id =
		lm_perfetto_intern(writer, LM_INTERNED_BUILD_ID, build_id_of(writer, row));

	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_INTERNED, LM_PACKET_NO_TIME);
	size_t mapping = lm_pb_begin(out, LM_INTERNED_MAPPING);
	lm_pb_put_uint(out, IID, (uint64_t)row + 1);
	lm_pb_put_uint(out, MAPPING_BUILD_ID, build_id);
	lm_pb_put_int(out, MAPPING_START_OFFSET, mappings->start_offset[row]);
	lm_pb_put_int(out, MAPPING_START, mappings->start[row]);
	lm_pb_put_int(out, MAPPING_END, mappings->end[row]);
	lm_pb_put_int(out, MAPPING_LOAD_BIAS, mappings->load_bias[row]);
	if (has_path)
		lm_pb_put_uint(out, MAPPING_PATH, path_iid);
	lm_pb_put_int(out, MAPPING_EXACT_OFFSET, mappings->exact_offset[row]);
	lm_pb_end(out, mapping);
	lm_packet_end(&writer->packets);
}

static void put_line(struct lm_perfetto *writer, struct lm_buf *out, uint32_t row)
{
	const struct lm_stack_symbols *symbols = &stacks_of(writer)->symbols;
	size_t line = lm_pb_begin(out, ADDRESS_LINE);
	lm_pb_put_present(out, LINE_FUNCTION, lm_plan_text(writer->plan, symbols->name[row]));
	lm_pb_put_present(out, LINE_FILE, lm_plan_text(writer->plan, symbols->source_file[row]));
	if (symbols->line_number[row] != LM_NULL_I32)
		lm_pb_put_int(out, LINE_NUMBER, symbols->line_number[row]);
	lm_pb_end(out, line);
}

static void put_symbols(struct lm_perfetto *writer, uint32_t frame)
{
	const struct lm_stacks *stacks = stacks_of(writer);
	uint32_t set = stacks->frames.symbol_set_id[frame], mapping = stacks->frames.mapping[frame];
	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_SYMBOLS, LM_PACKET_NO_TIME);
	lm_pb_put_bytes(out, MODULE_PATH,
			lm_plan_text(writer->plan, stacks->mappings.name[mapping]));
	lm_pb_put_bytes(out, MODULE_BUILD_ID, build_id_of(writer, mapping));
	size_t address = lm_pb_begin(out, MODULE_ADDRESS);
	lm_pb_put_int(out, ADDRESS_PC, stacks->frames.rel_pc[frame]);
	for (uint32_t row = set;
	     row < stacks->symbols.table.count && stacks->symbols.symbol_set_id[row] == set; row++)
		put_line(writer, out, row);
	lm_pb_end(out, address);
	lm_packet_end(&writer->packets);
}

/* A method's real name may come with its class's, which then needs none of its own. */
static void put_real_name(struct lm_perfetto *writer, uint32_t frame)
{
	const struct lm_stack_frames *frames = &stacks_of(writer)->frames;
	struct lm_span name = lm_plan_text(writer->plan, frames->name[frame]);
	const char *dot = name.size ? memrchr(name.at, '.', name.size) : NULL;
	if (!dot)
		return;
	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_DEOBFUSCATION, LM_PACKET_NO_TIME);
	size_t class = lm_pb_begin(out, OBFUSCATED_CLASS);
	lm_pb_put_bytes(out, OBFUSCATED_NAME, lm_span_between(name.at, dot));
	size_t method = lm_pb_begin(out, OBFUSCATED_METHOD);
	lm_pb_put_bytes(out, OBFUSCATED_NAME, lm_span_between(dot + 1, lm_span_end(name)));
	lm_pb_put_bytes(out, REAL_NAME,
			lm_plan_text(writer->plan, frames->deobfuscated_name[frame]));
	lm_pb_end(out, method);
	lm_pb_end(out, class);
	lm_packet_end(&writer->packets);
}

static void intern_frame(struct lm_perfetto *writer, uint32_t row)
{
	const struct lm_stack_frames *frames = &stacks_of(writer)->frames;
	if (lm_perfetto_is_new(writer, LM_INTERNED_MAPPING, frames->mapping[row]))
		intern_mapping(writer, frames->mapping[row]);
	uint64_t function = lm_perfetto_intern(writer, LM_INTERNED_FUNCTION,
					       lm_plan_text(writer->plan, frames->name[row]));

	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_INTERNED, LM_PACKET_NO_TIME);
	size_t frame = lm_pb_begin(out, LM_INTERNED_FRAME);
	lm_pb_put_uint(out, IID, (uint64_t)row + 1);
	lm_pb_put_uint(out, FRAME_FUNCTION, function);
	lm_pb_put_uint(out, FRAME_MAPPING, (uint64_t)frames->mapping[row] + 1);
	lm_pb_put_int(out, FRAME_PC, frames->rel_pc[row]);
	lm_pb_end(out, frame);
	lm_packet_end(&writer->packets);
}

static void intern_callstack(struct lm_perfetto *writer, uint32_t callsite)
{
	const struct lm_stack_callsites *callsites = &stacks_of(writer)->callsites;
	LM_VEC(uint32_t) frames = { 0 }; /* innermost first */
	for (uint32_t at = callsite; at != LM_NONE; at = callsites->parent_id[at]) {
		uint32_t frame = callsites->frame_id[at];
		lm_plan_kept(writer->plan, lm_vec_append(&frames, frame));
		if (lm_perfetto_is_new(writer, LM_INTERNED_FRAME, frame))
			intern_frame(writer, frame);
	}
	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_INTERNED, LM_PACKET_NO_TIME);
	size_t stack = lm_pb_begin(out, LM_INTERNED_CALLSTACK);
	lm_pb_put_uint(out, IID, (uint64_t)callsite + 1);
	for (size_t i = frames.count; i--;)
		lm_pb_put_uint(out, CALLSTACK_FRAME, (uint64_t)frames.items[i] + 1);
	lm_pb_end(out, stack);
	lm_packet_end(&writer->packets);
	lm_vec_deinit(&frames);
}

/* The sequence's defaults say what a sample's counts are counts of. */
static void name_counts(struct lm_perfetto *writer)
{
	bool is_named = writer->counts.count <= writer->count_names.count;
	for (size_t i = 0; is_named && i < writer->counts.count; i++)
		is_named = writer->counts.items[i].name == writer->count_names.items[i];
	if (is_named)
		return;
	writer->count_names.count = 0;
	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_DEFAULTS, LM_PACKET_NO_TIME);
	size_t defaults = lm_pb_begin(out, SAMPLE_DEFAULTS);
	lm_vec_for_each(const struct lm_event, count, &writer->counts) {
		bool is_first = count == writer->counts.items;
		size_t counter = lm_pb_begin(out, is_first ? TIMEBASE : FOLLOWER);
		lm_pb_put_bytes(out, is_first ? TIMEBASE_NAME : FOLLOWER_NAME,
				lm_plan_text(writer->plan, count->name));
		lm_pb_end(out, counter);
		lm_plan_kept(writer->plan, lm_vec_append(&writer->count_names, count->name));
	}
	lm_pb_end(out, defaults);
	lm_packet_end(&writer->packets);
}

static void put_choice(struct lm_buf *out, uint32_t field, int position)
{
	if (position >= 0)
		lm_pb_put_int(out, field, position);
}

static void put_sample(struct lm_perfetto *writer, const struct lm_event *event)
{
	uint32_t callsite = event->sample.callsite;
	if (callsite != LM_NONE && lm_perfetto_is_new(writer, LM_INTERNED_CALLSTACK, callsite))
		intern_callstack(writer, callsite);
	name_counts(writer);

	struct lm_buf *out = lm_packet_begin(&writer->packets, LM_PACKET_SAMPLE, event->ts);
	if (event->cpu != LM_NO_CPU)
		lm_pb_put_uint(out, LM_SAMPLE_CPU, event->cpu);
	lm_pb_put_uint(out, LM_SAMPLE_PID, (uint32_t)event->pid);
	lm_pb_put_uint(out, LM_SAMPLE_TID, (uint32_t)event->tid);
	if (callsite != LM_NONE)
		lm_pb_put_uint(out, LM_SAMPLE_CALLSTACK, (uint64_t)callsite + 1);
	put_choice(out, LM_SAMPLE_CPU_MODE,
		   lm_perfetto_position(writer, event->sample.cpu_mode, lm_cpu_modes,
					LM_COUNT(lm_cpu_modes)));
	lm_vec_for_each(const struct lm_event, count, &writer->counts)
		lm_pb_put_uint(out,
			       count == writer->counts.items ? LM_SAMPLE_COUNT
							     : LM_SAMPLE_FOLLOWER_COUNTS,
			       count->counter.value < 0x1p64 ? (uint64_t)count->counter.value
							     : UINT64_MAX);
	put_choice(out, LM_SAMPLE_UNWIND_ERROR,
		   lm_perfetto_position(writer, event->sample.unwind_error, lm_unwind_errors,
					LM_COUNT(lm_unwind_errors)));
	lm_packet_end(&writer->packets);
}

bool lm_perfetto_is_sample_count(const struct lm_plan *plan, const struct lm_event *event)
{
	return event->kind == LM_EVENT_COUNTER && !(event->flags & LM_EVENT_UNLISTED) &&
	       lm_span_starts(lm_plan_text(plan, event->counter.type), "perf_");
}

void lm_perfetto_put_sample(struct lm_perfetto *writer, const struct lm_event *event)
{
	/* A cut may have kept the counts of a sample that it left out. */
	if (writer->counts.count &&
	    (writer->counts.items[0].ts != event->ts || writer->counts.items[0].cpu != event->cpu))
		writer->counts.count = 0;
	if (event->kind == LM_EVENT_COUNTER) {
		lm_plan_kept(writer->plan, lm_vec_append(&writer->counts, *event));
		return;
	}
	/* Without its event, another kind would be taken for CPU time. */
	lm_plan_omit(writer->plan, LM_OMIT_OTHER_SAMPLES, event->sample.is_aside);
	if (!event->sample.is_aside) {
		lm_plan_omit(writer->plan, LM_OMIT_SAMPLE_WEIGHTS,
			     event->name || event->sample.weight > 1);
		put_sample(writer, event);
	}
	writer->counts.count = 0;
}

void lm_perfetto_finish_samples(struct lm_perfetto *writer)
{
	const struct lm_stack_frames *frames = &stacks_of(writer)->frames;
	for (uint32_t frame = 0; frame < frames->table.count; frame++) {
		if (lm_map_get(&writer->written, LM_INTERNED_FRAME, frame) == LM_NONE)
			continue;
		if (frames->symbol_set_id[frame] != LM_NONE)
			put_symbols(writer, frame);
		if (frames->deobfuscated_name[frame])
			put_real_name(writer, frame);
	}
}
