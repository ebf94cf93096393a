#include "mcp/framer.h"

#define LONGEST_OUTLINE 4096

static void outline(struct lm_framer *framer, char c)
{
	size_t before = framer->depth;
	if (framer->is_escaped)
		framer->is_escaped = false;
	else if (c == '"')
		framer->is_in_string = !framer->is_in_string;
	else if (framer->is_in_string)
		framer->is_escaped = c == '\\';
	else if (c == '{' || c == '[')
		framer->depth++;
	else if ((c == '}' || c == ']') && framer->depth)
		framer->depth--;
	if (LM_MIN(before, framer->depth) <= 1 && framer->outline.size < LONGEST_OUTLINE)
		lm_buf_putc(&framer->outline, c);
}

bool lm_framer_take(struct lm_framer *framer, struct lm_span *bytes)
{
	struct lm_span part = lm_span_split(bytes, '\n');
	for (size_t i = 0; i < part.size; i++)
		outline(framer, part.at[i]);
	framer->is_too_long |= part.size > LM_LONGEST_MESSAGE - framer->line.size;
	if (!framer->is_too_long)
		lm_buf_append(&framer->line, part);
	return bytes->at;
}

void lm_framer_reset(struct lm_framer *framer)
{
	lm_buf_deinit(&framer->line);
	lm_buf_deinit(&framer->outline);
	*framer = (struct lm_framer){ 0 };
}
