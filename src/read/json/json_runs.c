#include "read/json/json_runs.h"

#include <stdlib.h>

#include "base/parallel.h"

#define PIECES_PER_THREAD 3
#define SMALLEST_PIECE 2048
#define RELEASE_EVERY ((ptrdiff_t)1 << 20)

static struct lm_backlog *backlog_before(const struct lm_json_runs *runs, size_t run)
{
	return &runs->backlogs[1 + 2 * run];
}

static struct lm_backlog *backlog_of(const struct lm_json_runs *runs, size_t run)
{
	return backlog_before(runs, run) + 1;
}

/* Moves to the next event. False where the list ends. */
static bool seek_event(struct lm_json *json)
{
	while (lm_json_take(json, ','))
		;
	return json->at < json->end && *json->at != ']';
}

/* Takes the events that start before `limit`. Returns where the first one not taken starts. */
static const char *parse(const struct lm_json_runs *runs, struct lm_json_decoder *decoder,
			 struct lm_json *json, const char *limit)
{
	const char *kept = json->at, *end = json->end;
	struct lm_json_record record;
	while (seek_event(json) && json->at < limit) {
		const char *start = json->at;
		json->end = start + LM_MIN((size_t)(end - start), LM_JSON_LONGEST_EVENT);
		bool is_whole = lm_json_record_read(json, &record);
		json->end = end;
		if (!is_whole)
			return start;
		lm_json_decode(decoder, &record);
		if (json->at - kept < RELEASE_EVERY)
			continue;
		lm_input_release(runs->input, lm_span_between(kept, json->at));
		kept = json->at;
		if (decoder == runs->decoders)
			lm_source_progress(runs->source, (double)(kept - runs->bytes.at) /
								 (double)runs->bytes.size);
	}
	lm_input_release(runs->input, lm_span_between(kept, json->at));
	return json->at;
}

/* The first object in the piece that has a phase, and follows an element or opens a list unless it
 * may be anywhere. */
static const char *guess_start(struct lm_span piece, bool is_anywhere)
{
	struct lm_json_record record;
	for (struct lm_span rest = piece; rest.size;) {
		struct lm_span before = lm_span_trim(lm_span_split(&rest, '{'));
		if (!rest.at ||
		    (!is_anywhere && (!before.size || !strchr(",[}", before.at[before.size - 1]))))
			continue;
		const char *brace = rest.at - 1;
		struct lm_json json = lm_json_open(lm_span_between(brace, lm_span_end(piece)));
		if (lm_json_record_read(&json, &record) && lm_json_field(&record, LM_JSON_PH)->type)
			return brace;
		rest = lm_span_between(json.at, json.end);
	}
	return NULL;
}

static void parse_ahead(void *context, size_t job, unsigned worker)
{
	struct lm_json_runs *runs = context;
	struct lm_json_run *run = &runs->runs[job];
	size_t size = runs->bytes.size / runs->run_count;
	struct lm_span piece = lm_span_after(runs->bytes, job * size);
	if (job + 1 < runs->run_count)
		piece.size = size;

	run->start = guess_start(piece, false);
	lm_input_release(runs->input, run->start ? lm_span_between(piece.at, run->start) : piece);
	if (!run->start)
		return;
	/* Written for every event, so it stays off the cache lines of other threads. */
	struct lm_json_tally tally = { 0 };
	struct lm_json_decoder *decoder = &runs->decoders[worker];
	decoder->emitter = &backlog_of(runs, job)->emitter;
	decoder->tally = &tally;
	struct lm_json json = lm_json_open(lm_span_between(run->start, lm_span_end(runs->bytes)));
	run->stop = parse(runs, decoder, &json, lm_span_end(piece));
	run->tally = tally;
	decoder->tally = NULL;
}

bool lm_json_runs_init(struct lm_json_runs *runs, struct lm_source *source,
		       const struct lm_input *input, struct lm_span bytes, lm_args_ref first_ref)
{
	unsigned threads = source->options.threads;
	size_t count = LM_MIN(threads * PIECES_PER_THREAD, bytes.size / SMALLEST_PIECE);
	*runs = (struct lm_json_runs){ .source = source, .input = input, .bytes = bytes };
	runs->run_count = threads > 1 ? count : 0;

	runs->decoders = calloc(threads, sizeof(*runs->decoders));
	runs->runs = calloc(runs->run_count + 1, sizeof(*runs->runs));
	runs->backlogs = calloc(2 * runs->run_count + 2, sizeof(*runs->backlogs));
	if (!runs->decoders || !runs->runs || !runs->backlogs)
		return false;
	for (unsigned i = 0; i < threads; i++)
		lm_json_decoder_init(&runs->decoders[i], source->strings, bytes.at, first_ref);
	while (runs->backlog_count < 2 * runs->run_count + 2)
		lm_backlog_init(&runs->backlogs[runs->backlog_count++]);
	lm_parallel_for(runs->run_count, threads, parse_ahead, runs);
	return true;
}

void lm_json_runs_deinit(struct lm_json_runs *runs)
{
	for (unsigned i = 0; runs->decoders && i < runs->source->options.threads; i++)
		lm_json_decoder_deinit(&runs->decoders[i]);
	for (size_t i = 0; i < runs->backlog_count; i++)
		lm_backlog_deinit(&runs->backlogs[i]);
	free(runs->decoders);
	free(runs->runs);
	free(runs->backlogs);
	*runs = (struct lm_json_runs){ 0 };
}

/* Throws away the runs that began before `at`, and returns the next one or NULL. */
static const struct lm_json_run *next_run(struct lm_json_runs *runs, const char *at)
{
	for (; runs->next_run < runs->run_count; runs->next_run++) {
		const struct lm_json_run *run = &runs->runs[runs->next_run];
		if (run->start && run->start >= at)
			return run;
		struct lm_backlog *backlog = backlog_of(runs, runs->next_run);
		lm_backlog_deinit(backlog);
		lm_backlog_init(backlog);
	}
	return NULL;
}

static void add_tally(struct lm_json_tally *sum, const struct lm_json_tally *more)
{
	sum->untimed += more->untimed;
	sum->incomplete += more->incomplete;
	sum->bad_times += more->bad_times;
	sum->other_phases += more->other_phases;
	sum->has_complete |= more->has_complete;
	sum->has_begins |= more->has_begins;
	sum->has_unsettled_ids |= more->has_unsettled_ids;
	sum->has_syncs |= more->has_syncs;
	sum->has_profiles |= more->has_profiles;
	sum->has_events |= more->has_events;
	sum->has_early_times |= more->has_early_times;
	sum->has_negative_times |= more->has_negative_times;
	if (more->first)
		sum->first = sum->first ? LM_MIN(sum->first, more->first) : more->first;
	sum->last = LM_MAX(sum->last, more->last);
}

struct lm_json_decoder *lm_json_runs_decoder(struct lm_json_runs *runs)
{
	runs->decoders->emitter = &backlog_before(runs, runs->next_run)->emitter;
	runs->decoders->tally = &runs->tally;
	return runs->decoders;
}

/* The first ']' that follows an object and comes before a key or the document's end. */
static const char *guess_list_end(struct lm_json json)
{
	while ((json.at = memchr(json.at, '}', (size_t)(json.end - json.at)))) {
		json.at++;
		lm_json_take(&json, ',');
		if (!lm_json_take(&json, ']'))
			continue;
		const char *bracket = json.at - 1;
		if (lm_json_take(&json, ',') ? lm_json_peek(&json) == '"'
					     : !lm_json_peek(&json) || *json.at == '}')
			return bracket;
	}
	return json.end;
}

/* Goes on behind the invalid event at `start`. A stray quote may have swallowed the next one. */
static void recover(struct lm_json_runs *runs, struct lm_json *json, const char *start)
{
	if (!runs->faults++)
		runs->first_fault = *json;
	const char *next =
		runs->has_no_more ? NULL : guess_start(lm_span_between(start + 1, json->end), true);
	runs->has_no_more = !next;
	json->at = next ? next : guess_list_end(*json);
	json->fault = LM_JSON_FINE;
}

void lm_json_runs_take(struct lm_json_runs *runs, struct lm_json *json)
{
	while (!json->fault && seek_event(json)) {
		const struct lm_json_run *run = next_run(runs, json->at);
		if (run && run->start == json->at) {
			add_tally(&runs->tally, &run->tally);
			json->at = run->stop;
			runs->next_run++;
			continue;
		}
		const char *stop =
			parse(runs, lm_json_runs_decoder(runs), json, run ? run->start : json->end);
		if (json->fault >= LM_JSON_WANTS_KEY)
			recover(runs, json, stop);
	}
}

bool lm_json_runs_finish(struct lm_json_runs *runs)
{
	next_run(runs, lm_span_end(runs->bytes));
	bool failed = false;
	for (size_t i = 0; i < runs->backlog_count; i++) {
		lm_backlog_close(&runs->backlogs[i]);
		failed |= runs->backlogs[i].emitter.failed;
	}
	for (unsigned i = 0; i < runs->source->options.threads; i++)
		failed |= runs->decoders[i].scratch.failed || runs->decoders[i].label.failed;
	return !failed;
}
