/* cmd_calibrate.c - lagmap calibrate: thresholds from a healthy build. */
#include "analysis/calibration.h"
#include "engine/analyzing.h"

#define DEFAULT_MIN_SAMPLE 10

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	int64_t least_sample = DEFAULT_MIN_SAMPLE;
	reply->catalog.most_quiet = SIZE_MAX;
	int rc = lm_call_integer(reply->call, "min-sample", 1, INT32_MAX, err, &least_sample);
	if (!rc)
		rc = lm_analyzing_repeats(reply, err);
	return rc ? rc : lm_calibrate(&reply->repeats, (size_t)least_sample, err, &reply->text);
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
	.needs = LM_NEEDS_CATALOG,
	.answer = answer,
};
