/* json.c - the outside of a JSON trace: the documents in a file and the members around events. */
#include <stdlib.h>

#include "read/align.h"
#include "read/formats.h"
#include "read/ftrace/html_page.h"
#include "read/json/json_args.h"
#include "read/json/json_runs.h"
#include "read/json/json_samples.h"
#include "read/json/task_names.h"
#include "read/json/ties.h"

#define TEXT_STEP ((size_t)256 << 10)
#define MOST_METADATA 1000

/* How far into a file of one event per line the first one's phase may lie. */
#define FIRST_EVENT_REACH 4096

/* Events dated 0 have lost their time if the others begin this late, and this many times later
 * than they last. */
#define LOST_GAP ((int64_t)60 * 1000 * 1000 * 1000)
#define LOST_RATIO 10

struct json_reader {
	struct lm_reader base;
	struct lm_source *source;
	const struct lm_input *input;
	struct lm_span bytes;
	/* Opening has to parse the file to find its ftrace text, so the first read gets those
	 * events. Later ones parse again. */
	struct lm_json_runs runs;
	struct lm_clock_offsets clocks;
	bool is_open;
};

/* Without the zeros that a crash leaves in a file's last blocks. */
static struct lm_span content_of(struct lm_span bytes)
{
	while (bytes.size && !bytes.at[bytes.size - 1])
		bytes.size--;
	return bytes;
}

bool lm_json_starts(struct lm_span bytes)
{
	struct lm_json json = lm_json_open(bytes);
	const char *followers = lm_json_take(&json, '{')   ? "\"}"
				: lm_json_take(&json, '[') ? "{[\"],"
							   : NULL;
	char next = lm_json_peek(&json);
	return followers && (next ? strchr(followers, next) != NULL : json.at == json.end);
}

/* Whether the object at the cursor is itself an event. */
static bool is_bare_event(struct lm_json json)
{
	struct lm_json_record record;
	json.end = json.at + LM_MIN(json.end - json.at, FIRST_EVENT_REACH);
	lm_json_record_read(&json, &record);
	return lm_json_field(&record, LM_JSON_PH)->type == LM_JSON_STRING;
}

/* As far as that can be told without parsing the bytes. */
bool lm_json_detect(struct lm_span bytes)
{
	if (!lm_json_starts(bytes))
		return false;
	bytes = content_of(bytes);
	struct lm_json json = lm_json_open(bytes);
	if (!lm_json_take(&json, '['))
		return is_bare_event(json) || lm_span_find(bytes, "raceEvents\"");

	/* An array is empty, holds a phase, or was cut before its first. */
	lm_json_take(&json, ',');
	if (lm_json_peek(&json) != '{')
		return json.at == json.end || *json.at == ']';
	struct lm_json_value first;
	return lm_span_find(bytes, "\"ph\"") ||
	       (!lm_json_value(&json, &first) && json.fault == LM_JSON_CUT);
}

/* From 1. *before is the part of that line before `at`. */
static size_t line_of(const struct json_reader *reader, const char *at, struct lm_span *before)
{
	size_t line = 1;
	struct lm_span rest = lm_span_between(lm_input_bytes(reader->input).at, at);
	while (*before = lm_span_split(&rest, '\n'), rest.at)
		line++;
	return line;
}

static int fail_at(const struct json_reader *reader, const struct lm_json *json,
		   struct lm_error *err)
{
	struct lm_span last;
	size_t line = line_of(reader, json->at, &last);
	static const char *const wanted[] = {
		[LM_JSON_WANTS_KEY] = "a key in double quotes, or '}'",
		[LM_JSON_WANTS_COLON] = "':' after the key",
		[LM_JSON_WANTS_VALUE] = "a value",
	};
	if (json->fault == LM_JSON_CUT)
		lm_error_set(err, LM_EINPUT, "an event is longer than the limit of %zu MiB",
			     LM_JSON_LONGEST_EVENT >> 20);
	else if (json->fault == LM_JSON_TOO_DEEP)
		lm_error_set(err, LM_EINPUT, "JSON is nested deeper than the limit of %d levels",
			     LM_JSON_MOST_DEPTH);
	else if (*json->at > ' ' && *json->at <= '~')
		lm_error_set(err, LM_EINPUT, "invalid JSON: expected %s, found '%c'",
			     wanted[json->fault], *json->at);
	else
		lm_error_set(err, LM_EINPUT, "invalid JSON: expected %s, found the byte 0x%02x",
			     wanted[json->fault], (unsigned char)*json->at);
	lm_error_prefix(err, "%s: line %zu, column %zu: ", lm_input_name(reader->input), line,
			last.size + 1);
	return LM_EINPUT;
}

static int unescape_to_input(const struct json_reader *reader, struct lm_span text,
			     struct lm_error *err, struct lm_input **ret)
{
	struct lm_buf piece = { 0 };
	struct lm_staging *staging = NULL;
	lm_buf_printf(&piece, "%s (systemTraceEvents)", lm_input_name(reader->input));
	int rc = lm_staging_create(lm_buf_text(&piece), UINT64_MAX, err, &staging);
	while (!rc && text.size) {
		const char *from = text.at;
		piece.size = 0;
		lm_json_unescape(&text, TEXT_STEP, &piece);
		lm_input_release(reader->input, lm_span_between(from, text.at));
		rc = piece.failed ? lm_fail_memory(err)
				  : lm_staging_write(staging, lm_buf_span(&piece), err);
	}
	lm_buf_deinit(&piece);
	return lm_staging_end(staging, rc, err, ret);
}

static int open_system_text(const struct json_reader *reader, struct lm_span text, bool is_cut,
			    struct lm_error *err)
{
	while (is_cut && text.size && !lm_span_ends(text, "\\n"))
		text.size--;
	struct lm_input *input;
	int rc = unescape_to_input(reader, text, err, &input);
	if (!rc)
		rc = lm_source_add_input(reader->source, input, err);
	if (rc)
		return rc;
	struct lm_span bytes = lm_input_bytes(input);
	if (lm_ftrace_detect(bytes))
		return lm_ftrace_open(reader->source, input, bytes, err);
	lm_stats_add(&reader->source->stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX,
		     (int64_t)lm_span_trim(bytes).size);
	return 0;
}

static void note_metadata(struct lm_source *source, const struct lm_json_value *object)
{
	struct lm_buf name = { 0 }, scratch = { 0 };
	struct lm_json_value key, value;
	struct lm_json json = lm_json_enter(object);
	while (source->metadata.table.count < MOST_METADATA &&
	       lm_json_member(&json, &key, &value)) {
		name.size = 0;
		lm_buf_puts(&name, "json_metadata.");
		lm_buf_append(&name, lm_json_text(&key, &scratch));
		if (value.type == LM_JSON_INTEGER || value.type == LM_JSON_BOOL)
			lm_source_set_int(source, lm_buf_text(&name), value.integer);
		else if (value.type != LM_JSON_NULL)
			lm_source_set_text(source, lm_buf_text(&name),
					   lm_json_text(&value, &scratch));
	}
	source->failed |= name.failed || scratch.failed;
	lm_buf_deinit(&name);
	lm_buf_deinit(&scratch);
}

static void note_clock(struct json_reader *reader, const struct lm_json_value *metadata)
{
	struct lm_json_value domain = lm_json_find(metadata, "clock-domain");
	if (domain.type && lm_span_is(domain.text, "LINUX_CLOCK_MONOTONIC"))
		lm_clock_offsets_add(&reader->clocks,
				     (struct lm_clock_offset){ LM_SHARED_MONOTONIC });
}

static void read_process_dump(struct json_reader *reader, const struct lm_json_value *dump)
{
	struct lm_json_decoder *decoder = lm_json_runs_decoder(&reader->runs);
	lm_page_emit_process_dump(lm_json_text(dump, &decoder->scratch), reader->source->strings,
				  decoder->emitter);
}

/* Windows' kernel events, and a power monitor's readings. */
static bool is_unread_data(struct lm_span key, const struct lm_json_value *value)
{
	return (lm_span_is(key, "systemTraceEvents") || lm_span_is(key, "powerTraceAsString")) &&
	       value->type >= LM_JSON_STRING && value->text.size > strlen("{}");
}

static int read_members(struct json_reader *reader, struct lm_json *json, struct lm_error *err)
{
	struct lm_json_value samples = { 0 }, frames = { 0 };
	int rc = 0;
	for (struct lm_json_value key; !rc && !json->fault && lm_json_key(json, &key);) {
		bool has_events = lm_span_is(key.text, "traceEvents");
		if (has_events && lm_json_take(json, '[')) {
			lm_json_runs_take(&reader->runs, json);
			if (!json->fault)
				lm_json_take(json, ']');
			continue;
		}
		struct lm_json_value value = { 0 };
		bool is_whole = lm_json_value(json, &value);
		if (lm_span_is(key.text, "samples"))
			samples = value;
		else if (lm_span_is(key.text, "stackFrames"))
			frames = value;
		else if (lm_span_is(key.text, "androidProcessDump") && value.type == LM_JSON_STRING)
			read_process_dump(reader, &value);
		if (reader->is_open)
			continue;
		if (has_events && is_whole && value.type != LM_JSON_NULL) {
			rc = lm_fail(err, LM_EINPUT, "%s: \"traceEvents\" is not an array",
				     lm_input_name(reader->input));
		} else if (lm_span_is(key.text, "systemTraceEvents") &&
			   value.type == LM_JSON_STRING) {
			rc = open_system_text(reader, value.text, !is_whole, err);
		} else if (lm_span_is(key.text, "metadata") && is_whole &&
			   value.type == LM_JSON_OBJECT) {
			note_metadata(reader->source, &value);
			note_clock(reader, &value);
		} else {
			reader->runs.tally.other_phases += is_unread_data(key.text, &value);
		}
		lm_input_release(reader->input, value.text);
	}
	if (!rc && samples.type == LM_JSON_ARRAY &&
	    !lm_json_read_samples(reader->source, lm_json_runs_decoder(&reader->runs), &samples,
				  &frames))
		rc = lm_fail_memory(err);
	return rc;
}

/* Files that were joined end to end hold several documents. An array may be left open. */
static int read_documents(struct json_reader *reader, struct lm_json *json, struct lm_error *err)
{
	int rc = 0;
	for (char next;
	     !rc && !json->fault && ((next = lm_json_peek(json)) == '[' || next == '{');) {
		if (next == '{' && !is_bare_event(*json)) {
			json->at++;
			rc = read_members(reader, json, err);
			continue;
		}
		lm_json_take(json, '[');
		lm_json_runs_take(&reader->runs, json);
		if (!json->fault)
			lm_json_take(json, ']');
	}
	return rc;
}

static void count_losses(const struct json_reader *reader, const struct lm_json *json)
{
	struct lm_stats *stats = &reader->source->stats;
	const struct lm_json_tally *tally = &reader->runs.tally;
	lm_stats_add(stats, LM_STAT_TRUNCATED, LM_NO_INDEX, json->fault == LM_JSON_CUT);
	lm_stats_add(stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX, json->end - json->at);
	lm_stats_add(stats, LM_STAT_JSON_UNTIMED, LM_NO_INDEX, tally->untimed);
	lm_stats_add(stats, LM_STAT_JSON_INCOMPLETE, LM_NO_INDEX, tally->incomplete);
	lm_stats_add(stats, LM_STAT_BAD_TIMESTAMPS, LM_NO_INDEX, tally->bad_times);
	lm_stats_add(stats, LM_STAT_JSON_OTHER_PHASES, LM_NO_INDEX, tally->other_phases);
	if (!reader->runs.faults)
		return;
	struct lm_span before;
	size_t line = line_of(reader, reader->runs.first_fault.at, &before);
	lm_stats_add(stats, LM_STAT_JSON_INVALID, (int32_t)LM_MIN(line, INT32_MAX),
		     reader->runs.faults);
}

/* It goes on showing that its thread exists. */
static void blank(struct lm_event *event)
{
	*event = (struct lm_event){
		.tid = event->tid, .pid = event->pid, .cpu = LM_NO_CPU, .kind = LM_EVENT_THREAD
	};
}

/* Profilers date a record 0 or -1 when they have lost its time. One at 0 is kept if it has more
 * to tell than that it happened. */
static void judge_early_times(struct json_reader *reader)
{
	struct lm_json_runs *runs = &reader->runs;
	int64_t first = runs->tally.first, lost = 0;
	if (first < LOST_GAP || first / LOST_RATIO < runs->tally.last - first) {
		reader->base.has_negative_times = runs->tally.has_negative_times;
		return;
	}
	lm_backlogs_for_each(event, runs->backlogs, runs->backlog_count) {
		if (event->ts > 0)
			continue;
		bool is_complete = event->kind == LM_EVENT_COMPLETE;
		lost += event->kind >= LM_EVENT_BEGIN;
		if (event->ts < 0 || (is_complete && !event->slice.dur))
			blank(event);
	}
	lm_stats_add(&reader->source->stats, LM_STAT_JSON_DATED_ZERO, LM_NO_INDEX, lost);
}

static void take_syncs(struct json_reader *reader)
{
	lm_backlogs_for_each(event, reader->runs.backlogs, reader->runs.backlog_count) {
		if (event->kind != LM_EVENT_THREAD || event->thread.rank != LM_JSON_SYNC)
			continue;
		if (!reader->is_open && event->name)
			lm_clock_offsets_add(&reader->clocks,
					     (struct lm_clock_offset){ LM_SHARED_MARKER,
								       event->name, event->ts });
		blank(event);
	}
}

/* What can be told only from all events together. False when out of memory. */
static bool settle_events(struct json_reader *reader)
{
	struct lm_json_runs *runs = &reader->runs;
	const struct lm_json_tally *tally = &runs->tally;
	if (!lm_json_runs_finish(runs))
		return false;
	if (tally->has_syncs)
		take_syncs(reader);
	/* systrace's own block, whose process ran on the host. */
	reader->base.has_only_clocks = tally->has_syncs && !tally->has_events;
	if (tally->has_early_times)
		judge_early_times(reader);
	if (tally->has_unsettled_ids &&
	    !lm_json_number_tasks(runs->backlogs + 1, runs->backlog_count - 1,
				  reader->source->strings, &runs->backlogs->emitter))
		return false;
	return !reader->clocks.failed && lm_json_order_pairs(runs->backlogs, runs->backlog_count) &&
	       (!tally->has_complete || !tally->has_begins ||
		lm_json_measure_begins(runs->backlogs, runs->backlog_count));
}

static int parse(struct json_reader *reader, struct lm_error *err)
{
	struct lm_json json = lm_json_open(reader->bytes);
	struct lm_json_runs *runs = &reader->runs;
	if (!lm_json_runs_init(runs, reader->source, reader->input, reader->bytes,
			       reader->base.first_ref))
		return lm_fail_memory(err);
	int rc = read_documents(reader, &json, err);
	if (rc)
		return rc;
	if (json.fault && json.at != json.end)
		return fail_at(reader, &json, err);
	if (runs->faults && !runs->tally.has_events)
		return fail_at(reader, &runs->first_fault, err);
	count_losses(reader, &json);
	return settle_events(reader) ? 0 : lm_fail_memory(err);
}

static int read_events(struct lm_reader *base, struct lm_sink *sink, struct lm_error *err)
{
	struct json_reader *reader = (struct json_reader *)base;
	struct lm_json_runs *runs = &reader->runs;
	int rc = runs->backlogs ? 0 : parse(reader, err);
	if (!rc)
		lm_backlog_presort(runs->backlogs, runs->backlog_count,
				   reader->source->options.threads);
	if (!rc && runs->tally.has_complete)
		rc = lm_json_deliver_untied(runs->backlogs, runs->backlog_count, reader->source,
					    sink, err);
	else if (!rc)
		rc = lm_backlog_deliver(runs->backlogs, runs->backlog_count, sink, err);
	lm_json_runs_deinit(runs);
	return rc;
}

static void read_args(struct lm_reader *base, uint64_t place, struct lm_arg_list *out)
{
	lm_json_args(((struct json_reader *)base)->bytes, place, out);
}

static void put_clocks(struct lm_reader *base, struct lm_clock_offsets *out)
{
	lm_vec_for_each(const struct lm_clock_offset, offset,
			&((struct json_reader *)base)->clocks.list)
		lm_clock_offsets_add(out, *offset);
}

static void destroy(struct lm_reader *base)
{
	lm_vec_deinit(&((struct json_reader *)base)->clocks.list);
	lm_json_runs_deinit(&((struct json_reader *)base)->runs);
	free(base);
}

int lm_json_trace_open(struct lm_source *source, const struct lm_input *input, struct lm_span bytes,
		       struct lm_error *err)
{
	struct json_reader *reader = malloc(sizeof(*reader));
	if (!reader)
		return lm_fail_memory(err);
	*reader = (struct json_reader){
		.base = { "json", read_events, read_args, destroy, .clocks = put_clocks },
		.source = source,
		.input = input,
		.bytes = content_of(bytes),
	};
	int rc = lm_source_add_reader(source, &reader->base, err);
	if (rc)
		return rc;
	rc = parse(reader, err);
	reader->is_open = true;
	if (!rc && reader->runs.tally.has_profiles)
		rc = lm_v8_open(source, input, reader->bytes, err);
	return rc;
}
