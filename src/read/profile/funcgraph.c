/* funcgraph.c - the text of the kernel's function_graph tracer.
 *
 *	[seconds |] cpu) [task-tid |] [flags |] [duration us] |  call
 *
 * Without the option funcgraph-abstime there are only durations. Calls are then laid end to end,
 * each where its caller or the call before it leaves off.
 */
#include "read/formats.h"
#include "read/ftrace/notices.h"
#include "read/profile/profile.h"

#define LINES_AS_PROOF 16
/* For a task that no line names: above any tid, and one for each CPU. */
#define FIRST_UNKNOWN_TID (1 << 23)

struct line {
	uint64_t ts, dur, cpu;
	bool has_ts, has_dur;
	struct lm_span task, call;
	size_t indent;		  /* of the call, which tells its depth */
	struct lm_span next_task; /* of a line that tells of a switch */
};

struct open_call {
	uint64_t ts;
	size_t indent;
};

struct graph_task {
	int32_t tid;
	uint64_t now;
	LM_VEC(struct open_call) open;
};

struct graph_pass {
	struct lm_profile *profile;
	LM_VEC(struct graph_task) tasks;
	struct lm_map task_ids;	    /* by tid, and for the idle task by CPU */
	struct lm_map running_tids; /* by CPU */
	bool has_lost_lines;
};

static struct lm_span last_word(struct lm_span text)
{
	const char *space = text.size ? memrchr(text.at, ' ', text.size) : NULL;
	return space ? lm_span_between(space + 1, lm_span_end(text)) : text;
}

static bool split_task(struct lm_span text, struct lm_span *name, uint64_t *tid)
{
	const char *dash = text.size ? memrchr(text.at, '-', text.size) : NULL;
	if (!dash || !lm_span_to_uint(lm_span_between(dash + 1, lm_span_end(text)), tid))
		return false;
	*name = lm_span_between(text.at, dash);
	return *tid < FIRST_UNKNOWN_TID;
}

static void read_column(struct lm_span column, struct line *line)
{
	struct lm_span rest = column, name;
	uint64_t number;
	if (lm_span_to_uint(lm_span_split(&rest, ')'), &number) && rest.at) {
		line->cpu = number % LM_MOST_CPUS;
		column = lm_span_trim(rest);
	}
	if (lm_span_ends(column, " us")) {
		column.size -= strlen(" us");
		line->has_dur = lm_profile_time(last_word(lm_span_trim(column)), 1000, &line->dur);
	} else if (split_task(column, &name, &number)) {
		line->task = column;
	} else if (!line->has_ts && column.size && memchr(column.at, '.', column.size)) {
		line->has_ts = lm_profile_time(column, 1000000000, &line->ts);
	}
}

static bool parse_line(struct lm_span text, struct line *line)
{
	*line = (struct line){ 0 };
	const char *arrow = lm_span_find(text, " => ");
	if (arrow && !memchr(text.at, '|', text.size)) {
		read_column(lm_span_trim(lm_span_between(text.at, arrow)), line);
		line->next_task =
			lm_span_trim(lm_span_between(arrow + strlen(" => "), lm_span_end(text)));
		return line->task.at;
	}
	const char *comment = lm_span_find(text, "/*");
	struct lm_span head = comment ? lm_span_between(text.at, comment) : text;
	const char *bar = head.size ? memrchr(head.at, '|', head.size) : NULL;
	if (!bar)
		return false;
	for (head = lm_span_between(text.at, bar); head.at;)
		read_column(lm_span_trim(lm_span_split(&head, '|')), line);
	line->call = lm_span_trim(lm_span_between(bar + 1, lm_span_end(text)));
	line->indent = line->call.size ? (size_t)(line->call.at - bar) : SIZE_MAX;
	return true;
}

bool lm_funcgraph_detect(struct lm_span bytes)
{
	bytes.size = LM_MIN(bytes.size, 4096);
	for (int seen = 0; bytes.size && seen < LINES_AS_PROOF; seen++) {
		struct lm_span text = lm_span_trim(lm_span_split(&bytes, '\n'));
		struct line line;
		if (lm_span_is(text, "# tracer: function_graph"))
			return true;
		if (lm_span_find(text, ": "))
			return false;
		if (parse_line(text, &line) && line.has_dur &&
		    (lm_span_ends(line.call, "();") || lm_span_is(line.call, "}")))
			return true;
	}
	return false;
}

/* Notes that a task runs on the line's CPU. */
static void run_task(struct graph_pass *pass, const struct line *line, struct lm_span text)
{
	struct lm_span name;
	uint64_t tid;
	if (!split_task(text, &name, &tid) || lm_map_get(&pass->running_tids, line->cpu, 0) == tid)
		return;
	pass->profile->failed |= !lm_map_put(&pass->running_tids, line->cpu, 0, (uint32_t)tid);
	if (!lm_span_is(name, "<...>"))
		lm_profile_name_thread(pass->profile, 0, (int32_t)tid, 0,
				       lm_profile_intern(pass->profile, name));
}

/* NULL when out of memory. */
static struct graph_task *task_on(struct graph_pass *pass, uint64_t cpu)
{
	uint32_t tid = lm_map_get(&pass->running_tids, cpu, 0);
	const char *label = tid == LM_NONE ? "CPU" : !tid ? "idle on CPU" : NULL;
	if (label)
		tid = FIRST_UNKNOWN_TID + 2 * (uint32_t)cpu + !tid;
	uint32_t at = lm_map_get(&pass->task_ids, tid, 0);
	if (at != LM_NONE)
		return &pass->tasks.items[at];
	if (label)
		lm_profile_name_thread(pass->profile, 0, (int32_t)tid, 0,
				       lm_intern_printf(pass->profile->source->strings, "%s %u",
							label, (unsigned)cpu));
	if (!lm_vec_append(&pass->tasks, (struct graph_task){ (int32_t)tid }) ||
	    !lm_map_put(&pass->task_ids, tid, 0, (uint32_t)pass->tasks.count - 1))
		return NULL;
	return lm_vec_last(&pass->tasks);
}

static void emit(struct graph_pass *pass, const struct graph_task *task, enum lm_event_kind kind,
		 struct lm_span name)
{
	struct lm_event *event =
		lm_profile_emit(pass->profile, kind, task->now, task->tid, task->tid);
	event->name = lm_profile_intern(pass->profile, name);
	event->slice.thread_ts = event->slice.thread_dur = LM_NO_THREAD_TIME;
}

/* Calls as deep as `indent` are over, though their ends were lost. They end when last seen. */
static void end_lost_calls(struct graph_pass *pass, struct graph_task *task, size_t indent)
{
	for (;
	     pass->has_lost_lines && task->open.count && lm_vec_last(&task->open)->indent >= indent;
	     task->open.count--)
		emit(pass, task, LM_EVENT_END, (struct lm_span){ 0 });
}

static void end_call(struct graph_pass *pass, struct graph_task *task, const struct line *line)
{
	if (task->open.count) {
		uint64_t begin = task->open.items[--task->open.count].ts;
		if (line->has_dur)
			task->now = LM_MAX(task->now, begin + line->dur);
		else if (line->has_ts)
			task->now = LM_MAX(task->now, line->ts);
	}
	emit(pass, task, LM_EVENT_END, (struct lm_span){ 0 });
}

/* False for what is no call. */
static bool read_call(struct graph_pass *pass, struct graph_task *task, const struct line *line)
{
	struct lm_span call = line->call;
	if (lm_span_starts(call, "}")) {
		end_lost_calls(pass, task, line->indent + 1);
		/* If its beginning was lost, it must not end its caller. */
		if (!pass->has_lost_lines || !task->open.count ||
		    lm_vec_last(&task->open)->indent == line->indent)
			end_call(pass, task, line);
		return true;
	}
	if (!lm_span_starts(call, "/*")) /* a comment's indent is not its depth */
		end_lost_calls(pass, task, line->indent);
	/* Times are cut to microseconds and durations are not, so a call may seem to start early.
	 */
	task->now = LM_MAX(task->now, line->ts);
	if (lm_span_skip(&call, "/*")) {
		call.size -= lm_span_ends(call, "*/") ? strlen("*/") : 0;
		emit(pass, task, LM_EVENT_INSTANT, lm_span_trim(call));
		return true;
	}
	struct lm_span name = lm_span_split(&call, '(');
	if (!call.at)
		return !name.size; /* the arrows around an interrupt */
	emit(pass, task, LM_EVENT_BEGIN, lm_span_split(&name, ' '));
	pass->profile->failed |=
		!lm_vec_append(&task->open, (struct open_call){ task->now, line->indent });
	if (lm_span_find(call, ");"))
		end_call(pass, task, line);
	return true;
}

static bool is_remark(struct graph_pass *pass, struct lm_span text)
{
	struct lm_stat_count loss;
	if (lm_ftrace_loss_parse(text, &loss)) {
		pass->has_lost_lines = true;
		lm_stats_add(&pass->profile->source->stats, loss.stat, loss.index, loss.value);
		return true;
	}
	return !text.size || lm_span_starts(text, "----------") ||
	       (text.at[0] == '#' && !lm_span_find(text, " us "));
}

static int parse(struct lm_profile *profile, struct lm_error *err)
{
	(void)err;
	struct graph_pass pass = { profile };
	struct lm_bad_lines bad = { 0 };
	struct lm_span text;
	struct line line;
	/* A CPU's first switch tells who ran until then. */
	for (struct lm_span rest = profile->bytes; lm_profile_take_line(profile, &rest, &text);)
		if (lm_span_find(text, " => ") && parse_line(text, &line) &&
		    lm_map_get(&pass.running_tids, line.cpu, 0) == LM_NONE)
			run_task(&pass, &line, line.task);
	for (struct lm_span rest = profile->bytes;
	     !profile->failed && lm_profile_take_line(profile, &rest, &text);) {
		if (is_remark(&pass, lm_span_trim(text)))
			continue;
		if (!parse_line(text, &line)) {
			lm_bad_lines_add(&bad, text);
			continue;
		}
		run_task(&pass, &line, line.next_task.at ? line.next_task : line.task);
		struct graph_task *task = line.next_task.at ? NULL : task_on(&pass, line.cpu);
		profile->failed |= !task && !line.next_task.at;
		if (task && !read_call(&pass, task, &line))
			lm_bad_lines_add(&bad, text);
	}
	lm_profile_report_lines(profile, &bad);
	lm_vec_for_each(struct graph_task, task, &pass.tasks)
		lm_vec_deinit(&task->open);
	lm_vec_deinit(&pass.tasks);
	lm_map_deinit(&pass.task_ids);
	lm_map_deinit(&pass.running_tids);
	return 0;
}

int lm_funcgraph_open(struct lm_source *source, const struct lm_input *input, struct lm_span bytes,
		      struct lm_error *err)
{
	return lm_profile_open("function_graph", parse, source, input, bytes, err);
}
