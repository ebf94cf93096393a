#include "record/kernel/replay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "ring/print_format.h"
#include "wire/limits.h"
#include "wire/marker_writer.h"
#include "wire/systrace.h"
#include "wire/task_state.h"

#define PROGRESS_EVERY 4096

static void note_unreadable(struct lm_replay *replay, const struct lm_replay_cpu *cpu)
{
	replay->unreadable++;
	replay->unreadable_gap.cpu = cpu->spooled->number;
}

static bool load_page(struct lm_replay *replay, struct lm_replay_cpu *cpu)
{
	const struct lm_spool *spool = &replay->tracing->spool;
	if (cpu->page.is_damaged)
		note_unreadable(replay, cpu);
	if (cpu->next_page == cpu->spooled->pages.count)
		return false;
	struct lm_spooled_page page = cpu->spooled->pages.items[cpu->next_page++];
	replay->bytes_read += page.size;
	if (pread(fileno(spool->file), cpu->bytes, page.size, (off_t)page.offset) ==
	    (ssize_t)page.size)
		cpu->page = lm_ring_page_open(&spool->layout,
					      (struct lm_span){ cpu->bytes, page.size });
	else
		cpu->page = (struct lm_ring_page){ .is_damaged = true };
	return true;
}

static bool advance(struct lm_replay *replay, struct lm_replay_cpu *cpu)
{
	do {
		while (!lm_ring_page_next(&cpu->page, &cpu->record))
			if (!load_page(replay, cpu))
				return false;
	} while (cpu->page.ts < (uint64_t)replay->tracing->spool.since);
	return true;
}

/* Between equal times the lower CPU goes first, as it does in the kernel's text. */
static bool precedes(const struct lm_replay_cpu *a, const struct lm_replay_cpu *b)
{
	return a->page.ts != b->page.ts ? a->page.ts < b->page.ts : a < b;
}

static void sift_down(struct lm_replay *replay, size_t at)
{
	struct lm_replay_cpu **heap = replay->heap.items;
	for (size_t child; (child = 2 * at + 1) < replay->heap.count; at = child) {
		child += child + 1 < replay->heap.count && precedes(heap[child + 1], heap[child]);
		if (!precedes(heap[child], heap[at]))
			return;
		struct lm_replay_cpu *parent = heap[at];
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static bool open_pages(struct lm_replay *replay)
{
	const struct lm_spool *spool = &replay->tracing->spool;
	if (!(replay->cpus = calloc(spool->cpus.count, sizeof(*replay->cpus))))
		return false;
	for (size_t i = 0; i < spool->cpus.count; i++) {
		struct lm_replay_cpu *cpu = &replay->cpus[i];
		cpu->spooled = &spool->cpus.items[i];
		if (!(cpu->bytes = calloc(1, spool->layout.size)) ||
		    (advance(replay, cpu) && !lm_vec_append(&replay->heap, cpu)))
			return false;
	}
	for (size_t at = replay->heap.count / 2; at--;)
		sift_down(replay, at);
	return true;
}

int lm_replay_init(struct lm_replay *replay, const struct lm_tracing *tracing,
		   bool is_on_boot_clock, struct lm_error *err)
{
	const struct lm_spool *spool = &tracing->spool;
	*replay = (struct lm_replay){
		.tracing = tracing,
		.is_on_boot_clock = is_on_boot_clock && strcmp(tracing->clock, "boot") != 0,
	};
	struct utsname system;
	if (uname(&system) == 0)
		replay->kernel = lm_kernel_version(lm_span_of(system.release));
	lm_tracefs_path(tracing->top, "printk_formats", replay->addresses.strings.path);
	if (lm_tracefs_is_live(tracing->top))
		lm_tracefs_path("/proc", "kallsyms", replay->addresses.functions.path);
	for (size_t i = 0; i < spool->gaps.count; i++)
		if ((!spool->since || spool->gaps.items[i].after >= spool->since) &&
		    !lm_vec_append(&replay->gaps,
				   (struct lm_keyed){ spool->gaps.items[i].after, i }))
			return lm_fail_memory(err);
	if (!lm_sort_keyed(replay->gaps.items, replay->gaps.count))
		return lm_fail_memory(err);
	if (!spool->is_text)
		return open_pages(replay) ? 0 : lm_fail_memory(err);
	int rc = lm_scratch_map(fileno(spool->file), err, &replay->text);
	replay->rest = replay->text;
	return rc;
}

void lm_replay_deinit(struct lm_replay *replay)
{
	for (size_t i = 0; replay->cpus && i < replay->tracing->spool.cpus.count; i++)
		free(replay->cpus[i].bytes);
	free(replay->cpus);
	lm_vec_deinit(&replay->heap);
	lm_vec_deinit(&replay->gaps);
	lm_buf_deinit(&replay->printed);
	lm_arena_deinit(&replay->arena);
	lm_addresses_deinit(&replay->addresses);
	lm_scratch_unmap(replay->text);
}

static const struct lm_replay_cpu *take_earliest(struct lm_replay *replay)
{
	struct lm_replay_cpu **heap = replay->heap.items;
	if (replay->top_is_used && replay->heap.count) {
		if (!advance(replay, heap[0]))
			heap[0] = heap[--replay->heap.count];
		sift_down(replay, 0);
	}
	replay->top_is_used = true;
	return replay->heap.count ? heap[0] : NULL;
}

static struct lm_span without_line_end(struct lm_span body)
{
	while (lm_span_ends(body, "\n"))
		body.size--;
	return body;
}

/* Vendors' drivers write markers from a function of the marker's name, as text then shows them so.
 */
static void read_printk(struct lm_replay *replay)
{
	replay->printed.size = 0;
	lm_arena_reset(&replay->arena);
	uint64_t caller = lm_field_number(replay->format->fields, replay->record);
	struct lm_span name = lm_addresses_function(&replay->addresses, caller);
	if (name.at)
		lm_buf_printf(&replay->printed, "%.*s: ", LM_SPAN_ARG(name));
	else
		lm_buf_printf(&replay->printed, "0x%" PRIx64 ": ", caller);
	if (!lm_print_printk(replay->format, replay->record, replay->kernel, &replay->addresses,
			     &replay->arena, &replay->printed)) {
		replay->printed.size = 0;
		lm_print_event(replay->format, replay->record, &replay->addresses,
			       &replay->printed);
	}
	replay->body = without_line_end(lm_buf_span(&replay->printed));
	if (lm_span_skip(&replay->body, LM_MARKER_EVENT ": "))
		replay->waiting.event = lm_span_of(LM_MARKER_EVENT);
}

static bool read_record(struct lm_replay *replay)
{
	for (const struct lm_replay_cpu *cpu; (cpu = take_earliest(replay));
	     note_unreadable(replay, cpu)) {
		const struct lm_event_format *format =
			lm_formats_of_record(&replay->tracing->formats, cpu->record);
		if (!format || cpu->page.ts > LM_LATEST_TIME)
			continue;
		replay->format = format;
		replay->record = cpu->record;
		const struct lm_event_field *marker = lm_format_marker(format);
		replay->body = marker ? without_line_end(lm_field_bytes(marker, cpu->record))
				      : (struct lm_span){ 0 };
		replay->waiting = (struct lm_systrace_line){
			.tid = (int32_t)lm_field_number(&format->common_pid, cpu->record),
			.cpu = cpu->spooled->number,
			.common_flags =
				(uint8_t)lm_field_number(&format->common_flags, cpu->record),
			.ts = (int64_t)cpu->page.ts,
			.event = marker ? lm_span_of(LM_MARKER_EVENT) : format->name,
		};
		if (lm_format_is_printk(format))
			read_printk(replay);
		return true;
	}
	return false;
}

/* A probe's text starts with where it was hit, as "(clk_set_rate+0x0/0x88) ". */
static struct lm_span without_probe_place(struct lm_span body)
{
	const char *end = lm_span_starts(body, "(") ? lm_span_find(body, ") ") : NULL;
	return end ? lm_span_between(end + 2, lm_span_end(body)) : body;
}

/* Markers are the program's own words, whatever they look like. */
static bool is_probe_line(const struct lm_ftrace_line *line)
{
	struct lm_span rest = line->body;
	return lm_span_starts(rest, "(") && lm_span_find(lm_span_split(&rest, ')'), "0x") &&
	       !lm_span_is(line->event, LM_MARKER_EVENT);
}

static bool read_line(struct lm_replay *replay)
{
	struct lm_span text = { 0 };
	while (replay->rest.size && (!text.size || text.at[0] == '#'))
		text = lm_ftrace_take_line(&replay->rest);
	if (!text.size || text.at[0] == '#')
		return false;
	replay->bytes_read = replay->text.size - replay->rest.size;
	struct lm_ftrace_line line;
	if (!lm_ftrace_line_parse(text, &line)) {
		replay->body = text;
		replay->waiting = (struct lm_systrace_line){ .ts = replay->waiting.ts };
		return true;
	}
	replay->body = is_probe_line(&line) ? without_probe_place(line.body) : line.body;
	replay->waiting = (struct lm_systrace_line){
		line.task,
		line.tid,
		line.tgid,
		line.cpu,
		lm_ftrace_common_flags(line.flags),
		.lacks_flags = !lm_ftrace_has_flags(line.flags),
		.ts = line.ts,
		.event = line.event,
	};
	return true;
}

/* The two clocks were compared at both ends of the recording, and may drift in between. */
static int64_t output_time(const struct lm_replay *replay, int64_t ts)
{
	struct lm_clock_pair first = replay->tracing->first_clocks,
			     last = replay->tracing->last_clocks;
	if (!replay->is_on_boot_clock)
		return ts;
	int64_t offset = first.boot - first.kernel;
	if (last.kernel > first.kernel) {
		double share = (double)(ts - first.kernel) / (double)(last.kernel - first.kernel);
		offset += (int64_t)(LM_MIN(LM_MAX(share, 0), 1) *
				    (double)(last.boot - last.kernel - offset));
	}
	return LM_MAX(ts + offset, 0);
}

bool lm_replay_next(struct lm_replay *replay)
{
	const struct lm_tracing *tracing = replay->tracing;
	if (!replay->has_event)
		replay->has_event =
			tracing->spool.is_text ? read_line(replay) : read_record(replay);
	const struct lm_keyed *gap = replay->next_gap < replay->gaps.count
					     ? &replay->gaps.items[replay->next_gap]
					     : NULL;
	if (gap && (!replay->has_event || gap->key < replay->waiting.ts)) {
		replay->next_gap++;
		replay->gap = &tracing->spool.gaps.items[gap->value];
		replay->line =
			(struct lm_systrace_line){ .cpu = replay->gap->cpu, .ts = replay->line.ts };
		return true;
	}
	if (!replay->has_event) {
		bool is_new = replay->unreadable && replay->gap != &replay->unreadable_gap;
		replay->gap = &replay->unreadable_gap;
		return is_new;
	}
	struct lm_task task = lm_tasks_get(&tracing->tasks, replay->waiting.tid);
	replay->gap = NULL;
	replay->has_event = false;
	replay->line = replay->waiting;
	replay->line.ts = output_time(replay, replay->line.ts);
	replay->line.task = replay->line.task.size ? replay->line.task : task.name;
	replay->line.pid = replay->line.pid ? replay->line.pid : task.pid;
	replay->events += replay->line.event.size != 0;
	replay->markers += lm_span_is(replay->line.event, LM_MARKER_EVENT);
	return true;
}

struct lm_span lm_replay_body(struct lm_replay *replay)
{
	if (replay->body.at)
		return replay->body;
	replay->printed.size = 0;
	lm_print_event(replay->format, replay->record, &replay->addresses, &replay->printed);
	struct lm_span body = without_line_end(lm_buf_span(&replay->printed));
	replay->body = replay->format->is_probe ? without_probe_place(body) : body;
	return replay->body;
}

static bool parse_integer(struct lm_span text, double *ret)
{
	uint64_t bits;
	int64_t number;
	if (lm_span_to_uint(text, &bits))
		*ret = (double)bits;
	else if (lm_span_to_int(text, &number))
		*ret = (double)number;
	else
		return false;
	return true;
}

bool lm_replay_state(struct lm_replay *replay, double *ret)
{
	struct lm_span body = lm_replay_body(replay);
	return lm_span_skip(&body, "state=") && parse_integer(body, ret);
}

struct lm_marker lm_replay_counter(struct lm_span name, double value)
{
	struct lm_marker marker = { 'C', (int32_t)getpid(), name };
	lm_marker_set_value(&marker, value);
	return marker;
}

/* Text has a field only if the kernel prints it under its own name. */
static bool read_field(struct lm_replay *replay, struct lm_span name, double *ret)
{
	if (replay->format) {
		const struct lm_event_field *field = lm_format_field(replay->format, name);
		if (!field)
			return false;
		uint64_t number = lm_field_number(field, replay->record);
		*ret = field->is_signed ? (double)(int64_t)number : (double)number;
		return true;
	}
	for (struct lm_span rest = replay->body; rest.size;) {
		struct lm_span value = lm_span_split(&rest, ' ');
		if (lm_span_equal(lm_span_split(&value, '='), name))
			return parse_integer(lm_span_split(&value, ','), ret);
	}
	return false;
}

bool lm_replay_next_counter(struct lm_replay *replay, size_t *cursor, struct lm_marker *ret)
{
	const struct lm_tracing *tracing = replay->tracing;
	while (*cursor < tracing->counters.count) {
		const struct lm_counted_field *counter = &tracing->counters.items[(*cursor)++];
		double value;
		if (!lm_span_is(replay->line.event, counter->event->name) ||
		    (lm_span_is(counter->field, "state") && lm_replay_state(replay, &value)))
			continue;
		if (read_field(replay, counter->field, &value)) {
			*ret = lm_replay_counter(lm_span_of(counter->name), value);
			return true;
		}
		replay->unprinted = counter;
	}
	return false;
}

void lm_replay_show_progress(const struct lm_replay *replay)
{
	const struct lm_tracing *tracing = replay->tracing;
	if (replay->events % PROGRESS_EVERY == PROGRESS_EVERY - 1)
		tracing->logger->progress("writing",
					  (double)replay->bytes_read / (double)tracing->spool.size);
}

int lm_replay_finish(const struct lm_replay *replay, struct lm_error *err)
{
	if (replay->unreadable)
		replay->tracing->logger->warn("%" PRIu64
					      " of the kernel's records or pages could not "
					      "be decoded; --text lets the kernel do that",
					      replay->unreadable);
	if (replay->unprinted && replay->tracing->spool.is_text)
		replay->tracing->logger->warn(
			"the counter %s lacks values, as the kernel's text has "
			"no '%s=INTEGER' for it; record without --text",
			replay->unprinted->name, replay->unprinted->field.at);
	return replay->printed.failed ? lm_fail_memory(err) : 0;
}
