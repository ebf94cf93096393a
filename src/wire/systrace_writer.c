#include "wire/systrace_writer.h"

#include "wire/digits.h"
#include "wire/systrace.h"

#define TASK_WIDTH 16
#define ID_WIDTH 5
#define MOST_LINE_START 128 /* bytes, besides the names of the task and the event */

enum common_flag {
	IRQS_OFF = 0x01,
	NEEDS_RESCHED = 0x04,
	IN_HARDIRQ = 0x08,
	IN_SOFTIRQ = 0x10,
};

void lm_systrace_put_header(struct lm_buf *out)
{
	lm_buf_puts(out, "# tracer: nop\n"
			 "#\n"
			 "#           TASK-PID    TGID   CPU#  ||||    TIMESTAMP  FUNCTION\n"
			 "#              | |        |      |   ||||       |         |\n");
}

static inline char *put_bytes(char *at, const char *bytes, size_t size)
{
	return (char *)memcpy(at, bytes, size) + size;
}

static inline char *put_text(char *at, struct lm_span text)
{
	bool is_plain = text.size >= 8;
	for (size_t i = 0; is_plain && i < text.size; i += 8) {
		size_t from = LM_MIN(i, text.size - 8);
		memcpy(at + from, text.at + from, 8);
		is_plain = !lm_has_control(lm_load64(text.at + from));
	}
	for (size_t i = 0; !is_plain && i < text.size; i++)
		at[i] = text.at[i] == '\n' || text.at[i] == '\r' || !text.at[i] ? ' ' : text.at[i];
	return at + text.size;
}

void lm_systrace_put_text(struct lm_buf *out, struct lm_span text)
{
	char *room = lm_buf_room(out, text.size);
	if (room)
		out->size += (size_t)(put_text(room, text) - room);
}

/* As many spaces as `used` leaves of the width, which is at most TASK_WIDTH. */
static inline char *pad(char *at, size_t used, size_t width)
{
	memset(at, ' ', TASK_WIDTH);
	return at + width - LM_MIN(used, width);
}

void lm_systrace_start_line(struct lm_buf *out, const struct lm_systrace_line *line)
{
	struct lm_span task = !line->tid	? lm_span_of("<idle>")
			      : line->task.size ? line->task
						: lm_span_of("<...>");
	char *room = lm_buf_room(out, MOST_LINE_START + task.size), pid[LM_DIGITS_ROOM] = "-----";
	if (!room)
		return;
	/* At least one space, or a name that starts with '#' would make the line a comment. */
	char *tid = put_text(pad(room, LM_MIN(task.size, TASK_WIDTH - 1), TASK_WIDTH), task);
	*tid++ = '-';
	char *at = lm_put_decimal(tid, (uint32_t)line->tid);
	at = put_bytes(pad(at, (size_t)(at - tid), ID_WIDTH), " (", 2);
	size_t size =
		line->pid ? (size_t)(lm_put_decimal(pid, (uint32_t)line->pid) - pid) : ID_WIDTH;
	at = put_bytes(pad(at, size, ID_WIDTH), pid, size);
	out->size += (size_t)(put_bytes(at, ") [", 3) - room);
}

/* Exactly four characters: Catapult accepts no other number. */
static char *put_flags(char *at, uint8_t flags)
{
	*at++ = flags & IRQS_OFF ? 'd' : '.';
	*at++ = flags & NEEDS_RESCHED ? 'N' : '.';
	*at++ = ".hsH"[!!(flags & IN_HARDIRQ) + 2 * !!(flags & IN_SOFTIRQ)];
	*at++ = '.';
	return at;
}

static char *put_time(char *at, const struct lm_systrace_line *line)
{
	uint64_t ns = (uint64_t)line->ts + (line->in_nanoseconds ? 0 : 500);
	uint32_t rest = (uint32_t)(ns % 1000000000);
	at = lm_put_decimal(at, ns / 1000000000);
	*at++ = '.';
	at = lm_put_few_digits(at, rest / 1000, 6);
	return line->in_nanoseconds && rest % 1000 ? lm_put_few_digits(at, rest % 1000, 3) : at;
}

void lm_systrace_begin_line(struct lm_buf *out, const struct lm_systrace_line *line)
{
	if (line->start.size)
		lm_buf_append(out, line->start);
	else
		lm_systrace_start_line(out, line);
	char *room = lm_buf_room(out, MOST_LINE_START + line->event.size);
	if (!room)
		return;
	char *at = lm_put_few_digits(room, line->cpu, 3);
	at = put_bytes(at, "] ", 2);
	at = line->lacks_flags ? put_bytes(at, LM_UNKNOWN_FLAGS, strlen(LM_UNKNOWN_FLAGS))
			       : put_flags(at, line->common_flags);
	*at++ = ' ';
	at = put_bytes(put_time(at, line), ": ", 2);
	if (line->event.at)
		at = put_bytes(put_text(at, line->event), ": ", 2);
	out->size += (size_t)(at - room);
}

void lm_systrace_put_system(struct lm_buf *out, struct lm_span release, struct lm_span machine)
{
	lm_buf_puts(out, LM_UNAME_LINE "Linux - ");
	lm_systrace_put_text(out, lm_span_split(&release, ' '));
	lm_buf_putc(out, ' ');
	lm_systrace_put_text(out, machine);
	lm_buf_putc(out, '\n');
}

void lm_systrace_put_gap(struct lm_buf *out, unsigned cpu, uint64_t count)
{
	if (count)
		lm_buf_printf(out, "CPU:%u [LOST %llu EVENTS]\n", cpu, (unsigned long long)count);
	else
		lm_buf_printf(out, "CPU:%u [LOST EVENTS]\n", cpu);
}

bool lm_systrace_put_marker(struct lm_buf *out, struct lm_systrace_line line,
			    const struct lm_marker *marker)
{
	line.event = lm_span_of(LM_MARKER_EVENT);
	lm_systrace_begin_line(out, &line);
	bool is_intact = lm_marker_put(out, marker);
	lm_buf_putc(out, '\n');
	return is_intact;
}
