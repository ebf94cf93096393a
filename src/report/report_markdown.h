/* report_markdown.h - a report for people, made from its JSON document and nothing else.
 *
 * Missing or mistyped keys read as unknown values, so any document is safe to render.
 */
#ifndef LM_REPORT_MARKDOWN_H
#define LM_REPORT_MARKDOWN_H

#include "report/page.h"

/* All of report.md. */
void lm_report_render(const json_t *report, const struct lm_page *page);

/* Its pieces: data loss and other warnings; process, window, budget, startup and device. */
void lm_report_render_warnings(const json_t *report, const struct lm_page *page);
void lm_report_render_header(const json_t *report, const struct lm_page *page);

/* Smaller pieces, for other views of the same parts. */
void lm_report_render_losses(const json_t *losses, bool names_traces, const struct lm_page *page);
void lm_report_put_process(struct lm_buf *text, const json_t *process);

/* The first `most` of a detector's rows, or of the markers, and a count of the rest. */
void lm_report_render_rows(const json_t *rows, size_t most, const struct lm_page *page);

#endif
