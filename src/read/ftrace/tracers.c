#include "read/ftrace/tracers.h"

#include "read/kernel_stack.h"

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

const char *lm_ftrace_tracer_event(const struct lm_ftrace_line *line)
{
	struct lm_span first = line->event;
	if (!first.size || (first.size < line->what.size && line->what.at[first.size] == ':'))
		return NULL;
	if (lm_span_starts(line->body, "<-"))
		return "function";
	if (*first.at == '<')
		return lm_span_is(first, "<stack")  ? "kernel_stack"
		       : lm_span_is(first, "<user") ? "user_stack"
						    : NULL;
	if (*first.at == '#')
		return lm_span_starts(line->body, "context")	   ? "timerlat"
		       : lm_span_starts(line->body, "inner/outer") ? "hwlat"
								   : NULL;
	return is_digit(*first.at) && line->body.size && is_digit(*line->body.at) ? "osnoise"
										  : NULL;
}

/* Gives the words their keys, in order. An empty key leaves its word out. */
static void name_words(struct lm_span text, const char *keys, struct lm_buf *out)
{
	for (struct lm_span names = lm_span_of(keys); names.at && text.size;) {
		struct lm_span key = lm_span_split(&names, ','), word = lm_span_split(&text, ' ');
		text = lm_span_trim(text);
		lm_span_skip(&word, "#");
		lm_span_skip(&word, "<-");
		if (key.size)
			lm_buf_printf(out, "%.*s=%.*s ", LM_SPAN_ARG(key), LM_SPAN_ARG(word));
	}
}

/* "[name:number] start 50.001003000 duration 7300 ns [interference 1]" */
static bool reword_noise(const struct lm_ftrace_line *line, struct lm_buf *out)
{
	const char *start = lm_span_find(line->body, "start ");
	if (!start || !lm_span_find(line->body, " duration "))
		return false;
	const char *colon = memrchr(line->body.at, ':', (size_t)(start - line->body.at));
	bool is_thread = lm_span_is(line->event, "thread_noise");
	if (colon)
		lm_buf_printf(out, "%s=%.*s %s=%.*s", is_thread ? "comm" : "desc",
			      LM_SPAN_ARG(lm_span_between(line->body.at, colon)),
			      is_thread ? "pid" : "vector",
			      LM_SPAN_ARG(lm_span_between(colon + 1, start)));
	struct lm_span rest = lm_span_between(start + strlen("start "), lm_span_end(line->body));
	struct lm_span seconds = lm_span_split(&rest, '.');
	lm_buf_printf(out, "start=%.*s%.*s ", LM_SPAN_ARG(seconds), (int)LM_MIN(rest.size, 9),
		      rest.at ? rest.at : "");
	name_words(rest, ",,duration,,,interference", out);
	return true;
}

bool lm_ftrace_reword_tracer(const struct lm_ftrace_line *line, struct lm_buf *out)
{
	struct lm_span event = lm_span_of(lm_ftrace_tracer_event(line));
	if (lm_span_is(event, "function"))
		name_words(line->what, "ip,parent_ip", out);
	else if (lm_span_is(event, "timerlat"))
		name_words(line->what, "seqnum,,context,,timer_latency", out);
	else if (lm_span_is(event, "osnoise"))
		name_words(line->what,
			   "runtime,noise,available,max_sample,hw_count,nmi_count,irq_count,"
			   "softirq_count,thread_count",
			   out);
	else
		return (lm_span_ends(line->event, "_noise") ||
			lm_span_is(line->event, "sample_threshold")) &&
		       reword_noise(line, out);
	return true;
}

void lm_ftrace_read_stack(struct lm_kernel_decoder *decoder, struct lm_span text,
			  const struct lm_event *origin)
{
	struct lm_kernel_stack stack = { 0 };
	lm_span_split(&text, '\n');
	while (!stack.is_over) {
		struct lm_span frame = lm_span_trim(lm_span_split(&text, '\n'));
		if (!text.at || !lm_span_skip(&frame, "=> "))
			break;
		lm_kernel_stack_add(&stack, frame);
	}
	lm_kernel_stack_emit(&stack, decoder, origin);
}
