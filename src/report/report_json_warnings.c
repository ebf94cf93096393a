/* report_json_warnings.c - the warnings of each repeat, and those about the set of them. */
#include "base/path.h"
#include "report/report_json_parts.h"

LM_PRINTF(3) static void warn(json_t **warnings, const char *id, const char *format, ...)
{
	struct lm_buf text = { 0 };
	va_list args;
	va_start(args, format);
	lm_buf_vprintf(&text, format, args);
	va_end(args);
	lm_json_push(warnings, lm_json_warning(id, lm_json_from(&text)));
}

/* How many of the first `count` repeats have a warning with this id. */
static size_t count_warned(const struct lm_repeats *repeats, size_t count, const char *id)
{
	size_t warned = 0;
	for (size_t i = 0; i < count; i++)
		lm_vec_for_each(const struct lm_warning, warning,
				&repeats->results.items[i]->warnings)
			warned += strcmp(warning->id, id) == 0;
	return warned;
}

/* Says each once, and where it holds unless that is everywhere. */
static void warn_of_each(const struct lm_repeats *repeats, json_t **warnings)
{
	size_t count = repeats->results.count;
	for (size_t i = 0; i < count; i++) {
		const struct lm_result *result = repeats->results.items[i];
		lm_vec_for_each(const struct lm_warning, warning, &result->warnings) {
			if (count_warned(repeats, i, warning->id))
				continue;
			size_t warned = count_warned(repeats, count, warning->id);
			if (warned == count)
				warn(warnings, warning->id, "%s", warning->text);
			else
				warn(warnings, warning->id, "in %zu of %zu traces (%s%s): %s",
				     warned, count, result->trace, warned > 1 ? " and others" : "",
				     warning->text);
		}
	}
}

static void warn_of_differences(const struct lm_repeats *repeats, json_t **warnings)
{
	const struct lm_result *first = lm_repeats_first(repeats), *other = NULL;
	double shortest = INFINITY, longest = 0;
	lm_vec_for_each(struct lm_result *const, each, &repeats->results) {
		const struct lm_result *result = *each;
		double dur = lm_ms((double)(result->window.to - result->window.from));
		shortest = fmin(shortest, dur);
		longest = fmax(longest, dur);
		if (!other && result->process_name && first->process_name &&
		    strcmp(result->process_name, first->process_name) != 0)
			other = result;
	}
	if (other)
		warn(warnings, "processes_differ",
		     "the repeats are of different processes (%s in %s, %s in %s); name one with "
		     "--process",
		     first->process_name, first->trace, other->process_name, other->trace);
	if (longest > 2 * shortest)
		warn(warnings, "windows_differ",
		     "the windows differ more than twofold, from %.2f to %.2f ms: the traces may "
		     "not be repeats of one scenario",
		     shortest, longest);
}

static void warn_of_startups(const struct lm_repeats *repeats, json_t **warnings)
{
	const struct lm_result *first = NULL;
	lm_vec_for_each(struct lm_result *const, each, &repeats->results) {
		const struct lm_result *result = *each;
		if (!result->startup.exists || !result->startup.type)
			continue;
		first = first ? first : result;
		if (lm_startups_are_alike(&first->startup, &result->startup))
			continue;
		warn(warnings, "startups_differ",
		     "the startups are of different types (%s in %s, %s in %s), and the medians "
		     "mix them",
		     first->startup.type, first->trace, result->startup.type, result->trace);
		return;
	}
}

json_t *lm_report_warnings(const struct lm_repeats *repeats)
{
	json_t *warnings = json_array();
	lm_vec_for_each(const char *const, cause, &repeats->skipped)
		warn(&warnings, "skipped_trace", "left out %s", *cause);
	warn_of_each(repeats, &warnings);
	warn_of_differences(repeats, &warnings);
	warn_of_startups(repeats, &warnings);
	lm_vec_for_each(const char *const, text, &repeats->catalog->settings->warnings)
		warn(&warnings, "config", "%s", *text);
	lm_vec_for_each(const struct lm_detector, detector, &repeats->catalog->detectors)
		if (detector->is_replacement)
			warn(&warnings, "detector_replaced", "%s replaces the built-in detector %s",
			     lm_path_name(detector->path), detector->name);
	return warnings;
}
