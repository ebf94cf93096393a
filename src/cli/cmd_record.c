/* cmd_record.c - lagmap record: a trace of this machine. */
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "cli/console.h"
#include "cli/recording.h"
#include "record/kernel/probes.h"
#include "record/recorder.h"

#define LARGEST_BUFFER_KB (4 << 20)
#define HIGHEST_RATE 50000
#define LARGEST_STACK_KB 60 /* a sample is at most 64 KB, with its chains */

const struct lm_logger lm_console_logger = { lm_note, lm_warn, lm_console_progress };

const struct lm_option lm_tracefs_options[] = {
	{ "tracefs", 0, "DIR",
	  "where tracefs is; default $LAGMAP_TRACEFS, else where it is mounted" },
	{ 0 },
};

/* Only these count nanoseconds. */
static const char *const clocks[] = { "boot", "global", "mono", "mono_raw", "local", NULL };

static int take_all(const struct lm_call *call, const char *name, struct lm_arena *arena,
		    struct lm_error *err, struct lm_words *ret)
{
	const char **items = lm_arena_alloc(arena, (call->options.count + 1) * sizeof(*items));
	if (!items)
		return lm_fail_memory(err);
	*ret = (struct lm_words){ items };
	for (size_t cursor = 0; (items[ret->count] = lm_call_next(call, name, &cursor));)
		ret->count++;
	return 0;
}

static int take_kernel(const struct lm_call *call, struct lm_arena *arena, struct lm_error *err,
		       struct lm_tracing_request *ret)
{
	*ret = (struct lm_tracing_request){
		.buffer_kb = LM_DEFAULT_BUFFER_KB,
		.is_flight = lm_call_has(call, "flight") || lm_call_has(call, "when"),
		.is_text = lm_call_has(call, "text"),
		.wants_instance = lm_call_has(call, "instance"),
		.force = lm_call_has(call, "force"),
		.keeps_filters = lm_call_has(call, "keep-filters"),
	};
	int clock = 0, rc;
	if ((rc = take_all(call, "events", arena, err, &ret->events)) ||
	    (rc = take_all(call, "kprobe", arena, err, &ret->probes)) ||
	    (rc = take_all(call, "counter", arena, err, &ret->counters)) ||
	    (rc = lm_call_integer(call, "buffer-kb", 1, LARGEST_BUFFER_KB, err, &ret->buffer_kb)) ||
	    (rc = lm_call_choice(call, "clock", clocks, err, &clock)))
		return rc;
	ret->clock = lm_call_has(call, "clock") ? clocks[clock] : NULL;
	struct lm_span name;
	for (size_t i = 0; !rc && i < ret->probes.count; i++)
		rc = lm_probe_name(ret->probes.items[i], err, &name);
	for (size_t i = 0; !rc && i < ret->counters.count; i++)
		rc = lm_call_check_counter(ret->counters.items[i], err);
	return rc;
}

static int take_program(const struct lm_call *call, struct lm_arena *arena, struct lm_error *err,
			struct lm_record_request *request)
{
	int64_t pid = 0;
	int rc = lm_call_integer(call, "pid", 1, INT32_MAX, err, &pid);
	size_t count = call->operands.count;
	request->pid = (int32_t)pid;
	request->categories = lm_call_value(call, "categories");
	if (rc ||
	    (rc = lm_call_integer(call, "sample-rate", 0, HIGHEST_RATE, err,
				  &request->sample_rate)) ||
	    (rc = lm_call_integer(call, "stack-kb", 0, LARGEST_STACK_KB, err, &request->stack_kb)))
		return rc;
	if (request->sample_rate && !count && !pid &&
	    (lm_call_has(call, "sample-rate") || lm_call_has(call, "stack-kb")))
		return lm_fail(err, LM_EUSAGE,
			       "stacks are a program's own, so add --pid or a command");
	if (count && call->dashes)
		return lm_fail(err, LM_EUSAGE,
			       "record did not expect '%s'; a command goes after --, and the file "
			       "to write after -o",
			       call->operands.items[0]);
	if (count && pid)
		return lm_fail(err, LM_EUSAGE, "give --pid or a command, not both");
	if (request->categories && !count && !pid)
		return lm_fail(err, LM_EUSAGE,
			       "--categories are a program's own, so add --pid or a command; the "
			       "kernel's events go after -e");
	if (!count)
		return 0;
	const char **words = lm_arena_alloc(arena, (count + 1) * sizeof(*words));
	if (!words)
		return lm_fail_memory(err);
	request->command = memcpy(words, call->operands.items, count * sizeof(*words));
	return 0;
}

static int take_trigger(const struct lm_call *call, struct lm_error *err,
			struct lm_record_request *request)
{
	struct lm_watch_rule *rule = &request->when;
	size_t cursor = 0;
	const char *when = lm_call_next(call, "when", &cursor),
		   *sign = when ? strrchr(when, '>') : NULL;
	if (lm_call_has(call, "saves") && !request->kernel.is_flight)
		return lm_fail(err, LM_EUSAGE, "--saves needs --flight or --when");
	if (when && lm_call_next(call, "when", &cursor))
		return lm_fail(err, LM_EUSAGE,
			       "--when takes one rule; a * at the end of its name "
			       "stands for any rest");
	struct lm_span name =
		sign ? lm_span_trim(lm_span_between(when, sign)) : (struct lm_span){ 0 };
	if (when && (!name.size || name.size >= sizeof(rule->name) ||
		     !lm_call_parse_length(sign + 1 + strspn(sign + 1, " "), &rule->limit)))
		return lm_fail(
			err, LM_EUSAGE,
			"--when: '%s' is not a section's name of up to %zu bytes, a > and a time "
			"with a unit (ns, us, ms, s or min); put it in quotes, as 'process>10ms'",
			when, sizeof(rule->name) - 1);
	snprintf(rule->name, sizeof(rule->name), "%.*s", LM_SPAN_ARG(name));
	return lm_call_integer(call, "saves", 0, INT32_MAX, err, &request->most_saves);
}

/* The program, wherever PATH may find it, and the files that it is given. */
static int spare_program(const struct lm_record_request *request, struct lm_error *err)
{
	struct stat output;
	if (strcmp(request->output, "-") == 0 || stat(request->output, &output) != 0 ||
	    !S_ISREG(output.st_mode))
		return 0;
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "/proc/%d/exe", (int)request->pid);
	bool is_input = request->pid && lm_leads_to_file(path, &output);
	const char *const *words = request->command;
	for (size_t i = 0; words && words[i]; i++)
		is_input |= lm_leads_to_file(words[i], &output);
	for (struct lm_span rest = lm_span_of(getenv("PATH")); words && rest.at;) {
		struct lm_span folder = lm_span_split(&rest, ':');
		snprintf(path, sizeof(path), "%.*s/%s", LM_SPAN_ARG(folder), words[0]);
		is_input |= lm_leads_to_file(path, &output);
	}
	if (is_input)
		return lm_fail(err, LM_EUSAGE,
			       "%s: this is the program that is recorded, or one of its arguments, "
			       "and would be lost; give -o another name",
			       request->output);
	return 0;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_record_request request = {
		.output = lm_call_value(call, "output"),
		.is_output_typed = lm_call_has(call, "output"),
		.tracefs = lm_call_value(call, "tracefs"),
		.as_root = lm_call_has(call, "as-root"),
		.sample_rate = LM_DEFAULT_SAMPLE_RATE,
		.stack_kb = LM_DEFAULT_STACK_KB,
		.most_saves = LM_DEFAULT_SAVES,
		.tools = &lm_record_tools,
		.context = call,
		.logger = &lm_console_logger,
	};
	if (request.output && !*request.output)
		return lm_fail(err, LM_EUSAGE, "-o needs a file, or - for standard output");
	if (!request.output)
		request.output = lm_call_has(call, "text") ? "trace.txt" : "trace.pftrace";
	struct lm_arena arena = { 0 };
	int rc = lm_call_number(call, "time", 0.001, err, &request.seconds);
	if (!rc && !(rc = take_kernel(call, &arena, err, &request.kernel)) &&
	    !(rc = take_program(call, &arena, err, &request)) &&
	    !(rc = take_trigger(call, err, &request)) && !(rc = spare_program(&request, err)))
		rc = lm_record(&request, err);
	lm_arena_deinit(&arena);
	return rc;
}

static const struct lm_option options[] = {
	{ "output", 'o', "FILE",
	  "a .pftrace is a Perfetto trace, a .html the timeline page, any other systrace text; "
	  "default trace.pftrace" },
	{ "time", 't', "SECONDS", "stop after this long" },
	{ "events", 'e', "EVENTS",
	  "presets, groups, GROUP/NAME or globs, with commas; may be repeated; "
	  "default " LM_DEFAULT_EVENTS },
	{ "buffer-kb", 'b', "KB", "the kernel's buffer on each CPU; default 4096" },
	{ "kprobe", 0, "'NAME FUNCTION ARG...'",
	  "add an event at a kernel function, for this recording; may be repeated" },
	{ "counter", 0, "GROUP/EVENT:FIELD",
	  "record an event, with this integer field as a counter; may be repeated" },
	{ "flight", 0, NULL, "keep only the latest events; SIGUSR1 saves them in a numbered file" },
	{ "when", 0, "'NAME>TIME'",
	  "as --flight, and save a file around each section of that name that takes longer" },
	{ "saves", 0, "N", "the most files that --when and lagmap_dump() save; default 10" },
	{ "pid", 0, "N",
	  "sample this process, and take its own events if it runs with LAGMAP_CONTROL=1" },
	{ "sample-rate", 0, "HZ",
	  "stacks for each second on a CPU; default 1000, and 0 takes none" },
	{ "stack-kb", 0, "KB",
	  "how much of a stack is unwound by DWARF; default 32, and 0 follows frame pointers" },
	{ "categories", 0, "LIST", "the categories that the command or the process enables" },
	{ "as-root", 0, NULL, "under sudo, run the command as root, not as the caller" },
	{ "clock", 0, "boot|global|mono|mono_raw|local", "the kernel's clock; default boot" },
	{ "instance", 0, NULL, "use a buffer of its own, beside other recordings" },
	{ "force", 0, NULL, "take over the top-level buffer although it is in use" },
	{ "keep-filters", 0, NULL,
	  "leave in force the filters on events, pids and CPUs that are set" },
	{ "text", 0, NULL, "copy the kernel's text at the end, instead of reading its pages" },
	{ 0 },
};

const struct lm_command lm_command_record = {
	.name = "record",
	.operands = "[-- COMMAND...]",
	.most = SIZE_MAX,
	.summary = "record this machine's kernel, and a program's stacks and own events",
	.description =
		"Records until the time is up, COMMAND exits, or Ctrl-C, and then puts every\n"
		"kernel setting back. COMMAND's exit status is passed on. The presets are sched,\n"
		"irq, storage, power, memory, cgroup and syscalls. The kernel's events need root;\n"
		"without it, a program's stacks on the CPU and its own events are still recorded.",
	.examples = "sudo lagmap record -- ./app\n"
		    "sudo lagmap record -t 5 -e sched,storage -o slow-write.txt\n"
		    "sudo lagmap record -t 5 --kprobe 'rate clk_set_rate state=$arg2:u64'\n"
		    "sudo lagmap record --flight --when 'process>10ms' -- ./player\n"
		    "lagmap record --pid 4321 --categories render -t 10",
	.options = { options, lm_tracefs_options },
	.run = run,
};
