#include "wire/systrace_writer.h"

#include "wire/systrace.h"

#define TASK_WIDTH 16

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

void lm_systrace_put_text(struct lm_buf *out, struct lm_span text)
{
	size_t start = out->size;
	lm_buf_append(out, text);
	for (size_t i = start; i < out->size; i++)
		if (out->data[i] == '\n' || out->data[i] == '\r' || out->data[i] == '\0')
			out->data[i] = ' ';
}

static void put_padding(struct lm_buf *out, char fill, size_t used, size_t width)
{
	for (; used < width; used++)
		lm_buf_putc(out, fill);
}

static size_t count_digits(uint64_t value)
{
	size_t digits = 1;
	for (; value > 9; value /= 10)
		digits++;
	return digits;
}

static void put_padded(struct lm_buf *out, uint64_t value, char fill, size_t width)
{
	put_padding(out, fill, count_digits(value), width);
	lm_buf_put_uint(out, value);
}

static void put_task(struct lm_buf *out, const struct lm_systrace_line *line)
{
	struct lm_span task = line->task;
	if (!line->tid)
		task = lm_span_of("<idle>");
	else if (!task.size)
		task = lm_span_of("<...>");
	/* At least one space, or a name that starts with '#' would make the line a comment. */
	put_padding(out, ' ', LM_MIN(task.size, TASK_WIDTH - 1), TASK_WIDTH);
	lm_systrace_put_text(out, task);
	lm_buf_putc(out, '-');
	lm_buf_put_uint(out, (uint32_t)line->tid);
	put_padding(out, ' ', count_digits((uint32_t)line->tid), 5);
	lm_buf_puts(out, " (");
	if (line->pid)
		put_padded(out, (uint32_t)line->pid, ' ', 5);
	else
		lm_buf_puts(out, "-----");
	lm_buf_putc(out, ')');
}

/* Exactly four characters: Catapult accepts no other number. */
static void put_flags(struct lm_buf *out, uint8_t flags)
{
	lm_buf_putc(out, flags & IRQS_OFF ? 'd' : '.');
	lm_buf_putc(out, flags & NEEDS_RESCHED ? 'N' : '.');
	lm_buf_putc(out, ".hsH"[!!(flags & IN_HARDIRQ) + 2 * !!(flags & IN_SOFTIRQ)]);
	lm_buf_putc(out, '.');
}

static void put_decimal(struct lm_buf *out, uint64_t count, uint64_t per_second)
{
	lm_buf_put_uint(out, count / per_second);
	lm_buf_putc(out, '.');
	put_padded(out, count % per_second, '0', count_digits(per_second) - 1);
}

static void put_time(struct lm_buf *out, const struct lm_systrace_line *line)
{
	uint64_t ns = (uint64_t)line->ts;
	if (line->in_nanoseconds && ns % 1000)
		put_decimal(out, ns, 1000000000);
	else
		put_decimal(out, (ns + 500) / 1000, 1000000);
}

void lm_systrace_begin_line(struct lm_buf *out, const struct lm_systrace_line *line)
{
	put_task(out, line);
	lm_buf_puts(out, " [");
	put_padded(out, line->cpu, '0', 3);
	lm_buf_puts(out, "] ");
	if (line->lacks_flags)
		lm_buf_puts(out, LM_UNKNOWN_FLAGS);
	else
		put_flags(out, line->common_flags);
	lm_buf_putc(out, ' ');
	put_time(out, line);
	lm_buf_puts(out, ": ");
	lm_systrace_put_text(out, line->event);
	lm_buf_puts(out, ": ");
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
