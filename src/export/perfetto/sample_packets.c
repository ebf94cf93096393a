/* sample_packets.c - callstack samples. Each stack, frame and mapping is interned before its first
 * use, under its row plus one. Viewers add up a sequence's samples, so each event that does not
 * measure CPU time has its own. */
#include "export/perfetto/writer.h"
#include "read/profile/profile.h"
#include "wire/stack_writer.h"

enum {
	OBFUSCATED_CLASS = 3,
	OBFUSCATED_METHOD = 4,
	OBFUSCATED_NAME = 1,
	REAL_NAME = 2,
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
	struct lm_packet_mapping mapping = {
		path_iid,
		build_id,
		mappings->start_offset[row],
		mappings->exact_offset[row],
		mappings->start[row],
		mappings->end[row],
		mappings->load_bias[row],
	};
	lm_packet_put_mapping(&writer->packets, (uint64_t)row + 1, &mapping);
}

static void put_symbols(struct lm_perfetto *writer, uint32_t frame)
{
	const struct lm_stacks *stacks = stacks_of(writer);
	uint32_t set = stacks->frames.symbol_set_id[frame], mapping = stacks->frames.mapping[frame];
	const struct lm_stack_symbols *symbols = &stacks->symbols;
	struct lm_buf *out = lm_packet_begin_symbols(
		&writer->packets, lm_plan_text(writer->plan, stacks->mappings.name[mapping]),
		build_id_of(writer, mapping));
	size_t address = lm_symbols_begin_address(out, stacks->frames.rel_pc[frame]);
	for (uint32_t row = set; row < symbols->table.count && symbols->symbol_set_id[row] == set;
	     row++)
		lm_symbols_put_place(out, lm_plan_text(writer->plan, symbols->name[row]),
				     lm_plan_text(writer->plan, symbols->source_file[row]),
				     symbols->line_number[row]);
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
	struct lm_packet_frame frame = {
		function,
		(uint64_t)frames->mapping[row] + 1,
		frames->rel_pc[row],
		lm_span_is(lm_plan_text(writer->plan, frames->type[row]), "kernel"),
	};
	lm_packet_put_frame(&writer->packets, (uint64_t)row + 1, &frame);
	lm_plan_kept(writer->plan, lm_map_put(&writer->written, LM_ITEM_STACK_FRAME, row, 0));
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
	lm_packet_put_callstack(&writer->packets, (uint64_t)callsite + 1, frames.items,
				frames.count);
	lm_vec_deinit(&frames);
}

/* A period stands for a sequence, and only a clock's and a tracepoint's stay the same. */
static int64_t period_of(const struct lm_perfetto *writer, const struct lm_event *event)
{
	return event->sample.is_aside ||
			       lm_span_find(lm_plan_text(writer->plan, event->name), "-clock")
		       ? event->sample.weight
		       : 0;
}

/* The sequence's defaults say what is sampled, and what a sample's further counts are counts of. */
static void put_defaults(struct lm_perfetto *writer, const struct lm_event *event)
{
	lm_str name = writer->counts.count ? writer->counts.items[0].name : event->name;
	int64_t period = period_of(writer, event);
	uint64_t hash = lm_pair(name, (uint32_t)writer->counts.count) ^ (uint64_t)period << 8;
	lm_vec_for_each(const struct lm_event, count, &writer->counts)
		hash = hash * 0x9e3779b97f4a7c15u + count->name;
	uint32_t sequence = writer->packets.sequence;
	uint32_t latest = lm_map_get(&writer->written, LM_ITEM_DEFAULTS, sequence);
	if (latest == LM_NONE ? !name : writer->defaults.items[latest] == hash)
		return;
	lm_plan_kept(writer->plan, lm_vec_append(&writer->defaults, hash) &&
					   lm_map_put(&writer->written, LM_ITEM_DEFAULTS, sequence,
						      (uint32_t)writer->defaults.count - 1));
	struct lm_buf *out =
		lm_packet_begin(&writer->packets, LM_PACKET_DEFAULTS, LM_PACKET_NO_TIME);
	size_t defaults = lm_pb_begin(out, LM_DEFAULTS_SAMPLE);
	for (size_t i = 0; name && i < LM_MAX(writer->counts.count, 1); i++) {
		size_t counter = lm_pb_begin(out, i ? LM_SAMPLE_FOLLOWER : LM_SAMPLE_TIMEBASE);
		lm_pb_put_bytes(
			out, i ? LM_FOLLOWER_NAME : LM_TIMEBASE_NAME,
			lm_plan_text(writer->plan, i ? writer->counts.items[i].name : name));
		if (!i && period)
			lm_pb_put_int(out, LM_TIMEBASE_PERIOD, period);
		lm_pb_end(out, counter);
	}
	lm_pb_end(out, defaults);
	lm_packet_end(&writer->packets);
}

static void enter_session(struct lm_perfetto *writer, lm_str event)
{
	uint32_t known = lm_map_get(&writer->written, LM_ITEM_SESSION, event);
	writer->packets.sequence = known == LM_NONE ? LM_OWN_SEQUENCE + ++writer->sessions : known;
	if (known != LM_NONE)
		return;
	lm_packet_start_sequence(&writer->packets);
	lm_plan_kept(writer->plan, lm_map_put(&writer->written, LM_ITEM_SESSION, event,
					      writer->packets.sequence));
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
	put_defaults(writer, event);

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
	/* Readers tell by the event's name alone whether it measures CPU time. */
	bool is_omitted = event->sample.is_aside &&
			  lm_profile_measures_time(lm_plan_text(writer->plan, event->name));
	lm_plan_omit(writer->plan, LM_OMIT_OTHER_SAMPLES, is_omitted);
	if (!is_omitted) {
		lm_plan_omit(writer->plan, LM_OMIT_SAMPLE_WEIGHTS,
			     event->sample.weight > 1 && !period_of(writer, event));
		if (event->sample.is_aside)
			enter_session(writer, event->name);
		put_sample(writer, event);
		writer->packets.sequence = LM_OWN_SEQUENCE;
	}
	writer->counts.count = 0;
}

void lm_perfetto_finish_samples(struct lm_perfetto *writer)
{
	const struct lm_stack_frames *frames = &stacks_of(writer)->frames;
	for (uint32_t frame = 0; frame < frames->table.count; frame++) {
		if (lm_map_get(&writer->written, LM_ITEM_STACK_FRAME, frame) == LM_NONE)
			continue;
		if (frames->symbol_set_id[frame] != LM_NONE)
			put_symbols(writer, frame);
		if (frames->deobfuscated_name[frame])
			put_real_name(writer, frame);
	}
}
