/* report_markdown.h - a report for people, made from its JSON document and nothing else.
 *
 * Missing or mistyped keys read as unknown values, so any document is safe to render.
 */
#ifndef LM_REPORT_MARKDOWN_H
#define LM_REPORT_MARKDOWN_H

#include "render/text_page.h"

/* All of report.md. */
void lm_report_render(const json_t *report, const struct lm_page *page);

/* Its pieces: data loss and other warnings; process, window, budget, startup and device. */
void lm_report_render_warnings(const json_t *report, const struct lm_page *page);
void lm_report_render_header(const json_t *report, const struct lm_page *page);

/* Smaller pieces, for other views of the same parts. */
void lm_report_render_losses(const json_t *losses, bool names_traces, const struct lm_page *page);
void lm_report_put_process(struct lm_buf *text, const json_t *process);

/* The first `most` rows under a heading, and a count of the rest. For markers, returns whether
 * there was anything to show. */
void lm_report_render_findings(const json_t *report, const json_t *detector, size_t most,
			       const struct lm_page *page);
bool lm_report_render_markers(const json_t *report, size_t most, const struct lm_page *page);

/* A new array of the report's detectors, by the time that their rows add up to, largest first. NULL
 * when out of memory. */
json_t *lm_detectors_by_time(const json_t *report);

#endif
