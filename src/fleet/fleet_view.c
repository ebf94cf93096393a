/* fleet_view.c - a fleet's summary for people: as text, as Markdown, and as a page with no script.
 *
 * All three are the same headings, lines and tables.
 */
#include <math.h>

#include "base/embedded.h"
#include "base/escape.h"
#include "fleet/fleet.h"
#include "page/html.h"
#include "report/why_words.h"

#define ROWS_SHOWN 10

struct sheet {
	const struct lm_page *page;
	bool is_html;
	size_t most; /* rows of a table */
	struct lm_buf text;
};

static void put_element(struct lm_buf *out, const char *tag, const char *class, struct lm_span text)
{
	lm_buf_printf(out, "<%s class=\"%s\">", tag, class);
	lm_escape_html(out, text);
	lm_buf_printf(out, "</%s>", tag);
}

/* These take the sheet's text. A level of 0 is a paragraph. */
static void put_block(struct sheet *sheet, int level)
{
	if (sheet->is_html)
		put_element(sheet->page->out, level ? "h2" : "p", "", lm_buf_span(&sheet->text));
	else if (level)
		lm_page_heading(sheet->page, level, "%s", lm_buf_text(&sheet->text));
	else
		lm_page_paragraph(sheet->page, "%s", lm_buf_text(&sheet->text));
	sheet->text.size = 0;
}

__attribute__((format(printf, 3, 4))) static void say(struct sheet *sheet, int level,
						      const char *format, ...)
{
	va_list given;
	va_start(given, format);
	lm_buf_vprintf(&sheet->text, format, given);
	va_end(given);
	put_block(sheet, level);
}

static void put_html_grid(const struct lm_grid *grid, struct lm_buf *out)
{
	size_t columns = grid->columns.count;
	out->failed |= grid->text.failed;
	lm_buf_puts(out, "<table>");
	for (size_t i = 0, start = 0; i < grid->cell_ends.count && !out->failed; i++) {
		struct lm_span cell = { lm_buf_span(&grid->text).at + start,
					grid->cell_ends.items[i] - start };
		start += cell.size;
		lm_buf_puts(out, i % columns ? "" : "\n<tr>");
		put_element(out, i < columns ? "th" : "td",
			    grid->columns.items[i % columns].align == LM_ALIGN_RIGHT ? "number"
			    : lm_span_is(cell, "regressed")			     ? "bad"
			    : lm_span_is(cell, "improved")			     ? "good"
										     : "",
			    cell);
	}
	lm_buf_puts(out, "</table>\n");
}

/* `titles` are joined by commas; one that begins with a space is of numbers. */
static void put_table(struct sheet *sheet, const json_t *rows, size_t count, const char *titles,
		      void (*put_row)(struct lm_grid *grid, const json_t *row, struct lm_buf *text))
{
	struct lm_grid grid = { 0 };
	for (struct lm_span rest = lm_span_of(titles); rest.at; sheet->text.size = 0) {
		bool is_number = lm_span_skip(&rest, " ");
		lm_buf_append(&sheet->text, lm_span_split(&rest, ','));
		lm_grid_column(&grid, lm_buf_text(&sheet->text),
			       is_number ? LM_ALIGN_RIGHT : LM_ALIGN_LEFT, 0);
	}
	for (size_t i = 0; i < LM_MIN(count, sheet->most); i++)
		put_row(&grid, json_array_get(rows, i), &sheet->text);
	if (sheet->is_html)
		put_html_grid(&grid, sheet->page->out);
	else
		lm_page_grid(sheet->page, &grid);
	if (count > sheet->most)
		say(sheet, 0, "… and %zu more", count - sheet->most);
	lm_grid_deinit(&grid);
}

static void put_time(struct lm_grid *grid, double ms, struct lm_buf *text)
{
	lm_put_duration(text, ms);
	lm_page_cell(grid, text);
}

/* With the row's own section, and no detail that only its example has. */
static void put_words(struct lm_buf *text, const json_t *cause)
{
	json_t *brief = lm_json_copy(cause);
	lm_json_set(&brief, "stack", json_pack("[s*]", lm_json_text_at(cause, "section")));
	json_object_del(brief, "detail");
	if (json_object_get(cause, "functions")) /* whose shares are of the example */
		lm_json_set(
			&brief, "ms",
			lm_json_number(lm_json_number_at(json_object_get(cause, "example"), "ms")));
	text->failed |= cause && !brief;
	if (cause && brief)
		lm_put_cause(text, brief, NULL);
	json_decref(brief);
}

static void put_figures(struct lm_grid *grid, const json_t *row, struct lm_buf *text)
{
	put_time(grid, lm_json_number_at(row, "ms"), text);
	lm_grid_printf(grid, "%.0f (%.3g%%)", lm_json_number_at(row, "traces"),
		       lm_json_number_at(row, "traces_pct"));
	put_time(grid, lm_json_number_at(row, "p50_ms"), text);
	put_time(grid, lm_json_number_at(row, "p90_ms"), text);
	put_time(grid, lm_json_number_at(row, "p99_ms"), text);
}

static void put_best(struct lm_buf *text, const json_t *row, size_t most)
{
	const json_t *best = json_object_get(row, "best");
	for (size_t i = 0; i < LM_MIN(json_array_size(best), most); i++) {
		lm_buf_printf(text, "%s%s (", i ? ", " : "",
			      lm_json_text_at(json_array_get(best, i), "trace"));
		lm_put_duration(text, lm_json_number_at(json_array_get(best, i), "ms"));
		lm_buf_putc(text, ')');
	}
}

static void put_way(struct lm_buf *text, const json_t *cause)
{
	lm_put_way(text, cause, json_array_get(json_object_get(cause, "via"), 0));
}

static void put_below(struct lm_grid *grid, struct lm_buf *text)
{
	for (size_t i = 1; text->size && i < grid->columns.count; i++)
		lm_grid_cell(grid, NULL);
	if (text->size)
		lm_page_cell(grid, text);
}

static void put_cause(struct lm_grid *grid, const json_t *cause, struct lm_buf *text)
{
	put_figures(grid, cause, text);
	put_words(text, cause);
	lm_page_cell(grid, text);
	put_way(text, cause);
	put_below(grid, text);
	lm_buf_puts(text, "worst in ");
	put_best(text, cause, 1);
	put_below(grid, text);
}

static void put_wide_cause(struct lm_grid *grid, const json_t *cause, struct lm_buf *text)
{
	put_figures(grid, cause, text);
	put_words(text, cause);
	lm_page_cell(grid, text);
	put_way(text, cause);
	lm_page_cell(grid, text);
	put_best(text, cause, SIZE_MAX);
	lm_page_cell(grid, text);
}

static void put_finding(struct lm_grid *grid, const json_t *finding, struct lm_buf *text)
{
	put_figures(grid, finding, text);
	lm_grid_cell(grid, lm_json_text_at(finding, "detector"));
	const char *key;
	const json_t *value;
	json_object_foreach(json_object_get(finding, "row"), key, value)
		if (json_is_string(value))
			lm_buf_printf(text, "%s%s", text->size ? " · " : "",
				      json_string_value(value));
	lm_page_cell(grid, text);
	put_best(text, finding, 1);
	lm_page_cell(grid, text);
}

static void put_group(struct lm_grid *grid, const json_t *group, struct lm_buf *text)
{
	double traces = lm_json_number_at(group, "traces");
	lm_grid_cell(grid, lm_json_text_at(group, "name"));
	lm_grid_printf(grid, "%.0f", traces);
	lm_grid_printf(grid, "%.0f", lm_json_number_at(group, "slow_traces"));
	put_time(grid, lm_json_number_at(group, "ms") / traces, text);
	put_words(text, json_array_get(json_object_get(group, "causes"), 0));
	lm_page_cell(grid, text);
}

static void put_move(struct lm_grid *grid, const json_t *row, struct lm_buf *text)
{
	const json_t *before = json_object_get(row, "before"),
		     *after = json_object_get(row, "after");
	double p = lm_json_number_at(row, "p");
	lm_grid_cell(grid, lm_json_text_at(row, "verdict"));
	lm_grid_printf(grid, "%+.2f ms", lm_json_number_at(row, "delta_ms"));
	lm_grid_printf(grid, "%.2f → %.2f ms", lm_json_number_at(before, "mean_ms"),
		       lm_json_number_at(after, "mean_ms"));
	lm_grid_printf(grid, "%.3g%% → %.3g%%", lm_json_number_at(before, "traces_pct"),
		       lm_json_number_at(after, "traces_pct"));
	lm_grid_printf(grid, isnan(p) ? "—" : "%.3f", p);
	if (json_object_get(row, "kind"))
		put_words(text, row);
	else
		lm_buf_puts(text, "all causes together");
	if (json_object_get(row, "stands_in"))
		lm_buf_puts(text, " (in traces without episodes)");
	lm_page_cell(grid, text);
}

static void put_failure(struct lm_grid *grid, const json_t *row, struct lm_buf *text)
{
	(void)text;
	lm_grid_cell(grid, lm_json_text_at(row, "trace"));
	lm_grid_cell(grid, lm_json_text_at(row, "error"));
}

static void put_comparison(struct sheet *sheet, const json_t *comparison)
{
	const json_t *gate = json_object_get(comparison, "gate"), *cause;
	const char *reason = lm_json_text_at(gate, "reason");
	json_t *rows = json_pack("[O]", json_object_get(comparison, "total"));
	size_t i, regressed = 0, improved = 0;
	json_array_foreach(json_object_get(comparison, "causes"), i, cause) {
		const char *verdict = lm_json_text_at(cause, "verdict");
		regressed += lm_same_text(verdict, "regressed");
		improved += lm_same_text(verdict, "improved");
		if (regressed + improved > i || (reason && !lm_same_text(verdict, "steady")))
			lm_json_push(&rows, json_incref((json_t *)cause));
	}
	lm_buf_printf(&sheet->text, "From %s to %s: ",
		      lm_json_text_at(json_object_get(comparison, "before"), "name"),
		      lm_json_text_at(json_object_get(comparison, "after"), "name"));
	if (reason)
		say(sheet, 2, "this cannot be judged, since %s", reason);
	else if (regressed || improved)
		say(sheet, 2, "%zu cause%s grew and %zu shrank", regressed,
		    regressed == 1 ? "" : "s", improved);
	else
		say(sheet, 2, "no one cause moved by more than chance explains");
	sheet->text.failed |= !rows;
	put_table(sheet, rows, json_array_size(rows),
		  "Verdict, Per trace, Mean, Traces hit, p,Cause", put_move);
	json_decref(rows);
}

static void put_headline(struct sheet *sheet, const json_t *document)
{
	const json_t *processes = json_object_get(document, "processes");
	const char *process = lm_json_text_at(json_array_get(processes, 0), "name");
	double traces = lm_json_number_at(document, "traces"),
	       slow = lm_json_number_at(document, "slow_traces"),
	       failed = lm_json_number_at(document, "failed_count");
	lm_buf_printf(&sheet->text, "%.0f trace%s of %s%s", traces, traces == 1 ? "" : "s",
		      process ? process : LM_UNNAMED,
		      json_array_size(processes) > 1 ? " and other processes" : "");
	if (failed)
		lm_buf_printf(&sheet->text, ", and %.0f that failed", failed);
	put_block(sheet, 1);
	if (!slow) {
		say(sheet, 0, "No trace has an episode, or a section on its main thread.");
		return;
	}
	lm_buf_printf(&sheet->text,
		      json_is_true(json_object_get(document, "stands_in"))
			      ? "Nothing stood out as slow. The longest sections of %.0f took "
			      : "Somebody waited in %.0f of them, for ",
		      slow);
	lm_put_duration(&sheet->text, lm_json_number_at(document, "ms"));
	say(sheet, 0, " in all.");
}

static void put_unavailable(struct sheet *sheet, const json_t *detectors)
{
	const json_t *each;
	size_t i;
	json_array_foreach(detectors, i, each)
		lm_buf_printf(&sheet->text, "%s%s (%.0f)",
			      i ? ", " : "Could not look, and in how many traces: ",
			      lm_json_text_at(each, "detector"), lm_json_number_at(each, "traces"));
	if (i)
		put_block(sheet, 0);
}

static void put_document(struct sheet *sheet, const json_t *document)
{
	const json_t *causes = json_object_get(document, "causes"),
		     *groups = json_object_get(document, "groups"),
		     *findings = json_object_get(document, "findings"),
		     *failed = json_object_get(document, "failed"), *warning;
	bool is_wide = sheet->is_html || sheet->page->is_markdown;
	put_headline(sheet, document);
	size_t i;
	/* A terminal has had them on standard error. */
	json_array_foreach(json_object_get(document, "warnings"), i, warning)
		if (is_wide)
			say(sheet, 0, "Warning: %s", lm_json_text_at(warning, "text"));
	if (json_is_object(json_object_get(document, "comparison")))
		put_comparison(sheet, json_object_get(document, "comparison"));
	if (json_array_size(causes)) {
		say(sheet, 2, "Causes, by time lost");
		put_table(sheet, causes, json_array_size(causes),
			  is_wide ? " Lost, Traces, p50, p90, p99,Cause,Way,Worst in"
				  : " Lost, Traces, p50, p90, p99,Cause",
			  is_wide ? put_wide_cause : put_cause);
	}
	if (groups) {
		say(sheet, 2, "By %s", lm_json_text_at(document, "by"));
		put_table(sheet, groups, json_array_size(groups),
			  "Group, Traces, Slow, Per trace,Largest cause", put_group);
	}
	if (findings) {
		say(sheet, 2, "Findings");
		put_table(sheet, findings, json_array_size(findings),
			  " Time, Traces, p50, p90, p99,Detector,Where,Worst in", put_finding);
		put_unavailable(sheet, json_object_get(document, "unavailable"));
	}
	if (json_array_size(failed)) {
		say(sheet, 2, "Failed");
		put_table(sheet, failed, json_array_size(failed), "Trace,Why", put_failure);
	}
	sheet->page->out->failed |= sheet->text.failed;
	lm_buf_deinit(&sheet->text);
}

void lm_fleet_render(const json_t *document, const struct lm_page *page)
{
	put_document(&(struct sheet){ page, .most = ROWS_SHOWN }, document);
}

int lm_fleet_write_page(struct lm_reply *reply, const char *title, FILE *out, struct lm_error *err)
{
	(void)title;
	struct lm_buf html = { 0 };
	lm_buf_puts(&html, LM_HTML_OPENING
		    "<meta charset=\"utf-8\">\n"
		    "<meta name=\"viewport\" content=\"width=device-width\">\n"
		    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		    "style-src 'unsafe-inline'\">\n<title>lagmap fleet</title>\n<style>\n");
	for (const struct lm_embedded_file *file = lm_embedded_files; file->path; file++)
		if (strcmp(file->path, "viewer/base.css") == 0)
			lm_buf_append(&html, (struct lm_span){ file->text, file->size });
	lm_buf_puts(&html,
		    "main { max-width: 1400px; margin: 0 auto; padding: 0 24px 48px; }\n"
		    "h2 { margin: 24px 0 6px; font-size: 15px; }\n"
		    "h2:first-child { font-size: 20px; }\n"
		    "td { padding-block: 6px; vertical-align: top; overflow-wrap: anywhere; }\n"
		    ".bad { color: var(--bad); font-weight: 600; }\n"
		    ".good { color: var(--good); font-weight: 600; }\n"
		    "</style>\n<body>\n<main>");
	put_document(&(struct sheet){ &(struct lm_page){ .out = &html }, true, 200 },
		     reply->document);
	lm_buf_puts(&html, "</main>\n");
	int rc = html.failed ? lm_fail_memory(err) : 0;
	fwrite(lm_buf_span(&html).at, 1, html.size, out);
	lm_buf_deinit(&html);
	return rc;
}
