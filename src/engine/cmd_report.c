/* cmd_report.c - `lagmap report`: one view of a saved report. */
#include "engine/operand.h"
#include "report/report_load.h"
#include "report/report_view.h"

/* The config is only read to find the latest report. */
static int load(struct lm_reply *reply, struct lm_error *err, json_t **ret)
{
	const struct lm_call *call = reply->call;
	const char *path = call->operands.count ? call->operands.items[0] : NULL;
	if (path && lm_call_has(call, "scenario"))
		return lm_fail(err, LM_EUSAGE, "give a report or --scenario, not both");
	struct lm_settings *settings = &reply->settings;
	int rc = path ? 0 : lm_settings_from_call(settings, call, err);
	if (!rc && (!path || lm_path_is_directory(path)))
		rc = lm_saved_report_in(path ? path : settings->out_directory, &settings->arena,
					err, &path);
	return rc ? rc : lm_report_load(path, err, ret);
}

static int show(struct lm_reply *reply, const struct lm_view *view, struct lm_error *err)
{
	json_t *report = NULL;
	int rc = load(reply, err, &report);
	if (!rc)
		rc = lm_view_select(view, report, err, &reply->document);
	if (!rc && !lm_call_has(reply->call, "json"))
		lm_view_render(
			view, report,
			&(struct lm_page){ .out = &reply->text, .width = reply->request.width });
	json_decref(report);
	return rc;
}

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	const struct lm_call *call = reply->call;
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
		rc = show(reply, &view, err);
	lm_vec_deinit(&detectors);
	return rc;
}

static const struct lm_option options[] = {
	{ "detector", 'd', "NAME", "show this detector's rows; may be repeated", LM_REPEATED },
	{ "window", 0, NULL,
	  "show the anchors, the main thread's budget, the startup and the device" },
	{ "markers", 0, NULL, "show the Markers table" },
	{ "top", 0, "N", "rows to show; default 5 of a detector, 15 markers, and all in JSON" },
	{ "scenario", 0, "NAME", "whose latest report to show; default the first" },
	{ "json", 0, NULL, "print the same selection as JSON, with every field" },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal", LM_CLI_ONLY },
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
	.answer = answer,
};
