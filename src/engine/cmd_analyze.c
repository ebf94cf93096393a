/* cmd_analyze.c - lagmap analyze: the findings of one trace, or of several repeats. */
#include "engine/analyzing.h"
#include "report/report_markdown.h"

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	reply->render = lm_report_render;
	if (!lm_call_has(reply->call, "html"))
		return lm_analyzing_report(reply, err, &reply->document);
	reply->write_page = lm_analyzing_write_page;
	int rc = lm_analyzing_repeats(reply, err);
	return rc ? rc : lm_analyzing_merge(reply, err, &reply->document);
}

static const struct lm_option options[] = {
	{ "out", 'o', "DIR", "where report.json and report.md go; default .lagmap/out",
	  LM_CLI_ONLY },
	{ "json", 0, NULL, "print report.json" },
	{ "html", 0, NULL, "also write report.html, the timeline page", LM_CLI_ONLY },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal", LM_CLI_ONLY },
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
		"Runs every detector on one process within one window. With no config the process\n"
		"is the app that launched, froze or drew, else the busiest, and the window is the\n"
		"whole trace. Several traces, or a directory of them, are repeats of one "
		"scenario:\n"
		"they are analysed in parallel and merged by median. Each of Macrobenchmark's\n"
		"tests is analysed apart.\n"
		"\n"
		"Prints the report, and writes it as report.json and report.md.\n",
	.examples =
		"lagmap analyze app.perfetto-trace\n"
		"lagmap analyze traces/ --process 'com.example.*'\n"
		"lagmap analyze app.perfetto-trace --start bindApplication --end "
		"'reportFullyDrawn*'\n"
		"lagmap analyze app.perfetto-trace --set main_thread_block.min_slice_ms=8 --json\n",
	.options = { options, lm_settings_options, lm_reading_options },
	.needs = LM_NEEDS_CATALOG,
	.answer = answer,
};
