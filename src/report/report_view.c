#include "report/report_view.h"

#include "base/nearest.h"
#include "report/report_causes.h"
#include "report/report_load.h"
#include "report/report_markdown.h"

#define DEFAULT_ROWS 5
#define DEFAULT_MARKERS 15

static bool is_whole(const struct lm_view *view)
{
	return !view->detector_count && !view->window && !view->markers;
}

static int fail_detector(const json_t *report, const char *wanted, struct lm_error *err)
{
	const json_t *detectors = json_object_get(report, "detectors"), *detector;
	struct lm_nearest nearest = { .typed = wanted };
	struct lm_buf names = { 0 };
	size_t i;
	json_array_foreach(detectors, i, detector) {
		lm_nearest_offer(&nearest, lm_json_text_at(detector, "name"));
		lm_buf_printf(&names, "%s%s", i ? ", " : "", lm_json_text_at(detector, "name"));
	}
	if (lm_nearest_is_close(&nearest))
		lm_buf_printf(&names, "; did you mean '%s'?", nearest.best);
	int rc = lm_fail(err, LM_EUSAGE, "the report has no detector '%s'; it has %s", wanted,
			 names.size ? lm_buf_text(&names) : "none");
	lm_buf_deinit(&names);
	return rc;
}

static void cut_rows(json_t *rows, size_t top)
{
	while (top && json_array_size(rows) > top)
		json_array_remove(rows, json_array_size(rows) - 1);
}

static bool is_chosen(const struct lm_view *view, const json_t *detector)
{
	for (size_t i = 0; i < view->detector_count; i++)
		if (strcmp(view->detectors[i], lm_json_text_at(detector, "name")) == 0)
			return true;
	return is_whole(view);
}

static void drop(json_t *copy, bool is_unwanted, const char *const *keys)
{
	for (; is_unwanted && *keys; keys++)
		json_object_del(copy, *keys);
}

static void prune(const struct lm_view *view, json_t *copy)
{
	lm_json_for_each(other, json_object_get(copy, "other_tests"))
		prune(view, other);
	json_t *detectors = json_object_get(copy, "detectors");
	for (size_t i = json_array_size(detectors); i--;) {
		cut_rows(json_object_get(json_array_get(detectors, i), "rows"), view->top);
		if (!is_chosen(view, json_array_get(detectors, i)))
			json_array_remove(detectors, i);
	}
	cut_rows(json_object_get(copy, "markers"), view->top);
	cut_rows(json_object_get(copy, "causes"), view->top);
	if (is_whole(view))
		return;
	drop(copy, true,
	     LM_WORDS("measures", "benchmarks", "episodes", "episode_count", "episodes_ms",
		      "causes", "missing"));
	drop(copy, !view->detector_count, LM_WORDS("detectors"));
	drop(copy, !view->window, LM_WORDS("window", "environment"));
	drop(copy, !view->markers, LM_WORDS("markers", "markers_absent"));
}

int lm_view_select(const struct lm_view *view, const json_t *report, struct lm_error *err,
		   json_t **ret)
{
	for (size_t i = 0; i < view->detector_count; i++)
		if (!lm_report_detector(report, view->detectors[i]))
			return fail_detector(report, view->detectors[i], err);
	json_t *copy = json_deep_copy(report);
	prune(view, copy);
	/* To `compare`, rows that were only cut would look as if they had vanished. */
	if (!json_equal(copy, report))
		lm_json_set(&copy, "kind", json_string("view"));
	return lm_json_return(copy, err, ret);
}

static void put_status(struct lm_buf *out, const json_t *report, const json_t *detector)
{
	const char *status = lm_json_text_at(detector, "status");
	lm_buf_puts(out, status);
	if (strcmp(status, "clean") == 0 && json_array_size(json_object_get(report, "data_loss")))
		lm_buf_puts(out, " (data was lost)");
}

static void put_missing(struct lm_buf *out, const json_t *detector)
{
	const char *missing = lm_json_text_at(detector, "missing");
	if (missing)
		lm_buf_printf(out, "could not look: %s", missing);
}

static void put_top_row(struct lm_buf *out, const json_t *row)
{
	lm_buf_printf(out, "%s%.2f ms  ", lm_json_flag_at(row, "unfinished") ? "≥" : "",
		      json_number_value(json_object_get(row, lm_row_metric(row))));
	lm_buf_puts(out, lm_json_text_at(row, "location"));
}

static void render_overview(const json_t *report, const struct lm_page *page)
{
	struct lm_grid grid = { 0 };
	lm_grid_column(&grid, "Detector", LM_ALIGN_LEFT, 0);
	lm_grid_column(&grid, "Status", LM_ALIGN_LEFT, 0);
	lm_grid_column(&grid, "Rows", LM_ALIGN_RIGHT, 0);
	lm_grid_column(&grid, "Top row", LM_ALIGN_LEFT, 0);
	json_t *detectors = lm_detectors_by_time(report);
	struct lm_buf text = { 0 };
	lm_json_for_each(detector, detectors) {
		const json_t *rows = json_object_get(detector, "rows");
		lm_grid_cell(&grid, lm_json_text_at(detector, "name"));
		put_status(&text, report, detector);
		lm_page_cell(&grid, &text);
		if (lm_detector_looked(detector))
			lm_buf_put_uint(&text, json_array_size(rows));
		lm_page_cell(&grid, &text);
		if (json_array_size(rows))
			put_top_row(&text, json_array_get(rows, 0));
		put_missing(&text, detector);
		lm_page_cell(&grid, &text);
	}
	lm_page_break(page);
	lm_page_grid(page, &grid);
	page->out->failed |= !detectors;
	json_decref(detectors);
	lm_buf_deinit(&text);
	lm_grid_deinit(&grid);
}

static void render_quiet_detector(const json_t *report, const json_t *detector,
				  const struct lm_page *page)
{
	struct lm_buf text = { 0 };
	put_status(&text, report, detector);
	if (lm_json_text_at(detector, "missing"))
		lm_buf_puts(&text, "; ");
	put_missing(&text, detector);
	if (lm_json_text_at(detector, "how_to_record"))
		lm_buf_printf(&text, ". Next time, %s", lm_json_text_at(detector, "how_to_record"));
	if (lm_json_text_at(detector, "note"))
		lm_buf_printf(&text, "; %s", lm_json_text_at(detector, "note"));
	lm_page_paragraph(page, "%s: %s.", lm_json_text_at(detector, "name"), lm_buf_text(&text));
	page->out->failed |= text.failed;
	lm_buf_deinit(&text);
}

void lm_view_render(const struct lm_view *view, const json_t *report, const struct lm_page *page)
{
	if (lm_json_text_at(report, "test"))
		lm_page_heading(page, 1, "%s", lm_json_text_at(report, "test"));
	lm_report_render_warnings(report, page);
	if (is_whole(view)) {
		lm_report_render_causes(report, view->top, page);
		render_overview(report, page);
	}
	if (view->window)
		lm_report_render_header(report, page);
	if (view->markers &&
	    !lm_report_render_markers(report, view->top ? view->top : DEFAULT_MARKERS, page))
		lm_page_paragraph(page, "No markers. List slices under 'domains' in lagmap.yml.");
	for (size_t i = 0; i < view->detector_count; i++) {
		const json_t *detector = lm_report_detector(report, view->detectors[i]);
		if (json_array_size(json_object_get(detector, "rows")))
			lm_report_render_findings(report, detector,
						  view->top ? view->top : DEFAULT_ROWS, page);
		else if (detector)
			render_quiet_detector(report, detector, page);
	}
	lm_json_for_each(other, json_object_get(report, "other_tests"))
		lm_view_render(view, other, page);
}
