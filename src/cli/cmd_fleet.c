/* cmd_fleet.c - lagmap fleet: the causes across many traces, or one query on each. */
#include "base/path.h"
#include "cli/console.h"
#include "cli/publishing.h"
#include "engine/analyzing.h"
#include "fleet/fleet.h"

static int gate_status(const json_t *document, struct lm_error *err)
{
	const json_t *gate = json_object_get(json_object_get(document, "comparison"), "gate");
	const char *reason = lm_json_text_at(gate, "reason");
	if (!gate || reason)
		return lm_fail(err, LM_ENOANSWER, "the gate cannot judge: %s",
			       reason ? reason : "--before and --after must name two groups");
	if (lm_same_text(lm_json_text_at(gate, "result"), "passed"))
		return LM_EXIT_DONE;
	lm_error_set(err, 0, "the gate failed");
	lm_note("%s", err->message);
	return LM_EXIT_GATE_FAILED;
}

/* The store has the traces' permissions and stands for them, so no folder is listed again. */
static int publish(const struct lm_call *call, struct lm_reply *reply, struct lm_error *err)
{
	struct lm_call files = *call;
	memset(&files.operands, 0, sizeof(files.operands));
	bool has_room = true;
	lm_vec_for_each(const char *const, operand, &call->operands)
		if (lm_span_starts(lm_span_of(lm_path_name(*operand)), "fleet.") &&
		    lm_path_is_file(*operand) && call->operands.count == 1)
			has_room &= lm_vec_append(&files.operands, *operand);
	int rc = has_room ? lm_publish(&files, reply, "fleet", err) : lm_fail_memory(err);
	lm_vec_deinit(&files.operands);
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_command answered = *call->command;
	struct lm_call asked = *call;
	answered.answer = lm_fleet_answer;
	asked.command = &answered;
	const struct lm_engine_request request = { &asked, .write = lm_console_stream,
						   .width = lm_console_width(call) };
	struct lm_reply *reply;
	int rc = lm_engine_run(&request, err, &reply);
	if (rc)
		return rc;
	if (reply->render)
		rc = publish(call, reply, err);
	if (!rc && reply->document && lm_call_has(call, "fail-on-regression"))
		rc = gate_status(reply->document, err);
	lm_reply_destroy(reply);
	return rc;
}

static const struct lm_option options[] = {
	{ "list", 0, "FILE", "also read the traces that this lists, one a line; - for a pipe",
	  LM_REPEATED },
	{ "slice", 0, "GLOB", "explain the sections with such a name, in place of the episodes" },
	{ "findings", 0, NULL, "also run the detectors, and rank their findings" },
	{ "by", 0, "KEY",
	  "group by build, device, sdk, system, process, folder, path:N or a CSV's column" },
	{ "csv", 0, "FILE", "the table for --by; default those beside the traces", LM_REPEATED },
	{ "before", 0, "GROUP", "compare this group" },
	{ "after", 0, "GROUP", "with this one; default the only two, or the last two builds" },
	{ "fail-on-regression", 0, NULL, "exit 1 if a cause grew, and 4 if that cannot be judged" },
	{ "floor-ms", 0, "MS",
	  "a move up to this, in the traces that it hits, is steady; default 5" },
	{ "floor-pct", 0, "PERCENT",
	  "so is a move up to this share of the value before; default 10" },
	{ "sql", 0, "SQL", "run this query, or this .sql file, on every trace and print the rows" },
	{ "format", 0, "table|csv|json|perfetto", "how to print those rows; default table" },
	{ "jobs", 'j', "N", "how many workers, of one thread each; default one for each core" },
	{ "timeout", 0, "SECONDS", "for each trace; default 60, and 1 more for each megabyte" },
	{ "shard", 0, "I/N", "read only the Ith of N parts of the traces, and report nothing" },
	{ "merge", 0, NULL, "the paths are the .db files of shards, or folders of them" },
	{ "db", 0, "FILE", "the SQLite file of rows; default fleet.db in --out" },
	{ "out", 'o', "DIR", "where fleet.json and fleet.md go; default .lagmap/out" },
	{ "json", 0, NULL, "print fleet.json" },
	{ "html", 0, NULL, "also write fleet.html, an offline page" },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal" },
	LM_MAPPING_OPTION,
	{ "mappings", 0, "DIR", "a folder with BUILD/mapping.txt or BUILD.txt for each build" },
	LM_TEST_OPTION,
	{ 0 },
};

const struct lm_command lm_command_fleet = {
	.name = "fleet",
	.operands = "PATH...",
	.most = SIZE_MAX,
	.summary = "rank the causes across thousands of traces",
	.description =
		"Explains every trace under the folders and globs as why does, and ranks the\n"
		"causes by the time that they cost. With --by it groups the traces, and tells\n"
		"which causes differ between two groups by more than chance.\n"
		"\n"
		"The rows are kept in a SQLite file, so a run that was killed resumes and a later\n"
		"one reads only new traces. A trace that is bad, crashes or hangs costs no "
		"other.\n",
	.examples = "lagmap fleet uploads/ --by build --html\n"
		    "lagmap fleet 'farm/*/*.pftrace' --by folder --before main --after branch\n"
		    "lagmap fleet uploads/ --sql 'SELECT count(*) FROM slice' --format csv\n"
		    "lagmap fleet uploads/ --shard 3/10 --out shards\n"
		    "lagmap fleet --merge shards --by device\n",
	.options = { options, lm_settings_options, lm_reading_options },
	.needs = LM_NEEDS_CATALOG,
	.run = run,
};
