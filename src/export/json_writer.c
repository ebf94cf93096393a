/* json_writer.c - a trace as Chrome's JSON.
 *
 * Slices, flows and names go to "traceEvents", where any JSON tool finds them. Scheduling and the
 * kernel's other events have no JSON form, and go as text to "systemTraceEvents". So do counters
 * and tracks whose names JSON would change.
 */
#include <math.h>

#include "export/json_members.h"
#include "export/lines.h"
#include "export/writers.h"

#define LINES_AT_ONCE 16384 /* bytes */

struct json_writer {
	struct lm_player player;
	struct lm_plan *plan;
	struct lm_buf json;
	struct lm_lines lines;
	bool has_events, has_lines;
	/* Only "X" events may overlap on a thread, but any of them makes readers reorder ties. */
	bool uses_complete_events;
	size_t next_flow;
	struct lm_map root_categories; /* by async track: that of its outermost open slice */
};

struct json_task {
	int32_t pid, tid;
};

static bool passes(struct lm_plan *plan, const struct lm_event *event)
{
	if (event->flags & LM_EVENT_EARLY)
		return true;
	switch (event->kind) {
	case LM_EVENT_MARKER:
		return strchr("CGHN", event->kernel.marker.phase);
	case LM_EVENT_SECTION_BEGIN:
	case LM_EVENT_SECTION_END:
	case LM_EVENT_SECTION_INSTANT:
		return event->kernel.section.track;
	case LM_EVENT_STATE:
		return true;
	default:
		return !lm_event_is_binder(event) && lm_plan_passes_kernel(plan, event);
	}
}

LM_ALWAYS_INLINE void put_name(struct json_writer *writer, const char *key, lm_str name)
{
	lm_json_put_text(&writer->json, key, lm_plan_text(writer->plan, name));
}

/* The caller adds any further keys and the closing brace. */
static struct lm_buf *begin_event(struct json_writer *writer, char phase, int64_t ts,
				  struct json_task task)
{
	struct lm_buf *out = &writer->json;
	char *room = lm_buf_room(out, 32 + LM_JSON_TIME_ROOM + 2 * LM_DIGITS_ROOM), *at = room;
	if (!room)
		return out;
	*at = ',';
	at = stpcpy(at + writer->has_events, "\n{\"ph\":\"");
	*at++ = phase;
	at = lm_json_microseconds(stpcpy(at, "\",\"ts\":"), ts);
	at = lm_put_decimal(stpcpy(at, ",\"pid\":"), (uint32_t)task.pid);
	at = lm_put_decimal(stpcpy(at, ",\"tid\":"), (uint32_t)task.tid);
	out->size += (size_t)(at - room);
	writer->has_events = true;
	return out;
}

/* JSON has no thread without a process, so such a thread becomes one. */
static struct json_task task_of_thread(const struct lm_plan *plan, uint32_t utid)
{
	int32_t tid = plan->trace->threads.tid[utid];
	return (struct json_task){
		plan->trace->threads.upid[utid] == LM_NONE ? tid : lm_plan_pid(plan, utid), tid
	};
}

static struct json_task task_of_track(const struct json_writer *writer, uint32_t track)
{
	return task_of_thread(writer->plan, lm_lines_speaker(&writer->lines, track));
}

static bool has_type(const struct lm_plan *plan, uint32_t track, enum lm_word type)
{
	return plan->trace->tracks.type[track] == plan->listener.model->words[type];
}

static bool is_on_thread(const struct json_writer *writer, uint32_t slice)
{
	uint32_t track = writer->plan->trace->slices.track_id[slice];
	return lm_plan_is_own_track(writer->plan, track) ||
	       has_type(writer->plan, track, LM_WORD_OVERLAP_TRACK);
}

/* The scope of the "i" events that a track is made of, or NULL. */
static const char *instant_scope(const struct lm_plan *plan, uint32_t track)
{
	if (has_type(plan, track, LM_WORD_PROCESS_INSTANTS))
		return "p";
	return has_type(plan, track, LM_WORD_GLOBAL_INSTANTS) ? "g" : NULL;
}

/* An async slice nests only in one of the same id and category. */
static struct lm_buf *begin_async(struct json_writer *writer, char phase, uint32_t slice,
				  int64_t ts)
{
	struct lm_plan *plan = writer->plan;
	const struct lm_slices *slices = &plan->trace->slices;
	uint32_t track = slices->track_id[slice];
	if (!slices->depth[slice])
		lm_plan_kept(plan, lm_map_put(&writer->root_categories, track, 0,
					      slices->category[slice]));
	lm_str category = plan->error.code ? 0 : lm_map_get(&writer->root_categories, track, 0);
	lm_plan_omit(plan, LM_OMIT_CATEGORIES, phase != 'e' && category != slices->category[slice]);

	struct lm_buf *out = begin_event(writer, phase, ts, task_of_track(writer, track));
	put_name(writer, "cat", category);
	lm_buf_puts(out, lm_plan_track_process(plan, track) == LM_NONE
				 ? ",\"id2\":{\"global\":\"0x"
				 : ",\"id2\":{\"local\":\"0x");
	lm_buf_put_hex(out, track);
	lm_buf_puts(out, "\"}");
	return out;
}

static bool is_complete(const struct lm_player *player, uint32_t slice)
{
	const struct json_writer *writer = (const struct json_writer *)player;
	return writer->uses_complete_events && writer->plan->trace->slices.dur[slice] != LM_OPEN &&
	       is_on_thread(writer, slice);
}

static struct lm_buf *begin_slice(struct json_writer *writer, uint32_t slice)
{
	const struct lm_plan *plan = writer->plan;
	const struct lm_slices *slices = &plan->trace->slices;
	uint32_t track = slices->track_id[slice];
	const char *scope = instant_scope(plan, track);
	bool is_instant = scope || plan->is_instant.items[slice];
	if (!scope && !is_on_thread(writer, slice))
		return begin_async(writer, is_instant ? 'n' : 'b', slice, slices->ts[slice]);

	char phase = is_instant ? 'i' : 'B';
	if (is_complete(&writer->player, slice))
		phase = slices->dur[slice] ? 'X' : 'i';
	struct lm_buf *out =
		begin_event(writer, phase, slices->ts[slice], task_of_track(writer, track));
	put_name(writer, "cat", slices->category[slice]);
	lm_json_put_time(out, "tts", lm_plan_thread_time(plan, slice, false));
	if (phase == 'i')
		lm_json_put_text(out, "s", lm_span_of(scope ? scope : "t"));
	if (phase == 'X') {
		lm_json_put_time(out, "dur", slices->dur[slice]);
		lm_json_put_time(out, "tdur",
				 slices->thread_dur ? slices->thread_dur[slice]
						    : LM_NO_THREAD_TIME);
	}
	return out;
}

/* A flow event binds to the innermost slice of its thread, so it follows the slice's begin. */
static void put_flows(struct json_writer *writer, uint32_t slice)
{
	const struct lm_trace *trace = writer->plan->trace;
	for (struct lm_flow_end end;
	     lm_plan_next_flow(writer->plan, slice, &writer->next_flow, &end);) {
		if (!is_on_thread(writer, trace->flows.slice_out[end.flow]) ||
		    !is_on_thread(writer, trace->flows.slice_in[end.flow])) {
			lm_plan_omit(writer->plan, LM_OMIT_FLOWS, end.is_arrival);
			continue;
		}
		struct lm_buf *out =
			begin_event(writer, end.is_arrival ? 'f' : 's', trace->slices.ts[slice],
				    task_of_track(writer, trace->slices.track_id[slice]));
		lm_json_put_number(out, "id", (int64_t)end.flow + 1);
		lm_buf_puts(out, ",\"cat\":\"flow\",\"name\":\"flow\"");
		lm_buf_puts(out, end.is_arrival ? ",\"bp\":\"e\"}" : "}");
	}
}

static void put_details(struct lm_slice_details *details, uint32_t slice)
{
	lm_json_put_text(&details->bytes, "name", lm_details_name(details, slice));
	const struct lm_arg_node *args = lm_details_args(details, slice);
	if (args)
		lm_json_put_args(&details->bytes, args);
	lm_buf_putc(&details->bytes, '}');
}

static void put_begin(struct lm_player *player, uint32_t slice, struct lm_span details)
{
	struct json_writer *writer = (struct json_writer *)player;
	lm_buf_append(begin_slice(writer, slice), details);
	put_flows(writer, slice);
}

static void put_end(struct lm_player *player, uint32_t slice, int64_t ts, unsigned open_inside)
{
	struct json_writer *writer = (struct json_writer *)player;
	const struct lm_slices *slices = &writer->plan->trace->slices;
	uint32_t track = slices->track_id[slice];
	bool is_async = !is_on_thread(writer, slice);
	if (instant_scope(writer->plan, track))
		return;
	if (is_async)
		begin_async(writer, 'e', slice, ts);
	else
		lm_json_put_time(begin_event(writer, 'E', ts, task_of_track(writer, track)), "tts",
				 lm_plan_thread_time(writer->plan, slice, true));
	if (is_async || open_inside)
		lm_json_put_text(&writer->json, "name",
				 lm_details_name(&writer->plan->details, slice));
	lm_buf_putc(&writer->json, '}');
}

static void put_metadata(struct json_writer *writer, const char *what, int64_t ts,
			 struct json_task task, lm_str name)
{
	if (!lm_plan_text(writer->plan, name).size)
		return;
	struct lm_buf *out = begin_event(writer, 'M', ts, task);
	lm_buf_printf(out, ",\"name\":\"%s\",\"args\":{\"name\":", what);
	lm_escape_json(out, lm_plan_text(writer->plan, name));
	lm_buf_puts(out, "}}");
}

/* A thread with neither a process nor slices is left to the text, which can name it as it is. */
static bool is_in_events(const struct lm_plan *plan, uint32_t utid)
{
	return plan->trace->threads.upid[utid] != LM_NONE ||
	       plan->listener.model->threads.items[utid].track != LM_NONE;
}

static void put_thread(struct lm_player *player, uint32_t utid, int64_t ts)
{
	struct json_writer *writer = (struct json_writer *)player;
	const struct lm_trace *trace = writer->plan->trace;
	if (!is_in_events(writer->plan, utid))
		return;
	struct json_task task = task_of_thread(writer->plan, utid);
	put_metadata(writer, "thread_name", ts, task, trace->threads.name[utid]);
	if (trace->threads.is_main_thread[utid] == true)
		put_metadata(writer, "process_name", ts, task,
			     trace->processes.name[trace->threads.upid[utid]]);
}

/* Readers name a counter "<name> <key>", so only a name with a space in it can be kept. */
static const char *counter_key(const struct json_writer *writer, uint32_t row)
{
	const struct lm_counters *counters = &writer->plan->trace->counters;
	const char *name = lm_lines_counter_name(&writer->lines, counters->track_id[row]).at;
	const char *space = name && isfinite(counters->value[row]) ? strrchr(name, ' ') : NULL;
	return space && space != name ? space + 1 : NULL;
}

static void put_counter(struct lm_player *player, uint32_t row)
{
	struct json_writer *writer = (struct json_writer *)player;
	const struct lm_counters *counters = &writer->plan->trace->counters;
	uint32_t track = counters->track_id[row];
	const char *key = counter_key(writer, row);
	if (!key)
		return;
	struct lm_buf *out =
		begin_event(writer, 'C', counters->ts[row], task_of_track(writer, track));
	lm_json_put_text(out, "name",
			 lm_span_between(lm_lines_counter_name(&writer->lines, track).at, key - 1));
	lm_buf_puts(out, ",\"args\":{");
	lm_escape_json(out, lm_span_of(key));
	lm_buf_putc(out, ':');
	lm_buf_put_double(out, counters->value[row]);
	lm_buf_puts(out, "}}");
}

static void put_state(struct lm_player *player, const struct lm_event *event)
{
	struct json_writer *writer = (struct json_writer *)player;
	if (event->kind != LM_EVENT_STATE)
		return;
	struct lm_buf *out =
		begin_event(writer, 'T', event->ts, (struct json_task){ event->pid, event->tid });
	put_name(writer, "name", event->name);
	lm_json_put_time(out, "dur", event->state.dur);
	lm_json_put_key(out, "args");
	size_t first_comma = out->size;
	if (event->cpu != LM_NO_CPU)
		lm_json_put_number(out, "cpu", event->cpu);
	if (event->state.io_wait >= 0)
		lm_json_put_number(out, "io_wait", event->state.io_wait);
	put_name(writer, "blocked_function", event->state.blocked_function);
	if (out->size > first_comma)
		out->data[first_comma] = '{';
	else
		lm_buf_putc(out, '{');
	lm_buf_puts(out, "}}");
}

/* Adds the lines to the one string, once they are `enough` bytes. The last line end and the closing
 * quote are held back, so that the next opening quote can become that line end's letter. */
static void move_lines(struct json_writer *writer, size_t enough)
{
	struct lm_buf *text = &writer->lines.text, *out = &writer->json;
	if (text->size < enough || !lm_plan_kept(writer->plan, !text->failed))
		return;
	lm_buf_puts(out, writer->has_lines ? "\\" : ",\n\"systemTraceEvents\":");
	size_t quote = out->size;
	lm_escape_json(out, (struct lm_span){ text->data, text->size - 1 });
	if (!out->failed && writer->has_lines)
		out->data[quote] = 'n';
	out->size -= !out->failed;
	text->size = 0;
	writer->has_lines = true;
}

static void put_line(struct lm_player *player, const struct lm_event *event)
{
	struct json_writer *writer = (struct json_writer *)player;
	if (lm_event_is_kernel(event))
		lm_lines_put_event(&writer->lines, event);
	move_lines(writer, LINES_AT_ONCE);
}

static void put_counter_line(struct lm_player *player, uint32_t row)
{
	struct json_writer *writer = (struct json_writer *)player;
	if (!counter_key(writer, row))
		lm_lines_put_counter(&writer->lines, row);
	move_lines(writer, LINES_AT_ONCE);
}

static void count_omissions(const struct json_writer *writer)
{
	struct lm_plan *plan = writer->plan;
	const struct lm_trace *trace = plan->trace;
	lm_omit_beyond_text(plan);
	for (uint32_t track = 0; track < trace->tracks.table.count; track++) {
		bool is_threads = trace->tracks.utid[track] != LM_NONE;
		bool is_kept = trace->tracks.upid[track] != LM_NONE ||
			       lm_plan_is_own_track(plan, track) ||
			       has_type(plan, track, LM_WORD_OVERLAP_TRACK) ||
			       (!is_threads && !trace->tracks.is_counter[track]);
		lm_plan_omit(plan, LM_OMIT_OWNERS, !is_kept);
	}
	for (uint32_t utid = 1; utid < trace->threads.table.count; utid++)
		lm_plan_omit(plan, LM_OMIT_THREAD_NAMES,
			     trace->threads.name[utid] && !is_in_events(plan, utid) &&
				     !lm_lines_has_named(&writer->lines, utid));
}

static int write_json(struct lm_plan *plan, struct lm_error *err)
{
	struct json_writer writer = {
		.player = { &writer.json, put_state, put_thread, put_details, put_begin, put_end,
			    put_counter, is_complete, .needs_only_kept_events = true },
		.plan = plan,
	};
	lm_lines_init(&writer.lines, plan, true);
	for (uint32_t track = 0; track < plan->trace->tracks.table.count; track++)
		writer.uses_complete_events |= has_type(plan, track, LM_WORD_OVERLAP_TRACK);
	lm_buf_puts(&writer.json, "{\"displayTimeUnit\":\"ns\",\n\"traceEvents\":[");
	int rc = lm_plan_play(plan, &writer.player, err);

	lm_buf_puts(&writer.json, "\n]");
	writer.player = (struct lm_player){ &writer.json, put_line, .counter = put_counter_line };
	lm_lines_put_header(&writer.lines);
	size_t header_size = writer.lines.text.size;
	lm_lines_put_losses(&writer.lines);
	if (!rc)
		rc = lm_plan_play(plan, &writer.player, err);
	if (!rc) {
		move_lines(&writer, writer.has_lines ? 1 : header_size + 1);
		lm_buf_puts(&writer.json, writer.has_lines ? "\\n\"}\n" : "}\n");
		writer.json.failed |= writer.lines.text.failed;
		lm_plan_write(plan, &writer.json);
		count_omissions(&writer);
	}
	lm_map_deinit(&writer.root_categories);
	lm_lines_deinit(&writer.lines);
	lm_buf_deinit(&writer.json);
	return rc;
}

const struct lm_writer lm_json_writer = { passes, write_json };
