/* sample_messages.c - callstack samples, and the stacks, frames and mappings that they refer to. */
#include <ctype.h>

#include "read/kernel_labels.h"
#include "read/kernel_stack.h"
#include "read/notes.h"
#include "read/profile/profile.h"
#include "read/proto/reader.h"
#include "wire/stack_writer.h"

typedef uint32_t resolve_fn(struct lm_proto_pass *pass, int32_t pid, struct lm_span message);

/* The row that an interned message stands for in a process, or LM_NONE if it or a part of it is
 * missing. */
static uint32_t resolve(struct lm_proto_pass *pass, int32_t pid, enum lm_interned_kind kind,
			uint64_t id, resolve_fn *make)
{
	struct lm_sequences *sequences = &pass->reader->sequences;
	struct lm_interned *interned = lm_interned_find(sequences, pass->token->state, kind, id);
	if (!interned)
		return LM_NONE;
	uint64_t position = (uint64_t)(interned - sequences->interned.items);
	uint32_t row = lm_map_get(&pass->reader->stack_rows, position, (uint32_t)pid);
	if (row == LM_NONE && (row = make(pass, pid, interned->message)) != LM_NONE)
		lm_proto_kept(pass->reader,
			      lm_map_put(&pass->reader->stack_rows, position, (uint32_t)pid, row));
	return row;
}

static struct lm_span text_of(const struct lm_proto_pass *pass, enum lm_interned_kind kind,
			      uint64_t id)
{
	return lm_interned_text(&pass->reader->sequences, pass->token->state, kind, id);
}

void lm_proto_put_build_id(struct lm_span raw, struct lm_buf *out)
{
	/* Some writers give the digits rather than the bytes. */
	bool is_spelt = raw.size >= 32;
	for (size_t i = 0; i < raw.size; i++)
		is_spelt &= isxdigit((unsigned char)raw.at[i]) || raw.at[i] == '-';
	for (size_t i = 0; i < raw.size; i++)
		if (is_spelt)
			lm_buf_putc(out, raw.at[i]);
		else
			lm_buf_printf(out, "%02x", (unsigned char)raw.at[i]);
}

static uint32_t make_mapping(struct lm_proto_pass *pass, int32_t pid, struct lm_span message)
{
	struct lm_buf *text = &pass->kernel.scratch;
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	struct lm_mapping mapping = {
		.start_offset = lm_pb_int64(&record, 3),
		.start = lm_pb_int64(&record, 4),
		.end = lm_pb_int64(&record, 5),
		.load_bias = lm_pb_int64(&record, 6),
		.exact_offset = lm_pb_int64(&record, 8),
	};
	/* The kernel and the stand-ins for frames that could not be unwound have no addresses. */
	mapping.pid = mapping.start != mapping.end ? pid : 0;
	text->size = 0;
	lm_proto_put_build_id(text_of(pass, LM_INTERNED_BUILD_ID, lm_pb_uint(&record, 2)), text);
	mapping.build_id = lm_pass_intern(pass, lm_buf_span(text));

	text->size = 0;
	struct lm_pb_list parts = lm_pb_list_open(message, 7, LM_PB_VARINT);
	for (uint64_t id; lm_pb_list_next(&parts, &id) && text_of(pass, LM_INTERNED_PATH, id).at;) {
		lm_buf_putc(text, '/');
		lm_buf_append(text, text_of(pass, LM_INTERNED_PATH, id));
	}
	mapping.name = lm_pass_intern(pass, lm_buf_span(text));
	return lm_stacks_mapping(&pass->reader->source->stacks, &mapping);
}

static uint32_t make_frame(struct lm_proto_pass *pass, int32_t pid, struct lm_span message)
{
	static const char *const kinds[] = { NULL,  "native", "kernel", "interpreted",
					     "jit", "gc",     "runtime" };
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	uint64_t function = lm_pb_uint(&record, 2), mapping_id = lm_pb_uint(&record, 3);
	struct lm_span name =
		function ? text_of(pass, LM_INTERNED_FUNCTION, function) : lm_span_of("");
	uint32_t mapping =
		mapping_id ? resolve(pass, pid, LM_INTERNED_MAPPING, mapping_id, make_mapping)
			   : make_mapping(pass, pid, (struct lm_span){ 0 });
	if (!name.at || mapping == LM_NONE)
		return LM_NONE;
	struct lm_stacks *stacks = &pass->reader->source->stacks;
	uint32_t frame = lm_stacks_frame(stacks, mapping, lm_pb_int64(&record, 4),
					 function ? lm_pass_intern(pass, name) : LM_STR_NULL);
	uint64_t kind = lm_pb_uint(&record, 7);
	stacks->frames.type[frame] =
		lm_pass_intern(pass, kind && kind < LM_COUNT(kinds) ? lm_span_of(kinds[kind])
								    : lm_pb_bytes(&record, 8));
	return frame;
}

static uint32_t make_callsite(struct lm_proto_pass *pass, int32_t pid, struct lm_span message)
{
	uint32_t callsite = LM_NONE;
	struct lm_pb_list frames = lm_pb_list_open(message, 2, LM_PB_VARINT);
	for (uint64_t id; lm_pb_list_next(&frames, &id);) {
		uint32_t frame = resolve(pass, pid, LM_INTERNED_FRAME, id, make_frame);
		if (frame == LM_NONE) {
			lm_proto_count(pass->reader, LM_STAT_STACK_ERRORS);
			return LM_NONE;
		}
		callsite = lm_stacks_callsite(&pass->reader->source->stacks, callsite, frame);
	}
	return callsite;
}

static lm_str choose(struct lm_proto_pass *pass, const char *const *names, size_t count,
		     uint64_t value)
{
	return lm_label(&pass->kernel, names[value < count && names[value] ? value : 0]);
}

/* Each sequence of samples is one session; they are numbered as they first appear. */
static uint32_t session_of(struct lm_proto_pass *pass)
{
	struct lm_proto_reader *reader = pass->reader;
	uint32_t sequence = reader->sequences.states.items[pass->token->state].sequence;
	uint32_t session = lm_map_get(&reader->sample_sessions, sequence, 0);
	if (session == LM_NONE) {
		session = (uint32_t)reader->sample_sessions.count;
		lm_proto_kept(reader, lm_map_put(&reader->sample_sessions, sequence, 0, session));
	}
	return session;
}

static lm_str count_dimensions(struct lm_proto_pass *pass, bool is_timebase)
{
	static const char remembered;
	uint32_t session = session_of(pass);
	uint64_t key = lm_pair(session, is_timebase);
	lm_str notes = lm_map_get(&pass->kernel.labels, (uintptr_t)&remembered, key);
	if (notes == LM_NONE) {
		notes = LM_NOTES(pass->reader->source, LM_NOTE_INT("perf_session_id", session),
				 { "is_timebase", LM_ARG_BOOL, is_timebase });
		lm_map_put(&pass->kernel.labels, (uintptr_t)&remembered, key, notes);
	}
	return notes;
}

/* The message is a timebase or a follower, which keep the same things in different fields. */
static lm_str counter_name(struct lm_proto_pass *pass, struct lm_span message, bool is_timebase)
{
	static const char *const counters[] = {
		"cpu-clock",
		"cpu-clock",
		"page-faults",
		"task-clock",
		"context-switches",
		"cpu-migrations",
		"minor-faults",
		"major-faults",
		"alignment-faults",
		"emulation-faults",
		"cpu-cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branch-instructions",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
		"dummy",
	};
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	struct lm_span name =
		lm_pb_bytes(&record, is_timebase ? LM_TIMEBASE_NAME : LM_FOLLOWER_NAME);
	if (!name.size)
		name = lm_pb_child(lm_pb_bytes(&record, is_timebase ? 3 : 2), 1);
	return name.size ? lm_pass_intern(pass, name)
			 : choose(pass, counters, LM_COUNT(counters),
				  lm_pb_uint(&record, is_timebase ? 4 : 1));
}

static void emit_count(struct lm_proto_pass *pass, uint16_t cpu, struct lm_span message,
		       bool is_timebase, uint64_t count)
{
	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_COUNTER);
	event->name = counter_name(pass, message, is_timebase);
	event->cpu = cpu;
	event->counter.type = lm_label(&pass->kernel, cpu == LM_NO_CPU ? "perf_global_counter"
								       : "perf_cpu_counter");
	event->counter.scope = cpu == LM_NO_CPU ? LM_SCOPE_GLOBAL : LM_SCOPE_CPU;
	event->counter.value = (double)count;
	event->counter.dimensions = count_dimensions(pass, is_timebase);
}

static void emit_counts(struct lm_proto_pass *pass, uint16_t cpu, struct lm_span message,
			const struct lm_pb_record *sample)
{
	struct lm_span defaults =
		pass->reader->sequences.states.items[pass->token->state].sample_defaults;
	if (lm_pb_has(sample, LM_SAMPLE_COUNT))
		emit_count(pass, cpu, lm_pb_child(defaults, 1), true,
			   lm_pb_uint(sample, LM_SAMPLE_COUNT));
	struct lm_pb followers = lm_pb_open(defaults);
	struct lm_pb_list counts =
		lm_pb_list_open(message, LM_SAMPLE_FOLLOWER_COUNTS, LM_PB_VARINT);
	struct lm_pb_field follower;
	for (uint64_t count;
	     lm_pb_find(&followers, 4, &follower) && lm_pb_list_next(&counts, &count);)
		emit_count(pass, cpu, follower.bytes, false, count);
}

/* With a frequency, the kernel varies the period of any event but a clock. */
static void apply_timebase(struct lm_proto_pass *pass, struct lm_event *event)
{
	struct lm_span timebase = lm_pb_child(
		pass->reader->sequences.states.items[pass->token->state].sample_defaults,
		LM_SAMPLE_TIMEBASE);
	struct lm_pb_record record;
	if (!timebase.at || !lm_pb_read(timebase, &record))
		return;
	event->name = counter_name(pass, timebase, true);
	struct lm_span name = lm_str_span(pass->reader->source->strings, event->name);
	uint64_t frequency = lm_pb_uint(&record, LM_TIMEBASE_FREQUENCY);
	event->sample.weight = frequency && lm_span_ends(name, "-clock")
				       ? (int64_t)(1000000000 / frequency)
				       : LM_MAX(lm_pb_int64(&record, LM_TIMEBASE_PERIOD), 0);
	event->sample.is_aside = lm_pb_has(&record, 3) || !lm_profile_measures_time(name);
	if (lm_span_is(name, "context-switches") || lm_span_ends(name, "sched_switch"))
		lm_kernel_stack_of_sample(&pass->kernel, event);
}

void lm_proto_emit_sample(struct lm_proto_pass *pass, struct lm_span message)
{
	struct lm_pb_record sample;
	lm_pb_read(message, &sample);
	bool has_cpu = lm_pb_has(&sample, LM_SAMPLE_CPU) &&
		       lm_pb_uint(&sample, LM_SAMPLE_CPU) < LM_MOST_CPUS;
	uint16_t cpu = has_cpu ? (uint16_t)lm_pb_uint(&sample, LM_SAMPLE_CPU) : LM_NO_CPU;
	if (lm_pb_int64(&sample, LM_SAMPLE_RECORDS_LOST) > 0) {
		lm_stats_add_range(
			&pass->reader->source->stats,
			(struct lm_stat_count){ LM_STAT_PERF_LOST_RECORDS, has_cpu ? cpu : 0,
						lm_pb_int64(&sample, LM_SAMPLE_RECORDS_LOST),
						LM_UNKNOWN_TIME, pass->ts });
		return;
	}
	if (lm_pb_has(&sample, LM_SAMPLE_PRODUCER_EVENT))
		return;
	if (lm_pb_has(&sample, LM_SAMPLE_SKIPPED))
		lm_proto_count(pass->reader, LM_STAT_PERF_SKIPPED);
	emit_counts(pass, cpu, message, &sample);

	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_SAMPLE);
	event->tid = lm_pb_int32(&sample, LM_SAMPLE_TID);
	event->pid = lm_pb_int32(&sample, LM_SAMPLE_PID);
	event->cpu = cpu;
	event->sample.callsite = resolve(pass, event->pid, LM_INTERNED_CALLSTACK,
					 lm_pb_uint(&sample, LM_SAMPLE_CALLSTACK), make_callsite);
	event->sample.session = session_of(pass);
	event->sample.cpu_mode = choose(pass, lm_cpu_modes, LM_COUNT(lm_cpu_modes),
					lm_pb_uint(&sample, LM_SAMPLE_CPU_MODE));
	if (lm_pb_has(&sample, LM_SAMPLE_UNWIND_ERROR))
		event->sample.unwind_error =
			choose(pass, lm_unwind_errors, LM_COUNT(lm_unwind_errors),
			       lm_pb_uint(&sample, LM_SAMPLE_UNWIND_ERROR));
	apply_timebase(pass, event);
}

/* A part of a stack sample, which has it in one field or its interned id in the next. */
static void read_part(const struct lm_proto_pass *pass, const struct lm_pb_record *sample,
		      unsigned field, enum lm_interned_kind kind, struct lm_pb_record *ret)
{
	const struct lm_interned *interned = lm_interned_find(
		&pass->reader->sequences, pass->token->state, kind, lm_pb_uint(sample, field + 1));
	lm_pb_read(interned && !lm_pb_has(sample, field) ? interned->message
							 : lm_pb_bytes(sample, field),
		   ret);
}

static uint32_t spelt_callsite(struct lm_proto_pass *pass, int32_t pid, struct lm_span frames)
{
	struct lm_stacks *stacks = &pass->reader->source->stacks;
	uint32_t callsite = LM_NONE, mapping = make_mapping(pass, pid, (struct lm_span){ 0 });
	struct lm_pb_field frame;
	for (struct lm_pb pb = lm_pb_open(frames); lm_pb_find(&pb, 1, &frame);)
		callsite = lm_stacks_callsite(
			stacks, callsite,
			lm_stacks_frame(stacks, mapping, 0,
					lm_pass_intern(pass, lm_pb_child(frame.bytes, 1))));
	return callsite;
}

/* A sample of any profiler, which names itself in its sequence's defaults. One that says nothing of
 * its thread gets the tid -1. */
void lm_proto_emit_stack_sample(struct lm_proto_pass *pass, struct lm_span message)
{
	enum {
		TASK = 1,
		PLACE = 3,
		FRAMES = 5,
		CALLSTACK,
		UNWIND_ERROR
	};
	/* Here user mode is 1 and the kernel's 2, and in a perf sample the other way round. */
	static const uint8_t modes[] = { 0, 2, 1, 3, 5, 4 };
	struct lm_proto_reader *reader = pass->reader;
	struct lm_pb_record sample, task, place;
	lm_pb_read(message, &sample);
	read_part(pass, &sample, TASK, LM_INTERNED_SAMPLE_TASK, &task);
	read_part(pass, &sample, PLACE, LM_INTERNED_SAMPLE_PLACE, &place);
	size_t sessions = reader->sample_sessions.count;
	uint32_t session = session_of(pass);
	struct lm_span source = reader->sequences.states.items[pass->token->state].sample_source;
	if (session == sessions)
		lm_proto_add_metadata(reader->source, "sample_source", session,
				      source.at ? source : lm_span_of(""));

	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_SAMPLE);
	uint64_t mode = lm_pb_uint(&place, 3);
	event->pid = lm_pb_int32(&task, 2);
	event->tid = lm_pb_has(&task, 3) ? lm_pb_int32(&task, 3) : -1;
	if (lm_pb_has(&place, 2) && lm_pb_uint(&place, 2) < LM_MOST_CPUS)
		event->cpu = (uint16_t)lm_pb_uint(&place, 2);
	event->sample.callsite =
		lm_pb_has(&sample, FRAMES)
			? spelt_callsite(pass, event->pid, lm_pb_bytes(&sample, FRAMES))
			: resolve(pass, event->pid, LM_INTERNED_CALLSTACK,
				  lm_pb_uint(&sample, CALLSTACK), make_callsite);
	event->sample.session = session;
	event->sample.cpu_mode = choose(pass, lm_cpu_modes, LM_COUNT(lm_cpu_modes),
					mode < LM_COUNT(modes) ? modes[mode] : 0);
	event->sample.unwind_error = lm_pass_intern(pass, lm_pb_bytes(&sample, UNWIND_ERROR));
}
