/* script.c - the text of `perf script`, and of simpleperf's report_sample.py.
 *
 *	comm [pid/]tid [[cpu]] seconds: [period] [event:] [fields | address symbol (module)]
 *		address symbol+offset (module | inlined)
 *	  [file:line [(inlined)]]
 *
 * A tracepoint's fields are printed as in ftrace's text, so those lines are reworded for its
 * reader.
 */
#include "read/formats.h"
#include "read/kernel_stack.h"
#include "read/profile/profile.h"
#include "wire/systrace.h"

#define LONGEST_HEAD 128
#define DEEPEST_INLINING 32
#define LONGEST_PREAMBLE ((size_t)256 << 10)

struct head {
	struct lm_span comm, event, rest;
	struct lm_span tracepoint; /* without its group; absent for another event */
	int64_t pid, tid;
	uint64_t cpu, time, period;
};

static struct lm_span take_word(struct lm_span *rest)
{
	size_t size = 0;
	while (size < rest->size && rest->at[size] != ' ' && rest->at[size] != '\t')
		size++;
	struct lm_span word = { rest->at, size };
	*rest = lm_span_trim(lm_span_after(*rest, size));
	return word;
}

static struct lm_span take_last_word(struct lm_span *rest)
{
	size_t size = rest->size;
	while (size && rest->at[size - 1] != ' ' && rest->at[size - 1] != '\t')
		size--;
	struct lm_span word = lm_span_after(*rest, size);
	*rest = lm_span_trim((struct lm_span){ rest->at, size });
	return word;
}

/* What precedes the time. A comm may hold spaces and digits, so it is taken apart from its end. */
static bool parse_task(struct lm_span text, struct head *head)
{
	struct lm_span word = take_last_word(&text);
	head->cpu = LM_NO_CPU;
	if (lm_span_skip(&word, "[") && lm_span_ends(word, "]")) {
		if (!lm_span_to_uint((struct lm_span){ word.at, word.size - 1 }, &head->cpu) ||
		    head->cpu >= LM_MOST_CPUS)
			head->cpu = LM_NO_CPU;
		word = take_last_word(&text);
	}
	struct lm_span first = lm_span_split(&word, '/');
	head->comm = text;
	head->pid = 0;
	return (word.at ? lm_span_to_int(first, &head->pid) && lm_span_to_int(word, &head->tid)
			: lm_span_to_int(first, &head->tid)) &&
	       head->tid >= -1 && head->tid < INT32_MAX && head->pid >= -1 && head->pid < INT32_MAX;
}

static void parse_event(struct lm_span rest, struct head *head)
{
	struct lm_span after = rest;
	head->period = 0;
	head->event = head->tracepoint = (struct lm_span){ 0 };
	if (!lm_span_to_uint(take_word(&after), &head->period))
		after = rest;
	struct lm_span word = take_word(&after);
	bool has_name = lm_span_ends(word, ":");
	head->rest = has_name || !word.size ? after : rest;
	if (!has_name) {
		head->period *= !word.size; /* before a symbol, the number is an address */
		return;
	}
	head->event = (struct lm_span){ word.at, word.size - 1 };
	head->tracepoint = lm_profile_tracepoint(head->event);
}

static bool parse_head(struct lm_span line, struct head *head)
{
	line = lm_span_trim(line);
	for (struct lm_span rest = line; rest.size && rest.at - line.at < LONGEST_HEAD;) {
		struct lm_span word = take_word(&rest);
		if (lm_span_ends(word, ":") && memchr(word.at, '.', word.size) &&
		    lm_profile_time((struct lm_span){ word.at, word.size - 1 }, 1000000000,
				    &head->time) &&
		    parse_task(lm_span_trim(lm_span_between(line.at, word.at)), head)) {
			parse_event(rest, head);
			return true;
		}
	}
	return false;
}

static bool is_remark(struct lm_span line)
{
	return !line.size || line.at[0] == '#';
}

bool lm_perf_script_detect(struct lm_span bytes)
{
	struct head head;
	bytes.size = LM_MIN(bytes.size, LONGEST_PREAMBLE);
	while (bytes.size) {
		struct lm_span line = lm_span_trim(lm_span_split(&bytes, '\n'));
		if (lm_span_starts(line, "# tracer"))
			return false;
		if (!is_remark(line))
			return !lm_ftrace_line_parse(line, &(struct lm_ftrace_line){ 0 }) &&
			       parse_head(line, &head) &&
			       (head.event.at || head.period || !head.rest.size ||
				lm_span_starts(head.rest, "PERF_RECORD_") ||
				lm_span_ends(line, ")"));
	}
	return false;
}

/* The lines of one address: the functions that were inlined there, and then its own. */
struct script_frame {
	struct lm_stack_place places[DEEPEST_INLINING];
	size_t count;
	uint64_t address;
	struct lm_span module; /* an inlined function does not say, and then has the last one's */
	bool is_inlined;       /* the last place */
};

static void push_frame(struct lm_profile *profile, struct script_frame *frame)
{
	struct lm_stacks *stacks = &profile->source->stacks;
	if (!frame->count)
		return;
	uint32_t row =
		lm_stacks_frame(stacks, lm_profile_module(profile, frame->module),
				(int64_t)frame->address, frame->places[frame->count - 1].name);
	lm_stacks_place(stacks, row, frame->places, frame->count);
	lm_profile_push(profile, row);
	frame->count = 0;
}

/* "store.c:15", or "??:0" and "libc.so.6[2724a]" where perf found none. */
static void read_source_line(struct lm_profile *profile, struct lm_span text,
			     struct script_frame *frame)
{
	if (lm_span_ends(text, " (inlined)")) {
		text.size -= strlen(" (inlined)");
		frame->is_inlined = true;
	}
	const char *colon = text.size ? memrchr(text.at, ':', text.size) : NULL;
	int64_t line;
	if (frame->count && colon &&
	    lm_span_to_int(lm_span_between(colon + 1, lm_span_end(text)), &line) && line > 0 &&
	    line <= INT32_MAX) {
		struct lm_stack_place *place = &frame->places[frame->count - 1];
		place->file = lm_profile_intern(profile, lm_span_between(text.at, colon));
		place->line = (int32_t)line;
	}
}

/* "address symbol+0x1f (module)". Both of the names may hold blanks and brackets. */
static void read_frame(struct lm_profile *profile, struct lm_span text, struct script_frame *frame)
{
	uint64_t address, offset;
	if (!lm_span_to_hex(take_word(&text), &address))
		return;
	struct lm_span module = lm_span_of("");
	int depth = 0;
	for (size_t at = lm_span_ends(text, ")") ? text.size : 0; at--;) {
		depth += (text.at[at] == ')') - (text.at[at] == '(');
		if (depth)
			continue;
		if (!at || text.at[at - 1] == ' ') {
			module = lm_span_between(text.at + at + 1, lm_span_end(text) - 1);
			text = lm_span_trim((struct lm_span){ text.at, at });
		}
		break;
	}
	const char *plus = text.size ? memrchr(text.at, '+', text.size) : NULL;
	struct lm_span tail = lm_span_between(plus ? plus : text.at, lm_span_end(text));
	if (lm_span_skip(&tail, "+0x") && lm_span_to_hex(tail, &offset))
		text = lm_span_between(text.at, plus);
	bool is_named = text.size && !lm_span_is(text, "[unknown]");
	if (!frame->is_inlined || address != frame->address || frame->count == DEEPEST_INLINING)
		push_frame(profile, frame);
	frame->address = address;
	frame->is_inlined = lm_span_is(module, "inlined");
	if (!frame->module.at || (module.size && !frame->is_inlined))
		frame->module = frame->is_inlined ? lm_span_of("") : module;
	frame->places[frame->count++] =
		(struct lm_stack_place){ is_named ? lm_profile_intern(profile, text)
						  : LM_STR_NULL };
}

/* What --show-lost-events and its like add. */
static void read_record(struct lm_profile *profile, struct lm_span text)
{
	int64_t count;
	if (lm_span_starts(text, "PERF_RECORD_LOST") &&
	    lm_span_to_int(take_last_word(&text), &count))
		lm_stats_add(&profile->source->stats, LM_STAT_PERF_LOST_SAMPLES, LM_NO_INDEX,
			     LM_MAX(count, 0));
}

static void finish(struct lm_profile *profile, const struct head *head, struct script_frame *frame,
		   struct lm_map *comms)
{
	push_frame(profile, frame);
	int32_t tid = (int32_t)head->tid, pid = (int32_t)head->pid;
	if (!profile->frames.count &&
	    (head->tracepoint.at || lm_span_starts(head->rest, "PERF_RECORD_"))) {
		read_record(profile, head->rest);
		return;
	}
	/* Without the pid, a thread is its own process; tracepoints may tell better. */
	lm_str comm = lm_profile_intern(profile, head->comm);
	if (!pid)
		pid = tid;
	if (lm_map_get(comms, (uint32_t)tid, 0) != comm && head->comm.size) {
		profile->failed |= !lm_map_put(comms, (uint32_t)tid, 0, comm);
		lm_profile_name_thread(profile, head->time, tid, pid, comm);
	}
	struct lm_event *sample =
		lm_profile_sample(profile, head->time, tid, pid,
				  lm_profile_intern(profile, head->event), head->period);
	sample->cpu = (uint16_t)head->cpu;
	if (head->tracepoint.at && lm_span_is(head->tracepoint, "sched_switch"))
		lm_kernel_stack_of_sample(&profile->kernel, sample);
}

static int parse(struct lm_profile *profile, struct lm_error *err)
{
	(void)err;
	struct lm_map comms = { 0 };
	struct lm_bad_lines bad = { 0 };
	struct head head, next;
	struct script_frame frame = { 0 };
	bool is_open = false, has_stack = false, had_stack = false;
	struct lm_span line;
	for (struct lm_span rest = profile->bytes; lm_profile_take_line(profile, &rest, &line);) {
		bool is_head = !is_remark(line) && line.at[0] != '\t' && parse_head(line, &next);
		if (is_open && (is_head || is_remark(line))) {
			finish(profile, &head, &frame, &comms);
			is_open = false;
		}
		if (is_head) {
			head = next;
			is_open = true;
			has_stack = frame.is_inlined = false;
			frame.module = (struct lm_span){ 0 };
			if (!head.tracepoint.at)
				read_frame(profile, head.rest, &frame);
		} else if (is_open && (line.at[0] == '\t' || line.at[0] == ' ')) {
			uint64_t address;
			struct lm_span words = line = lm_span_trim(line);
			if (!lm_span_to_hex(take_word(&words), &address)) {
				read_source_line(profile, line, &frame);
				continue;
			}
			frame.count *= has_stack; /* a stack begins with the head's own frame */
			has_stack = had_stack = true;
			read_frame(profile, line, &frame);
		} else if (!is_remark(line)) {
			lm_bad_lines_add(&bad, line);
		}
	}
	/* A blank line ends a stack. One without it has lost its callers. */
	if (is_open && (has_stack || (had_stack && !head.rest.size)))
		lm_stats_set(&profile->source->stats, LM_STAT_TRUNCATED, LM_NO_INDEX, 1);
	if (is_open && (has_stack || head.rest.size))
		finish(profile, &head, &frame, &comms);
	lm_profile_report_lines(profile, &bad);
	lm_map_deinit(&comms);
	return 0;
}

static void reword(const struct head *head, struct lm_buf *out)
{
	struct lm_span comm = head->comm.size && head->tid >= 0 ? head->comm : lm_span_of("<...>");
	lm_buf_printf(out, "%.*s-%d ", LM_SPAN_ARG(comm), (int)LM_MAX(head->tid, 0));
	if (head->pid > 0)
		lm_buf_printf(out, "(%d) ", (int)head->pid);
	lm_buf_printf(out, "[%03u] %ju.%09u: %.*s: %.*s\n",
		      head->cpu == LM_NO_CPU ? 0 : (unsigned)head->cpu,
		      (uintmax_t)(head->time / 1000000000), (unsigned)(head->time % 1000000000),
		      LM_SPAN_ARG(head->tracepoint), LM_SPAN_ARG(head->rest));
}

static int open_tracepoints(struct lm_source *source, const char *name, struct lm_span rest,
			    struct lm_error *err)
{
	struct lm_staging *staging = NULL;
	struct lm_buf text = { 0 };
	int rc = 0;
	struct head head;
	for (struct lm_span line; !rc && (line = lm_span_split(&rest, '\n'), rest.at);) {
		if (is_remark(line) || line.at[0] == '\t' || !parse_head(line, &head) ||
		    !head.tracepoint.at)
			continue;
		text.size = 0;
		reword(&head, &text);
		rc = text.failed ? lm_fail_memory(err)
		     : staging	 ? 0
				 : lm_staging_create(name, UINT64_MAX, err, &staging);
		if (!rc)
			rc = lm_staging_write(staging, lm_buf_span(&text), err);
	}
	lm_buf_deinit(&text);
	const struct lm_input *input;
	if (!staging)
		return rc;
	rc = lm_source_add_staging(source, staging, rc, err, &input);
	return rc ? rc : lm_ftrace_open(source, input, lm_input_bytes(input), err);
}

int lm_perf_script_open(struct lm_source *source, const struct lm_input *input,
			struct lm_span bytes, struct lm_error *err)
{
	int rc = open_tracepoints(source, lm_input_name(input), bytes, err);
	return rc ? rc : lm_profile_open("perf script", parse, source, input, bytes, err);
}
