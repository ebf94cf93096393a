/* cmd_convert.c - lagmap convert: a trace in another format. */
#include <strings.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/exporting.h"
#include "cli/inputs.h"
#include "engine/reading.h"
#include "export/call_tree.h"

/* Those of lm_export_format, and then the sums by stack. */
enum {
	PPROF = LM_EXPORT_JSON + 1,
	FOLDED,
};

static const char *const formats[] = { "perfetto", "systrace", "json", "pprof", "folded", NULL };

static const struct {
	const char *extension;
	int format;
} extensions[] = {
	{ ".pftrace", LM_EXPORT_PERFETTO },
	{ ".perfetto-trace", LM_EXPORT_PERFETTO },
	{ ".perfetto", LM_EXPORT_PERFETTO },
	{ ".pb", LM_EXPORT_PERFETTO },
	{ ".txt", LM_EXPORT_SYSTRACE },
	{ ".systrace", LM_EXPORT_SYSTRACE },
	{ ".trace", LM_EXPORT_SYSTRACE },
	{ ".json", LM_EXPORT_JSON },
	{ ".pprof", PPROF },
	{ ".folded", FOLDED },
};

static int choose_format(const struct lm_call *call, struct lm_error *err, int *ret)
{
	const char *path;
	int format = -1, rc = lm_exporting_path(call, err, &path);
	if (!rc)
		rc = lm_call_choice(call, "to", formats, err, &format);
	if (rc)
		return rc;
	const char *extension = strrchr(path, '.');
	for (size_t i = 0; format < 0 && extension && i < LM_COUNT(extensions); i++)
		if (strcasecmp(extension, extensions[i].extension) == 0)
			format = extensions[i].format;
	if (format < 0)
		return lm_fail(
			err, LM_EUSAGE,
			"%s: the name does not say which format to write; end it in .pftrace, "
			".txt, .json, .pprof or .folded, or add --to perfetto, systrace, json, "
			"pprof or folded",
			path);
	*ret = format;
	return 0;
}

static int write_whole(struct lm_exporting *exporting __attribute__((unused)),
		       struct lm_source *source, struct lm_export *export, struct lm_error *err)
{
	return lm_convert(source, export, err);
}

static int write_sums(const struct lm_call *call, int format, struct lm_error *err)
{
	const char *path = lm_call_value(call, "output");
	struct lm_reading reading;
	struct lm_output output = { 0 };
	struct lm_trace *trace = NULL;
	struct lm_call_tree tree = { 0 };
	if (format == PPROF && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
		return lm_fail(err, LM_EUSAGE,
			       "pprof is binary; give -o a file, or redirect the output");
	int rc = lm_reading_init(&reading, call, err);
	if (!rc)
		rc = lm_inputs_open_output(&(struct lm_inputs){ call }, path, err, &output);
	if (!rc)
		rc = lm_trace_load(call->operands.items[0], &reading.options, err, &trace);
	lm_console_progress_end();
	if (!rc) {
		lm_reading_warn(trace->source);
		rc = lm_call_tree_init(&tree, trace, lm_call_has(call, "off-cpu"), err);
	}
	if (!rc)
		rc = (format == PPROF ? lm_call_tree_write_pprof
				      : lm_call_tree_write_folded)(&tree, output.stream, err);
	if (!rc)
		rc = lm_output_commit(&output, err);
	if (!rc && strcmp(tree.what, "wall") == 0)
		lm_note("the trace has no samples or scheduler events, so the sums are of elapsed "
			"time");
	lm_output_abandon(&output);
	lm_call_tree_deinit(&tree);
	lm_trace_destroy(trace);
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	int format, rc = choose_format(call, err, &format);
	if (rc || format >= PPROF)
		return rc ? rc : write_sums(call, format, err);
	if (lm_call_has(call, "off-cpu"))
		return lm_fail(err, LM_EUSAGE, "--off-cpu is for --to pprof and --to folded");
	struct lm_exporting exporting = { .write = write_whole, .format = format };
	return lm_exporting_run(&exporting, call, err);
}

static const struct lm_option options[] = {
	{ "output", 'o', "FILE", "where to write; - is standard output" },
	{ "to", 0, "FORMAT", "perfetto, systrace, json, pprof or folded, if FILE does not say" },
	{ "off-cpu", 0, NULL, "for pprof and folded: sum the time that threads waited" },
	{ 0 },
};

const struct lm_command lm_command_convert = {
	.name = "convert",
	.operands = "TRACE -o FILE",
	.fewest = 1,
	.most = 1,
	.summary = "write a trace as Perfetto protobuf, systrace text or Chrome JSON",
	.description =
		"Reads a trace of any format and writes it for other tools. FILE's extension\n"
		"chooses the format: .pftrace, .txt or .json. All three open in the Perfetto UI,\n"
		"and text and JSON in Catapult too. What the format cannot carry is counted on\n"
		"standard error. .pprof and .folded are CPU time by stack, for flame graphs.",
	.examples = "lagmap convert trace.dat -o trace.pftrace\n"
		    "lagmap convert start.pftrace -o start.json\n"
		    "lagmap convert start.pftrace --to systrace -o - | grep sched_waking",
	.options = { options, lm_reading_options },
	.run = run,
};
