/* analyze.c - lagmap analyze: the findings of one trace, or of several repeats. */
#include "base/path.h"
#include "cli/console.h"
#include "cli/settings.h"
#include "cli/viewing.h"
#include "report/report_markdown.h"

static int write_page(struct lm_viewed *viewed, const char *directory, struct lm_arena *arena,
		      struct lm_error *err)
{
	const char *path = lm_path_from(directory, "report.html", arena);
	int rc = path ? lm_viewed_write(viewed, NULL, path, err) : lm_fail_memory(err);
	if (!rc)
		lm_console_note("wrote %s; open it in a browser", path);
	return rc;
}

static int publish(const struct lm_call *call, struct lm_settings *settings,
		   struct lm_viewed *viewed, struct lm_error *err)
{
	const json_t *report = viewed->report;
	const char *directory = lm_call_value(call, "out");
	directory = directory ? directory : settings->out_directory;
	int rc = lm_save_document(directory, "report", report, lm_report_render, err);
	if (!rc)
		rc = lm_print_document(call, report, lm_report_render, err);
	if (!rc)
		lm_console_note("wrote report.json and report.md to %s", directory);
	if (!rc && lm_call_has(call, "html"))
		rc = write_page(viewed, directory, &settings->arena, err);
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_settings settings;
	struct lm_catalog catalog = { 0 };
	struct lm_viewed viewed = { 0 };
	int rc = lm_settings_from_call(&settings, call, err);
	if (!rc)
		rc = lm_catalog_init(&catalog, &settings, err);
	if (!rc && lm_call_has(call, "html"))
		rc = lm_viewed_analyse(&viewed, call, &catalog, err);
	else if (!rc)
		rc = lm_analyzing_report(call, &catalog, call->operands.items, call->operands.count,
					 err, &viewed.report);
	if (!rc)
		rc = publish(call, &settings, &viewed, err);
	lm_viewed_deinit(&viewed);
	lm_catalog_deinit(&catalog);
	lm_settings_deinit(&settings);
	return rc;
}

static const struct lm_option options[] = {
	{ "out", 'o', "DIR", "where report.json and report.md go; default .lagmap/out" },
	{ "json", 0, NULL, "print report.json" },
	{ "html", 0, NULL, "also write report.html, the timeline page" },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal" },
	LM_MAPPING_OPTION,
	{ 0 },
};

const struct lm_command lm_command_analyze = {
	.name = "analyze",
	.operands = "TRACE...",
	.fewest = 1,
	.most = SIZE_MAX,
	.summary = "find out why a process was slow",
	.description =
		"Runs every detector on one process within one window, prints the report, and\n"
		"writes it as report.json and report.md. With no config the process is the app\n"
		"launched in the trace, else the busiest, and the window is the whole trace.\n"
		"\n"
		"Several traces, or a directory of them, are repeats of one scenario: they are\n"
		"analysed in parallel and merged by median.\n",
	.examples =
		"lagmap analyze app.perfetto-trace\n"
		"lagmap analyze traces/ --process 'com.example.*'\n"
		"lagmap analyze app.perfetto-trace --start bindApplication --end "
		"'reportFullyDrawn*'\n"
		"lagmap analyze app.perfetto-trace --set main_thread_block.min_slice_ms=8 --json\n",
	.options = { options, lm_settings_options, lm_reading_options },
	.run = run,
};
