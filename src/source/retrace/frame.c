#include "source/retrace/frame.h"

#include <strings.h>

static bool is_word(struct lm_span text, const char *word)
{
	return text.size == strlen(word) && strncasecmp(text.at, word, text.size) == 0;
}

/* A file may be a library's coordinate, with colons of its own. */
static int32_t take_line(struct lm_span *position)
{
	const char *colon = position->size ? memrchr(position->at, ':', position->size) : NULL;
	int64_t line;
	if (!colon || !lm_span_to_int(lm_span_between(colon + 1, lm_span_end(*position)), &line))
		return -1;
	*position = lm_span_between(position->at, colon);
	return line >= LM_LINE_NATIVE && line <= INT32_MAX ? (int32_t)line : -1;
}

bool lm_java_frame_init(struct lm_java_frame *frame, struct lm_span symbol, struct lm_span position,
			struct lm_arena *arena)
{
	bool is_native = is_word(position, "Native method");
	frame->line = is_native ? LM_LINE_NATIVE : take_line(&position);
	bool has_file = position.size && !is_native && !is_word(position, "Unknown Source") &&
			!is_word(position, "unavailable") && !is_word(position, "null");
	frame->symbol = lm_arena_copy(arena, symbol);
	frame->file = has_file ? lm_arena_copy(arena, position) : NULL;
	return frame->symbol && (frame->file || !has_file);
}

struct lm_span lm_java_class(struct lm_span symbol)
{
	const char *dot = symbol.size ? memrchr(symbol.at, '.', symbol.size) : NULL;
	return lm_span_between(symbol.at, dot ? dot : symbol.at);
}

struct lm_span lm_java_method(struct lm_span symbol)
{
	const char *dot = symbol.size ? memrchr(symbol.at, '.', symbol.size) : NULL;
	return dot ? lm_span_between(dot + 1, lm_span_end(symbol)) : symbol;
}

struct lm_span lm_java_short_name(struct lm_span symbol)
{
	struct lm_span package = lm_java_class(lm_java_class(symbol));
	return lm_span_after(symbol, package.size ? package.size + 1 : 0);
}
