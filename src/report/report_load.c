#include "report/report_load.h"

#include <errno.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "base/words.h"
#include "report/report_json.h"
#include "report/shape.h"

#define MOST_BYTES (256u << 20)
#define SNIFFED_BYTES (64u << 10)
#define MOST_DETECTORS 1000

static int check_detectors(const json_t *report, struct lm_error *err)
{
	const json_t *detectors = json_object_get(report, "detectors"), *detector;
	if (json_array_size(detectors) > MOST_DETECTORS)
		return lm_fail(err, LM_EINPUT, "more than %d detectors", MOST_DETECTORS);
	size_t i;
	json_array_foreach(detectors, i, detector) {
		const char *name = lm_json_text_at(detector, "name");
		if (!lm_span_is_any(lm_span_of(lm_json_text_at(detector, "status")),
				    LM_WORDS("fired", "clean", "unavailable", "off")))
			return lm_fail(
				err, LM_EINPUT,
				".detectors[%zu].status should be fired, clean, unavailable or off",
				i);
		if (lm_report_detector(report, name) != detector)
			return lm_fail(err, LM_EINPUT, "the detector '%s' is there twice", name);
	}
	const json_t *others = json_object_get(report, "other_tests");
	int rc = 0;
	for (i = 0; i < json_array_size(others) && !rc; i++)
		rc = check_detectors(json_array_get(others, i), err);
	return rc;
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
			 ? lm_shape_check(lm_embedded_find("schema/report.schema.json")->text,
					  report, err)
			 : lm_fail(err, LM_EINPUT, ".schema should be a number from 1 up");
	if ((rc = rc ? rc : check_detectors(report, err)) == LM_EINPUT)
		lm_error_prefix(err, "damaged report: ");
	return rc;
}

static int check_results(const json_t *results, struct lm_error *err)
{
	int rc = lm_shape_check(lm_embedded_find("src/report/benchmark_data.schema.json")->text,
				results, err);
	if (rc == LM_EINPUT)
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
	const char *const *trace_words = LM_WORDS("\"traceEvents\"", "\"systemTraceEvents\"",
						  "\"ph\"", "\"ts\"", "\"args\"");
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
	return opens_with(
		bytes, LM_WORDS("\"schema\"", "\"detectors\"", "\"data_loss\"", "\"comparable\""));
}

bool lm_is_benchmark_data(struct lm_span bytes)
{
	return !lm_is_report(bytes) &&
	       opens_with(bytes,
			  LM_WORDS("\"cpuCoreCount\"", "\"className\"", "\"sampledMetrics\""));
}

static int parse_text(struct lm_span text, check_fn *check, struct lm_error *err, json_t **ret)
{
	if (!lm_span_trim(text).size)
		return lm_fail(err, LM_EINPUT, "the file is empty");
	json_error_t problem;
	errno = 0;
	*ret = json_loadb(text.at, text.size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
	if (*ret)
		return check(*ret, err);
	/* Jansson takes most of its failed allocations for faults of the text. */
	if (errno == ENOMEM)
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
	lm_json_for_each(detector, json_object_get(report, "detectors"))
		if (lm_json_is(detector, "name", name))
			return detector;
	return NULL;
}

bool lm_detector_looked(const json_t *detector)
{
	return lm_json_is(detector, "status", "fired") || lm_json_is(detector, "status", "clean");
}

const char *lm_row_metric(const json_t *row)
{
	return json_is_number(json_object_get(row, "self_ms")) ? "self_ms" : "total_ms";
}
