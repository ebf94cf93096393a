/* The text is cut into pieces at line ends, and the pieces are decoded side by side. */
#include "read/ftrace/ftrace.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "read/ftrace/decode.h"
#include "read/ftrace/fields.h"
#include "read/ftrace/notices.h"
#include "read/ftrace/page.h"
#include "read/ftrace/syncs.h"
#include "read/json/json.h"

/* How much may precede the first event: a header, a title, a shell's prompt. */
#define LONGEST_PREAMBLE ((size_t)64 << 10)
#define SMALLEST_PIECE ((size_t)1 << 20)
#define PIECES_PER_THREAD 3
#define RELEASE_EVERY ((size_t)2 << 20)

struct reader {
	struct lm_reader base;
	struct lm_source *source;
	const struct lm_input *input;
	LM_VEC(struct lm_span) texts;
	struct lm_span process_dump;
	struct lm_span doubtful; /* a last line that may be cut short */
};

struct piece {
	struct lm_span text;
	struct lm_ftrace_notices notices;
	size_t bad_lines;
	const char *first_bad_line, *long_line;
};

struct pass {
	struct reader *reader;
	LM_VEC(struct piece) pieces;
	struct lm_backlog *backlogs; /* the process dump's, then one per piece */
	struct lm_ftrace_decoder *decoders[LM_MOST_WORKERS];
};

/* Where the trace proper begins, or NULL: at the tracer's header or at the first event. */
static const char *find_start(struct lm_span text)
{
	text.size = LM_MIN(text.size, LONGEST_PREAMBLE);
	while (text.size) {
		struct lm_span line = lm_ftrace_take_line(&text);
		struct lm_ftrace_line parsed;
		if (memchr(line.at, '\0', line.size))
			break;
		if (lm_span_starts(lm_span_trim(line), "# tracer") ||
		    lm_span_starts(line, "cpus=") || lm_span_starts(line, "CPU:") ||
		    lm_ftrace_line_parse(line, &parsed))
			return line.at;
	}
	return NULL;
}

bool lm_ftrace_detect(struct lm_span bytes)
{
	return lm_page_detect(bytes) || find_start(bytes);
}

static size_t line_number(const struct reader *reader, const char *at)
{
	size_t number = 0;
	struct lm_span before = lm_span_between(lm_input_bytes(reader->input).at, at);
	for (; before.at; lm_span_split(&before, '\n'))
		number++;
	return number;
}

static void decode_line(struct reader *reader, struct lm_ftrace_decoder *decoder,
			struct lm_span line, struct piece *piece)
{
	bool is_doubtful = line.at == reader->doubtful.at;
	lm_args_ref args =
		reader->base.first_ref + (size_t)(line.at - lm_input_bytes(reader->input).at);
	enum lm_line_result result = lm_ftrace_decode(decoder, line, args, is_doubtful);
	bool is_read = result == LM_LINE_READ ||
		       (result == LM_LINE_NO_EVENT && lm_ftrace_notice(&piece->notices, line));
	if (!is_read && !is_doubtful && !piece->bad_lines++)
		piece->first_bad_line = line.at;
}

static void decode_piece(void *context, size_t job, unsigned worker)
{
	struct pass *pass = context;
	struct reader *reader = pass->reader;
	struct piece *piece = &pass->pieces.items[job];
	struct lm_emitter *emitter = &pass->backlogs[job + 1].emitter;
	if (!pass->decoders[worker])
		pass->decoders[worker] = lm_ftrace_decoder_create(reader->source);
	struct lm_ftrace_decoder *decoder = pass->decoders[worker];
	emitter->failed = !decoder;
	if (decoder)
		lm_ftrace_decoder_aim(decoder, emitter);
	piece->notices =
		(struct lm_ftrace_notices){ lm_input_bytes(reader->input), &reader->source->stats };

	const char *released = piece->text.at;
	for (struct lm_span rest = piece->text;
	     rest.size && !emitter->failed && !piece->long_line;) {
		struct lm_span line = lm_ftrace_take_line(&rest);
		if (line.size > LM_LONGEST_LINE)
			piece->long_line = line.at;
		else
			decode_line(reader, decoder, line, piece);
		if ((size_t)(rest.at - released) < RELEASE_EVERY && rest.size)
			continue;
		lm_input_release(reader->input, lm_span_between(released, rest.at));
		released = rest.at;
		double done = 1 - (double)rest.size / (double)piece->text.size;
		if (!worker)
			lm_source_progress(reader->source,
					   ((double)job + done) / (double)pass->pieces.count);
	}
	emitter->failed |= !lm_ftrace_notices_finish(&piece->notices);
}

static bool cut_pieces(struct pass *pass, struct lm_span text, unsigned threads)
{
	size_t wanted = LM_MAX(text.size / (threads * PIECES_PER_THREAD), SMALLEST_PIECE);
	while (text.size) {
		struct lm_span rest = lm_span_after(text, LM_MIN(wanted, text.size));
		lm_ftrace_take_line(&rest);
		if (!lm_vec_append(&pass->pieces,
				   (struct piece){ lm_span_between(text.at, rest.at) }))
			return false;
		text = rest;
	}
	return true;
}

static int report_lines(const struct pass *pass, struct lm_error *err)
{
	const struct reader *reader = pass->reader;
	struct piece all = { 0 };
	lm_vec_for_each(const struct piece, piece, &pass->pieces) {
		if (piece->long_line)
			return lm_fail(err, LM_EINPUT,
				       "%s:%zu: the line is longer than the limit of %zu MiB",
				       lm_input_name(reader->input),
				       line_number(reader, piece->long_line),
				       LM_LONGEST_LINE >> 20);
		if (!all.bad_lines)
			all.first_bad_line = piece->first_bad_line;
		all.bad_lines += piece->bad_lines;
	}
	if (!all.bad_lines)
		return 0;

	size_t first = line_number(reader, all.first_bad_line);
	bool has_events = false;
	for (size_t i = 0; i < pass->pieces.count; i++)
		has_events |= pass->backlogs[i + 1].chunks.count > 0;
	if (!has_events)
		return lm_fail(
			err, LM_EINPUT,
			"%s:%zu: neither this line nor any other is an event of the form "
			"'task-tid [cpu] seconds.fraction: event: fields'; the function_graph "
			"tracer and clocks that count cycles are not read",
			lm_input_name(reader->input), first);
	lm_stats_add(&reader->source->stats, LM_STAT_BAD_LINES, (int32_t)LM_MIN(first, INT32_MAX),
		     (int64_t)all.bad_lines);
	return 0;
}

static int read_text(struct lm_reader *base, struct lm_sink *sink, struct lm_error *err)
{
	struct reader *reader = (struct reader *)base;
	struct lm_source *source = reader->source;
	struct pass pass = { .reader = reader };
	bool has_pieces = true;
	lm_vec_for_each(const struct lm_span, text, &reader->texts)
		has_pieces &= cut_pieces(&pass, *text, source->options.threads);
	size_t count = pass.pieces.count + 1;
	pass.backlogs = has_pieces ? calloc(count, sizeof(*pass.backlogs)) : NULL;
	if (!pass.backlogs) {
		lm_vec_deinit(&pass.pieces);
		return lm_fail_memory(err);
	}

	for (size_t i = 0; i < count; i++)
		lm_backlog_init(&pass.backlogs[i]);
	lm_page_emit_process_dump(reader->process_dump, source->strings, &pass.backlogs[0].emitter);
	lm_parallel_for(pass.pieces.count, source->options.threads, decode_piece, &pass);
	for (unsigned i = 0; i < source->options.threads; i++)
		lm_ftrace_decoder_destroy(pass.decoders[i]);
	int rc = report_lines(&pass, err);
	if (!rc) {
		lm_kernel_adopt_wakeups(pass.backlogs, count);
		lm_backlog_presort(pass.backlogs, count, source->options.threads);
		rc = lm_backlog_deliver(pass.backlogs, count, sink, err);
	}

	for (size_t i = 0; i < count; i++)
		lm_backlog_deinit(&pass.backlogs[i]);
	free(pass.backlogs);
	lm_vec_deinit(&pass.pieces);
	return rc;
}

static void put_args(struct lm_reader *base, uint64_t place, struct lm_arg_list *out)
{
	const struct reader *reader = (const struct reader *)base;
	struct lm_span rest = lm_span_after(lm_input_bytes(reader->input), place);
	struct lm_ftrace_line line;
	if (lm_ftrace_line_parse(lm_ftrace_take_line(&rest), &line))
		lm_ftrace_put_args(&line, out);
}

static void put_clocks(struct lm_reader *base, struct lm_clock_offsets *out)
{
	const struct reader *reader = (const struct reader *)base;
	lm_vec_for_each(const struct lm_span, text, &reader->texts) {
		lm_ftrace_find_syncs(*text, reader->source->strings, out);
		lm_input_release(reader->input, *text);
	}
}

static void destroy(struct lm_reader *base)
{
	lm_vec_deinit(&((struct reader *)base)->texts);
	free(base);
}

/* Whether an earlier line ends in the word, or begins the section that the word ends. */
static bool is_whole_word(struct lm_span word, struct lm_span earlier)
{
	while (earlier.size && word.size > 1) {
		struct lm_span line = lm_ftrace_take_line(&earlier);
		const char *begin = lm_span_starts(word, " E|") ? lm_span_find(line, ": B|") : NULL;
		struct lm_span pid =
			begin ? lm_span_between(begin + strlen(": B|"), lm_span_end(line)) : line;
		if (begin &&
		    lm_span_equal(lm_span_split(&pid, '|'), lm_span_after(word, strlen(" E|"))))
			return true;
		if (line.size > word.size && line.at[0] != '#' &&
		    lm_span_equal(lm_span_after(line, line.size - word.size), word))
			return true;
	}
	return false;
}

/* A last line without a line end was either cut, or saved by an editor that drops the line end. */
static void judge_last_line(struct reader *reader, struct lm_span text)
{
	const char *end = lm_span_end(text);
	if (end[-1] == '\n' || end[-1] == '\r')
		return;
	text = lm_span_after(text, text.size - LM_MIN(text.size, LM_LONGEST_LINE));
	const char *newline = memrchr(text.at, '\n', text.size);
	struct lm_span last = lm_span_between(newline ? newline + 1 : text.at, end);
	const char *space = memrchr(last.at, ' ', last.size);
	if (space && is_whole_word(lm_span_between(space, end), lm_span_between(text.at, last.at)))
		return;
	reader->doubtful = last;
	lm_stats_count(&reader->source->stats, LM_STAT_TRUNCATED);
}

static void note_system(struct lm_source *source, struct lm_span text)
{
	while (lm_span_starts(text, "#")) {
		struct lm_span line = lm_ftrace_take_line(&text);
		if (lm_span_skip(&line, LM_UNAME_LINE))
			lm_kernel_note_system(source, line);
	}
}

static int add_text(struct reader *reader, struct lm_span block, bool is_whole,
		    struct lm_error *err)
{
	const char *start = find_start(block);
	if (!start) {
		lm_stats_add(&reader->source->stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX,
			     (int64_t)lm_span_trim(block).size);
		return 0;
	}
	struct lm_span text = lm_span_between(start, lm_span_end(block));
	note_system(reader->source, text);
	if (!is_whole)
		judge_last_line(reader, text);
	return lm_vec_append(&reader->texts, text) ? 0 : lm_fail_memory(err);
}

static int add_page(struct reader *reader, struct lm_span page, struct lm_error *err)
{
	if (lm_page_is_ours(page))
		return lm_fail(err, LM_EINPUT,
			       "%s: a page that lagmap wrote, which only a browser opens; give the "
			       "trace that it was made from",
			       lm_input_name(reader->input));
	int rc = 0;
	bool is_whole = true;
	size_t readers = reader->source->readers.count;
	for (struct lm_span block; !rc && lm_page_next_block(&page, &block, &is_whole);) {
		if (lm_page_is_process_dump(block))
			reader->process_dump = block;
		else if (lm_json_detect(block))
			rc = lm_json_trace_open(reader->source, reader->input, block, err);
		else
			rc = add_text(reader, block, is_whole, err);
	}
	if (!is_whole)
		lm_stats_set(&reader->source->stats, LM_STAT_TRUNCATED, LM_NO_INDEX, 1);
	if (!rc && !reader->texts.count && reader->source->readers.count == readers)
		rc = lm_fail(err, LM_EINPUT,
			     "%s: an HTML page with no ftrace text in it; if a download saved it "
			     "in place of the trace, fetch the raw file",
			     lm_input_name(reader->input));
	return rc;
}

int lm_ftrace_open(struct lm_source *source, const struct lm_input *input, struct lm_span bytes,
		   struct lm_error *err)
{
	struct reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return lm_fail_memory(err);
	reader->base =
		(struct lm_reader){ "ftrace", read_text, put_args, destroy, .clocks = put_clocks };
	reader->source = source;
	reader->input = input;
	int rc = lm_source_add_reader(source, &reader->base, err);
	if (rc)
		return rc;
	return lm_page_detect(bytes) ? add_page(reader, bytes, err)
				     : add_text(reader, bytes, false, err);
}
