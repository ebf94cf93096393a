/* cmd_collect.c - lagmap collect: repeats of a scenario, recorded on an Android device. */
#include "record/android/collect.h"

#include "cli/console.h"
#include "cli/recording.h"
#include "cli/round_keeping.h"
#include "engine/settings.h"

#define MOST_REPEATS 1000

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_settings settings;
	struct lm_collect_request request = { &settings, &lm_console_logger,
					      .device = lm_call_value(call, "device"),
					      .folder = lm_call_value(call, "out") };
	struct lm_buf results = { 0 };
	int rc = lm_settings_from_call(&settings, call, err);
	if (!rc)
		rc = lm_call_integer(call, "iterations", 1, MOST_REPEATS, err, &request.iterations);
	if (!rc && request.folder && !*request.folder)
		rc = lm_fail(err, LM_EUSAGE, "--out needs a directory, and is empty");
	if (!rc)
		rc = lm_collect(&request, &results, err);
	struct lm_error outweighed;
	struct lm_buf listed = { .failed = results.failed };
	lm_buf_append(&listed, lm_buf_span(&results));
	int printed = lm_console_print(&listed, rc ? &outweighed : err);
	lm_keep_recorded(call, lm_buf_span(&results), settings.scenario);
	lm_buf_deinit(&results);
	lm_settings_deinit(&settings);
	return rc ? rc : printed;
}

static const struct lm_option options[] = {
	{ "iterations", 'n', "N", "how many repeats; default runner.iterations, else 5" },
	{ "scenario", 0, "NAME", "which of the config's scenarios; default the first" },
	{ "device", 0, "SERIAL", "default runner.device, else the only one that is ready" },
	{ "out", 'o', "DIR", "where the traces go; default .lagmap/traces" },
	{ 0 },
};

const struct lm_command lm_command_collect = {
	.name = "collect",
	.operands = "",
	.summary = "record repeats of a scenario on an Android device, over adb",
	.description =
		"Records the app's cold start, a command of yours, or a macrobenchmark, as\n"
		"runner.mode in lagmap.yml says; a cold start needs only project.package. Prints\n"
		"each trace's path. The scenario's previous traces move to a dated folder once\n"
		"the first new one has arrived.",
	.examples = "lagmap collect && lagmap analyze .lagmap/traces\n"
		    "lagmap collect -n 10 --scenario scroll --out before",
	.options = { options, lm_config_options },
	.run = run,
};
