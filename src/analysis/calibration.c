#include "analysis/calibration.h"

#include <stdlib.h>

#include "analysis/merge.h"
#include "base/words.h"

/* A gate below one millisecond, or one occurrence, would fire on almost anything. */
#define LEAST_USEFUL 1.0

struct threshold {
	double value; /* NaN if the parameter keeps its value */
	struct lm_buf comment;
};

/* The values of a column, ascending; the caller frees them. */
static double *take_sample(const struct lm_merged *merged, const char *name, size_t *ret_count)
{
	double *sample = malloc((merged->rows.count + 1) * sizeof(*sample));
	if (!sample)
		return NULL;
	int column = lm_findings_column(merged->repeats.items[0], name);
	size_t count = 0;
	lm_vec_for_each(const struct lm_merged_row, row, &merged->rows) {
		sample[count] = lm_merged_median(merged, row, column, LM_OVER_ALL);
		count += !isnan(sample[count]);
	}
	lm_sort_numbers(sample, count);
	*ret_count = count;
	return sample;
}

static bool judge(const struct lm_merged *merged, const struct lm_calibration *rule,
		  size_t least_sample, struct threshold *verdict)
{
	size_t count, rank = (size_t)rule->rank;
	double *sample = take_sample(merged, rule->column, &count);
	if (!sample)
		return false;
	size_t needed = rule->is_percentile ? least_sample : LM_MAX(least_sample, rank);
	struct lm_buf *comment = &verdict->comment;
	lm_buf_printf(comment, "%s%zu(%s)", rule->is_percentile ? "p" : "top", rank, rule->column);
	if (count < needed) {
		lm_buf_printf(comment, " needs a sample of %zu groups, and there %s %zu", needed,
			      count == 1 ? "is" : "are", count);
	} else {
		/* A percentile goes by nearest rank, so it is a value that occurred. */
		double statistic =
			sample[rule->is_percentile ? (count * rank + 99) / 100 - 1 : count - rank];
		double value = lm_two_decimals(statistic * rule->factor);
		lm_buf_printf(comment, " = %.2f in a sample of %zu groups, times %g", statistic,
			      count, rule->factor);
		if (value >= LEAST_USEFUL && isfinite(value))
			verdict->value = value;
		else
			lm_buf_puts(comment, ", is too near zero");
	}
	free(sample);
	return true;
}

/* Adds the line of one parameter, and counts it in *changed if it is more than a comment. */
static bool put_rule(const struct lm_merged *merged, const struct lm_calibration *rule,
		     size_t least_sample, struct lm_buf *lines, size_t *changed)
{
	struct threshold verdict = { .value = NAN };
	bool has_room = judge(merged, rule, least_sample, &verdict) && !verdict.comment.failed;
	const char *comment = lm_buf_text(&verdict.comment);
	if (isnan(verdict.value)) {
		lm_buf_printf(lines, "    # %s stays %s: %s\n", rule->parameter,
			      lm_detector_parameter(merged->detector, rule->parameter)->text,
			      comment);
	} else {
		lm_buf_printf(lines, "    %s: ", rule->parameter);
		lm_buf_put_double(lines, verdict.value);
		lm_buf_printf(lines, "  # %s\n", comment);
		++*changed;
	}
	lm_buf_deinit(&verdict.comment);
	return has_room;
}

static bool put_detector(const struct lm_repeats *repeats, size_t place, size_t least_sample,
			 struct lm_buf *out)
{
	const struct lm_detector *detector = &repeats->catalog->detectors.items[place];
	struct lm_merged merged;
	bool has_room = lm_merged_init(&merged, repeats, place);
	if (detector->is_off) {
		lm_buf_printf(out, "  %s: false\n", detector->name);
	} else if (has_room && !merged.repeats.count) {
		lm_buf_printf(out, "  # %s could not look: %s\n", detector->name,
			      repeats->results.items[0]->findings.items[place].missing);
	} else {
		struct lm_buf lines = { 0 };
		size_t changed = 0;
		lm_vec_for_each(const struct lm_calibration, rule, &detector->calibrations)
			has_room =
				has_room && put_rule(&merged, rule, least_sample, &lines, &changed);
		lm_buf_printf(out, "  %s%s:\n%s", changed ? "" : "# ", detector->name,
			      lm_buf_text(&lines));
		has_room = has_room && !lines.failed;
		lm_buf_deinit(&lines);
	}
	lm_merged_deinit(&merged);
	return has_room;
}

int lm_calibrate(const struct lm_repeats *repeats, size_t least_sample, struct lm_error *err,
		 struct lm_buf *out)
{
	if (!lm_repeats_first(repeats)->has_process)
		return lm_fail(
			err, LM_ENOANSWER,
			"%s: no process ran or has slices, so there is nothing to calibrate on",
			repeats->results.items[0]->trace);

	lm_buf_printf(out,
		      "# Thresholds from %zu trace%s of a healthy build, for " LM_CONFIG_NAME
		      ".\ndetectors:\n",
		      repeats->results.count, lm_plural(repeats->results.count));
	for (size_t i = 0; i < repeats->catalog->detectors.count; i++) {
		const struct lm_detector *detector = &repeats->catalog->detectors.items[i];
		if ((detector->calibrations.count || detector->is_off) &&
		    !put_detector(repeats, i, least_sample, out))
			return lm_fail_memory(err);
	}
	return 0;
}
