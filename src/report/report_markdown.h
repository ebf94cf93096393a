/* report_markdown.h - a report for people, made from its JSON document and nothing else.
 *
 * Missing or mistyped keys read as unknown values, so any document is safe to render.
 */
#ifndef LM_REPORT_MARKDOWN_H
#define LM_REPORT_MARKDOWN_H

#include <jansson.h>

#include "base/grid.h"

/* Markdown, or plain text for a terminal of some width (0: cut nothing). */
struct lm_page {
	struct lm_buf *out;
	bool is_markdown;
	size_t width;
};

/* All of report.md. */
void lm_report_render(const json_t *report, const struct lm_page *page);

/* Its pieces: data loss and other warnings; process, window, budget, startup and device. */
void lm_report_render_warnings(const json_t *report, const struct lm_page *page);
void lm_report_render_header(const json_t *report, const struct lm_page *page);

/* The first `most` of a detector's rows, or of the markers, and a count of the rest. */
void lm_report_render_rows(const json_t *rows, size_t most, const struct lm_page *page);

#endif
