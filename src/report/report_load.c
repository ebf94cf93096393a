#include "report/report_load.h"

#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "report/report_json.h"

#define MOST_BYTES (256u << 20)
#define SNIFFED_BYTES (64u << 10)
#define MOST_DETECTORS 1000
#define LARGEST_NUMBER 1e19 /* beyond any 64-bit count, and sums of such stay finite */

enum type {
	TEXT,
	STATUS,
	NUMBER,
	BOOLEAN,
	OBJECT,
	ARRAY,
	MAP, /* an object with keys of any name */
};

enum need {
	OPTIONAL, /* may be absent or null */
	REQUIRED,
};

/* Lists of shapes end with a zeroed entry. */
struct shape {
	const char *key;
	enum type type;
	enum need need;
	const struct shape *inner; /* an object's keys; the elements of an array or a map */
};

static const struct shape a_text = { .type = TEXT, .need = REQUIRED };
static const struct shape a_number = { .type = NUMBER, .need = REQUIRED };
static const struct shape a_number_or_null = { .type = NUMBER };

static const struct shape spread_keys[] = {
	{ "min", NUMBER },
	{ "max", NUMBER },
	{ "values", ARRAY, REQUIRED, &a_number },
	{ 0 },
};

static const struct shape row_keys[] = {
	{ "location", TEXT },
	{ "count", NUMBER },
	{ "total_ms", NUMBER },
	{ "max_ms", NUMBER },
	{ "self_ms", NUMBER },
	{ "runs", TEXT },
	{ "spread", OBJECT, OPTIONAL, spread_keys },
	{ 0 },
};
static const struct shape a_row = { NULL, OBJECT, REQUIRED, row_keys };

static const struct shape detector_keys[] = {
	{ "name", TEXT, REQUIRED },
	{ "status", STATUS, REQUIRED },
	{ "title", TEXT },
	{ "params", OBJECT },
	{ "identity", ARRAY, OPTIONAL, &a_text },
	{ "rows", ARRAY, REQUIRED, &a_row },
	{ "below", ARRAY, OPTIONAL, &a_row },
	{ "how_to_record", TEXT },
	{ 0 },
};
static const struct shape a_detector = { NULL, OBJECT, REQUIRED, detector_keys };

static const struct shape anchor_keys[] = { { "glob", TEXT }, { "matched", BOOLEAN }, { 0 } };

static const struct shape startup_keys[] = {
	{ "type", TEXT },
	{ "dur_ms", NUMBER },
	{ "reasons", MAP, OPTIONAL, &a_number_or_null },
	{ "spread", OBJECT, OPTIONAL, spread_keys },
	{ "start_offset_ms", NUMBER },
	{ "end_offset_ms", NUMBER },
	{ 0 },
};

static const struct shape window_keys[] = {
	{ "dur_ms", NUMBER },
	{ "spread", OBJECT, OPTIONAL, spread_keys },
	{ "launch", BOOLEAN },
	{ "start", OBJECT, OPTIONAL, anchor_keys },
	{ "end", OBJECT, OPTIONAL, anchor_keys },
	{ "budget", MAP, OPTIONAL, &a_number_or_null },
	{ "startup", OBJECT, OPTIONAL, startup_keys },
	{ 0 },
};

static const struct shape environment_keys[] = {
	{ "cpu_mhz", NUMBER },
	{ "max_temp_c", NUMBER },
	{ "throttled", BOOLEAN },
	{ "min_free_mb", NUMBER },
	{ 0 },
};

static const struct shape process_keys[] = {
	{ "name", TEXT },
	{ "pid", NUMBER },
	{ "chosen_by", TEXT },
	{ 0 },
};

static const struct shape config_keys[] = {
	{ "path", TEXT },
	{ "sha", TEXT },
	{ "defaults", BOOLEAN },
	{ 0 },
};

static const struct shape warning_keys[] = { { "id", TEXT }, { "text", TEXT }, { 0 } };
static const struct shape a_warning = { NULL, OBJECT, REQUIRED, warning_keys };

static const struct shape loss_keys[] = {
	{ "trace", TEXT }, { "kind", TEXT }, { "count", NUMBER }, { "in_window", BOOLEAN }, { 0 },
};
static const struct shape a_loss = { NULL, OBJECT, REQUIRED, loss_keys };

static const struct shape measured_keys[] = {
	{ "location", TEXT, REQUIRED },
	{ "detail", TEXT },
	{ "thread", TEXT },
	{ "count", NUMBER },
	{ "values", ARRAY, REQUIRED, &a_number },
	{ 0 },
};
static const struct shape a_measured = { NULL, OBJECT, REQUIRED, measured_keys };

static const struct shape source_keys[] = {
	{ "name", TEXT, REQUIRED },
	{ "metric", TEXT },
	{ "class", TEXT },
	{ "device", TEXT },
	{ "runs", NUMBER },
	{ "unlisted_ms", NUMBER },
	{ "rows", ARRAY, REQUIRED, &a_measured },
	{ "below", ARRAY, OPTIONAL, &a_measured },
	{ 0 },
};
static const struct shape a_source = { NULL, OBJECT, REQUIRED, source_keys };

static const struct shape a_report;

static const struct shape report_keys[] = {
	{ "test", TEXT },
	{ "other_tests", ARRAY, OPTIONAL, &a_report },
	{ "measures", ARRAY, OPTIONAL, &a_source },
	{ "benchmarks", ARRAY, OPTIONAL, &a_source },
	{ "version", TEXT },
	{ "traces", ARRAY, OPTIONAL, &a_text },
	{ "runs", NUMBER },
	{ "scenario", TEXT },
	{ "process", OBJECT, OPTIONAL, process_keys },
	{ "config", OBJECT, OPTIONAL, config_keys },
	{ "warnings", ARRAY, OPTIONAL, &a_warning },
	{ "data_loss", ARRAY, OPTIONAL, &a_loss },
	{ "window", OBJECT, OPTIONAL, window_keys },
	{ "environment", OBJECT, OPTIONAL, environment_keys },
	{ "markers", ARRAY, OPTIONAL, &a_row },
	{ "markers_absent", ARRAY, OPTIONAL, &a_text },
	{ "detectors", ARRAY, REQUIRED, &a_detector },
	{ 0 },
};
static const struct shape a_report = { NULL, OBJECT, REQUIRED, report_keys };

/* Macrobenchmark's benchmarkData.json, as far as it is read. */
static const struct shape metric_keys[] = { { "runs", ARRAY, REQUIRED, &a_number }, { 0 } };
static const struct shape a_metric = { NULL, OBJECT, REQUIRED, metric_keys };
static const struct shape some_samples = { NULL, ARRAY, REQUIRED, &a_number };
static const struct shape sampled_keys[] = { { "runs", ARRAY, REQUIRED, &some_samples }, { 0 } };
static const struct shape a_sampled_metric = { NULL, OBJECT, REQUIRED, sampled_keys };
static const struct shape benchmark_keys[] = {
	{ "name", TEXT, REQUIRED },
	{ "className", TEXT, REQUIRED },
	{ "metrics", MAP, OPTIONAL, &a_metric },
	{ "sampledMetrics", MAP, OPTIONAL, &a_sampled_metric },
	{ 0 },
};
static const struct shape a_benchmark = { NULL, OBJECT, REQUIRED, benchmark_keys };
static const struct shape results_keys[] = { { "benchmarks", ARRAY, REQUIRED, &a_benchmark },
					     { 0 } };
static const struct shape some_results = { NULL, OBJECT, REQUIRED, results_keys };

static bool is_status(const char *text)
{
	return text && (!strcmp(text, "fired") || !strcmp(text, "clean") ||
			!strcmp(text, "unavailable") || !strcmp(text, "off"));
}

/* What the value should have been, or NULL if it is that. */
static const char *mismatch(enum type type, const json_t *value)
{
	switch (type) {
	case TEXT:
		return json_is_string(value) ? NULL : "text";
	case STATUS:
		return is_status(json_string_value(value)) ? NULL
							   : "fired, clean, unavailable or off";
	case NUMBER:
		if (!json_is_number(value))
			return "a number";
		return fabs(json_number_value(value)) < LARGEST_NUMBER ? NULL : "a smaller number";
	case BOOLEAN:
		return json_is_boolean(value) ? NULL : "true or false";
	case ARRAY:
		return json_is_array(value) ? NULL : "an array";
	default:
		return json_is_object(value) ? NULL : "an object";
	}
}

static int check_value(const struct shape *shape, const json_t *value, struct lm_error *err);

static int check_member(const struct shape *shape, const json_t *object, const char *key,
			struct lm_error *err)
{
	int rc = check_value(shape, json_object_get(object, key), err);
	if (rc)
		lm_error_prefix(err, ".%.80s", key);
	return rc;
}

/* The message gains the path to the value on the way out. */
static int check_value(const struct shape *shape, const json_t *value, struct lm_error *err)
{
	if (shape->need == OPTIONAL && (!value || json_is_null(value)))
		return 0;
	if (!value)
		return lm_fail(err, LM_EINPUT, " is missing");
	const char *expected = mismatch(shape->type, value);
	if (expected)
		return lm_fail(err, LM_EINPUT, " should be %s", expected);

	int rc = 0;
	if (shape->type == ARRAY) {
		for (size_t i = 0; i < json_array_size(value) && !rc; i++)
			if ((rc = check_value(shape->inner, json_array_get(value, i), err)))
				lm_error_prefix(err, "[%zu]", i);
	} else if (shape->type == MAP) {
		const char *key;
		const json_t *member;
		json_object_foreach((json_t *)value, key, member)
			if ((rc = check_member(shape->inner, value, key, err)))
				break;
	} else {
		for (const struct shape *at = shape->inner; at && at->key && !rc; at++)
			rc = check_member(at, value, at->key, err);
	}
	return rc;
}

static int check_detector_names(const json_t *report, struct lm_error *err)
{
	const json_t *detectors = json_object_get(report, "detectors"), *detector;
	if (json_array_size(detectors) > MOST_DETECTORS)
		return lm_fail(err, LM_EINPUT, "more than %d detectors", MOST_DETECTORS);
	size_t i;
	json_array_foreach(detectors, i, detector) {
		const char *name = lm_json_text_at(detector, "name");
		if (lm_report_detector(report, name) != detector)
			return lm_fail(err, LM_EINPUT, "the detector '%s' is there twice", name);
	}
	return 0;
}

static int check_report(const json_t *report, struct lm_error *err)
{
	const char *kind = lm_json_text_at(report, "kind");
	if (!kind)
		return lm_fail(err, LM_EINPUT,
			       "not a lagmap report; 'lagmap analyze TRACE' makes one");
	if (strcmp(kind, "report") != 0)
		return lm_fail(err, LM_EINPUT, "not a report: its kind is '%.80s'", kind);

	const json_t *schema = json_object_get(report, "schema");
	if (json_number_value(schema) > LM_REPORT_SCHEMA)
		return lm_fail(err, LM_EINPUT,
			       "the report has schema %g, and this lagmap reads up to %d; upgrade "
			       "lagmap, or analyze the traces again",
			       json_number_value(schema), LM_REPORT_SCHEMA);

	int rc = json_number_value(schema) >= 1
			 ? check_value(&a_report, report, err)
			 : lm_fail(err, LM_EINPUT, ".schema should be a number from 1 up");
	if (rc || (rc = check_detector_names(report, err)))
		lm_error_prefix(err, "damaged report: ");
	return rc;
}

static int check_results(const json_t *results, struct lm_error *err)
{
	int rc = check_value(&some_results, results, err);
	if (rc)
		lm_error_prefix(err, "not Macrobenchmark's results: ");
	return rc;
}

typedef int check_fn(const json_t *document, struct lm_error *err);

/* Where the earliest of the words stands, or the text's end. */
static const char *find_any(struct lm_span text, const char *const *words)
{
	const char *earliest = lm_span_end(text);
	for (; *words; words++) {
		const char *hit = lm_span_find(text, *words);
		if (hit && hit < earliest)
			earliest = hit;
	}
	return earliest;
}

/* Whether it is a JSON object in which one of the words comes before any sign of a trace. */
static bool opens_with(struct lm_span bytes, const char *const *words)
{
	static const char *const trace_words[] = { "\"traceEvents\"", "\"systemTraceEvents\"",
						   "\"ph\"",	      "\"ts\"",
						   "\"args\"",	      NULL };
	struct lm_buf decoded = { 0 };
	bytes.size = LM_MIN(bytes.size, SNIFFED_BYTES);
	lm_text_decode(bytes, &decoded);
	struct lm_span text = lm_span_trim(lm_buf_span(&decoded));
	bool does =
		lm_span_starts(text, "{") && find_any(text, words) < find_any(text, trace_words);
	lm_buf_deinit(&decoded);
	return does;
}

bool lm_is_report(struct lm_span bytes)
{
	return opens_with(bytes, (const char *const[]){ "\"schema\"", "\"detectors\"",
							"\"data_loss\"", "\"comparable\"", NULL });
}

bool lm_is_benchmark_data(struct lm_span bytes)
{
	return !lm_is_report(bytes) &&
	       opens_with(bytes, (const char *const[]){ "\"cpuCoreCount\"", "\"className\"",
							"\"sampledMetrics\"", NULL });
}

static int parse_text(struct lm_span text, check_fn *check, struct lm_error *err, json_t **ret)
{
	if (!lm_span_trim(text).size)
		return lm_fail(err, LM_EINPUT, "the file is empty");
	json_error_t problem;
	*ret = json_loadb(text.at, text.size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
	if (*ret)
		return check(*ret, err);
	if (json_error_code(&problem) == json_error_out_of_memory)
		return lm_fail_memory(err);
	if (check == check_report && !lm_span_starts(lm_span_trim(text), "{"))
		return lm_fail(err, LM_EINPUT,
			       "not a lagmap report, since it does not start with '{'; 'lagmap "
			       "analyze TRACE' makes one");
	bool is_cut = json_error_code(&problem) == json_error_premature_end_of_input;
	return lm_fail(err, LM_EINPUT, "line %d, column %d: %s: %s", problem.line, problem.column,
		       is_cut ? "the file is cut short" : "not valid JSON", problem.text);
}

static int parse(const char *name, struct lm_span bytes, check_fn *check, struct lm_error *err,
		 json_t **ret)
{
	if (bytes.size > MOST_BYTES)
		return lm_fail(err, LM_EINPUT, "%s: larger than the limit of %u bytes", name,
			       MOST_BYTES);
	struct lm_buf decoded = { 0 };
	json_t *report = NULL;
	int rc = lm_text_decode(bytes, &decoded)
			 ? parse_text(lm_buf_span(&decoded), check, err, &report)
			 : lm_fail_memory(err);
	lm_buf_deinit(&decoded);
	if (rc) {
		json_decref(report);
		lm_error_prefix(err, "%s: ", name);
		return rc;
	}
	*ret = report;
	return 0;
}

int lm_report_parse(const char *name, struct lm_span bytes, struct lm_error *err, json_t **ret)
{
	return parse(name, bytes, check_report, err, ret);
}

int lm_benchmark_data_parse(const char *name, struct lm_span bytes, struct lm_error *err,
			    json_t **ret)
{
	return parse(name, bytes, check_results, err, ret);
}

int lm_report_load(const char *path, struct lm_error *err, json_t **ret)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct lm_buf bytes = { 0 };
	int rc = lm_file_read(is_stdin ? "/dev/stdin" : path, MOST_BYTES, err, &bytes);
	if (!rc)
		rc = lm_report_parse(is_stdin ? "standard input" : path, lm_buf_span(&bytes), err,
				     ret);
	lm_buf_deinit(&bytes);
	return rc;
}

const json_t *lm_report_detector(const json_t *report, const char *name)
{
	const json_t *detectors = json_object_get(report, "detectors"), *detector;
	size_t i;
	json_array_foreach(detectors, i, detector)
		if (strcmp(lm_json_text_at(detector, "name"), name) == 0)
			return detector;
	return NULL;
}

bool lm_detector_looked(const json_t *detector)
{
	const char *status = lm_json_text_at(detector, "status");
	return status && (strcmp(status, "fired") == 0 || strcmp(status, "clean") == 0);
}

const char *lm_row_metric(const json_t *row)
{
	return json_is_number(json_object_get(row, "self_ms")) ? "self_ms" : "total_ms";
}
