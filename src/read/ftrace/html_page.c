#include "read/ftrace/html_page.h"

#include <strings.h>

#include "wire/systrace.h"

bool lm_page_detect(struct lm_span bytes)
{
	static const char *const openings[] = { "<!doctype html", "<html", "<head", "<!--" };
	bytes.size = LM_MIN(bytes.size, 256);
	bytes = lm_span_trim(bytes);
	for (size_t i = 0; i < LM_COUNT(openings); i++)
		if (bytes.size >= strlen(openings[i]) &&
		    strncasecmp(bytes.at, openings[i], strlen(openings[i])) == 0)
			return true;
	return false;
}

bool lm_page_is_ours(struct lm_span bytes)
{
	bytes.size = LM_MIN(bytes.size, 256);
	return lm_span_find(bytes, "data-generator=\"lagmap\"");
}

bool lm_page_next_block(struct lm_span *rest, struct lm_span *block, bool *is_whole)
{
	static const struct {
		const char *opening, *closing;
	} kinds[] = {
		{ "<script class=\"trace-data\" type=\"application/text\">", "</script>" },
		{ "var linuxPerfData = \"\\", "\\n\";" },
	};
	for (size_t i = 0; i < LM_COUNT(kinds); i++) {
		const char *opening = lm_span_find(*rest, kinds[i].opening);
		if (!opening)
			continue;
		*block = lm_span_between(opening + strlen(kinds[i].opening), lm_span_end(*rest));
		const char *closing = lm_span_find(*block, kinds[i].closing);
		/* A section's name may hold the closing tag, but then not at a line's start. */
		while (closing && !i && closing[-1] != ' ' && closing[-1] != '\n' &&
		       closing[-1] != '}' && closing[-1] != ']')
			closing = lm_span_find(lm_span_between(closing + 1, lm_span_end(*rest)),
					       kinds[i].closing);
		*is_whole = closing;
		*rest = lm_span_between(closing ? closing : lm_span_end(*rest), lm_span_end(*rest));
		*block = lm_span_between(block->at, rest->at);
		return true;
	}
	return false;
}

bool lm_page_is_process_dump(struct lm_span block)
{
	return lm_span_starts(lm_span_trim(block), "PROCESS DUMP");
}

static struct lm_span take_word(struct lm_span *rest)
{
	*rest = lm_span_trim(*rest);
	return lm_span_split(rest, ' ');
}

static bool take_id(struct lm_span *rest, int32_t *ret)
{
	uint64_t id;
	if (!lm_span_to_uint(take_word(rest), &id) || id > INT32_MAX)
		return false;
	*ret = (int32_t)id;
	return true;
}

/* Under "USER PID PPID VSZ RSS WCHAN PC S NAME COMM", or under "USER PID TID CMD". */
static void emit_row(struct lm_span row, bool is_thread, struct lm_strings *strings,
		     struct lm_emitter *emitter)
{
	int32_t pid, other;
	take_word(&row);
	if (!take_id(&row, &pid) || !take_id(&row, &other))
		return;
	struct lm_span name = lm_span_trim(row);
	for (int column = 4; !is_thread && column <= 9; column++)
		name = take_word(&row);
	if (!name.size || !row.size)
		return;

	struct lm_event *event = lm_emit(emitter);
	event->pid = pid;
	event->name = lm_intern(strings, name);
	if (is_thread) {
		event->kind = LM_EVENT_THREAD;
		event->tid = other;
		event->thread.rank = LM_RANK_GUESS;
	} else {
		event->kind = LM_EVENT_PROCESS;
		event->process.parent_pid = other;
		event->process.uid = -1;
		event->process.rank = LM_RANK_SYSTEM;
	}
}

void lm_page_emit_process_dump(struct lm_span block, struct lm_strings *strings,
			       struct lm_emitter *emitter)
{
	bool is_thread = false;
	while (block.size) {
		struct lm_span row = lm_ftrace_take_line(&block), words = row;
		if (lm_span_is(take_word(&words), "USER") && lm_span_is(take_word(&words), "PID"))
			is_thread = lm_span_is(take_word(&words), "TID");
		else
			emit_row(row, is_thread, strings, emitter);
	}
}
