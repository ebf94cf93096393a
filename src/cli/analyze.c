/* analyze.c - lagmap analyze: the findings of one trace, or of several repeats. */
#include "cli/publishing.h"
#include "cli/settings.h"
#include "cli/viewing.h"
#include "report/report_markdown.h"

static int write_page(void *viewed, FILE *out, struct lm_error *err)
{
	return lm_viewed_write(viewed, NULL, out, err);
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
		rc = lm_publish(&(struct lm_publication){ { call, &settings },
							  "report",
							  viewed.report,
							  lm_report_render,
							  write_page,
							  &viewed },
				err);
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
	LM_TEST_OPTION,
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
		"that launched, froze or drew, else the busiest, and the window is the whole\n"
		"trace.\n"
		"\n"
		"Several traces, or a directory of them, are repeats of one scenario: they are\n"
		"analysed in parallel and merged by median. Each of Macrobenchmark's tests is\n"
		"analysed apart.\n",
	.examples =
		"lagmap analyze app.perfetto-trace\n"
		"lagmap analyze traces/ --process 'com.example.*'\n"
		"lagmap analyze app.perfetto-trace --start bindApplication --end "
		"'reportFullyDrawn*'\n"
		"lagmap analyze app.perfetto-trace --set main_thread_block.min_slice_ms=8 --json\n",
	.options = { options, lm_settings_options, lm_reading_options },
	.run = run,
};
