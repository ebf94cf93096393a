/* cmd_convert.c - lagmap convert: a trace in another format. */
#include <strings.h>

#include "cli/exporting.h"
#include "engine/reading.h"

/* In the order of lm_export_format. */
static const char *const formats[] = { "perfetto", "systrace", "json", NULL };

static const struct {
	const char *extension;
	enum lm_export_format format;
} extensions[] = {
	{ ".pftrace", LM_EXPORT_PERFETTO },  { ".perfetto-trace", LM_EXPORT_PERFETTO },
	{ ".perfetto", LM_EXPORT_PERFETTO }, { ".pb", LM_EXPORT_PERFETTO },
	{ ".txt", LM_EXPORT_SYSTRACE },	     { ".systrace", LM_EXPORT_SYSTRACE },
	{ ".trace", LM_EXPORT_SYSTRACE },    { ".json", LM_EXPORT_JSON },
};

static int choose_format(const struct lm_call *call, struct lm_error *err,
			 enum lm_export_format *ret)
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
			".txt or .json, or add --to perfetto, systrace or json",
			path);
	*ret = format;
	return 0;
}

static int write_whole(struct lm_exporting *exporting __attribute__((unused)),
		       struct lm_source *source, struct lm_export *export, struct lm_error *err)
{
	return lm_convert(source, export, err);
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_exporting exporting = { .write = write_whole };
	int rc = choose_format(call, err, &exporting.format);
	return rc ? rc : lm_exporting_run(&exporting, call, err);
}

static const struct lm_option options[] = {
	{ "output", 'o', "FILE", "where to write; - is standard output" },
	{ "to", 0, "perfetto|systrace|json", "the format, if the name of FILE does not say it" },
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
		"standard error.",
	.examples = "lagmap convert trace.dat -o trace.pftrace\n"
		    "lagmap convert start.pftrace -o start.json\n"
		    "lagmap convert start.pftrace --to systrace -o - | grep sched_waking",
	.options = { options, lm_reading_options },
	.run = run,
};
