/* calibrate.c - lagmap calibrate: thresholds from a healthy build. */
#include "analysis/calibration.h"
#include "cli/analyzing.h"
#include "cli/console.h"
#include "cli/settings.h"

#define DEFAULT_MIN_SAMPLE 10

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_settings settings = { 0 };
	struct lm_catalog catalog = { 0 };
	struct lm_repeats repeats = { 0 };
	struct lm_buf text = { 0 };
	int64_t least_sample = DEFAULT_MIN_SAMPLE;
	int rc = lm_call_integer(call, "min-sample", 1, INT32_MAX, err, &least_sample);
	if (!rc)
		rc = lm_settings_from_call(&settings, call, err);
	if (!rc)
		rc = lm_catalog_init(&catalog, &settings, err);
	catalog.most_quiet = SIZE_MAX;
	if (!rc)
		rc = lm_analyzing_repeats(&repeats, call, &catalog, call->operands.items,
					  call->operands.count, err);
	if (!rc)
		rc = lm_calibrate(&repeats, (size_t)least_sample, err, &text);
	if (!rc)
		rc = lm_console_print(&text, err);
	lm_buf_deinit(&text);
	lm_repeats_deinit(&repeats);
	lm_catalog_deinit(&catalog);
	lm_settings_deinit(&settings);
	return rc;
}

static const struct lm_option options[] = {
	{ "min-sample", 0, "N", "keep a threshold that has fewer groups to go by; default 10" },
	LM_TEST_OPTION,
	{ 0 },
};

const struct lm_command lm_command_calibrate = {
	.name = "calibrate",
	.operands = "TRACE...",
	.fewest = 1,
	.most = SIZE_MAX,
	.summary = "suggest thresholds from traces of a healthy build",
	.description =
		"Takes repeats of a build that performs well and prints a detectors: section for\n"
		"lagmap.yml, with each threshold set above that build's ordinary work. A comment\n"
		"gives the statistic behind each value. It changes no file.\n",
	.examples = "lagmap calibrate healthy/\n"
		    "lagmap calibrate healthy/ --scenario cold_start --min-sample 5\n",
	.options = { options, lm_settings_options, lm_reading_options },
	.run = run,
};
