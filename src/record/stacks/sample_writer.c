/* sample_writer.c - a set of samples as Perfetto's packets.
 *
 * Each kind is a session of its own, and so a sequence that interns what it uses. Addresses are
 * those in the files and the kernel's are left out, so nothing shows where anything was loaded.
 */
#include <stdlib.h>

#include "base/strings.h"
#include "record/recording.h"
#include "record/stacks/sampler.h"
#include "ring/kernel_addresses.h"
#include "wire/stack_writer.h"

#define FIRST_SEQUENCE 0xfffffff1
#define KERNEL_MAPPING 1

enum {
	MODE_KERNEL = 1,
	MODE_USER = 2,
};

struct sample_output {
	struct lm_sample_set *set;
	struct lm_packet_writer packets;
	struct lm_map *introduced, task_ids;
	struct lm_map interned; /* by sequence and kind, and id */
	struct lm_strings *strings;
	struct lm_map names;  /* by frame */
	struct lm_map jumps;  /* by two frames: a callsite of those between them, from LM_NONE on */
	struct lm_buf *lines; /* by file */
	struct lm_addresses kernel;
	struct lm_arena arena;
	LM_VEC(uint32_t) frames;
};

static bool is_first(struct sample_output *output, struct lm_map *seen, uint64_t a, uint64_t b)
{
	if (lm_map_get(seen, a, b) != LM_NONE)
		return false;
	output->packets.bytes.failed |= !lm_map_put(seen, a, b, 0);
	return true;
}

static bool is_new(struct sample_output *output, enum lm_interned_kind kind, uint64_t iid)
{
	return is_first(output, &output->interned, lm_pair(output->packets.sequence, kind), iid);
}

static uint64_t intern(struct sample_output *output, enum lm_interned_kind kind, lm_str text)
{
	if (text && is_new(output, kind, text))
		lm_packet_put_interned(&output->packets, kind, text,
				       lm_str_span(output->strings, text));
	return text;
}

/* Also notes its lines. */
static lm_str name_of(struct sample_output *output, uint32_t id)
{
	struct lm_frame_address frame = output->set->tables.frames.items[id];
	struct lm_frame_place places[LM_MOST_FRAME_PLACES];
	int count = 1;
	lm_str name = lm_map_get(&output->names, id, 0);
	if (name != LM_NONE)
		return name;
	lm_arena_reset(&output->arena);
	*places = (struct lm_frame_place){ 0 };
	if (frame.file == LM_NONE)
		places->function = lm_addresses_function(&output->kernel, frame.address);
	else if (output->set->tools)
		count = output->set->tools->place(output->set->files.items[frame.file],
						  frame.address, &output->arena, places);
	output->packets.bytes.failed |= count < 0;
	if (count < 0)
		return LM_STR_NULL;
	if (count > 1 || places->file.at) {
		struct lm_buf *out = &output->lines[frame.file];
		size_t address = lm_symbols_begin_address(out, (int64_t)frame.address);
		for (int i = 0; i < count; i++)
			lm_symbols_put_place(out, places[i].function, places[i].file,
					     places[i].file.at ? places[i].line : -1);
		lm_pb_end(out, address);
	}
	name = lm_intern(output->strings, places[count - 1].function);
	output->packets.bytes.failed |= !lm_map_put(&output->names, id, 0, name);
	return name;
}

static struct lm_span unrooted(const char *path)
{
	return lm_span_of(path + (*path == '/'));
}

static uint64_t intern_mapping(struct sample_output *output, uint32_t id)
{
	uint64_t iid = id == LM_NONE ? KERNEL_MAPPING : (uint64_t)id + KERNEL_MAPPING + 1;
	if (!is_new(output, LM_INTERNED_MAPPING, iid))
		return iid;
	const struct lm_mapped_file *file =
		id == LM_NONE ? &(struct lm_mapped_file){ "kernel" } : output->set->files.items[id];
	struct lm_span build_id = file->build_id.at ? file->build_id : lm_span_of("");
	struct lm_packet_mapping mapping = {
		intern(output, LM_INTERNED_PATH, lm_intern(output->strings, unrooted(file->path))),
	};
	mapping.build_id =
		intern(output, LM_INTERNED_BUILD_ID, lm_intern(output->strings, build_id));
	lm_packet_put_mapping(&output->packets, iid, &mapping);
	return iid;
}

/* The frames between two that tail calls took off the stack, as a callsite; else LM_NONE. */
static uint32_t jumps_between(struct sample_output *output, uint32_t caller, uint32_t callee)
{
	struct lm_sample_set *set = output->set;
	struct lm_frame_address from = set->tables.frames.items[caller],
				to = set->tables.frames.items[callee];
	if (!set->has_every_frame || to.file == LM_NONE)
		return LM_NONE;
	uint32_t known = lm_map_get(&output->jumps, caller, callee), callsite = LM_NONE;
	if (known != LM_NONE)
		return known - 1;
	uint64_t jumps[LM_MOST_FRAME_PLACES];
	int count = set->tools->tail_calls(set->files.items[from.file], from.address,
					   set->files.items[to.file], to.address, &output->arena,
					   jumps);
	for (int i = 0; i < count; i++)
		callsite = lm_sampled_tables_call(&set->tables, callsite,
						  (struct lm_frame_address){ jumps[i], from.file });
	output->packets.bytes.failed |= count < 0 || set->tables.failed ||
					!lm_map_put(&output->jumps, caller, callee, callsite + 1);
	return set->tables.failed ? LM_NONE : callsite;
}

static void list_frames(struct sample_output *output, uint32_t callsite, bool with_jumps)
{
	const struct lm_sampled_tables *tables = &output->set->tables;
	while (callsite != LM_NONE) {
		struct lm_stack_node node = tables->callsites.items[callsite];
		output->packets.bytes.failed |= !lm_vec_append(&output->frames, node.frame);
		callsite = node.parent;
		if (with_jumps && callsite != LM_NONE)
			list_frames(output,
				    jumps_between(output, tables->callsites.items[callsite].frame,
						  node.frame),
				    false);
	}
}

static void intern_callstack(struct sample_output *output, uint32_t callsite)
{
	output->frames.count = 0;
	list_frames(output, callsite, true);
	for (size_t i = 0; i < output->frames.count; i++) {
		uint32_t id = output->frames.items[i];
		struct lm_frame_address frame = output->set->tables.frames.items[id];
		if (!is_new(output, LM_INTERNED_FRAME, id))
			continue;
		struct lm_packet_frame described = {
			intern(output, LM_INTERNED_FUNCTION, name_of(output, id)),
			.address = frame.file == LM_NONE ? 0 : (int64_t)frame.address,
			.is_kernel = frame.file == LM_NONE,
		};
		described.mapping = intern_mapping(output, frame.file);
		lm_packet_put_frame(&output->packets, (uint64_t)id + 1, &described);
	}
	lm_packet_put_callstack(&output->packets, (uint64_t)callsite + 1, output->frames.items,
				output->frames.count);
}

static struct lm_span task_name(const struct sample_output *output, int32_t tid)
{
	uint32_t id = lm_map_get(&output->task_ids, (uint32_t)tid, 0);
	const char *name = id == LM_NONE ? "" : output->set->tables.tasks.items[id].name;
	return lm_span_of(*name ? name : NULL);
}

static void introduce(struct sample_output *output, const struct lm_stack_sample *sample)
{
	if (!is_first(output, output->introduced, (uint32_t)sample->tid, false))
		return;
	struct lm_packet_process process = { sample->pid, .uid = -1,
					     .name = task_name(output, sample->pid) };
	if (process.name.at && is_first(output, output->introduced, (uint32_t)sample->pid, true))
		lm_packet_put_process(&output->packets, sample->ts, &process);
	lm_packet_put_thread(&output->packets, sample->ts, sample->tid, sample->pid,
			     task_name(output, sample->tid));
}

static void begin_session(struct sample_output *output, enum lm_sample_kind kind)
{
	static const char *const events[] = { "cpu-clock", "context-switches",
					      "sched:sched_waking" };
	lm_packet_start_sequence(&output->packets);
	struct lm_buf *out =
		lm_packet_begin(&output->packets, LM_PACKET_DEFAULTS, LM_PACKET_NO_TIME);
	size_t defaults = lm_pb_begin(out, LM_DEFAULTS_SAMPLE);
	size_t timebase = lm_pb_begin(out, LM_SAMPLE_TIMEBASE);
	lm_pb_put_int(out, LM_TIMEBASE_PERIOD, kind == LM_SAMPLE_ON_CPU ? output->set->period : 1);
	lm_pb_put_text(out, LM_TIMEBASE_NAME, events[kind]);
	lm_pb_end(out, timebase);
	lm_pb_end(out, defaults);
	lm_packet_end(&output->packets);
}

static void put_sample(struct sample_output *output, const struct lm_stack_sample *sample)
{
	output->packets.sequence = FIRST_SEQUENCE + sample->kind;
	if (is_new(output, LM_INTERNED_CALLSTACK, LM_NONE))
		begin_session(output, sample->kind);
	bool has_stack = sample->tid && sample->callsite != LM_NONE;
	if (sample->tid)
		introduce(output, sample);
	if (has_stack && is_new(output, LM_INTERNED_CALLSTACK, sample->callsite))
		intern_callstack(output, sample->callsite);
	struct lm_buf *out = lm_packet_begin(&output->packets, LM_PACKET_SAMPLE, sample->ts);
	lm_pb_put_uint(out, LM_SAMPLE_CPU, sample->cpu);
	if (sample->tid) {
		lm_pb_put_int(out, LM_SAMPLE_PID, sample->pid);
		lm_pb_put_int(out, LM_SAMPLE_TID, sample->tid);
		lm_pb_put_uint(out, LM_SAMPLE_CPU_MODE,
			       sample->in_kernel ? MODE_KERNEL : MODE_USER);
	} else {
		lm_pb_put_uint(out, LM_SAMPLE_RECORDS_LOST, sample->callsite);
	}
	if (has_stack)
		lm_pb_put_uint(out, LM_SAMPLE_CALLSTACK, (uint64_t)sample->callsite + 1);
	if (sample->fault)
		lm_pb_put_uint(out, LM_SAMPLE_UNWIND_ERROR, sample->fault);
	lm_packet_end(&output->packets);
}

static void put_lines(struct sample_output *output, const struct lm_mapped_file *file,
		      const struct lm_buf *lines)
{
	output->packets.bytes.failed |= lines->failed;
	if (!lines->size)
		return;
	const char *path = lm_arena_printf(&output->arena, "/%s", unrooted(file->path).at);
	output->packets.bytes.failed |= !path;
	lm_buf_append(lm_packet_begin_symbols(&output->packets, lm_span_of(path), file->build_id),
		      lm_buf_span(lines));
	lm_packet_end(&output->packets);
}

static void put_all(struct sample_output *output, FILE *out)
{
	const struct lm_sample_set *set = output->set;
	struct lm_buf *bytes = &output->packets.bytes;
	for (uint32_t i = 0; i < set->tables.tasks.count; i++)
		bytes->failed |= !lm_map_put(&output->task_ids,
					     (uint32_t)set->tables.tasks.items[i].tid, 0, i);
	for (size_t i = 0;
	     i < set->count && (bytes->size < LM_RECORDING_CHUNK || lm_recording_flush(bytes, out));
	     i++)
		put_sample(output, &set->samples[i]);
	for (size_t i = 0; i < set->files.count; i++) {
		put_lines(output, set->files.items[i], &output->lines[i]);
		lm_recording_flush(bytes, out);
		lm_buf_deinit(&output->lines[i]);
	}
	lm_recording_flush(bytes, out);
}

bool lm_sample_set_write(struct lm_sample_set *set, struct lm_map *introduced, FILE *out)
{
	struct sample_output output = {
		set,
		.introduced = introduced,
		.strings = lm_strings_create(),
		.lines = calloc(set->files.count + 1, sizeof(*output.lines)),
		.kernel.functions.path = "/proc/kallsyms",
	};
	bool is_whole = output.strings && output.lines;
	if (is_whole)
		put_all(&output, out);
	is_whole = is_whole && !output.packets.bytes.failed && !lm_strings_failed(output.strings) &&
		   !output.kernel.functions.failed;
	lm_strings_destroy(output.strings);
	lm_map_deinit(&output.names);
	lm_map_deinit(&output.jumps);
	free(output.lines);
	lm_map_deinit(&output.task_ids);
	lm_map_deinit(&output.interned);
	lm_addresses_deinit(&output.kernel);
	lm_arena_deinit(&output.arena);
	lm_vec_deinit(&output.frames);
	lm_buf_deinit(&output.packets.bytes);
	return is_whole;
}
