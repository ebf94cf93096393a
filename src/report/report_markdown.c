#include "report/report_markdown.h"

#include "analysis/findings.h"
#include "report/code_cell.h"

#define MOST_ROWS 20
#define WIDEST_LOCATION 60
#define WIDEST_EVIDENCE 100
#define NARROWEST_EVIDENCE 16
#define USUAL_OTHER_COLUMNS 48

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

static void render_rows(const json_t *rows, size_t most, const struct lm_page *page)
{
	const json_t *first = json_array_get(rows, 0);
	bool is_one_run = lm_span_is(lm_span_of(lm_json_text_at(first, "runs")), "1/1");
	bool are_markers = json_is_array(json_object_get(first, "threads"));
	size_t code = widest_code(rows, most, page);
	const struct lm_field fields[] = {
		{ "Where", "location", LM_FIELD_TEXT, WIDEST_LOCATION },
		{ "Runs", "runs", LM_FIELD_COUNT, .is_hidden = is_one_run },
		{ "N", "count", LM_FIELD_COUNT },
		{ "Self ms", "self_ms", LM_FIELD_MS,
		  .is_hidden = !json_object_get(first, "self_ms") },
		{ "Total ms", "total_ms", LM_FIELD_MS },
		{ "Max ms", "max_ms", LM_FIELD_MS },
		{ are_markers ? "Threads" : "Evidence", "detail", LM_FIELD_TEXT,
		  evidence_limit(code, page) },
		{ "Code", "places", LM_FIELD_PLACES, .is_hidden = !code },
		{ 0 },
	};
	lm_page_objects(page, rows, most, fields);
}

bool lm_report_render_markers(const json_t *report, size_t most, const struct lm_page *page)
{
	const json_t *markers = json_object_get(report, "markers");
	const json_t *absent = json_object_get(report, "markers_absent");
	if (json_array_size(markers) || json_array_size(absent))
		lm_page_heading(page, 2, "Markers");
	if (json_array_size(markers))
		render_rows(markers, most, page);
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

void lm_report_render_findings(const json_t *detector, size_t most, const struct lm_page *page)
{
	lm_page_heading(page, 2, "%.*s: %.*s", LM_SPAN_ARG(member(detector, "name")),
			LM_SPAN_ARG(member(detector, "title")));
	render_rows(json_object_get(detector, "rows"), most, page);
	if (member(detector, "note").size)
		lm_page_paragraph(page, "Note: %.*s.", LM_SPAN_ARG(member(detector, "note")));
}

/* Lists the detectors with this status and this value of `missing`, each with its note. Returns
 * the place of the first, or SIZE_MAX. */
static size_t put_names(struct lm_buf *text, const json_t *detectors, const char *status,
			struct lm_span missing)
{
	size_t first = SIZE_MAX;
	for (size_t i = 0; i < json_array_size(detectors); i++) {
		const json_t *detector = json_array_get(detectors, i);
		if (!lm_span_is(member(detector, "status"), status) ||
		    !lm_span_equal(member(detector, "missing"), missing))
			continue;
		lm_buf_puts(text, first == SIZE_MAX ? "" : ", ");
		lm_buf_append(text, member(detector, "name"));
		if (member(detector, "note").size)
			lm_buf_printf(text, " (%.*s)", LM_SPAN_ARG(member(detector, "note")));
		first = LM_MIN(first, i);
	}
	return first;
}

/* Detectors that lack the same thing share a line. */
static void render_unavailable(const json_t *detectors, struct lm_buf *text,
			       const struct lm_page *page)
{
	for (size_t i = 0; i < json_array_size(detectors); i++) {
		const json_t *detector = json_array_get(detectors, i);
		struct lm_span missing = member(detector, "missing");
		struct lm_span how = member(detector, "how_to_record");
		text->size = 0;
		if (put_names(text, detectors, "unavailable", missing) != i)
			continue;
		lm_buf_printf(text, " could not look: %.*s.", LM_SPAN_ARG(missing));
		if (how.size && !lm_span_is(missing, LM_NOT_ANDROID))
			lm_buf_printf(text, " Next time, %.*s.", LM_SPAN_ARG(how));
		lm_page_item(page, NULL, text);
	}
	text->size = 0;
}

static void render_quiet(const json_t *report, size_t fired, const struct lm_page *page)
{
	const json_t *detectors = json_object_get(report, "detectors");
	if (fired == json_array_size(detectors))
		return;
	struct lm_buf text = { 0 };
	bool was_lost = json_array_size(json_object_get(report, "data_loss"));
	lm_buf_puts(&text, was_lost ? "clean (data was lost): " : "clean: ");
	bool has_clean = put_names(&text, detectors, "clean", lm_span_of(NULL)) != SIZE_MAX;
	lm_page_heading(page, 2, "%s",
			fired	    ? "The other detectors"
			: has_clean ? "No detector fired"
				    : "No detector could look");
	if (page->is_markdown)
		lm_page_break(page);
	if (has_clean)
		lm_page_item(page, NULL, &text);
	render_unavailable(detectors, &text, page);
	lm_buf_puts(&text, "off: ");
	if (put_names(&text, detectors, "off", lm_span_of(NULL)) != SIZE_MAX)
		lm_page_item(page, NULL, &text);
	lm_buf_deinit(&text);
}

static void render_test(const json_t *report, const struct lm_page *page)
{
	if (member(report, "test").size)
		lm_page_heading(page, 1, "lagmap report: %.*s",
				LM_SPAN_ARG(member(report, "test")));
	else if (page->is_markdown)
		lm_page_heading(page, 1, "lagmap report");
	lm_report_render_warnings(report, page);
	lm_report_render_header(report, page);
	lm_report_render_markers(report, MOST_ROWS, page);
	const json_t *detectors = json_object_get(report, "detectors");
	size_t fired = 0;
	for (size_t i = 0; i < json_array_size(detectors); i++) {
		if (!lm_span_is(member(json_array_get(detectors, i), "status"), "fired"))
			continue;
		lm_report_render_findings(json_array_get(detectors, i), MOST_ROWS, page);
		fired++;
	}
	render_quiet(report, fired, page);
}

void lm_report_render(const json_t *report, const struct lm_page *page)
{
	render_test(report, page);
	const json_t *others = json_object_get(report, "other_tests");
	for (size_t i = 0; i < json_array_size(others); i++)
		render_test(json_array_get(others, i), page);
}
