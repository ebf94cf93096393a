/* cmd_cut.c - lagmap cut: a part of a trace. */
#include <inttypes.h>
#include <math.h>

#include "cli/console.h"
#include "cli/exporting.h"
#include "engine/reading.h"

struct cutting {
	struct lm_exporting exporting;
	struct lm_cut_request request;
};

static int parse_time(const struct lm_call *call, const char *option, struct lm_error *err,
		      int64_t *ret)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 },   { "us", 1e3 }, { "µs", 1e3 },
		      { "ms", 1e6 }, { "s", 1e9 },  { "min", 6e10 } };
	const char *text = lm_call_value(call, option);
	if (!text)
		return 0;
	struct lm_span digits = { text, strspn(text, "0123456789.") };
	struct lm_span unit = lm_span_trim(lm_span_of(text + digits.size));
	double count;
	for (size_t i = 0; i < LM_COUNT(units) && lm_span_to_double(digits, &count); i++) {
		if (lm_span_is(unit, units[i].name) || (!unit.size && count == 0)) {
			*ret = llround(fmin(count * units[i].ns, (double)LM_LATEST_TIME / 2));
			return 0;
		}
	}
	return lm_fail(err, LM_EUSAGE,
		       "--%s: '%s' is not a time from the start of the trace; give a number and a "
		       "unit (ns, us, ms, s or min), such as 1.5s or 200ms",
		       option, text);
}

static int parse_range(const struct lm_call *call, struct lm_error *err, struct lm_cut_range *ret)
{
	*ret = (struct lm_cut_range){ LM_OPEN_END, LM_OPEN_END };
	int rc = parse_time(call, "from", err, &ret->from);
	if (!rc)
		rc = parse_time(call, "to", err, &ret->to);
	if (!rc && ret->to != LM_OPEN_END && ret->to <= LM_MAX(ret->from, 0))
		rc = lm_fail(
			err, LM_EUSAGE,
			"--to %s is not after the start of the range; both ends count from the "
			"start of the trace",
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
	int rc = parse_range(call, err, &request->range);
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
	{ "from", 0, "TIME", "where the range starts, from the trace's start: 1.5s, 200ms" },
	{ "to", 0, "TIME", "where it ends, also from the trace's start" },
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
