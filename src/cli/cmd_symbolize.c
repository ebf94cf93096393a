/* cmd_symbolize.c - lagmap symbolize: function names in place of addresses. */
#include <errno.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/exporting.h"
#include "cli/inputs.h"
#include "engine/reading.h"
#include "read/detect.h"
#include "symbols/symbolize.h"

static int check_format(const struct lm_input *input, const char *output, struct lm_error *err)
{
	const char *name = lm_input_name(input);
	enum lm_content content = lm_detect_content(lm_input_bytes(input));
	if (content == LM_CONTENT_FOREIGN) {
		lm_refuse_foreign(name, lm_input_bytes(input), err);
		return err->code = LM_EINPUT;
	}
	if (content != LM_CONTENT_PROTO && content != LM_CONTENT_FTRACE)
		return lm_fail(err, LM_EINPUT,
			       "%s: not a plain Perfetto or systrace file; make one with "
			       "`lagmap convert TRACE -o plain.pftrace`",
			       name);
	enum lm_export_format format =
		content == LM_CONTENT_PROTO ? LM_EXPORT_PERFETTO : LM_EXPORT_SYSTRACE;
	return lm_exporting_spare_terminal(output, format, err);
}

static void tell(struct lm_symbolize_job *job)
{
	lm_console_warn_lines(lm_buf_span(&job->warnings));
	if (job->functions)
		lm_note("named %zu of %zu functions", job->named, job->functions);
	else
		lm_note("no function of this trace is known by its address alone");
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	const char *places[LM_MOST_SYMBOL_FLAGS], *path = NULL;
	struct lm_symbolize_job job = { .places = places,
					.progress = lm_console_progress,
					.progress_context = "symbolizing" };
	struct lm_input *input = NULL;
	struct lm_output output = { 0 };
	int rc = lm_exporting_path(call, err, &path);
	if (!rc)
		rc = lm_reading_symbols(call, places, &job.place_count, err);
	if (!rc)
		rc = lm_input_open(call->operands.items[0], LM_DEFAULT_MAX_SIZE, NULL, err, &input);
	if (!rc)
		rc = check_format(input, path, err);
	if (!rc)
		rc = lm_inputs_open_output(&(struct lm_inputs){ call, .may_replace_operand = true },
					   path, err, &output);
	job.stream = output.stream;
	if (!rc)
		rc = lm_symbolize(lm_input_bytes(input), &job, err);
	lm_console_progress_end();
	if (!rc)
		rc = lm_input_check(input, err);
	if (!rc)
		rc = lm_output_commit(&output, err);
	if (!rc)
		tell(&job);
	lm_output_abandon(&output);
	lm_input_destroy(input);
	lm_buf_deinit(&job.warnings);
	return rc;
}

static const struct lm_option options[] = {
	{ "output", 'o', "FILE", "where to write; may be TRACE itself, and - is standard output" },
	{ "symbols", 0, "PATH",
	  "an unstripped program or library, or a folder of them; may be repeated" },
	{ 0 },
};

const struct lm_command lm_command_symbolize = {
	.name = "symbolize",
	.operands = "TRACE -o FILE",
	.fewest = 1,
	.most = 1,
	.summary = "turn the addresses of traced C and C++ functions into names",
	.description =
		"A program built with -finstrument-functions records addresses. This copies its\n"
		"trace, in the same format, with the functions' names in their place; a Perfetto\n"
		"trace also gets each one's file and line. Programs and libraries are looked for\n"
		"under --symbols, then where they ran, and must have the recorded build id.",
	.examples = "lagmap symbolize app.pftrace -o app.pftrace\n"
		    "lagmap symbolize phone.pftrace --symbols app/build -o named.pftrace",
	.options = { options },
	.run = run,
};
