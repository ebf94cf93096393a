/* cmd_cut.c - lagmap cut: a part of a trace. */
#include <inttypes.h>

#include "cli/console.h"
#include "cli/exporting.h"
#include "engine/reading.h"
#include "engine/times.h"

struct cutting {
	struct lm_exporting exporting;
	struct lm_cut_request request;
};

static int parse_range(const struct lm_call *call, struct lm_error *err, struct lm_cut_request *ret)
{
	int rc = lm_call_moment(call, "from", err, &ret->from);
	if (!rc)
		rc = lm_call_moment(call, "to", err, &ret->to);
	if (!rc && ret->to.is_given && ret->to.is_ts == ret->from.is_ts &&
	    ret->to.ns <= ret->from.ns)
		rc = lm_fail(err, LM_EUSAGE,
			     "--to %s is not after the start of the range; it is a time in the "
			     "trace, not a length",
			     lm_call_value(call, "to"));
	return rc;
}

static int write_part(struct lm_exporting *exporting, struct lm_source *source,
		      struct lm_export *export, struct lm_error *err)
{
	struct lm_cut_result result;
	int rc = lm_cut(source, &((struct cutting *)exporting)->request, export, err, &result);
	if (rc)
		return rc;
	if (result.matches > 1)
		lm_note("%" PRIu64 " slices match; the cut is around the longest, %s",
			result.matches, lm_str_text(source->strings, result.chosen));
	lm_note("kept %.6fs to %.6fs of %s", (double)result.range.from / 1e9,
		(double)result.range.to / 1e9, source->name);
	return 0;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct cutting cutting = { { LM_EXPORT_PERFETTO, write_part } };
	struct lm_cut_request *request = &cutting.request;
	LM_VEC(const char *) processes = { 0 };
	int rc = parse_range(call, err, request);
	size_t cursor = 0;
	for (const char *glob; !rc && (glob = lm_call_next(call, "process", &cursor));)
		if (!lm_vec_append(&processes, glob))
			rc = lm_fail_memory(err);
	request->around = lm_call_value(call, "around");
	request->processes = processes.items;
	request->process_count = processes.count;
	if (!rc)
		rc = lm_exporting_run(&cutting.exporting, call, err);
	lm_vec_deinit(&processes);
	return rc;
}

static const struct lm_option options[] = {
	{ "output", 'o', "FILE", "where to write the Perfetto trace; - is standard output" },
	{ "from", 0, "TIME", "where the range starts: 1.5s from the trace's start, or a ts" },
	{ "to", 0, "TIME", "where it ends, in the same way" },
	{ "around", 0, "GLOB", "the range around the longest slice with such a name" },
	{ "process", 0, "GLOB",
	  "keep this process, and only the scheduling of others; may be repeated" },
	{ 0 },
};

const struct lm_command lm_command_cut = {
	.name = "cut",
	.operands = "TRACE -o FILE",
	.fewest = 1,
	.most = 1,
	.summary = "write a time range of a trace as a smaller Perfetto trace",
	.description =
		"Slices, thread states and counter values that are open at the edges of the range\n"
		"are carried over, clipped. Names, packages and the SDK level are kept, so the "
		"cut\n"
		"can be analysed like its original. With --around, --from and --to say where to\n"
		"look for the slice.",
	.examples =
		"lagmap cut long.pftrace -o part.pftrace --from 12s --to 13.5s\n"
		"lagmap cut long.pftrace -o start.pftrace --around 'launchingActivity*'\n"
		"lagmap cut long.pftrace -o frame.pftrace --around '*doFrame*' --process com.shop",
	.options = { options, lm_reading_options },
	.run = run,
};
