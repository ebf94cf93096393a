#include "report/report_markdown.h"

#include <stdlib.h>

#include "analysis/findings.h"
#include "render/code_cell.h"
#include "report/report_causes.h"
#include "report/report_load.h"
#include "report/why_words.h"

#define MOST_ROWS 20
#define WIDEST_LOCATION 60
#define WIDEST_EVIDENCE 160
#define NARROWEST_EVIDENCE 16
#define USUAL_OTHER_COLUMNS 58

static size_t widest_code(const json_t *rows, size_t most, const struct lm_page *page)
{
	struct lm_buf cell = { 0 };
	size_t widest = 0;
	for (size_t i = 0; i < LM_MIN(json_array_size(rows), most); i++) {
		cell.size = 0;
		lm_code_cell_put(&cell, json_object_get(json_array_get(rows, i), "places"));
		widest = LM_MAX(widest, cell.size);
	}
	page->out->failed |= cell.failed;
	lm_buf_deinit(&cell);
	return widest;
}

/* On a terminal the evidence gives way to the code, whose line number comes last. */
static unsigned evidence_limit(size_t code, const struct lm_page *page)
{
	size_t spare = page->width - LM_MIN(page->width, code + USUAL_OTHER_COLUMNS);
	return code ? (unsigned)LM_MIN(LM_MAX(spare, NARROWEST_EVIDENCE), WIDEST_EVIDENCE)
		    : WIDEST_EVIDENCE;
}

/* Who kept the row waiting, then the detector's own words. */
static void put_evidence(struct lm_buf *text, const json_t *row, bool has_detail,
			 const json_t *process)
{
	const char *server = lm_json_text_at(row, "server"),
		   *method = lm_json_text_at(row, "method");
	const char *detail = has_detail ? lm_json_text_at(row, "detail") : NULL;
	if (server)
		lm_buf_printf(text, "%.0f ms in %s%s%s", lm_json_number_at(row, "server_ms"),
			      method ? method : "", method ? " of " : "", server);
	else if (json_is_object(json_object_get(row, "cause")))
		lm_put_wait(text, json_object_get(row, "cause"), process);
	lm_buf_puts(text, text->size && detail ? " · " : "");
	lm_buf_puts(text, detail);
}

/* Copies of the rows that are shown get their `evidence`. */
static json_t *with_evidence(const json_t *rows, size_t most, bool has_detail,
			     const json_t *process, bool *ret_is_mixed)
{
	json_t *copies = json_array();
	struct lm_buf text = { 0 };
	double running = 0, waiting = 0;
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = i < most ? lm_json_copy(json_array_get(rows, i)) : json_object();
		text.size = 0;
		put_evidence(&text, row, has_detail, process);
		lm_json_set(&row, "evidence",
			    text.size || text.failed ? lm_json_buf(&text) : json_null());
		running += json_number_value(json_object_get(row, "running_ms"));
		waiting += json_number_value(json_object_get(row, "waiting_ms"));
		lm_json_push(&copies, row);
	}
	lm_buf_deinit(&text);
	bool is_self = json_object_get(json_array_get(rows, 0), "self_ms");
	*ret_is_mixed = is_self ? running + waiting > 0 : running > 0 && waiting > 0;
	return copies;
}

static void render_rows(const json_t *report, const json_t *rows, size_t most, bool has_detail,
			const struct lm_page *page)
{
	bool is_split;
	json_t *shown = with_evidence(rows, most, has_detail, json_object_get(report, "process"),
				      &is_split);
	bool is_all_split = true, has_evidence = false;
	for (size_t i = 0; i < LM_MIN(json_array_size(rows), most); i++) {
		has_evidence |= lm_json_text_at(json_array_get(shown, i), "evidence") != NULL;
		is_all_split &=
			json_is_number(json_object_get(json_array_get(rows, i), "running_ms"));
	}
	const json_t *first = json_array_get(rows, 0);
	bool is_one_run = lm_json_is(first, "runs", "1/1");
	size_t code = widest_code(rows, most, page);
	const struct lm_field fields[] = {
		{ "Where", "location", LM_FIELD_TEXT, WIDEST_LOCATION },
		{ "Runs", "runs", LM_FIELD_COUNT, .is_hidden = is_one_run },
		{ "N", "count", LM_FIELD_COUNT },
		{ "Self ms", "self_ms", LM_FIELD_MS,
		  .is_hidden = !json_object_get(first, "self_ms") || (is_split && is_all_split) },
		{ "Ran ms", "running_ms", LM_FIELD_MS, .is_hidden = !is_split },
		{ "Waited ms", "waiting_ms", LM_FIELD_MS, .is_hidden = !is_split },
		{ "Total ms", "total_ms", LM_FIELD_MS },
		{ "Max ms", "max_ms", LM_FIELD_MS },
		{ "Evidence", "evidence", LM_FIELD_TEXT, evidence_limit(code, page),
		  !has_evidence },
		{ "Code", "places", LM_FIELD_PLACES, .is_hidden = !code },
		{ 0 },
	};
	lm_page_objects(page, shown, most, fields);
	page->out->failed |= !shown;
	json_decref(shown);
}

bool lm_report_render_markers(const json_t *report, size_t most, const struct lm_page *page)
{
	const json_t *markers = json_object_get(report, "markers");
	const json_t *absent = json_object_get(report, "markers_absent");
	if (json_array_size(markers) || json_array_size(absent))
		lm_page_heading(page, 2, "Markers");
	if (json_array_size(markers))
		render_rows(report, markers, most, true, page);
	if (!json_array_size(absent))
		return json_array_size(markers);
	struct lm_buf globs = { 0 };
	lm_put_list(&globs, absent, most);
	lm_page_paragraph(page, "Listed in the config, but not in the window: %s",
			  lm_buf_text(&globs));
	page->out->failed |= globs.failed;
	lm_buf_deinit(&globs);
	return true;
}

static struct lm_span member(const json_t *detector, const char *key)
{
	return lm_span_of(lm_json_text_at(detector, key));
}

void lm_report_render_findings(const json_t *report, const json_t *detector, size_t most,
			       const struct lm_page *page)
{
	lm_page_heading(page, 2, "%.*s: %.*s", LM_SPAN_ARG(member(detector, "name")),
			LM_SPAN_ARG(member(detector, "title")));
	/* That one's detail is the name of the main thread, in every row. */
	bool has_detail = !lm_span_is(member(detector, "name"), "main_thread_block");
	render_rows(report, json_object_get(detector, "rows"), most, has_detail, page);
	if (member(detector, "note").size)
		lm_page_paragraph(page, "Note: %.*s.", LM_SPAN_ARG(member(detector, "note")));
}

enum summary_line {
	LINE_CLEAN,
	LINE_BLIND,
	LINE_UNAVAILABLE,
	LINE_ADVICE,
	LINE_OFF,
	LINES,
};

/* LINES for one that fired, and for one of Android's on another platform, which nobody misses. */
static enum summary_line line_of(const json_t *detector)
{
	struct lm_span status = member(detector, "status");
	if (lm_span_is(status, "fired") || lm_span_is(member(detector, "missing"), LM_NOT_ANDROID))
		return LINES;
	return lm_span_is(status, "clean")	    ? LINE_CLEAN
	       : lm_span_is(status, "off")	    ? LINE_OFF
	       : lm_json_flag_at(detector, "blind") ? LINE_BLIND
						    : LINE_UNAVAILABLE;
}

/* The rest is of no use without it. */
static struct lm_span first_lack(const json_t *detector)
{
	struct lm_span lacks = member(detector, "missing");
	return lm_span_split(&lacks, ',');
}

/* Detectors that lack the same thing stand together, before that thing. */
static void put_unavailable(struct lm_buf *text, const json_t *detectors, size_t first)
{
	struct lm_span missing = first_lack(json_array_get(detectors, first));
	for (size_t i = 0; i < json_array_size(detectors); i++) {
		const json_t *other = json_array_get(detectors, i);
		if (line_of(other) != LINE_UNAVAILABLE ||
		    !lm_span_equal(first_lack(other), missing))
			continue;
		if (i < first)
			return;
		lm_buf_puts(text, i > first ? ", " : text->size ? "; " : "");
		lm_buf_append(text, member(other, "name"));
	}
	lm_buf_printf(text, " (%.*s)", LM_SPAN_ARG(missing));
}

/* Each step once. Those that say what to record share their verb. */
static void put_advice(struct lm_buf *sources, struct lm_buf *steps, const json_t *lack)
{
	for (struct lm_span rest = member(lack, "how_to_record"); rest.at;) {
		struct lm_span step = lm_span_trim(lm_span_split(&rest, ';'));
		lm_span_skip(&step, "or ");
		struct lm_buf *text = lm_span_skip(&step, "record ") ? sources : steps;
		if (!step.size ||
		    (text->size && memmem(text->data, text->size, step.at, step.size)))
			continue;
		lm_buf_puts(text, text->size ? "; " : text == sources ? "record " : "");
		lm_buf_append(text, step);
	}
}

/* What could not be looked at takes three lines at most. */
static void render_quiet(const json_t *report, size_t fired, const struct lm_page *page)
{
	const json_t *detectors = json_object_get(report, "detectors");
	struct lm_buf lines[LINES] = { 0 }, text = { 0 };
	for (size_t i = 0; i < json_array_size(detectors); i++) {
		const json_t *detector = json_array_get(detectors, i);
		enum summary_line line = line_of(detector);
		if (line == LINE_UNAVAILABLE) {
			put_unavailable(&lines[line], detectors, i);
			put_advice(&lines[LINE_ADVICE], &text, detector);
		} else if (line != LINES) {
			lm_buf_puts(&lines[line], lines[line].size ? ", " : "");
			lm_buf_append(&lines[line], member(detector, "name"));
			if (member(detector, "note").size)
				lm_buf_printf(&lines[line], " (%.*s)",
					      LM_SPAN_ARG(member(detector, "note")));
		}
	}
	/* The detectors that need the scheduler's events have asked for them already. */
	lm_json_for_each(lack, json_object_get(report, "missing"))
		if (!lm_span_starts(member(lack, "missing"), "no "))
			put_advice(&lines[LINE_ADVICE], &text, lack);
	lm_buf_puts(&lines[LINE_ADVICE], lines[LINE_ADVICE].size && text.size ? ". Also " : "");
	lm_buf_append(&lines[LINE_ADVICE], lm_buf_span(&text));
	page->out->failed |= text.failed;
	text.size = 0;

	bool was_lost = json_array_size(json_object_get(report, "data_loss")), is_open = false;
	const char *labels[LINES] = { was_lost ? "clean (data was lost)" : "clean",
				      "nothing to judge", "could not look", "next time", "off" };
	for (enum summary_line line = 0; line < LINES; line++) {
		if (lines[line].size && !is_open) {
			lm_page_heading(page, 2, "%s",
					fired		     ? "The other detectors"
					: line == LINE_CLEAN ? "No detector fired"
							     : "No detector could look");
			if (page->is_markdown)
				lm_page_break(page);
			is_open = true;
		}
		if (lines[line].size) {
			lm_buf_printf(&text, "%s: %s", labels[line], lm_buf_text(&lines[line]));
			lm_page_item(page, NULL, &text);
		}
		page->out->failed |= lines[line].failed;
		lm_buf_deinit(&lines[line]);
	}
	lm_buf_deinit(&text);
}

json_t *lm_detectors_by_time(const json_t *report)
{
	const json_t *detectors = json_object_get(report, "detectors");
	size_t count = json_array_size(detectors);
	struct lm_keyed *order = calloc(count + 1, sizeof(*order));
	for (size_t i = 0; order && i < count; i++) {
		const json_t *rows = json_object_get(json_array_get(detectors, i), "rows");
		double ms = 0;
		lm_json_for_each(row, rows)
			ms += json_number_value(json_object_get(row, lm_row_metric(row)));
		order[i] = (struct lm_keyed){ -(int64_t)fmin(fabs(ms) * 100, 1e18), i };
	}
	json_t *sorted = order && lm_sort_keyed(order, count) ? json_array() : NULL;
	for (size_t i = 0; sorted && i < count; i++)
		lm_json_push(&sorted, json_incref(json_array_get(detectors, order[i].value)));
	free(order);
	return sorted;
}

/* Returns how many there are. */
static size_t render_tables(const json_t *report, const struct lm_page *page)
{
	json_t *detectors = lm_detectors_by_time(report);
	size_t fired = 0;
	lm_json_for_each(detector, detectors) {
		if (!lm_span_is(member(detector, "status"), "fired"))
			continue;
		lm_report_render_findings(report, detector, MOST_ROWS, page);
		fired++;
	}
	page->out->failed |= !detectors;
	json_decref(detectors);
	return fired;
}

static void render_test(const json_t *report, const struct lm_page *page)
{
	if (member(report, "test").size)
		lm_page_heading(page, 1, "lagmap report: %.*s",
				LM_SPAN_ARG(member(report, "test")));
	else if (page->is_markdown)
		lm_page_heading(page, 1, "lagmap report");
	lm_report_render_warnings(report, page);
	if (lm_report_render_causes(report, 0, page))
		lm_page_heading(page, 2, "The recording");
	lm_report_render_header(report, page);
	lm_report_render_markers(report, MOST_ROWS, page);
	render_quiet(report, render_tables(report, page), page);
}

void lm_report_render(const json_t *report, const struct lm_page *page)
{
	render_test(report, page);
	lm_json_for_each(other, json_object_get(report, "other_tests"))
		render_test(other, page);
	lm_page_paragraph(page,
			  "For what a detector, a cause or a section means, and its usual fix: "
			  "lagmap explain WORD");
}
