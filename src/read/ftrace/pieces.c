#include "read/ftrace/pieces.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "read/ftrace/html_page.h"
#include "read/ftrace/line_decoder.h"
#include "read/ftrace/notices.h"

/* Its events stay in the cache until the sink has them. */
#define SMALL_PIECE ((size_t)512 << 10)
#define LARGE_PIECES_PER_THREAD 3
#define RELEASE_EVERY ((size_t)2 << 20)

/* A worker's state, and the piece that it is at. */
struct piece {
	struct lm_ftrace_decoder *decoder;
	struct lm_span text;
	struct lm_backlog *backlog;
	LM_VEC(struct lm_span) others; /* lines that are no events */
	size_t bad_lines;
	const char *first_bad_line, *long_line;

	/* Where it is streamed. */
	int64_t first_ts, last_ts;
	bool is_in_order, has_waking, has_wakeup;
};

struct pass {
	struct lm_ftrace_reader *reader;
	struct lm_sink *stream; /* NULL if events are kept */
	size_t piece_size, size;
	struct piece *pieces; /* by worker */
	/* The process dump's; then one per worker if they are streamed, else one per piece. */
	struct lm_backlog *backlogs;

	struct lm_span rest;
	size_t next_text, taken;

	struct lm_ftrace_notices notices;
	size_t done, events, bad_lines;
	const char *first_bad_line, *released;
	int64_t latest;
	bool has_events, has_waking, has_adopted;
	struct lm_error *err;
	int rc;
};

static size_t line_number(const struct lm_ftrace_reader *reader, const char *at)
{
	size_t number = 0;
	struct lm_span before = lm_span_between(lm_input_bytes(reader->input).at, at);
	for (; before.at; lm_span_split(&before, '\n'))
		number++;
	return number;
}

static bool take_piece(void *context, unsigned worker)
{
	struct pass *pass = context;
	while (!pass->rest.size && pass->next_text < pass->reader->texts.count)
		pass->rest = pass->reader->texts.items[pass->next_text++];
	if (!pass->rest.size)
		return false;
	const char *start = pass->rest.at;
	pass->rest = lm_span_after(pass->rest, LM_MIN(pass->piece_size, pass->rest.size));
	lm_ftrace_take_line(&pass->rest);
	pass->pieces[worker].text = lm_span_between(start, pass->rest.at);
	pass->pieces[worker].backlog = &pass->backlogs[1 + (pass->stream ? worker : pass->taken++)];
	return true;
}

static void decode_line(const struct lm_ftrace_reader *reader, struct lm_span line,
			lm_args_ref args, struct piece *piece)
{
	bool is_doubtful = line.at == reader->doubtful.at;
	enum lm_line_result result = lm_ftrace_decode(piece->decoder, line, args, is_doubtful);
	if (result == LM_LINE_NO_EVENT && line.size)
		piece->backlog->emitter.failed |= !lm_vec_append(&piece->others, line);
	else if (result == LM_LINE_LACKS_FIELDS && !is_doubtful && !piece->bad_lines++)
		piece->first_bad_line = line.at;
}

static void survey(struct piece *piece)
{
	int64_t first = INT64_MAX, last = INT64_MIN;
	bool is_in_order = true, has_waking = false, has_wakeup = false;
	lm_backlogs_for_each(event, piece->backlog, 1) {
		is_in_order &= event->ts >= last;
		first = LM_MIN(first, event->ts);
		last = event->ts;
		has_waking |= event->kind == LM_EVENT_WAKING;
		has_wakeup |= event->kind == LM_EVENT_WAKEUP;
	}
	piece->first_ts = first;
	piece->last_ts = last;
	piece->is_in_order = is_in_order;
	piece->has_waking = has_waking;
	piece->has_wakeup = has_wakeup;
}

static void decode_piece(void *context, unsigned worker)
{
	struct pass *pass = context;
	const struct lm_ftrace_reader *reader = pass->reader;
	struct piece *piece = &pass->pieces[worker];
	struct lm_emitter *emitter = &piece->backlog->emitter;
	piece->decoder = piece->decoder ? piece->decoder : lm_ftrace_decoder_create(reader->source);
	emitter->failed |= !piece->decoder;
	if (!piece->decoder)
		return;
	lm_ftrace_decoder_aim(piece->decoder, emitter, lm_span_end(lm_input_bytes(reader->input)));

	const char *released = piece->text.at, *base = lm_input_bytes(reader->input).at;
	for (struct lm_span rest = piece->text; rest.size && !emitter->failed;) {
		struct lm_span line = lm_ftrace_take_line(&rest);
		if (line.size > LM_LONGEST_LINE) {
			piece->long_line = line.at;
			break;
		}
		decode_line(reader, line, reader->base.first_ref + (size_t)(line.at - base), piece);
		if ((size_t)(rest.at - released) >= RELEASE_EVERY) {
			lm_input_release(reader->input, lm_span_between(released, rest.at));
			released = rest.at;
		}
	}
	lm_backlog_close(piece->backlog);
	if (pass->stream)
		survey(piece);
}

/* Whether sched_wakeup stands in for sched_waking is a guess too, until the end. */
static int stream_piece(struct pass *pass, const struct piece *piece)
{
	if (!piece->is_in_order || piece->first_ts < pass->latest ||
	    (piece->has_waking && pass->has_adopted))
		return pass->reader->was_streamed ? lm_fail(pass->err, LM_EINPUT,
							    "%s: changed while it was being read",
							    lm_input_name(pass->reader->input))
						  : LM_ERESTART;
	pass->latest = LM_MAX(pass->latest, piece->last_ts);
	pass->has_waking |= piece->has_waking;
	if (piece->has_wakeup && !pass->has_waking) {
		lm_kernel_adopt_wakeups(piece->backlog, 1);
		pass->has_adopted = true;
	}
	int rc = 0;
	lm_vec_for_each(const struct lm_backlog_chunk, chunk, &piece->backlog->chunks) {
		pass->events += chunk->count;
		if (!rc)
			rc = pass->stream->consume(pass->stream, chunk->events, chunk->count,
						   pass->err);
	}
	pass->stream->expected =
		(uint64_t)((double)pass->events / (double)pass->done * (double)pass->size);
	lm_backlog_rewind(piece->backlog);
	return rc;
}

static void count_bad_lines(struct pass *pass, const char *first, size_t count)
{
	if (count && (!pass->bad_lines || first < pass->first_bad_line))
		pass->first_bad_line = first;
	pass->bad_lines += count;
}

static bool commit_piece(void *context, unsigned worker)
{
	struct pass *pass = context;
	const struct lm_ftrace_reader *reader = pass->reader;
	struct piece *piece = &pass->pieces[worker];
	lm_vec_for_each(const struct lm_span, line, &piece->others)
		count_bad_lines(pass, line->at,
				!lm_ftrace_notice(&pass->notices, *line) &&
					line->at != reader->doubtful.at);
	count_bad_lines(pass, piece->first_bad_line, piece->bad_lines);
	piece->others.count = piece->bad_lines = 0;
	pass->has_events |= piece->backlog->chunks.count > 0;
	pass->done += piece->text.size;

	if (piece->long_line)
		pass->rc = lm_fail(pass->err, LM_EINPUT,
				   "%s:%zu: the line is longer than the limit of %zu MiB",
				   lm_input_name(reader->input),
				   line_number(reader, piece->long_line), LM_LONGEST_LINE >> 20);
	else if (piece->backlog->emitter.failed)
		pass->rc = lm_fail_memory(pass->err);
	else if (pass->stream)
		pass->rc = stream_piece(pass, piece);

	const char *end = lm_span_end(piece->text);
	if ((size_t)(end - pass->released) >= RELEASE_EVERY) {
		lm_input_release(reader->input, lm_span_between(pass->released, end));
		pass->released = end;
		lm_source_progress(reader->source, (double)pass->done / (double)pass->size);
	}
	return !pass->rc;
}

static int report_bad_lines(const struct pass *pass)
{
	const struct lm_ftrace_reader *reader = pass->reader;
	if (!pass->bad_lines)
		return 0;
	size_t first = line_number(reader, pass->first_bad_line);
	if (!pass->has_events)
		return lm_fail(pass->err, LM_EINPUT,
			       "%s:%zu: neither this line nor any other is an event of the form "
			       "'task-tid [cpu] seconds.fraction: event: fields'; "
			       "clocks that count cycles are not read",
			       lm_input_name(reader->input), first);
	lm_stats_add(&reader->source->stats, LM_STAT_BAD_LINES, (int32_t)LM_MIN(first, INT32_MAX),
		     (int64_t)pass->bad_lines);
	return 0;
}

static int decode_pieces(struct pass *pass, unsigned workers)
{
	static const struct lm_pipeline stages = { take_piece, decode_piece, commit_piece };
	const struct lm_ftrace_reader *reader = pass->reader;
	pass->released = lm_input_bytes(reader->input).at;
	pass->notices =
		(struct lm_ftrace_notices){ lm_input_bytes(reader->input), &reader->source->stats };
	lm_parallel_pipeline(&stages, workers, pass);
	bool is_kept = lm_ftrace_notices_finish(&pass->notices);
	for (struct piece *piece = pass->pieces; piece < pass->pieces + workers; piece++) {
		lm_ftrace_decoder_destroy(piece->decoder);
		lm_vec_deinit(&piece->others);
		is_kept &= !piece->backlog || !piece->backlog->emitter.failed;
	}
	if (pass->rc)
		return pass->rc;
	return is_kept ? report_bad_lines(pass) : lm_fail_memory(pass->err);
}

int lm_ftrace_read(struct lm_reader *base, struct lm_sink *sink, struct lm_error *err)
{
	struct lm_ftrace_reader *reader = (struct lm_ftrace_reader *)base;
	struct pass pass = { reader, sink->may_restart || reader->was_streamed ? sink : NULL,
			     SMALL_PIECE, .err = err };
	lm_vec_for_each(const struct lm_span, text, &reader->texts)
		pass.size += text->size;
	unsigned workers =
		(unsigned)LM_MIN(reader->source->options.threads, pass.size / SMALL_PIECE + 1);
	if (!pass.stream)
		pass.piece_size =
			LM_MAX(pass.size / workers / LARGE_PIECES_PER_THREAD, SMALL_PIECE);
	size_t count =
		1 + (pass.stream ? workers : pass.size / pass.piece_size + reader->texts.count);
	pass.pieces = calloc(workers, sizeof(*pass.pieces));
	pass.backlogs = pass.pieces ? calloc(count, sizeof(*pass.backlogs)) : NULL;
	if (!pass.backlogs) {
		free(pass.pieces);
		return lm_fail_memory(err);
	}

	for (size_t i = 0; i < count; i++)
		lm_backlog_init(&pass.backlogs[i]);
	lm_page_emit_process_dump(reader->process_dump, reader->source->strings,
				  &pass.backlogs->emitter);
	int rc = pass.stream ? lm_backlog_deliver(pass.backlogs, 1, sink, err) : 0;
	if (!rc)
		rc = decode_pieces(&pass, workers);
	if (!rc && !pass.stream) {
		lm_kernel_adopt_wakeups(pass.backlogs, count);
		lm_backlog_presort(pass.backlogs, count, workers);
		rc = lm_backlog_deliver(pass.backlogs, count, sink, err);
	}
	reader->was_streamed |= !rc && pass.stream;

	for (size_t i = 0; i < count; i++)
		lm_backlog_deinit(&pass.backlogs[i]);
	free(pass.backlogs);
	free(pass.pieces);
	return rc;
}
