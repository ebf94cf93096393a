/* systrace.h - reading the part that every line of the kernel's text format begins with.
 *
 *	task-tid (tgid) [cpu] flags seconds.fraction: event: body
 *	task-tid cpuflags time: event: body
 *
 * The second is the latency format. The tgid and the flags may be missing. The task may hold
 *anything, brackets and dashes too.
 */
#ifndef LM_SYSTRACE_H
#define LM_SYSTRACE_H

#include "wire/span.h"

/* Kernels print at most a page per event. */
#define LM_LONGEST_LINE ((size_t)1 << 20)

#define LM_LATENCY_TASK 8

/* A line of the header that lagmap writes, since the numbers of system calls depend on the machine.
 * "Linux host release machine" follows. */
#define LM_UNAME_LINE "# uname: "

struct lm_ftrace_line {
	struct lm_span task; /* absent if the kernel did not know it */
	int32_t tid, tgid;   /* tgid is 0 if unknown */
	uint16_t cpu;
	bool is_latency_format; /* which cuts the task to LM_LATENCY_TASK characters */
	struct lm_span flags;
	int64_t ts;
	struct lm_span event, body;
	struct lm_span who, what; /* all before the CPU's bracket, and all after the time */
};

/* Removes the next line from *text and returns it without its line end or trailing blanks. A line
 * that is too long comes back cut to one byte more than the limit. */
static inline struct lm_span lm_ftrace_take_line(struct lm_span *text)
{
	size_t most = LM_MIN(text->size, LM_LONGEST_LINE + 1);
	const char *end = memchr(text->at, '\n', most);
	struct lm_span line = { text->at, end ? (size_t)(end - text->at) : most };
	*text = lm_span_after(*text, line.size + !!end);
	if (line.size > LM_LONGEST_LINE)
		return line;
	/* Old systrace pages hold the text in a JavaScript string. */
	if (lm_span_ends(line, "\\n\\"))
		line.size -= 3;
	while (line.size && (unsigned char)line.at[line.size - 1] <= ' ')
		line.size--;
	return line;
}

bool lm_ftrace_line_parse(struct lm_span text, struct lm_ftrace_line *ret);

/* The same in steps, for a reader that remembers what `who` and `what` meant. The first sets those
 * two and what lies between them; `who` is the task only if an earlier line has shown it to be.
 * The second sets the event and the body. */
bool lm_ftrace_line_split(struct lm_span text, struct lm_ftrace_line *ret);
void lm_ftrace_line_parse_what(struct lm_ftrace_line *line);

/* The function tracer and stack traces print no colon after the event's name. */
static inline bool lm_ftrace_ends_name(char c)
{
	return c == ':' || c == ' ' || c == '(';
}

static inline bool lm_ftrace_line_names_event(const struct lm_ftrace_line *line)
{
	return line->what.size && !lm_ftrace_ends_name(line->what.at[0]);
}

/* Some viewers need the column, so a writer that does not know the flags puts these. */
#define LM_UNKNOWN_FLAGS "X..."

/* With those flags, a marker under this name, which the oldest kernels used, only repeats the
 * kernel event before it for viewers that make no slice of that. */
#define LM_ECHO_EVENT "0"

static inline bool lm_ftrace_has_flags(struct lm_span letters)
{
	return letters.size && (letters.at[0] != 'X' || !lm_span_is(letters, LM_UNKNOWN_FLAGS));
}

/* The bits of the kernel's common_flags that the flag letters show. */
uint8_t lm_ftrace_common_flags(struct lm_span letters);

#endif
