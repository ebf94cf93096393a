#include "cli/exporting.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/inputs.h"
#include "engine/reading.h"

int lm_exporting_path(const struct lm_call *call, struct lm_error *err, const char **ret)
{
	*ret = lm_call_value(call, "output");
	if (!*ret || !**ret)
		return lm_fail(err, LM_EUSAGE, "%s needs -o FILE, or -o - for standard output",
			       call->command->name);
	return 0;
}

int lm_exporting_spare_terminal(const char *output, enum lm_export_format format,
				struct lm_error *err)
{
	if (format == LM_EXPORT_PERFETTO && strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
		return lm_fail(
			err, LM_EUSAGE,
			"a Perfetto trace is binary; give -o a file, or redirect the output");
	return 0;
}

static void tell_omissions(const struct lm_export *export)
{
	for (enum lm_omission what = 0; what < LM_OMISSIONS; what++)
		if (export->omitted[what])
			lm_note("not carried over: %s: %" PRIu64, lm_omission_descriptions[what],
				export->omitted[what]);
}

int lm_exporting_run(struct lm_exporting *exporting, const struct lm_call *call,
		     struct lm_error *err)
{
	const char *input = call->operands.items[0], *path = NULL;
	struct lm_reading reading;
	struct lm_source *source = NULL;
	struct lm_output output = { 0 };
	int rc = lm_exporting_path(call, err, &path);
	if (!rc)
		rc = lm_reading_init(&reading, call, err);
	if (!rc)
		rc = lm_exporting_spare_terminal(path, exporting->format, err);
	if (!rc)
		rc = lm_inputs_open_output(&(struct lm_inputs){ call }, path, err, &output);
	if (!rc)
		rc = lm_source_open(input, &reading.options, err, &source);

	struct lm_export export = { exporting->format, output.stream, output.path };
	if (!rc)
		rc = exporting->write(exporting, source, &export, err);
	lm_console_progress_end();
	if (source && source->was_read)
		lm_reading_warn(source);
	if (!rc)
		rc = lm_output_commit(&output, err);
	if (!rc)
		tell_omissions(&export);
	lm_output_abandon(&output);
	lm_source_destroy(source);
	return rc;
}
