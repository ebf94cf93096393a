/* dump_text.h - a file that holds thread dumps, as plain lines.
 *
 * What logs, editors, web pages and Markdown add to a dump is taken off here, so that the parsers
 * know one spelling. A zip's members follow each other, each under a title as a bug report's
 * sections are.
 */
#ifndef LM_DUMP_TEXT_H
#define LM_DUMP_TEXT_H

#include "base/error.h"
#include "base/vec.h"
#include "wire/buf.h"

/* Of the file, and of the text that it unpacks to. */
#define LM_DUMP_LIMIT (512u << 20)

struct lm_dump_text {
	const char *name; /* for messages */
	struct lm_buf bytes;
	LM_VEC(struct lm_span) lines; /* trimmed; none is empty */
};

struct lm_dump_lines {
	const struct lm_span *begin, *end;
};

/* "-" is standard input. Call deinit whatever the result. */
int lm_dump_text_init(struct lm_dump_text *text, const char *path, struct lm_error *err);

void lm_dump_text_deinit(struct lm_dump_text *text);

#endif
