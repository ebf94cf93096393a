#include "export/lines.h"

#include <math.h>

#include "wire/marker_writer.h"
#include "wire/systrace.h"
#include "wire/systrace_writer.h"

static uint64_t counter_key(const struct lm_plan *plan, uint32_t track)
{
	return lm_pair(lm_plan_track_process(plan, track), plan->trace->tracks.name[track]);
}

static void name_counter(struct lm_lines *lines, uint32_t track)
{
	const struct lm_trace *trace = lines->plan->trace;
	uint32_t utid = trace->tracks.utid[track];
	if ((utid == LM_NONE && trace->tracks.cpu[track] == LM_NULL_I16) ||
	    lm_plan_is_frequency(lines->plan, track))
		return;
	lm_str name = lm_intern_printf(
		trace->strings, utid == LM_NONE ? "%.*s cpu%d" : "%.*s tid%d",
		LM_SPAN_ARG(lm_plan_text(lines->plan, trace->tracks.name[track])),
		utid == LM_NONE ? trace->tracks.cpu[track] : trace->threads.tid[utid]);
	lm_plan_kept(lines->plan, name && lm_map_put(&lines->counter_names, track, 0, name));
}

void lm_lines_init(struct lm_lines *lines, struct lm_plan *plan, bool in_nanoseconds)
{
	*lines = (struct lm_lines){ plan, in_nanoseconds };
	while (lines->speakers.count < plan->trace->threads.table.count &&
	       lm_plan_kept(plan, lm_vec_push(&lines->speakers)))
		;
	const struct lm_tracks *tracks = &plan->trace->tracks;
	struct lm_map first_namesakes = { 0 };
	for (uint32_t track = 0; track < tracks->table.count; track++) {
		if (tracks->is_counter[track] != true)
			continue;
		uint32_t first = lm_map_get(&first_namesakes, counter_key(plan, track), 0);
		if (first == LM_NONE) {
			lm_plan_kept(plan, lm_map_put(&first_namesakes, counter_key(plan, track), 0,
						      track));
		} else {
			name_counter(lines, first);
			name_counter(lines, track);
		}
	}
	lm_map_deinit(&first_namesakes);
}

void lm_lines_deinit(struct lm_lines *lines)
{
	lm_buf_deinit(&lines->text);
	lm_kernel_record_deinit(&lines->record);
	lm_vec_deinit(&lines->speakers);
	lm_map_deinit(&lines->counter_names);
	lm_map_deinit(&lines->echoed);
}

/* Returns the rest of the line, from its event's name on. */
static struct lm_span put_record(struct lm_lines *lines)
{
	struct lm_span name = lines->record.class->name;
	size_t rest = lines->text.size;
	lm_systrace_put_text(&lines->text,
			     lm_span_is(name, "print") ? lm_span_of(LM_MARKER_EVENT) : name);
	lm_buf_puts(&lines->text, ": ");
	size_t body = lines->text.size;
	lm_print_fmt_put(&lines->record.class->format, &lines->record.fields, &lines->text);
	if (lines->text.size == body)
		lm_buf_putc(&lines->text, ' ');
	if (!lm_plan_kept(lines->plan, !lines->text.failed))
		return (struct lm_span){ 0 };
	lines->text.data[lines->text.size - 1] = '\n';
	return lm_span_after(lm_buf_span(&lines->text), rest);
}

static void put_idle_record(struct lm_lines *lines, int64_t ts)
{
	lm_systrace_begin_line(
		&lines->text,
		&(struct lm_systrace_line){ .ts = ts, .in_nanoseconds = lines->in_nanoseconds });
	put_record(lines);
}

void lm_lines_put_header(struct lm_lines *lines)
{
	const struct lm_source *source = lines->plan->feed->source;
	lm_systrace_put_header(&lines->text);
	if (lm_span_is(lm_source_text(source, "system_name"), "Linux"))
		lm_systrace_put_system(&lines->text, lm_source_text(source, "system_release"),
				       lm_source_text(source, "system_machine"));
}

void lm_lines_put_losses(struct lm_lines *lines)
{
	size_t cursor = 0;
	for (const struct lm_stat_count *loss; (loss = lm_plan_next_loss(lines->plan, &cursor));) {
		lm_kernel_record_fill_loss(&lines->record, lines->plan, loss);
		put_idle_record(lines, lines->plan->first_ts);
	}
}

static void put_comm(struct lm_lines *lines, struct lm_span comm)
{
	while (lm_span_ends(comm, "\n"))
		comm.size--;
	lm_systrace_put_text(&lines->text, comm);
}

/* Moves the end of the text into a speaker's array, and returns its size there. */
static uint8_t set_aside(struct lm_lines *lines, size_t from, char *bytes, size_t room)
{
	size_t size = lines->text.size - from <= room ? lines->text.size - from : 0;
	memcpy(bytes, lm_buf_span(&lines->text).at + from, size);
	lines->text.size = from;
	return (uint8_t)size;
}

static void meet(struct lm_lines *lines, struct lm_speaker *speaker, uint32_t utid)
{
	struct lm_plan *plan = lines->plan;
	speaker->is_known = true;
	speaker->pid = lm_plan_pid(plan, utid);
	if (utid == LM_IDLE || !(speaker->name = plan->trace->threads.name[utid]))
		return;
	struct lm_span text = lm_plan_text(plan, speaker->name);
	lm_plan_omit(plan, LM_OMIT_NAMES,
		     lm_span_trim(text).size != text.size || strpbrk(text.at, "\r\n"));
	size_t from = lines->text.size;
	put_comm(lines, text);
	speaker->name_size =
		set_aside(lines, from, speaker->name_bytes, sizeof(speaker->name_bytes));
}

LM_ALWAYS_INLINE struct lm_speaker *speaker_of(struct lm_lines *lines, uint32_t utid)
{
	if (utid >= lines->speakers.count) {
		lines->stranger.start_size = 0;
		return &lines->stranger;
	}
	struct lm_speaker *speaker = &lines->speakers.items[utid];
	if (LM_UNLIKELY(!speaker->is_known))
		meet(lines, speaker, utid);
	return speaker;
}

/* Fills in the line's task, which is `comm` if the thread has no name, and its pid if it has none.
 */
LM_ALWAYS_INLINE void begin_line(struct lm_lines *lines, struct lm_systrace_line *line,
				 uint32_t utid, lm_str comm)
{
	struct lm_speaker *speaker = speaker_of(lines, utid);
	lm_str task = !line->tid ? LM_STR_NULL : speaker->name ? speaker->name : comm;
	line->pid = line->pid ? line->pid : speaker->pid;
	line->in_nanoseconds = lines->in_nanoseconds;
	if (LM_UNLIKELY(!speaker->start_size || speaker->start_pid != line->pid ||
			speaker->start_task != task)) {
		size_t from = lines->text.size;
		line->task = lm_plan_text(lines->plan, speaker->start_task = task);
		lm_systrace_start_line(&lines->text, line);
		speaker->start_size =
			set_aside(lines, from, speaker->start, sizeof(speaker->start));
		speaker->start_pid = line->pid;
	}
	line->start = (struct lm_span){ speaker->start, speaker->start_size };
	lm_systrace_begin_line(&lines->text, line);
}

/* Viewers expect every comm to be there. */
LM_ALWAYS_INLINE void put_task(struct lm_lines *lines, const char *comm_key, lm_str comm,
			       const char *tid_key, int32_t tid, const char *prio_key, int prio)
{
	struct lm_buf *out = &lines->text;
	const struct lm_speaker *speaker = speaker_of(lines, lm_plan_holder(lines->plan, tid));
	lm_buf_puts(out, comm_key);
	comm = speaker->name ? speaker->name : comm;
	if (speaker->name_size)
		lm_buf_append(out, (struct lm_span){ speaker->name_bytes, speaker->name_size });
	else
		put_comm(lines, comm ? lm_plan_text(lines->plan, comm)
				     : lm_span_of(tid ? "<...>" : "swapper"));
	lm_buf_puts(out, tid_key);
	lm_buf_put_int(out, tid);
	lm_buf_puts(out, prio_key);
	lm_buf_put_int(out, prio);
}

/* These are a third of all events, and too varied to be worth remembering. */
static void put_scheduling(struct lm_lines *lines, const struct lm_event *event)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	struct lm_buf *out = &lines->text;
	if (event->kind == LM_EVENT_SWITCH) {
		lm_str state = kernel->sched_switch.prev_state;
		put_task(lines, "sched_switch: prev_comm=", kernel->sched_switch.prev_comm,
			 " prev_pid=", kernel->sched_switch.prev_tid,
			 " prev_prio=", kernel->sched_switch.prev_prio);
		lm_buf_puts(out, " prev_state=");
		lm_systrace_put_text(out,
				     state ? lm_plan_text(lines->plan, state) : lm_span_of("?"));
		put_task(lines, " ==> next_comm=", kernel->sched_switch.next_comm,
			 " next_pid=", kernel->sched_switch.next_tid,
			 " next_prio=", kernel->sched_switch.next_prio);
	} else {
		int cpu = kernel->task.target_cpu;
		put_task(lines, "sched_waking: comm=", kernel->task.comm, " pid=", kernel->task.tid,
			 " prio=", kernel->task.prio);
		lm_buf_puts(out, " target_cpu=00");
		out->size -= out->failed ? 0 : cpu < 0 ? 2 : (cpu >= 10) + (cpu >= 100);
		lm_buf_put_int(out, cpu);
	}
	lm_buf_putc(out, '\n');
}

/* Other viewers draw a thread's work queue items, but not its reclaim or its system calls. A write
 * is left out, since it would cross the section that its own marker begins or ends. */
static void echo_section(struct lm_lines *lines, const struct lm_event *event,
			 struct lm_systrace_line line)
{
	const struct lm_section *section = &event->kernel.section;
	const lm_str *words = lines->plan->listener.model->words;
	for (enum lm_word write = LM_WORD_WRITE_CALL; write <= LM_WORD_WRITE_CALL_64; write++)
		if (section->name == words[write])
			return;
	if (section->track || section->category || !section->name || !event->tid)
		return;
	bool is_begin = event->kind == LM_EVENT_SECTION_BEGIN;
	bool was_open = lm_map_take(&lines->echoed, (uint32_t)event->tid, section->name) != LM_NONE;
	if (is_begin)
		lm_plan_kept(lines->plan,
			     lm_map_put(&lines->echoed, (uint32_t)event->tid, section->name, 0));
	if (is_begin == was_open)
		return;
	line.event = lm_span_of(LM_ECHO_EVENT);
	line.lacks_flags = true;
	line.in_nanoseconds = false;
	lm_systrace_begin_line(&lines->text, &line);
	lm_marker_put(&lines->text,
		      &(struct lm_marker){ is_begin ? 'B' : 'E', line.pid ? line.pid : line.tid,
					   lm_plan_text(lines->plan, section->name) });
	lm_buf_putc(&lines->text, '\n');
}

static void put_fields(struct lm_lines *lines, const struct lm_event *event)
{
	struct lm_plan *plan = lines->plan;
	struct lm_encoding body;
	if (lm_kernel_record_recall(&lines->record, plan, event, &body)) {
		lm_buf_append(&lines->text, body.bytes);
		return;
	}
	if (event->kind == LM_EVENT_MARKER && event->kernel.marker.name)
		lm_plan_omit(plan, LM_OMIT_NAMES,
			     !!strpbrk(lm_plan_text(plan, event->kernel.marker.name).at, "\r\n"));
	lm_kernel_record_remember(&lines->record, plan, (struct lm_encoding){ put_record(lines) });
}

void lm_lines_put_event(struct lm_lines *lines, const struct lm_event *event)
{
	struct lm_plan *plan = lines->plan;
	if ((event->flags & LM_EVENT_UNLISTED && event->kind != LM_EVENT_BLOCKED_REASON) ||
	    event->kind == LM_EVENT_CPU_TASK)
		return;
	if (event->flags & LM_EVENT_EARLY) {
		lm_plan_omit(plan, LM_OMIT_EARLY_EVENTS, 1);
		return;
	}
	if (event->kind == LM_EVENT_WAKEUP && !plan->trace->event_counts[LM_EVENT_WAKING]) {
		lm_plan_omit(plan, LM_OMIT_WAKEUPS, 1);
		return;
	}
	bool is_scheduling = event->kind == LM_EVENT_SWITCH || event->kind == LM_EVENT_WAKING;
	if (!is_scheduling)
		lm_kernel_record_expect(&lines->record, plan, event);
	struct lm_systrace_line line = {
		.tid = event->tid,
		.pid = event->pid,
		.cpu = event->cpu,
		.common_flags = event->kernel.common_flags,
		.lacks_flags =
			event->kind == LM_EVENT_WAKING && !(event->flags & LM_EVENT_HAS_FLAGS),
		.ts = event->ts,
	};
	begin_line(lines, &line, lm_plan_holder(plan, event->tid), event->kernel.comm);
	(is_scheduling ? put_scheduling : put_fields)(lines, event);
	if (event->kind == LM_EVENT_SECTION_BEGIN || event->kind == LM_EVENT_SECTION_END)
		echo_section(lines, event, line);
}

void lm_lines_put_marker(struct lm_lines *lines, int64_t ts, uint32_t utid,
			 struct lm_marker *marker)
{
	struct lm_plan *plan = lines->plan;
	struct lm_systrace_line line = { .tid = plan->trace->threads.tid[utid], .ts = ts };
	begin_line(lines, &line, utid, LM_STR_NULL);
	marker->pid = line.pid;
	lm_buf_puts(&lines->text, LM_MARKER_EVENT ": ");
	lm_plan_omit(plan, LM_OMIT_NAMES, !lm_marker_put(&lines->text, marker));
	lm_buf_putc(&lines->text, '\n');
}

uint32_t lm_lines_speaker(const struct lm_lines *lines, uint32_t track)
{
	const struct lm_tracks *tracks = &lines->plan->trace->tracks;
	if (tracks->utid[track] != LM_NONE)
		return tracks->utid[track];
	return tracks->upid[track] == LM_NONE
		       ? LM_IDLE
		       : lines->plan->main_threads.items[tracks->upid[track]];
}

struct lm_span lm_lines_counter_name(const struct lm_lines *lines, uint32_t track)
{
	lm_str name = lm_map_get(&lines->counter_names, track, 0);
	return lm_plan_text(lines->plan,
			    name == LM_NONE ? lines->plan->trace->tracks.name[track] : name);
}

void lm_lines_put_counter(struct lm_lines *lines, uint32_t row)
{
	const struct lm_trace *trace = lines->plan->trace;
	uint32_t track = trace->counters.track_id[row];
	if (!isfinite(trace->counters.value[row])) {
		lm_plan_omit(lines->plan, LM_OMIT_VALUES, 1);
		return;
	}
	if (lm_plan_is_frequency(lines->plan, track)) {
		lm_kernel_record_fill_frequency(&lines->record, lines->plan, row);
		put_idle_record(lines, trace->counters.ts[row]);
		return;
	}
	struct lm_marker marker = { 'C', .name = lm_lines_counter_name(lines, track) };
	lm_marker_set_value(&marker, trace->counters.value[row]);
	lm_lines_put_marker(lines, trace->counters.ts[row], lm_lines_speaker(lines, track),
			    &marker);
}

bool lm_lines_has_named(const struct lm_lines *lines, uint32_t utid)
{
	return utid < lines->speakers.count && lines->speakers.items[utid].name;
}
