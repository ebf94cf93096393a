/* caveats.c - how two reports differ in something other than the build that was measured. */
#include "report/compare/comparison_parts.h"

#include <math.h>

#include "report/report_load.h"
#include "wire/buf.h"

#define CLOCK_TOLERANCE 0.05

static const char *const side_names[] = { "before", "after" };

struct caveats {
	const json_t *const *reports;
	const char *test; /* NULL unless there are several */
	json_t *warnings, *not_compared;
	json_t *said; /* the text of each warning to its entry */
	bool failed;
};

/* The same member of something in each report; either may be NULL. */
struct both {
	const json_t *of[LM_SIDES];
};

static struct both members(const json_t *const *objects, const char *key)
{
	return (struct both){ { json_object_get(objects[LM_BEFORE], key),
				json_object_get(objects[LM_AFTER], key) } };
}

static bool is_known(const json_t *value)
{
	return value && !json_is_null(value);
}

static bool differ(struct both values)
{
	const json_t *before = values.of[LM_BEFORE], *after = values.of[LM_AFTER];
	if (json_is_number(before) && json_is_number(after))
		return json_number_value(before) != json_number_value(after);
	return (is_known(before) || is_known(after)) && !json_equal(before, after);
}

LM_PRINTF(3) static void warn(struct caveats *caveats, const char *id, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	json_t *text = json_vsprintf(format, args);
	va_end(args);
	json_t *warning = lm_json_warning(id, text);
	const char *key = lm_json_text_at(warning, "text");
	/* What holds for several tests is said once, and without their names. */
	json_t *earlier = key ? json_object_get(caveats->said, key) : NULL;
	if (earlier) {
		caveats->failed |= json_object_set(earlier, "text", text) != 0;
		json_decref(warning);
		return;
	}
	caveats->failed |= json_object_set(caveats->said, key, warning) != 0;
	if (key && caveats->test)
		lm_json_set(&warning, "text", json_sprintf("%s: %s", caveats->test, key));
	caveats->failed |= json_array_append_new(caveats->warnings, warning) != 0;
}

static const char *show(const json_t *value, struct lm_buf *out)
{
	if (json_is_number(value))
		lm_buf_printf(out, "%.15g", json_number_value(value));
	else if (json_is_string(value))
		lm_buf_printf(out, "'%s'", json_string_value(value));
	else if (json_is_boolean(value))
		lm_buf_puts(out, json_is_true(value) ? "true" : "false");
	else
		lm_buf_puts(out, "none");
	return lm_buf_text(out);
}

/* Returns whether it warned. */
static bool warn_if_different(struct caveats *caveats, const char *id, const char *what,
			      struct both values)
{
	if (!differ(values))
		return false;
	struct lm_buf before = { 0 }, after = { 0 };
	warn(caveats, id, "different %s: %s before, %s after", what,
	     show(values.of[LM_BEFORE], &before), show(values.of[LM_AFTER], &after));
	caveats->failed |= before.failed || after.failed;
	lm_buf_deinit(&before);
	lm_buf_deinit(&after);
	return true;
}

static void check_parameter(struct caveats *caveats, const char *detector, struct both params,
			    const char *name)
{
	struct lm_buf what = { 0 };
	lm_buf_printf(&what, "thresholds for %s.%s", detector, name);
	warn_if_different(caveats, "thresholds", lm_buf_text(&what), members(params.of, name));
	caveats->failed |= what.failed;
	lm_buf_deinit(&what);
}

static void check_parameters(struct caveats *caveats, const char *detector, struct both params)
{
	const char *name;
	const json_t *value;
	json_object_foreach((json_t *)params.of[LM_BEFORE], name, value)
		check_parameter(caveats, detector, params, name);
	json_object_foreach((json_t *)params.of[LM_AFTER], name, value)
		if (!json_object_get(params.of[LM_BEFORE], name))
			check_parameter(caveats, detector, params, name);
}

/* A state is "absent", "unavailable", "off", or whatever word fits a side that could be compared.
 */
static void leave_out(struct caveats *caveats, const char *name, const char *before,
		      const char *after)
{
	json_t *entry = json_pack("{ss? ss ss ss}", "test", caveats->test, "detector", name,
				  "before", before, "after", after);
	caveats->failed |= json_array_append_new(caveats->not_compared, entry) != 0;
	if (strcmp(before, after) != 0)
		warn(caveats, "detectors", "%s is not compared: %s before, %s after", name, before,
		     after);
}

/* A detector that has its data and nothing to judge has lost nothing: a launch that became too
 * short to hold a stall is good news. An app that draws no frame at all is not. */
static const char *status_of(const json_t *detector)
{
	if (lm_json_flag_at(detector, "blind") &&
	    strcmp(lm_json_text_at(detector, "name"), "frame_jank") != 0)
		return "nothing to judge";
	return detector ? lm_json_text_at(detector, "status") : "absent";
}

static void check_detector(struct caveats *caveats, const char *name)
{
	struct both detectors = { { lm_report_detector(caveats->reports[LM_BEFORE], name),
				    lm_report_detector(caveats->reports[LM_AFTER], name) } };
	if (lm_detector_looked(detectors.of[LM_BEFORE]) &&
	    lm_detector_looked(detectors.of[LM_AFTER]))
		check_parameters(caveats, name, members(detectors.of, "params"));
	else
		leave_out(caveats, name, status_of(detectors.of[LM_BEFORE]),
			  status_of(detectors.of[LM_AFTER]));
}

static void check_detectors(struct caveats *caveats)
{
	for (enum lm_side side = 0; side < LM_SIDES; side++) {
		const json_t *detectors = json_object_get(caveats->reports[side], "detectors");
		lm_json_for_each(detector, detectors) {
			const char *name = lm_json_text_at(detector, "name");
			if (side == LM_BEFORE ||
			    !lm_report_detector(caveats->reports[LM_BEFORE], name))
				check_detector(caveats, name);
		}
	}
}

static void check_anchor(struct caveats *caveats, struct both windows, const char *key,
			 const char *what)
{
	struct both anchors = members(windows.of, key), globs = members(anchors.of, "glob");
	warn_if_different(caveats, "anchors", what, globs);
	for (enum lm_side side = 0; side < LM_SIDES; side++)
		if (json_is_string(globs.of[side]) && !lm_json_flag_at(anchors.of[side], "matched"))
			warn(caveats, "unmatched_anchor",
			     "the %s anchor '%s' did not match in every repeat %s, so the window "
			     "reaches the edge of the trace and its duration is not compared",
			     key, json_string_value(globs.of[side]), side_names[side]);
}

static void check_window(struct caveats *caveats)
{
	struct both windows = members(caveats->reports, "window");
	check_anchor(caveats, windows, "start", "start anchors");
	check_anchor(caveats, windows, "end", "end anchors");
	bool was_bounded = lm_window_is_bounded(caveats->reports[LM_BEFORE]);
	if (was_bounded != lm_window_is_bounded(caveats->reports[LM_AFTER]))
		leave_out(caveats, "window", was_bounded ? "bounded" : "open",
			  was_bounded ? "open" : "bounded");

	struct both startups = members(windows.of, "startup");
	bool had_launch = is_known(startups.of[LM_BEFORE]);
	if (had_launch != is_known(startups.of[LM_AFTER]))
		leave_out(caveats, "startup", had_launch ? "present" : "absent",
			  had_launch ? "absent" : "present");
	else
		warn_if_different(caveats, "startup_type", "kinds of start",
				  members(startups.of, "type"));
}

/* Both the report's own warning of a skipped trace and its lost data weaken a comparison. */
static void check_losses(struct caveats *caveats, enum lm_side side)
{
	const json_t *losses = json_object_get(caveats->reports[side], "data_loss");
	if (json_array_size(losses)) {
		const json_t *first = json_array_get(losses, 0);
		const char *kind = lm_json_text_at(first, "kind");
		warn(caveats, "data_loss", "data was lost %s (%s%s), so its numbers may be too low",
		     side_names[side], kind ? kind : "of an unknown kind",
		     json_array_size(losses) > 1 ? " and more" : "");
	}
	const json_t *warnings = json_object_get(caveats->reports[side], "warnings");
	lm_json_for_each(warning, warnings) {
		const char *id = lm_json_text_at(warning, "id");
		const char *text = lm_json_text_at(warning, "text");
		if (id && text && strcmp(id, "skipped_trace") == 0)
			warn(caveats, id, "%s: %s", side_names[side], text);
	}
}

static bool is_set(const json_t *value)
{
	return is_known(value) && !json_is_false(value);
}

static void warn_if_one_sided(struct caveats *caveats, struct both environments, const char *key,
			      const char *what, const char *effect)
{
	struct both values = members(environments.of, key);
	if (is_set(values.of[LM_BEFORE]) != is_set(values.of[LM_AFTER]))
		warn(caveats, key, "%s %s only, which %s", what,
		     side_names[is_set(values.of[LM_AFTER])], effect);
}

static void check_environment(struct caveats *caveats)
{
	struct both environments = members(caveats->reports, "environment");
	struct both clocks = members(environments.of, "cpu_mhz");
	double before = json_number_value(clocks.of[LM_BEFORE]);
	double after = json_number_value(clocks.of[LM_AFTER]);
	if (before > 0 && after > 0 && fabs(after - before) > CLOCK_TOLERANCE * fmin(before, after))
		warn(caveats, "clocks", "different CPU clocks: %.0f MHz before, %.0f MHz after",
		     before, after);
	warn_if_one_sided(caveats, environments, "throttled", "thermal throttling",
			  "slows everything");
	warn_if_one_sided(caveats, environments, "sampling", "stack sampling",
			  "takes time of its own");
	warn_if_one_sided(caveats, environments, "compose_names", "composable names",
			  "adds slices and takes time");
}

static void check_temporary(struct caveats *caveats, const char *prefix,
			    const struct lm_judgement *judgements, size_t count)
{
	size_t added = 0;
	for (const struct lm_judgement *at = judgements; at < judgements + count; at++)
		added += at->doubt == LM_DOUBT_TEMPORARY && at->pair->sides[LM_AFTER].row;
	if (added)
		warn(caveats, "temp_markers",
		     "%zu %s new only because temporary markers (%s) were added; %s the gate",
		     added, added == 1 ? "row is" : "rows are", prefix,
		     added == 1 ? "it cannot fail" : "they cannot fail");
}

/* Returns whether they are comparable. */
static bool check_reports(struct caveats *caveats)
{
	const json_t *const *reports = caveats->reports;
	struct both tests = members(reports, "test");
	bool is_comparable = !warn_if_different(caveats, "process", "processes",
						members(members(reports, "process").of, "name"));
	if (is_known(tests.of[LM_BEFORE]) && is_known(tests.of[LM_AFTER]))
		warn_if_different(caveats, "tests", "tests", tests);
	for (enum lm_side side = 0; side < LM_SIDES; side++)
		check_losses(caveats, side);
	warn_if_different(caveats, "scenario", "scenarios", members(reports, "scenario"));
	if (differ(members(members(reports, "config").of, "sha")))
		warn(caveats, "config", "the reports were made with different configs");
	warn_if_different(caveats, "repeats", "numbers of repeats", members(reports, "runs"));
	check_window(caveats);
	check_detectors(caveats);
	check_environment(caveats);
	return is_comparable;
}

bool lm_add_caveats(json_t *comparison, const struct lm_pairing *pairing,
		    const struct lm_comparison_input *input, const struct lm_judgement *judgements)
{
	struct caveats caveats = { .warnings = json_array(),
				   .not_compared = json_array(),
				   .said = json_object() };
	bool is_comparable = true;
	lm_vec_for_each(const struct lm_test_pair *const, test, &pairing->tests) {
		caveats.reports = (*test)->of;
		caveats.test = pairing->tests.count > 1 ? (*test)->name : NULL;
		if ((*test)->is_benchmark)
			warn_if_different(&caveats, "device", "devices",
					  members((*test)->of, "device"));
		else
			is_comparable &= check_reports(&caveats);
	}
	lm_vec_for_each(const struct lm_blind_spot, gap, &pairing->gaps) {
		caveats.test = gap->test;
		leave_out(&caveats, gap->name, gap->states[LM_BEFORE], gap->states[LM_AFTER]);
	}
	caveats.test = NULL;
	check_temporary(&caveats, input->temp_prefix, judgements, pairing->pairs.count);
	json_decref(caveats.said);

	int rc = json_object_set_new(comparison, "comparable", json_boolean(is_comparable));
	rc |= json_object_set_new(comparison, "warnings", caveats.warnings);
	rc |= json_object_set_new(comparison, "not_compared", caveats.not_compared);
	return !rc && !caveats.failed;
}
