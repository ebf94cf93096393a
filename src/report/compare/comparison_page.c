#include "report/compare/comparison_page.h"

#include <math.h>

#include "analysis/measures.h"
#include "base/words.h"
#include "report/compare/comparison.h"

/* A comment shows so many rows of each class: those that fail the gate, other clear moves, and
 * those that prove nothing. */
#define MOST_COMMENT_ROWS 15
#define WIDEST_LOCATION 60
/* A narrower terminal would have no room left for the names. */
#define WIDTH_FOR_STATISTICS 130

static size_t total(const json_t *comparison, const char *verdict)
{
	return (size_t)lm_json_number_at(json_object_get(comparison, "summary"), verdict);
}

/* A growth of half or more that is still noise is one that only some repeats show. */
static bool is_large_but_unproved(const json_t *row)
{
	double delta = lm_json_number_at(row, "delta_ms");
	return lm_json_number_at(json_object_get(row, "stalls"), "mean_delta_ms") > 0 ||
	       (lm_json_is(row, "verdict", "noise") &&
		delta > fabs(lm_json_number_at(row, "before")) / 2);
}

static void put_outcome(struct lm_buf *text, const json_t *comparison)
{
	size_t slower = lm_comparison_gating_rows(comparison);
	size_t faster = total(comparison, "improved");
	size_t unconfirmed = total(comparison, "unconfirmed"), stalled = 0;
	lm_json_for_each(row, json_object_get(comparison, "rows"))
		stalled += is_large_but_unproved(row);
	if (json_is_false(json_object_get(comparison, "comparable")))
		lm_buf_puts(text, "not comparable");
	else if (lm_json_is(json_object_get(comparison, "gate"), "result", "cannot_judge"))
		lm_buf_puts(text, "cannot judge");
	else if (slower)
		lm_buf_printf(text, "%zu row%s got slower", slower, lm_plural(slower));
	else if (stalled)
		lm_buf_printf(text, "no regression proved, but %zu row%s grew in some repeats",
			      stalled, lm_plural(stalled));
	else if (unconfirmed)
		lm_buf_printf(text, "%zu unconfirmed move%s", unconfirmed, lm_plural(unconfirmed));
	else
		lm_buf_puts(text, "no regression found");
	if (faster)
		lm_buf_printf(text, ", %zu row%s got faster", faster, lm_plural(faster));
}

static void put_side(struct lm_buf *text, const json_t *side)
{
	double runs = lm_json_number_at(side, "runs");
	lm_buf_puts(text, lm_json_text_at(side, "source"));
	if (runs >= 1)
		lm_buf_printf(text, ", %.0f repeat%s", runs, lm_plural(runs));
	if (lm_json_text_at(side, "process"))
		lm_buf_printf(text, " of %s", lm_json_text_at(side, "process"));
	if (lm_json_text_at(side, "scenario"))
		lm_buf_printf(text, " (%s)", lm_json_text_at(side, "scenario"));
}

static void render_head(const json_t *comparison, struct lm_buf *text, const struct lm_page *page)
{
	put_outcome(text, comparison);
	lm_page_heading(page, 2, "lagmap: %s", lm_buf_text(text));
	text->size = 0;
	lm_page_break(page);
	put_side(text, json_object_get(comparison, "before"));
	lm_page_item(page, "Before", text);
	put_side(text, json_object_get(comparison, "after"));
	lm_page_item(page, "After", text);
	lm_page_fact(page, "Cannot judge",
		     lm_json_text_at(json_object_get(comparison, "gate"), "reason"));
	lm_page_facts(page, "Warning", json_object_get(comparison, "warnings"));
}

static void add_median(struct lm_grid *grid, const json_t *row, const char *key,
		       const char *deviation_key)
{
	double deviation = lm_json_number_at(row, deviation_key);
	if (deviation > 0)
		lm_grid_printf(grid, "%.2f ±%.1f", lm_json_number_at(row, key), deviation);
	else
		lm_grid_printf(grid, "%.2f", lm_json_number_at(row, key));
}

static void put_counts(struct lm_buf *text, const json_t *row)
{
	double before = lm_json_number_at(row, "before_count");
	double after = lm_json_number_at(row, "after_count");
	if (!isnan(before) && !isnan(after))
		lm_buf_printf(text, "%.15g → %.15g", before, after);
}

static void put_verdict(struct lm_buf *text, const json_t *row)
{
	lm_buf_puts(text, lm_json_text_at(row, "verdict"));
	if (lm_json_flag_at(row, "gates") && !lm_json_is(row, "verdict", "regressed"))
		lm_buf_puts(text, ", gross");
	const json_t *stalls = json_object_get(row, "stalls");
	if (json_is_object(stalls))
		lm_buf_printf(text, ", %.0f → %.0f stalls", lm_json_number_at(stalls, "before"),
			      lm_json_number_at(stalls, "after"));
}

static void add_statistics(struct lm_grid *grid, const json_t *row)
{
	const json_t *shift = json_object_get(row, "shift");
	if (isnan(lm_json_number_at(row, "p")))
		lm_grid_cell(grid, NULL);
	else
		lm_grid_printf(grid, "%.3f", lm_json_number_at(row, "p"));
	if (!json_is_object(shift))
		lm_grid_cell(grid, NULL);
	else
		lm_grid_printf(grid, "%+.1f (%+.1f to %+.1f)", lm_json_number_at(shift, "ms"),
			       lm_json_number_at(shift, "low_ms"),
			       lm_json_number_at(shift, "high_ms"));
}

void lm_comparison_put_where(struct lm_buf *text, const json_t *row)
{
	const char *detail = lm_json_text_at(row, "detail");
	detail = detail ? detail : lm_json_text_at(row, "thread");
	lm_buf_puts(text, lm_json_text_at(row, "location"));
	if (detail)
		lm_buf_printf(text, " (%s)", detail);
}

static void add_row(struct lm_grid *grid, const json_t *row, struct lm_buf *text)
{
	lm_comparison_put_where(text, row);
	lm_page_cell(grid, text);
	lm_grid_cell(grid, lm_json_text_at(row, "detector"));
	add_median(grid, row, "before", "before_deviation_ms");
	add_median(grid, row, "after", "after_deviation_ms");

	double delta = lm_json_number_at(row, "delta_ms"), ratio = lm_json_number_at(row, "ratio");
	const json_t *stalls = json_object_get(row, "stalls");
	if (json_is_object(stalls))
		lm_grid_printf(grid, "%+.2f mean", lm_json_number_at(stalls, "mean_delta_ms"));
	else if (isnan(ratio) || lm_json_is(row, "change", "vanished"))
		lm_grid_printf(grid, "%+.2f %s", delta, lm_json_text_at(row, "change"));
	else
		lm_grid_printf(grid, "%+.2f ×%.2f", delta, ratio);
	put_counts(text, row);
	lm_page_cell(grid, text);
	put_verdict(text, row);
	lm_page_cell(grid, text);
}

struct shown_columns {
	bool has_tests, has_statistics;
	bool has_other_units; /* which the rows' names tell */
};

static void add_columns(struct lm_grid *grid, struct shown_columns layout)
{
	if (layout.has_tests)
		lm_grid_column(grid, "Test", LM_ALIGN_LEFT, WIDEST_LOCATION);
	lm_grid_column(grid, "Where", LM_ALIGN_LEFT, WIDEST_LOCATION);
	lm_grid_column(grid, "Detector", LM_ALIGN_LEFT, 0);
	lm_grid_column(grid, layout.has_other_units ? "Before" : "Before ms", LM_ALIGN_RIGHT, 0);
	lm_grid_column(grid, layout.has_other_units ? "After" : "After ms", LM_ALIGN_RIGHT, 0);
	lm_grid_column(grid, layout.has_other_units ? "Δ" : "Δ ms", LM_ALIGN_RIGHT, 0);
	lm_grid_column(grid, "N", LM_ALIGN_RIGHT, 0);
	lm_grid_column(grid, "Verdict", LM_ALIGN_LEFT, 0);
	if (!layout.has_statistics)
		return;
	lm_grid_column(grid, "p", LM_ALIGN_RIGHT, 0);
	lm_grid_column(grid, layout.has_other_units ? "Shift (95%)" : "Shift ms (95%)",
		       LM_ALIGN_RIGHT, 0);
}

static size_t row_class(const json_t *row)
{
	if (lm_json_flag_at(row, "gates"))
		return 0;
	return lm_json_is(row, "verdict", "improved") ? 1 : 2;
}

static void render_table(const json_t *comparison, struct lm_buf *text, const struct lm_page *page)
{
	bool was_tested = total(comparison, "regressed") || total(comparison, "improved") ||
			  total(comparison, "noise");
	struct shown_columns layout = { .has_statistics = was_tested &&
							  (!page->width ||
							   page->width >= WIDTH_FOR_STATISTICS) };
	const json_t *rows = json_object_get(comparison, "rows");
	size_t seen[3] = { 0 }, left_out = 0;
	lm_json_for_each(row, rows) {
		layout.has_tests |= lm_json_text_at(row, "test") != NULL;
		layout.has_other_units |= json_is_false(json_object_get(row, "in_ms")) &&
					  !lm_json_is(row, "verdict", "steady");
	}
	struct lm_grid grid = { 0 };
	add_columns(&grid, layout);

	for (int takes_failures = 1; takes_failures >= 0; takes_failures--) {
		lm_json_for_each(row, rows) {
			if (lm_json_is(row, "verdict", "steady") ||
			    takes_failures != !row_class(row))
				continue;
			if (page->is_markdown && ++seen[row_class(row)] > MOST_COMMENT_ROWS) {
				left_out++;
				continue;
			}
			if (layout.has_tests)
				lm_grid_cell(&grid, lm_json_text_at(row, "test"));
			add_row(&grid, row, text);
			if (layout.has_statistics)
				add_statistics(&grid, row);
		}
	}
	lm_page_break(page);
	if (lm_grid_rows(&grid) || grid.text.failed)
		lm_page_grid(page, &grid);
	if (left_out)
		lm_page_paragraph(page, "… and %zu smaller move%s in comparison.json.", left_out,
				  lm_plural(left_out));
	lm_grid_deinit(&grid);
}

static void put_cause(struct lm_buf *text, const json_t *cause, const char *before)
{
	lm_buf_printf(text, "%s%s (%.0f → %.0f ms)", before, lm_json_text_at(cause, "text"),
		      lm_json_number_at(cause, "before"), lm_json_number_at(cause, "after"));
}

static bool is_by_thread(const json_t *row)
{
	return lm_span_starts(lm_span_of(lm_json_text_at(row, "detector")), "thread_");
}

/* Whether a row of a thread has a narrower one beside it with the same largest growth. */
static bool is_echo(const json_t *rows, const json_t *row)
{
	double growth =
		lm_json_number_at(json_array_get(json_object_get(row, "causes"), 0), "delta_ms");
	for (size_t i = 0; is_by_thread(row) && i < json_array_size(rows); i++) {
		const json_t *other = json_array_get(rows, i);
		const json_t *cause = json_array_get(json_object_get(other, "causes"), 0);
		if (cause && !lm_json_is(other, "verdict", "noise") &&
		    lm_json_number_at(cause, "delta_ms") == growth &&
		    (!is_by_thread(other) || (lm_json_is(row, "location", LM_ALL_THREADS) &&
					      !lm_json_is(other, "location", LM_ALL_THREADS))))
			return true;
	}
	return false;
}

/* "job +240 ms: now waits for dbd, in run_query (0 → 240 ms)". Several detectors may have a row for
 * one section, which is explained once. */
static void render_causes(const json_t *rows, struct lm_buf *text, const struct lm_page *page)
{
	json_t *said = json_object();
	lm_page_break(page);
	for (int takes_failures = 1; takes_failures >= 0; takes_failures--) {
		lm_json_for_each(row, rows) {
			const json_t *causes = json_object_get(row, "causes");
			if (!json_array_size(causes) || takes_failures != !row_class(row) ||
			    lm_json_is(row, "verdict", "noise") ||
			    json_object_size(said) == MOST_COMMENT_ROWS || is_echo(rows, row))
				continue;
			if (lm_json_text_at(row, "test"))
				lm_buf_printf(text, "%s: ", lm_json_text_at(row, "test"));
			lm_buf_puts(text, lm_json_text_at(row, "location"));
			if (!json_object_get(said, lm_buf_text(text))) {
				lm_json_set(&said, lm_buf_text(text), json_true());
				const json_t *stalls = json_object_get(row, "stalls");
				lm_buf_printf(text, " %+.0f ms",
					      json_is_object(stalls)
						      ? lm_json_number_at(stalls, "mean_delta_ms")
						      : lm_json_number_at(row, "delta_ms"));
				for (size_t j = 0; j < json_array_size(causes); j++)
					put_cause(text, json_array_get(causes, j), j ? "; " : ": ");
				lm_page_item(page, NULL, text);
			}
			text->size = 0;
		}
	}
	page->out->failed |= !said;
	json_decref(said);
}

/* Each note once, whatever the number of rows that have it. */
static void render_notes(const json_t *rows, const struct lm_page *page)
{
	json_t *said = json_object();
	bool has_gross = false;
	lm_json_for_each(row, rows) {
		const char *note = lm_json_text_at(row, "note");
		has_gross |= note && lm_json_flag_at(row, "gates");
		if (!note || json_object_get(said, note))
			continue;
		lm_json_set(&said, note, json_true());
		lm_page_fact(page, lm_json_is(row, "verdict", "noise") ? "Noise" : "Unconfirmed",
			     note);
	}
	if (has_gross)
		lm_page_fact(
			page, "Gross",
			"grew by at least 20 ms and 50% with no overlap, which fails the gate");
	page->out->failed |= !said;
	json_decref(said);
}

static void render_foot(const json_t *comparison, struct lm_buf *text, const struct lm_page *page)
{
	lm_page_break(page);
	render_notes(json_object_get(comparison, "rows"), page);

	const json_t *floor = json_object_get(comparison, "floor");
	size_t steady = total(comparison, "steady"), i;
	lm_buf_printf(text, "%zu row%s, within %g ms or %g%%", steady, lm_plural(steady),
		      lm_json_number_at(floor, "ms"), lm_json_number_at(floor, "pct"));
	lm_page_item(page, "Steady", text);

	const json_t *left_out = json_object_get(comparison, "not_compared"), *entry;
	json_t *said = json_object();
	json_array_foreach(left_out, i, entry) {
		const char *name = lm_json_text_at(entry, "detector");
		if (!json_object_get(said, name))
			lm_buf_printf(text, "%s%s", i ? ", " : "", name);
		lm_json_set(&said, name, json_true());
	}
	page->out->failed |= !said;
	json_decref(said);
	if (text->size)
		lm_page_item(page, "Not compared", text);
}

void lm_comparison_render(const json_t *comparison, const struct lm_page *page)
{
	struct lm_buf text = { 0 };
	render_head(comparison, &text, page);
	render_causes(json_object_get(comparison, "rows"), &text, page);
	render_table(comparison, &text, page);
	render_foot(comparison, &text, page);
	lm_buf_deinit(&text);
}
