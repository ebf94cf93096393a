#include "read/ftrace/dialects.h"

#include "read/ftrace/tracers.h"
#include "read/rules/print_fmt.h"

/* trace-cmd's "comm:pid [prio] tail", with the keys given a prefix. Returns the tail. */
static bool rewrite_task(struct lm_span *text, const char *prefix, struct lm_buf *out)
{
	const char *close = text->size ? memrchr(text->at, ']', text->size) : NULL;
	const char *open = close ? memrchr(text->at, '[', (size_t)(close - text->at)) : NULL;
	const char *colon = open ? memrchr(text->at, ':', (size_t)(open - text->at)) : NULL;
	if (!colon)
		return false;
	lm_buf_printf(out, "%scomm=%.*s %spid=%.*s %sprio=%.*s ", prefix,
		      LM_SPAN_ARG(lm_span_between(text->at, colon)), prefix,
		      LM_SPAN_ARG(lm_span_trim(lm_span_between(colon + 1, open))), prefix,
		      LM_SPAN_ARG(lm_span_between(open + 1, close)));
	*text = lm_span_trim(lm_span_between(close + 1, lm_span_end(*text)));
	return true;
}

static bool rewrite_switch(struct lm_span body, struct lm_buf *out)
{
	const char *arrow = lm_span_find(body, " ==> ");
	if (!arrow || lm_span_starts(body, "prev_comm="))
		return false;
	struct lm_span prev = lm_span_between(body.at, arrow);
	struct lm_span next = lm_span_after(body, prev.size + strlen(" ==> "));
	if (!rewrite_task(&prev, "prev_", out))
		return false;
	/* trace-cmd has the letter W for bit 7, which is "idle" alone and "killable" with D. */
	if (lm_span_is(prev, "W") || lm_span_is(prev, "D|W"))
		prev = lm_span_of(prev.size == 1 ? "I" : "D|K");
	lm_buf_printf(out, "prev_state=%.*s ", LM_SPAN_ARG(prev));
	return rewrite_task(&next, "next_", out);
}

static bool rewrite_wakeup(struct lm_span body, struct lm_buf *out)
{
	if (lm_span_starts(body, "comm=") || !rewrite_task(&body, "", out))
		return false;
	const char *cpu = lm_span_find(body, "CPU:");
	if (cpu)
		lm_buf_printf(
			out, "target_cpu=%.*s",
			LM_SPAN_ARG(lm_span_between(cpu + strlen("CPU:"), lm_span_end(body))));
	return true;
}

/* "| vfs_write() {", "2.000 us | rw_verify_area();" and "+ 40.000 us | }" */
static bool rewrite_call(struct lm_span body, struct lm_buf *out)
{
	lm_span_split(&body, '|');
	struct lm_span function = lm_span_trim(lm_span_split(&body, '('));
	if (!body.at || lm_span_starts(function, "}"))
		return false;
	lm_buf_printf(out, "func=%.*s", LM_SPAN_ARG(function));
	return true;
}

static bool begins_with_key(struct lm_span body)
{
	struct lm_span word = lm_span_split(&body, ' ');
	return word.size && memchr(word.at, '=', word.size);
}

bool lm_ftrace_reword(const struct lm_ftrace_line *line, struct lm_buf *out)
{
	out->size = 0;
	if (lm_ftrace_reword_tracer(line, out))
		return true;
	if (lm_span_is(line->event, "sched_switch"))
		return rewrite_switch(line->body, out);
	if (lm_span_starts(line->event, "sched_wak"))
		return rewrite_wakeup(line->body, out);
	if (lm_span_is(line->event, "funcgraph_entry"))
		return rewrite_call(line->body, out);
	return !begins_with_key(line->body) &&
	       lm_print_fmt_scan(lm_kernel_rule_find(line->event), line->body, out);
}

struct lm_span lm_ftrace_tracepoint(const struct lm_ftrace_line *line, struct lm_buf *scratch)
{
	const char *tracers = lm_ftrace_tracer_event(line);
	if (tracers)
		return lm_span_of(tracers);
	struct lm_span call = line->event, rest = lm_span_after(line->what, call.size);
	bool is_entry = lm_span_starts(rest, "(");
	if ((!is_entry && !lm_span_starts(rest, " -> ")) || !lm_span_skip(&call, "sys_"))
		return line->event;
	scratch->size = 0;
	lm_buf_puts(scratch, is_entry ? "sys_enter_" : "sys_exit_");
	lm_buf_append(scratch, call);
	return lm_buf_span(scratch);
}

int64_t lm_ftrace_leaf_time(const struct lm_ftrace_line *line)
{
	struct lm_span call = line->body, time = lm_span_trim(lm_span_split(&call, '|'));
	if (!call.at || !lm_span_find(call, ");"))
		return -1;
	if (time.size > 1 && time.at[1] == ' ') /* the mark of a slow one */
		time = lm_span_trim(lm_span_after(time, 1));
	double microseconds;
	if (!lm_span_to_double(lm_span_split(&time, ' '), &microseconds) || !(microseconds < 1e15))
		return 0;
	int64_t ns = (int64_t)(LM_MAX(microseconds, 0) * 1000 + 0.5);
	/* Finer than the times of the lines, it could reach past the next one. */
	return line->ts % 1000 ? ns : ns - ns % 1000;
}
