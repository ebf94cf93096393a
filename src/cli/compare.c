/* compare.c - `lagmap compare`: what changed between two reports, traces or sets of traces. */
#include "cli/console.h"
#include "cli/operand.h"
#include "cli/publishing.h"
#include "cli/settings.h"
#include "page/comparison.h"
#include "report/compare/comparison_page.h"

#define MOST_NAMED_ROWS 10

struct job {
	const struct lm_call *call;
	struct lm_comparison_input input;
	struct lm_operand operands[2];
	struct lm_settings settings;
	struct lm_catalog catalog;
	json_t *comparison;
};

static const char *saved_scenario(const struct lm_operand *operand)
{
	return lm_json_text_at(operand->report, "scenario");
}

/* Without --scenario, a saved report tells which one is meant, provided the config has it. */
static int load_settings(struct job *job, struct lm_error *err)
{
	const char *scenario = saved_scenario(&job->operands[0]);
	if (!scenario)
		scenario = saved_scenario(&job->operands[1]);
	if (!scenario || lm_call_has(job->call, "scenario"))
		return lm_settings_from_call(&job->settings, job->call, err);
	if (lm_settings_for_scenario(&job->settings, job->call, scenario, err) == 0)
		return 0;
	lm_settings_deinit(&job->settings);
	return lm_settings_for_scenario(&job->settings, job->call, NULL, err);
}

static int open_latest(struct job *job, struct lm_error *err)
{
	const char *path;
	int rc = lm_saved_report_in(job->settings.out_directory, &job->settings.arena, err, &path);
	if (rc)
		return rc;
	lm_console_note("comparing with the latest report, %s", path);
	return lm_operand_open(&job->operands[1], path, 1, job->call, err);
}

static int load_reports(struct job *job, struct lm_error *err)
{
	const struct lm_call *call = job->call;
	int rc = 0;
	for (size_t i = 0; i < call->operands.count && !rc; i++)
		rc = lm_operand_open(&job->operands[i], call->operands.items[i], i, call, err);
	if (rc || (rc = load_settings(job, err)))
		return rc;
	if (call->operands.count == 1 && (rc = open_latest(job, err)))
		return rc;

	if (!job->operands[0].report || !job->operands[1].report)
		rc = lm_catalog_init(&job->catalog, &job->settings, err);
	else if (lm_call_has(call, "process") || lm_call_has(call, "start") ||
		 lm_call_has(call, "end") || lm_call_has(call, "set") ||
		 lm_call_has(call, "defaults") || lm_call_has(call, "mapping") ||
		 lm_call_has(call, "method-map"))
		lm_console_warn(
			"both sides are saved reports, so the flags for analysis do nothing");
	for (size_t i = 0; i < 2 && !rc; i++) {
		rc = lm_operand_analyse(&job->operands[i], &job->catalog, err);
		job->input.reports[i] = job->operands[i].report;
		job->input.sources[i] = job->operands[i].path;
	}
	job->input.test = lm_call_value(call, "test");
	job->input.is_floor_ms_given = lm_call_has(call, "floor-ms");
	job->input.temp_prefix = job->settings.temp_prefix;
	return rc;
}

static int write_page(void *input, FILE *out, struct lm_error *err)
{
	return lm_comparison_write_page(input, out, err);
}

static int publish(struct job *job, struct lm_error *err)
{
	const struct lm_publication publication = {
		{ job->call, &job->settings, job->operands[1].path },
		"comparison",
		job->comparison,
		lm_comparison_render,
		write_page,
		&job->input,
	};
	return lm_publish(&publication, err);
}

static void name_failure(const json_t *row)
{
	const char *test = lm_json_text_at(row, "test");
	const char *unit = json_is_true(json_object_get(row, "in_ms")) ? " ms" : "";
	const json_t *stalls = json_object_get(row, "stalls");
	struct lm_buf text = { 0 };
	if (test)
		lm_buf_printf(&text, "%s: ", test);
	lm_comparison_put_where(&text, row);
	lm_buf_printf(&text, " (%s), ", lm_json_text_at(row, "detector"));
	if (json_is_object(stalls))
		lm_buf_printf(&text, "which stalled in %.0f repeats",
			      lm_json_number_at(stalls, "after"));
	else
		lm_buf_printf(&text, "from %.2f%s to %.2f%s", lm_json_number_at(row, "before"),
			      unit, lm_json_number_at(row, "after"), unit);
	lm_console_note("slower: %s",
			text.failed ? lm_json_text_at(row, "location") : lm_buf_text(&text));
	lm_buf_deinit(&text);
}

static int apply_gate(const json_t *comparison, struct lm_error *err)
{
	if (json_is_false(json_object_get(comparison, "comparable")))
		return lm_fail(err, LM_EUSAGE,
			       "the two sides are of different processes, so the gate cannot judge "
			       "them; analyse both with the same --process");
	const json_t *gate = json_object_get(comparison, "gate");
	if (strcmp(lm_json_text_at(gate, "result"), "cannot_judge") == 0)
		return lm_fail(err, LM_ENOANSWER, "the gate cannot judge: %s",
			       lm_json_text_at(gate, "reason"));
	size_t failing = lm_comparison_gating_rows(comparison), named = 0, i;
	if (!failing)
		return LM_EXIT_DONE;

	const json_t *rows = json_object_get(comparison, "rows"), *row;
	json_array_foreach(rows, i, row)
		if (json_is_true(json_object_get(row, "gates")) && named++ < MOST_NAMED_ROWS)
			name_failure(row);
	lm_error_set(err, 0, "the gate failed on %zu row%s", failing, failing == 1 ? "" : "s");
	lm_console_note("%s", err->message);
	return LM_EXIT_GATE_FAILED;
}

static int compare(struct job *job, struct lm_error *err)
{
	int rc = lm_call_number(job->call, "floor-ms", 0, err, &job->input.floor_ms);
	if (!rc)
		rc = lm_call_number(job->call, "floor-pct", 0, err, &job->input.floor_pct);
	if (!rc)
		rc = load_reports(job, err);
	if (!rc)
		rc = lm_comparison_create(&job->input, err, &job->comparison);
	if (!rc)
		rc = publish(job, err);
	if (!rc && lm_call_has(job->call, "fail-on-regression"))
		rc = apply_gate(job->comparison, err);
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct job job = { call,
			   { .floor_ms = LM_DEFAULT_FLOOR_MS, .floor_pct = LM_DEFAULT_FLOOR_PCT } };
	int rc = compare(&job, err);
	json_decref(job.comparison);
	lm_catalog_deinit(&job.catalog);
	for (size_t i = 0; i < 2; i++)
		lm_operand_close(&job.operands[i]);
	lm_settings_deinit(&job.settings);
	return rc;
}

static const struct lm_option options[] = {
	{ "fail-on-regression", 0, NULL,
	  "exit 1 if a row regressed, and 4 if that cannot be judged" },
	{ "floor-ms", 0, "MS", "a move up to this is steady; default 5" },
	{ "floor-pct", 0, "PERCENT",
	  "so is a move up to this share of the value before; default 10" },
	{ "out", 'o', "DIR", "where to write the files; default .lagmap/out" },
	{ "json", 0, NULL, "print comparison.json" },
	{ "html", 0, NULL, "also write comparison.html, with a dot for each repeat" },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal" },
	{ "mapping", 0, "FILE",
	  "the mapping.txt of both builds; or twice, before and after, as with --method-map" },
	LM_TEST_OPTION,
	{ 0 },
};

const struct lm_command lm_command_compare = {
	.name = "compare",
	.operands = "BEFORE [AFTER]",
	.fewest = 1,
	.most = 2,
	.summary = "tell whether a change made it slower",
	.description =
		"Compares two builds, each given as a directory of repeats, a trace, a saved\n"
		"report, or Macrobenchmark's output folder or benchmarkData.json. Without AFTER\n"
		"it takes the latest report. It needs 5 repeats a side to tell real moves from\n"
		"noise. Writes comparison.json, and a comparison.md that suits a pull request.",
	.examples = "lagmap compare traces-main/ traces-branch/ --fail-on-regression\n"
		    "lagmap compare baseline/report.json",
	.options = { options, lm_settings_options, lm_reading_options },
	.run = run,
};
