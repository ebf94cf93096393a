#include "hunt/hunt_view.h"

#include "report/report_load.h"
#include "report/why_view.h"

#define MOST_TRACES_SHOWN 5

json_t *lm_report_gist(const char *path)
{
	struct lm_error err;
	json_t *report;
	if (!path)
		return NULL;
	if (lm_report_load(path, &err, &report))
		return json_pack("{so so}", "path", lm_json_text(path), "error",
				 lm_json_text(err.message));
	json_t *fired = json_array(), *detector;
	size_t at;
	json_array_foreach(json_object_get(report, "detectors"), at, detector)
		if (lm_span_is(lm_span_of(lm_json_text_at(detector, "status")), "fired"))
			lm_json_push(&fired, json_incref(json_object_get(detector, "name")));
	json_t *gist =
		json_pack("{so sO? sO? sO? sb so sO?}", "path", lm_json_text(path), "traces",
			  json_object_get(report, "traces"), "process",
			  json_object_get(json_object_get(report, "process"), "name"), "window_ms",
			  json_object_get(json_object_get(report, "window"), "dur_ms"), "lost_data",
			  json_array_size(json_object_get(report, "data_loss")) > 0, "fired", fired,
			  "worst", json_array_get(json_object_get(report, "episodes"), 0));
	json_decref(report);
	return gist;
}

void lm_report_gist_render(const json_t *gist, const struct lm_page *page)
{
	struct lm_buf text = { 0 };
	const char *error = lm_json_text_at(gist, "error"),
		   *process = lm_json_text_at(gist, "process");
	lm_buf_puts(&text, error ? error : lm_json_text_at(gist, "path"));
	if (process)
		lm_buf_printf(&text, ", of %s", process);
	if (json_is_true(json_object_get(gist, "lost_data")))
		lm_buf_puts(&text, "; data was lost");
	lm_page_item(page, "Report", &text);
	if (json_array_size(json_object_get(gist, "fired"))) {
		lm_put_list(&text, json_object_get(gist, "fired"), SIZE_MAX);
		lm_page_item(page, "Fired", &text);
	}
	if (json_is_object(json_object_get(gist, "worst")))
		lm_why_render_answer(json_object_get(gist, "worst"), false, page);
	lm_buf_deinit(&text);
}

json_t *lm_hunt_describe(struct lm_hunts *hunts, const json_t *hunt)
{
	json_t *described = lm_json_copy(hunt), *rounds = json_array(), *round;
	size_t at;
	json_array_foreach(json_object_get(hunt, "rounds"), at, round) {
		json_t *own = lm_json_copy(round);
		const char *folder = lm_round_path(hunts, hunt, round, ""),
			   *name = lm_round_report(round);
		lm_json_set(&own, "folder", folder ? lm_json_text(folder) : NULL);
		lm_json_set(&own, "report",
			    name ? lm_report_gist(lm_round_path(hunts, hunt, round, name))
				 : json_null());
		lm_json_push(&rounds, own);
	}
	lm_json_set(&described, "rounds", rounds);
	return described;
}

static void render_round(const json_t *round, struct lm_buf *text, const struct lm_page *page)
{
	const char *scenario = lm_json_text_at(round, "scenario");
	lm_page_heading(page, 2, "Round %d, %s%s%s", lm_hunt_number(round),
			lm_json_text_at(round, "time"), scenario ? ", " : "",
			scenario ? scenario : "");
	lm_page_break(page);
	json_t *paths = json_array(), *trace;
	size_t at;
	json_array_foreach(json_object_get(round, "traces"), at, trace)
		lm_json_push(&paths, json_incref(json_object_get(trace, "path")));
	page->out->failed |= !paths;
	lm_put_list(text, paths, MOST_TRACES_SHOWN);
	if (json_array_size(paths))
		lm_buf_printf(text, "; kept in %straces", lm_json_text_at(round, "folder"));
	else
		lm_buf_puts(text, "from a pipe, and not kept");
	lm_page_item(page, "Traces", text);
	json_decref(paths);
	if (json_is_object(json_object_get(round, "report")))
		lm_report_gist_render(json_object_get(round, "report"), page);
}

void lm_hunt_render(const json_t *document, const struct lm_page *page)
{
	static const char *const lines[][2] = { { "Opened", "opened" },
						{ "Closed", "closed" },
						{ "Conclusion", "conclusion" } };
	struct lm_buf text = { 0 };
	lm_page_paragraph(page, "Hunt %d: %s", lm_hunt_number(document),
			  lm_json_text_at(document, "question"));
	lm_page_break(page);
	for (size_t i = 0; i < LM_COUNT(lines); i++) {
		lm_buf_append(&text, lm_span_of(lm_json_text_at(document, lines[i][1])));
		if (text.size)
			lm_page_item(page, lines[i][0], &text);
	}
	const json_t *rounds = json_object_get(document, "rounds");
	for (size_t i = 0; i < json_array_size(rounds); i++)
		render_round(json_array_get(rounds, i), &text, page);
	lm_buf_deinit(&text);
}

void lm_hunt_list_render(const json_t *document, const struct lm_page *page)
{
	struct lm_grid grid = { 0 };
	lm_grid_column(&grid, "Hunt", LM_ALIGN_RIGHT, 0);
	lm_grid_column(&grid, "State", LM_ALIGN_LEFT, 0);
	lm_grid_column(&grid, "Opened", LM_ALIGN_LEFT, 0);
	lm_grid_column(&grid, "Rounds", LM_ALIGN_RIGHT, 0);
	lm_grid_column(&grid, "Question", LM_ALIGN_LEFT, 0);
	size_t at;
	json_t *hunt;
	json_array_foreach(json_object_get(document, "hunts"), at, hunt) {
		lm_grid_printf(&grid, "%d", lm_hunt_number(hunt));
		lm_grid_cell(&grid, lm_json_text_at(hunt, "closed") ? "done" : "open");
		lm_grid_cell(&grid, lm_json_text_at(hunt, "opened"));
		lm_grid_printf(&grid, "%zu", json_array_size(json_object_get(hunt, "rounds")));
		lm_grid_cell(&grid, lm_json_text_at(hunt, "question"));
	}
	if (at)
		lm_page_grid(page, &grid);
	else
		lm_page_paragraph(page, "No hunts. 'lagmap hunt \"QUESTION\"' opens one.");
	lm_grid_deinit(&grid);
}
