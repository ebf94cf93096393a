/* ftrace.c - finding the text in a file or a page. */
#include <stdlib.h>

#include "read/formats.h"
#include "read/ftrace/fields.h"
#include "read/ftrace/html_page.h"
#include "read/ftrace/pieces.h"
#include "read/ftrace/syncs.h"
#include "read/kernel.h"

/* How much may precede the first event: a header, a title, a shell's prompt. */
#define LONGEST_PREAMBLE ((size_t)64 << 10)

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

/* Whether a tracer header or an event line comes early in the bytes, or they are an HTML page. */
bool lm_ftrace_detect(struct lm_span bytes)
{
	return lm_page_detect(bytes) || find_start(bytes);
}

static void put_args(struct lm_reader *base, uint64_t place, struct lm_arg_list *out)
{
	const struct lm_ftrace_reader *reader = (const struct lm_ftrace_reader *)base;
	struct lm_span rest = lm_span_after(lm_input_bytes(reader->input), place);
	struct lm_ftrace_line line;
	if (lm_ftrace_line_parse(lm_ftrace_take_line(&rest), &line))
		lm_ftrace_put_args(&line, out);
}

static struct lm_span field_bytes(const struct lm_reader *base, uint64_t place)
{
	const struct lm_ftrace_reader *reader = (const struct lm_ftrace_reader *)base;
	struct lm_span rest = lm_span_after(lm_input_bytes(reader->input), place);
	struct lm_ftrace_line line;
	return lm_ftrace_line_split(lm_ftrace_take_line(&rest), &line) ? line.what
								       : (struct lm_span){ 0 };
}

static void put_clocks(struct lm_reader *base, struct lm_clock_offsets *out)
{
	const struct lm_ftrace_reader *reader = (const struct lm_ftrace_reader *)base;
	lm_vec_for_each(const struct lm_span, text, &reader->texts) {
		lm_ftrace_find_syncs(*text, reader->source->strings, out);
		lm_input_release(reader->input, *text);
	}
}

static void destroy(struct lm_reader *base)
{
	lm_vec_deinit(&((struct lm_ftrace_reader *)base)->texts);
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
static void judge_last_line(struct lm_ftrace_reader *reader, struct lm_span text)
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

static int add_text(struct lm_ftrace_reader *reader, struct lm_span block, bool is_whole,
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

static int add_page(struct lm_ftrace_reader *reader, struct lm_span page, struct lm_error *err)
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
	struct lm_ftrace_reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return lm_fail_memory(err);
	reader->base = (struct lm_reader){ "ftrace",
					   lm_ftrace_read,
					   put_args,
					   destroy,
					   .field_bytes = field_bytes,
					   .clocks = put_clocks };
	reader->source = source;
	reader->input = input;
	int rc = lm_source_add_reader(source, &reader->base, err);
	if (rc)
		return rc;
	return lm_page_detect(bytes) ? add_page(reader, bytes, err)
				     : add_text(reader, bytes, false, err);
}
