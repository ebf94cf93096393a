/* report.c - `lagmap report`: one view of a saved report. */
#include "cli/console.h"
#include "cli/operand.h"
#include "cli/settings.h"
#include "report/report_load.h"
#include "report/report_view.h"

/* The config is only read to find the latest report. */
static int load(const struct lm_call *call, struct lm_error *err, json_t **ret)
{
	const char *path = call->operands.count ? call->operands.items[0] : NULL;
	if (path && lm_call_has(call, "scenario"))
		return lm_fail(err, LM_EUSAGE, "give a report or --scenario, not both");
	struct lm_settings settings = { 0 };
	int rc = path ? 0 : lm_settings_from_call(&settings, call, err);
	if (!rc && (!path || lm_path_is_directory(path)))
		rc = lm_saved_report_in(path ? path : settings.out_directory, &settings.arena, err,
					&path);
	if (!rc)
		rc = lm_report_load(path, err, ret);
	lm_settings_deinit(&settings);
	return rc;
}

static int show(const struct lm_call *call, const struct lm_view *view, struct lm_error *err)
{
	json_t *report = NULL, *selection = NULL;
	struct lm_buf text = { 0 };
	int rc = load(call, err, &report);
	if (!rc && !(rc = lm_view_select(view, report, err, &selection))) {
		if (lm_call_has(call, "json"))
			lm_json_dump(selection, &text);
		else
			lm_view_render(
				view, report,
				&(struct lm_page){ .out = &text, .width = lm_console_width(call) });
		rc = lm_console_print(&text, err);
	}
	lm_buf_deinit(&text);
	json_decref(selection);
	json_decref(report);
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	int64_t top = 0;
	int rc = lm_call_integer(call, "top", 1, INT32_MAX, err, &top);
	LM_VEC(const char *) detectors = { 0 };
	size_t cursor = 0;
	for (const char *name; !rc && (name = lm_call_next(call, "detector", &cursor));)
		rc = lm_vec_append(&detectors, name) ? 0 : lm_fail_memory(err);

	const struct lm_view view = { .detectors = detectors.items,
				      .detector_count = detectors.count,
				      .window = lm_call_has(call, "window"),
				      .markers = lm_call_has(call, "markers"),
				      .top = (size_t)top };
	if (!rc)
		rc = show(call, &view, err);
	lm_vec_deinit(&detectors);
	return rc;
}

static const struct lm_option options[] = {
	{ "detector", 'd', "NAME", "show this detector's rows; may be repeated" },
	{ "window", 0, NULL,
	  "show the anchors, the main thread's budget, the startup and the device" },
	{ "markers", 0, NULL, "show the Markers table" },
	{ "top", 0, "N", "rows to show; default 5 of a detector, 15 markers, and all in JSON" },
	{ "scenario", 0, "NAME", "whose latest report to show; default the first" },
	{ "json", 0, NULL, "print the same selection as JSON, with every field" },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal" },
	{ 0 },
};

const struct lm_command lm_command_report = {
	.name = "report",
	.operands = "[REPORT.json]",
	.most = 1,
	.summary = "show a part of a saved report",
	.description =
		"Shows one view of a report that analyze has saved, by default the latest. With\n"
		"no option that is one line for each detector. Opens no trace.",
	.examples = "lagmap report\n"
		    "lagmap report -d main_thread_block --top 10\n"
		    "lagmap report baseline/report.json --window --json",
	.options = { options, lm_config_options },
	.run = run,
};
