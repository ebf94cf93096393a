/* data.c - what the records of a perf.data mean: samples, tracepoints, and the life of tasks. */
#include <stdlib.h>
#include <sys/utsname.h>

#include "read/formats.h"
#include "read/kernel_stack.h"
#include "read/perf/data_file.h"
#include "read/perf/mappings.h"
#include "read/raw_events.h"
#include "wire/proto.h"

#define BUILD_ID_ROOM 20
#define HAS_BUILD_ID_SIZE (1u << 15)
#define LOST_BY_FILTER (1u << 15)
#define BRANCH_COUNTERS (1u << 19)
#define READ_LOST (1u << 4)
#define SIMPLEPERF_ELF 2
#define USUAL_PRIORITY 120

struct perf_reader {
	struct lm_profile_reader base;
	struct lm_perf_file file;
	struct lm_raw_events events;
};

struct perf_pass {
	struct lm_profile *profile;
	struct perf_reader *reader;
	struct lm_modules modules;
	struct lm_map comms; /* by tid */
	int64_t lost, lost_samples;
	bool has_switch_tracepoint;
	struct lm_map switch_stacks; /* by tid: the callsite of a switch whose record is to come */
	struct lm_map running;	     /* the tid, by CPU */
	struct lm_map exits;	     /* by tid */
	lm_str modes[PERF_RECORD_MISC_CPUMODE_MASK + 1];
};

struct sample {
	uint64_t period;
	struct lm_span chain, raw, registers, stack;
};

bool lm_perf_data_detect(struct lm_span bytes)
{
	return lm_span_starts(bytes, "PERFILE2") || lm_span_starts(bytes, "2ELIFREP");
}

static void skip_counts(struct lm_span *rest, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? lm_take_number(rest, 8) : 1;
	uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	lm_take_array(rest, (uint64_t)__builtin_popcountll(format & times), 8);
	lm_take_array(rest, count,
		      8 + 8 * (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | READ_LOST)));
}

/* `rest` is what follows the origin. False if it is too short. */
static bool split_sample(const struct lm_perf_attr *attr, struct lm_span rest, struct sample *ret)
{
	uint64_t has = attr->sample_type;
	*ret = (struct sample){ has & PERF_SAMPLE_PERIOD ? lm_take_number(&rest, 8)
							 : attr->period };
	if (has & PERF_SAMPLE_READ)
		skip_counts(&rest, attr->read_format);
	if (has & PERF_SAMPLE_CALLCHAIN)
		ret->chain = lm_take_array(&rest, lm_take_number(&rest, 8), 8);
	if (has & PERF_SAMPLE_RAW)
		ret->raw = lm_take_bytes(&rest, lm_take_number(&rest, 4));
	if (has & PERF_SAMPLE_BRANCH_STACK) {
		uint64_t count = lm_take_number(&rest, 8);
		lm_take_bytes(&rest, attr->branch_type & PERF_SAMPLE_BRANCH_HW_INDEX ? 8 : 0);
		lm_take_array(&rest, count, attr->branch_type & BRANCH_COUNTERS ? 32 : 24);
	}
	if (has & PERF_SAMPLE_REGS_USER) {
		uint64_t abi = lm_take_number(&rest, 8);
		struct lm_span registers = lm_take_array(
			&rest, abi ? (uint64_t)__builtin_popcountll(attr->user_registers) : 0, 8);
		if (abi == PERF_SAMPLE_REGS_ABI_64)
			ret->registers = registers;
	}
	if (has & PERF_SAMPLE_STACK_USER) {
		ret->stack = lm_take_bytes(&rest, lm_take_number(&rest, 8));
		uint64_t used = ret->stack.size ? lm_take_number(&rest, 8) : 0;
		ret->stack.size = LM_MIN(ret->stack.size, used);
	}
	return rest.at;
}

/* False for a machine whose registers are not known. */
static bool take_registers(const struct perf_pass *pass, const struct lm_perf_attr *attr,
			   const struct sample *sample, struct lm_unwinding *ret)
{
	/* Only arm64 has a register 32; a file that is cut short has lost the machine's name. */
	struct lm_span machine = pass->reader->file.machine, rest = sample->registers;
	bool is_x86 =
		machine.size ? lm_span_is(machine, "x86_64") : attr->user_registers == 0xff0fff;
	if (!rest.size ||
	    !(is_x86 || lm_span_is(machine, "aarch64") || lm_span_is(machine, "arm64")))
		return false;
	lm_unwinding_init(ret, is_x86, attr->user_registers, rest, sample->stack);
	return true;
}

/* Pushes the frames, and returns why some are missing, or NULL. */
static const char *push_stack(struct perf_pass *pass, const struct lm_perf_origin *origin,
			      bool in_kernel, const struct sample *sample)
{
	struct lm_unwinding state;
	bool unwinds = sample->stack.size && take_registers(pass, origin->attr, sample, &state);
	bool is_kernel = in_kernel, is_caller = false, is_first = true;
	if (origin->ip && (in_kernel || !unwinds))
		lm_modules_push(&pass->modules, origin->ip, in_kernel, false);
	for (struct lm_span rest = sample->chain; rest.size;) {
		uint64_t address = lm_take_number(&rest, 8);
		if (address >= PERF_CONTEXT_MAX) {
			is_kernel = address != PERF_CONTEXT_USER;
			is_caller = false;
			continue;
		}
		/* The chain begins with the sample's own address, or where its interrupt came. */
		bool is_repeat = is_first && origin->ip && is_kernel == in_kernel;
		if (address && !is_repeat && (is_kernel || !unwinds))
			lm_modules_push(&pass->modules, address, is_kernel, is_caller);
		is_caller = true;
		is_first = false;
	}
	if (!sample->stack.size)
		return NULL;
	enum lm_unwind_result result =
		unwinds ? lm_modules_unwind(&pass->modules, origin->pid, &state)
			: LM_UNWIND_NO_TABLE;
	if (result == LM_UNWIND_NO_TABLE)
		lm_profile_count(pass->profile, LM_STAT_PERF_NOT_UNWOUND);
	return result == LM_UNWIND_NO_TABLE   ? "unwind_info"
	       : result == LM_UNWIND_NO_STACK ? "memory_invalid"
	       : result == LM_UNWOUND	      ? "max_frames_exceeded"
					      : NULL;
}

static uint16_t cpu_of(const struct lm_perf_origin *origin)
{
	return origin->cpu < LM_MOST_CPUS ? (uint16_t)origin->cpu : LM_NO_CPU;
}

static lm_str comm_of(const struct perf_pass *pass, int32_t tid)
{
	uint32_t comm = lm_map_get(&pass->comms, (uint32_t)tid, 0);
	return comm == LM_NONE ? LM_STR_NULL : comm;
}

/* Returns whether it is a switch. */
static bool emit_tracepoint(struct perf_pass *pass, const struct lm_perf_origin *origin,
			    struct lm_span raw, uint64_t place)
{
	struct perf_reader *reader = pass->reader;
	const struct lm_event_format *format = lm_raw_events_format(&reader->events, raw);
	if (!format || origin->time > LM_LATEST_TIME) {
		lm_profile_count(pass->profile, LM_STAT_FTRACE_BAD_BUNDLES);
		return false;
	}
	/* A recording of some threads has the switches away from them, but not those back. */
	bool is_switch = lm_span_is(format->name, "sched_switch");
	if (is_switch && reader->file.has_thread_switches)
		return true;
	bool is_own = (int32_t)lm_field_number(&format->common_pid, raw) == origin->tid;
	lm_raw_events_emit(&reader->events, &pass->profile->kernel, format, raw,
			   &(struct lm_event){
				   .ts = (int64_t)origin->time,
				   .args = reader->base.base.first_ref + place,
				   .pid = is_own ? LM_MAX(origin->pid, 0) : 0,
				   .cpu = cpu_of(origin) == LM_NO_CPU ? 0 : cpu_of(origin),
				   .kernel.comm = is_own ? comm_of(pass, origin->tid) : LM_STR_NULL,
			   });
	return is_switch;
}

static void read_sample(struct perf_pass *pass, const struct lm_perf_record *record,
			const struct lm_perf_origin *origin, uint64_t place)
{
	struct lm_profile *profile = pass->profile;
	struct sample sample;
	if (!split_sample(origin->attr, record->body, &sample)) {
		lm_profile_count(profile, LM_STAT_BAD_PACKETS);
		return;
	}
	bool is_tracepoint = origin->attr->type == PERF_TYPE_TRACEPOINT && sample.raw.size > 4;
	bool is_switch = is_tracepoint && emit_tracepoint(pass, origin, sample.raw, place);
	if (is_tracepoint && !sample.chain.size && !sample.stack.size)
		return;
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const char *error = push_stack(pass, origin, mode != PERF_RECORD_MISC_USER, &sample);
	struct lm_event *event = lm_profile_sample(profile, origin->time, origin->tid, origin->pid,
						   origin->attr->name, sample.period);
	uint32_t callsite = event->sample.callsite =
		lm_modules_take_stack(&pass->modules, origin->pid);
	event->cpu = cpu_of(origin);
	event->sample.cpu_mode = pass->modes[mode];
	if (error)
		event->sample.unwind_error = lm_profile_intern(profile, lm_span_of(error));
	if (is_switch && !pass->reader->file.has_thread_switches)
		lm_kernel_stack_of_sample(&profile->kernel, event);
	else if (callsite != LM_NONE &&
		 (is_switch || (origin->attr->type == PERF_TYPE_SOFTWARE &&
				origin->attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES)))
		profile->failed |=
			!lm_map_put(&pass->switch_stacks, (uint32_t)origin->tid, 0, callsite);
}

static void read_map(struct perf_pass *pass, const struct lm_perf_record *record)
{
	struct lm_span rest = record->body, id = { 0 };
	int32_t pid = (int32_t)lm_take_number(&rest, 8);
	struct lm_module_map map = { lm_take_number(&rest, 8) };
	if (__builtin_add_overflow(map.start, lm_take_number(&rest, 8), &map.end))
		map.end = UINT64_MAX;
	map.offset = lm_take_number(&rest, 8);
	if (record->type == PERF_RECORD_MMAP2) {
		struct lm_span file = lm_take_bytes(&rest, 32);
		uint32_t first = (uint32_t)lm_take_number(&file, 4);
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			id = lm_take_bytes(&file, LM_MIN(first & 0xff, BUILD_ID_ROOM));
		} else {
			map.file.major = first;
			map.file.minor = (uint32_t)lm_take_number(&file, 4);
			map.file.inode = lm_take_number(&file, 8);
			map.file.generation = lm_take_number(&file, 8);
		}
	}
	if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		pid = LM_KERNEL_PID;
	if (rest.at)
		lm_modules_map(&pass->modules, pid, map, lm_take_text(&rest), id);
}

static void name_task(struct perf_pass *pass, uint64_t time, int32_t tid, int32_t pid, lm_str comm)
{
	pass->profile->failed |= !lm_map_put(&pass->comms, (uint32_t)tid, 0, comm);
	lm_profile_name_thread(pass->profile, time, tid, pid, comm);
}

/* A new thread takes its parent's name, unless the record only describes one that was there. */
static void read_task(struct perf_pass *pass, const struct lm_perf_record *record, uint64_t time)
{
	struct lm_span rest = record->body;
	int32_t pid = (int32_t)lm_take_number(&rest, 4), second = (int32_t)lm_take_number(&rest, 4);
	if (record->type == PERF_RECORD_COMM) {
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			lm_modules_exec(&pass->modules, pid);
		name_task(pass, time, second, pid,
			  lm_profile_intern(pass->profile, lm_take_text(&rest)));
		return;
	}
	int32_t tid = (int32_t)lm_take_number(&rest, 4), parent = (int32_t)lm_take_number(&rest, 4);
	if (record->misc & PERF_RECORD_MISC_FORK_EXEC)
		return;
	lm_map_take(&pass->exits, (uint32_t)tid, 0);
	if (pid != second)
		lm_modules_fork(&pass->modules, second, pid);
	name_task(pass, time, tid, pid, comm_of(pass, parent));
}

/* The stack that was sampled just before a thread's switch. */
static struct lm_kernel_stack take_switch_stack(struct perf_pass *pass, int32_t tid)
{
	return lm_kernel_stack_at(pass->profile->source,
				  lm_map_take(&pass->switch_stacks, (uint32_t)tid, 0));
}

/* The record does not tell a deep sleep from a plain one, but a wait for I/O is always deep. */
static const char *state_after(struct perf_pass *pass, const struct lm_perf_record *record,
			       int32_t tid, const struct lm_kernel_stack *stack)
{
	return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT      ? "R"
	       : lm_map_get(&pass->exits, (uint32_t)tid, 0) != LM_NONE ? "X"
	       : stack->is_io_wait				       ? "D"
								       : "S";
}

static void read_thread_switch(struct perf_pass *pass, const struct lm_perf_record *record,
			       const struct lm_perf_origin *origin)
{
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	const struct lm_kernel_stack stack = take_switch_stack(pass, origin->tid);
	struct lm_event *event = lm_profile_enter_state(
		pass->profile, origin->time, origin->tid, origin->pid,
		is_out ? LM_NO_CPU : cpu_of(origin),
		is_out ? state_after(pass, record, origin->tid, &stack) : "Running");
	if (event && is_out && stack.function.at &&
	    !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)) {
		event->state.blocked_function = lm_profile_intern(pass->profile, stack.function);
		event->state.io_wait = stack.is_io_wait;
	}
}

/* Each switch of a CPU has two records, and the one of the thread that leaves names the next. Those
 * of the idle task may be left out, so the other record stands in where the first is not there. */
static void read_cpu_switch(struct perf_pass *pass, struct lm_perf_record *record,
			    const struct lm_perf_origin *origin)
{
	struct lm_profile *profile = pass->profile;
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	int32_t other_pid = (int32_t)lm_take_number(&record->body, 4);
	int32_t other = (int32_t)lm_take_number(&record->body, 4);
	uint16_t cpu = cpu_of(origin);
	int32_t prev = is_out ? origin->tid : other, next = LM_MAX(is_out ? other : origin->tid, 0);
	uint32_t running = lm_map_get(&pass->running, cpu, 0);
	if (cpu == LM_NO_CPU || !record->body.at || (!is_out && running == (uint32_t)next))
		return;
	/* A thread that has been reaped has no id any more. */
	prev = prev >= 0 ? prev : running == LM_NONE ? 0 : (int32_t)running;
	profile->failed |= !lm_map_put(&pass->running, cpu, 0, (uint32_t)next);
	const struct lm_kernel_stack stack = take_switch_stack(pass, prev);
	struct lm_event *event = lm_profile_emit(profile, LM_EVENT_SWITCH, origin->time, prev,
						 is_out ? origin->pid : other_pid);
	event->cpu = cpu;
	event->name = lm_profile_intern(profile, lm_span_of("sched_switch"));
	event->kernel.sched_switch.prev_tid = prev;
	event->kernel.sched_switch.next_tid = next;
	event->kernel.comm = event->kernel.sched_switch.prev_comm = comm_of(pass, prev);
	event->kernel.sched_switch.next_comm = comm_of(pass, next);
	event->kernel.sched_switch.prev_prio = event->kernel.sched_switch.next_prio =
		USUAL_PRIORITY;
	event->kernel.sched_switch.prev_state = lm_profile_intern(
		profile, lm_span_of(prev ? state_after(pass, record, prev, &stack) : "R"));
	if (event != &profile->backlog.discarded)
		lm_kernel_stack_emit(
			&stack, &profile->kernel,
			&(struct lm_event){
				.ts = event->ts, .tid = prev, .pid = event->pid, .cpu = cpu });
}

static void add_lost(int64_t *total, uint64_t count)
{
	*total = (int64_t)LM_MIN((uint64_t)*total + LM_MIN(count, INT64_MAX), INT64_MAX);
}

static void read_record(struct perf_pass *pass, uint64_t place)
{
	const struct lm_perf_file *file = &pass->reader->file;
	struct lm_perf_record record = lm_perf_record_at(file, place);
	struct lm_perf_origin origin;
	if (!lm_perf_take_origin(file, &record, &origin))
		return;
	switch (record.type) {
	case PERF_RECORD_SAMPLE:
		read_sample(pass, &record, &origin, place);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		read_map(pass, &record);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
		read_task(pass, &record, origin.time);
		break;
	case PERF_RECORD_EXIT:
		pass->profile->failed |= !lm_map_put(&pass->exits, (uint32_t)origin.tid, 0, 0);
		if (file->has_thread_switches)
			lm_profile_enter_state(pass->profile, origin.time, origin.tid, origin.pid,
					       LM_NO_CPU, "X");
		break;
	case PERF_RECORD_LOST:
		lm_take_number(&record.body, 8);
		add_lost(&pass->lost, lm_take_number(&record.body, 8));
		break;
	case PERF_RECORD_LOST_SAMPLES:
		if (!(record.misc & LOST_BY_FILTER))
			add_lost(&pass->lost_samples, lm_take_number(&record.body, 8));
		break;
	case PERF_RECORD_SWITCH:
		read_thread_switch(pass, &record, &origin);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (!pass->has_switch_tracepoint)
			read_cpu_switch(pass, &record, &origin);
		break;
	default:
		break;
	}
}

static void note_builds(struct perf_pass *pass)
{
	lm_vec_for_each(const struct lm_perf_record, record, &pass->reader->file.builds) {
		struct lm_span rest = record->body;
		lm_take_number(&rest, 4);
		struct lm_span id = lm_take_bytes(&rest, BUILD_ID_ROOM);
		uint64_t size = lm_take_number(&rest, 4) & 0xff;
		if (record->misc & HAS_BUILD_ID_SIZE)
			id.size = LM_MIN(id.size, size);
		lm_modules_note_build(&pass->modules, lm_take_text(&rest), id);
	}
}

/* simpleperf saves the symbols that were hit. Those of an ELF file are by its own addresses, and
 * the others, such as a dex file's, by offset. */
static void read_symbols(struct perf_pass *pass, struct lm_span rest)
{
	struct lm_module *module = lm_modules_named(&pass->modules, lm_take_text(&rest));
	uint64_t type = lm_take_number(&rest, 4), least = lm_take_number(&rest, 8);
	for (uint64_t count = lm_take_number(&rest, 4); module && count && rest.at; count--) {
		struct lm_range range = { lm_take_number(&rest, 8) };
		range.size = lm_take_number(&rest, 4);
		range.name = lm_take_text(&rest);
		lm_ranges_add(&module->symbols, range);
	}
	if (module && type == SIMPLEPERF_ELF && rest.size >= 8) {
		module->least_address = least;
		module->least_offset = lm_take_number(&rest, 8);
	}
}

static void read_packed_symbols(struct perf_pass *pass, struct lm_span message)
{
	struct lm_pb_record file, fields;
	struct lm_pb_field symbol;
	lm_pb_read(message, &file);
	struct lm_module *module = lm_modules_named(&pass->modules, lm_pb_bytes(&file, 1));
	for (struct lm_pb pb = lm_pb_open(message); module && lm_pb_find(&pb, 4, &symbol);) {
		lm_pb_read(symbol.bytes, &fields);
		lm_ranges_add(&module->symbols,
			      (struct lm_range){ lm_pb_uint(&fields, 1), lm_pb_uint(&fields, 2),
						 lm_pb_bytes(&fields, 3) });
	}
	if (module && lm_pb_uint(&file, 2) == SIMPLEPERF_ELF) {
		lm_pb_read(lm_pb_bytes(&file, 6), &fields);
		module->least_address = lm_pb_uint(&file, 3);
		module->least_offset = lm_pb_uint(&fields, 1);
	}
}

static int parse(struct lm_profile *profile, struct lm_error *err)
{
	(void)err;
	struct perf_reader *reader = (struct perf_reader *)profile->reader;
	struct lm_perf_file *file = &reader->file;
	struct perf_pass pass = { profile, reader, { profile, file->kallsyms } };
	static const char *const modes[LM_COUNT(pass.modes)] = {
		"unknown", "kernel", "user", "hypervisor", "guest_kernel", "guest_user",
	};
	for (size_t i = 0; i < LM_COUNT(modes); i++)
		pass.modes[i] = lm_profile_intern(profile, lm_span_of(modes[i]));
	struct utsname host;
	pass.modules.is_this_host = uname(&host) == 0 && lm_span_is(file->host, host.nodename);
	reader->events.kernel = profile->kernel.version;
	lm_vec_for_each(const struct lm_perf_attr, attr, &file->attrs)
		pass.has_switch_tracepoint |= lm_span_is(
			lm_profile_tracepoint(lm_str_span(profile->source->strings, attr->name)),
			"sched_switch");
	note_builds(&pass);
	for (struct lm_span rest = file->symbols; rest.size;)
		read_symbols(&pass, lm_take_bytes(&rest, lm_take_number(&rest, 4)));
	for (struct lm_span rest = file->packed_symbols; rest.size;)
		read_packed_symbols(&pass, lm_take_bytes(&rest, lm_take_number(&rest, 4)));
	for (size_t i = 0; i < file->records.count && !profile->failed; i++)
		read_record(&pass, file->records.items[i].value);
	/* At its end, perf sums up by event what the kernel has told of already. */
	lm_stats_add(&profile->source->stats, LM_STAT_PERF_LOST_SAMPLES, LM_NO_INDEX,
		     LM_MAX(pass.lost, pass.lost_samples));
	profile->failed |= lm_raw_events_failed(&reader->events);
	lm_modules_deinit(&pass.modules);
	lm_map_deinit(&pass.comms);
	lm_map_deinit(&pass.switch_stacks);
	lm_map_deinit(&pass.exits);
	lm_map_deinit(&pass.running);
	return 0;
}

static void put_args(struct lm_reader *base, uint64_t place, struct lm_arg_list *out)
{
	struct perf_reader *reader = (struct perf_reader *)base;
	struct lm_perf_record record = lm_perf_record_at(&reader->file, place);
	struct lm_perf_origin origin;
	struct sample sample;
	if (lm_perf_take_origin(&reader->file, &record, &origin) &&
	    split_sample(origin.attr, record.body, &sample))
		lm_raw_events_args(&reader->events, sample.raw, out);
}

static void describe_formats(struct lm_raw_events *events, struct lm_span *rest)
{
	for (uint64_t count = lm_take_number(rest, 4); count && rest->at; count--) {
		struct lm_span text = lm_take_bytes(rest, lm_take_number(rest, 8));
		if (text.at)
			lm_raw_events_describe(events, text);
	}
}

/* They are laid out like the beginning of a trace.dat. */
static void describe_tracepoints(struct lm_raw_events *events, struct lm_span rest)
{
	lm_take_text(&rest);
	lm_take_number(&rest, 1);
	size_t word = lm_take_number(&rest, 1) == 4 ? 4 : 8;
	events->layout = (struct lm_ring_layout){
		0, 8, word, 8 + word, (uint32_t)lm_take_number(&rest, 4), LM_BIG_ENDIAN
	};
	for (int header = 0; header < 2; header++) {
		lm_take_text(&rest);
		lm_take_bytes(&rest, lm_take_number(&rest, 8));
	}
	describe_formats(events, &rest);
	for (uint64_t groups = lm_take_number(&rest, 4); groups && rest.at; groups--) {
		lm_take_text(&rest);
		describe_formats(events, &rest);
	}
	struct lm_span kallsyms = lm_take_bytes(&rest, lm_take_number(&rest, 4));
	if (kallsyms.size)
		events->addresses.functions.text = kallsyms;
	events->addresses.strings.text = lm_take_bytes(&rest, lm_take_number(&rest, 4));
}

static void destroy(struct lm_reader *base)
{
	struct perf_reader *reader = (struct perf_reader *)base;
	lm_raw_events_deinit(&reader->events);
	lm_perf_file_deinit(&reader->file);
	free(reader);
}

int lm_perf_data_open(struct lm_source *source, const struct lm_input *input, struct lm_span bytes,
		      struct lm_error *err)
{
	struct perf_reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return lm_fail_memory(err);
	lm_profile_reader_init(&reader->base, "perf.data", parse, source, input, bytes);
	reader->base.base.args = put_args;
	reader->base.base.destroy = destroy;
	int rc = lm_source_add_reader(source, &reader->base.base, err);
	if (!rc)
		rc = lm_perf_file_init(&reader->file, source, input, bytes, err);
	if (rc)
		return rc;
	reader->events.source = source;
	reader->events.addresses.functions.text = reader->file.kallsyms;
	describe_tracepoints(&reader->events, reader->file.tracing_data);
	return 0;
}
