/* cmd_compare.c - `lagmap compare`: what changed between two reports, traces or sets of traces. */
#include <stdlib.h>

#include "engine/operand.h"
#include "hunt/rounds.h"
#include "page/comparison_html.h"
#include "report/compare/comparison_page.h"

struct compare_job {
	struct lm_reply *reply;
	struct lm_comparison_input input;
	struct lm_operand operands[2];
	struct lm_hunts hunts;
	const char *scenario; /* of the rounds */
};

static const char *saved_scenario(const struct lm_operand *operand)
{
	return lm_json_text_at(operand->report, "scenario");
}

/* Without --scenario, a saved report tells which one is meant, provided the config has it. */
static int load_settings(struct compare_job *job, struct lm_error *err)
{
	const char *scenario = saved_scenario(&job->operands[0]);
	if (!scenario)
		scenario = saved_scenario(&job->operands[1]);
	if (!scenario)
		scenario = job->scenario;
	if (!scenario || lm_call_has(job->reply->call, "scenario"))
		return lm_settings_from_call(&job->reply->settings, job->reply->call, err);
	if (lm_settings_for_scenario(&job->reply->settings, job->reply->call, scenario, err) == 0)
		return 0;
	lm_settings_deinit(&job->reply->settings);
	return lm_settings_for_scenario(&job->reply->settings, job->reply->call, NULL, err);
}

static int open_latest(struct compare_job *job, struct lm_error *err)
{
	const char *path;
	int rc = lm_saved_report_in(job->reply->settings.out_directory, &job->reply->settings.arena,
				    err, &path);
	if (rc)
		return rc;
	lm_note("comparing with the latest report, %s", path);
	return lm_operand_open(&job->operands[1], path, 1, job->reply->call, err);
}

static bool has_analysis_flags(const struct lm_call *call)
{
	return lm_call_has(call, "process") || lm_call_has(call, "start") ||
	       lm_call_has(call, "end") || lm_call_has(call, "set") ||
	       lm_call_has(call, "defaults") || lm_call_has(call, "mapping") ||
	       lm_call_has(call, "method-map") || lm_call_has(call, "symbols");
}

static int open_rounds(struct compare_job *job, struct lm_error *err)
{
	const struct lm_call *call = job->reply->call;
	int rc = lm_hunts_init(&job->hunts, lm_call_value(call, "config"), LM_HUNTS_READ, err);
	if (rc)
		return rc;
	const json_t *hunt = lm_hunts_latest(&job->hunts), *rounds[2];
	if (!hunt)
		return lm_fail(err, LM_EUSAGE,
			       "compare needs BEFORE [AFTER], or two rounds of a hunt; see 'lagmap "
			       "compare --help'");
	if (!lm_hunt_last_two(hunt, lm_call_value(call, "scenario"), rounds))
		return lm_fail(err, LM_EUSAGE,
			       "hunt %d has no two rounds of one scenario; record or analyse "
			       "another trace, or name BEFORE and AFTER",
			       lm_hunt_number(hunt));
	lm_note("comparing rounds %d and %d of hunt %d", lm_hunt_number(rounds[0]),
		lm_hunt_number(rounds[1]), lm_hunt_number(hunt));
	job->scenario = lm_json_text_at(rounds[1], "scenario");
	for (size_t i = 0; i < 2 && !rc; i++) {
		const char *name = lm_round_report(rounds[i]);
		if (!name || (has_analysis_flags(call) &&
			      json_array_size(json_object_get(rounds[i], "traces"))))
			name = "traces";
		const char *path = lm_round_path(&job->hunts, hunt, rounds[i], name);
		rc = path ? lm_operand_open(&job->operands[i], path, i, call, err)
			  : lm_fail_memory(err);
	}
	return rc;
}

static int load_reports(struct compare_job *job, struct lm_error *err)
{
	const struct lm_call *call = job->reply->call;
	int rc = call->operands.count ? 0 : open_rounds(job, err);
	for (size_t i = 0; i < call->operands.count && !rc; i++)
		rc = lm_operand_open(&job->operands[i], call->operands.items[i], i, call, err);
	if (rc || (rc = load_settings(job, err)))
		return rc;
	if (call->operands.count == 1 && (rc = open_latest(job, err)))
		return rc;

	if (!job->operands[0].report || !job->operands[1].report)
		rc = lm_reply_load_catalog(job->reply, err);
	else if (has_analysis_flags(call))
		lm_warn("both sides are saved reports, so the flags for analysis do nothing");
	for (size_t i = 0; i < 2 && !rc; i++)
		rc = lm_operand_analyse(&job->operands[i], job->reply, err);
	if (!rc)
		rc = lm_operands_agree(job->operands, job->reply, err);
	for (size_t i = 0; i < 2; i++) {
		job->input.reports[i] = job->operands[i].report;
		job->input.sources[i] = job->operands[i].path;
	}
	job->input.test = lm_call_value(call, "test");
	job->input.is_floor_ms_given = lm_call_has(call, "floor-ms");
	job->input.temp_prefix = job->reply->settings.temp_prefix;
	return rc;
}

static int write_page(struct lm_reply *reply, const char *title, FILE *out, struct lm_error *err)
{
	(void)title;
	struct compare_job *job = reply->state;
	return lm_comparison_write_page(&job->input, out, err);
}

static void free_job(void *state)
{
	struct compare_job *job = state;
	for (size_t i = 0; i < 2; i++)
		lm_operand_close(&job->operands[i]);
	lm_hunts_deinit(&job->hunts);
	free(job);
}

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	struct compare_job *job = reply->state = malloc(sizeof(*job));
	if (!job)
		return lm_fail_memory(err);
	*job = (struct compare_job){
		reply, { .floor_ms = LM_DEFAULT_FLOOR_MS, .floor_pct = LM_DEFAULT_FLOOR_PCT }
	};
	reply->free_state = free_job;
	reply->render = lm_comparison_render;
	reply->write_page = write_page;
	int rc = lm_call_number(reply->call, "floor-ms", 0, err, &job->input.floor_ms);
	if (!rc)
		rc = lm_call_number(reply->call, "floor-pct", 0, err, &job->input.floor_pct);
	if (!rc)
		rc = load_reports(job, err);
	reply->found_input = job->operands[1].path;
	return rc ? rc : lm_comparison_create(&job->input, err, &reply->document);
}

static const struct lm_option options[] = {
	{ "fail-on-regression", 0, NULL,
	  "exit 1 if a row regressed, and 4 if that cannot be judged", LM_CLI_ONLY },
	{ "floor-ms", 0, "MS", "a move up to this is steady; default 5" },
	{ "floor-pct", 0, "PERCENT",
	  "so is a move up to this share of the value before; default 10" },
	{ "out", 'o', "DIR", "where to write the files; default .lagmap/out", LM_CLI_ONLY },
	{ "json", 0, NULL, "print comparison.json" },
	{ "html", 0, NULL, "also write comparison.html, with a dot for each repeat", LM_CLI_ONLY },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal", LM_CLI_ONLY },
	{ "mapping", 0, "FILE",
	  "the mapping.txt of both builds; or twice, before and after, as with --method-map",
	  LM_REPEATED },
	LM_TEST_OPTION,
	{ 0 },
};

const struct lm_command lm_command_compare = {
	.name = "compare",
	.operands = "[BEFORE [AFTER]]",
	.most = 2,
	.summary = "tell whether a change made it slower",
	.description =
		"Compares two builds, each given as a directory of repeats, a trace, a saved\n"
		"report, or Macrobenchmark's output folder or benchmarkData.json. Without AFTER\n"
		"it takes the latest report, and with neither the last two rounds of the hunt.\n"
		"It needs 5 repeats a side to tell real moves from noise.\n"
		"\n"
		"Writes comparison.json, and a comparison.md that suits a pull request.",
	.examples = "lagmap compare traces-main/ traces-branch/ --fail-on-regression\n"
		    "lagmap compare baseline/report.json",
	.options = { options, lm_settings_options, lm_reading_options },
	.answer = answer,
};
