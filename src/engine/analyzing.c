#include "engine/analyzing.h"

#include "base/sort.h"
#include "page/timeline.h"
#include "report/benchmarks.h"
#include "report/report_json.h"

/* Those about the config were said when it was loaded. */
static void say_warnings(const json_t *warnings, size_t from)
{
	for (size_t i = from; i < json_array_size(warnings); i++) {
		const json_t *warning = json_array_get(warnings, i);
		if (strcmp(lm_json_text_at(warning, "id"), "config") != 0)
			lm_warn("%s", lm_json_text_at(warning, "text"));
	}
}

static int announce(const struct lm_repeats *repeats, struct lm_error *err)
{
	const struct lm_result *first = lm_repeats_first(repeats);
	if (*first->choice)
		lm_note("%s", first->choice);
	json_t *warnings = lm_report_warnings(repeats);
	if (!warnings)
		return lm_fail_memory(err);
	say_warnings(warnings, 0);
	json_decref(warnings);
	return 0;
}

int lm_analyzing_loaded(struct lm_reply *reply, const struct lm_catalog *catalog,
			struct lm_error *err)
{
	lm_repeats_deinit(&reply->repeats);
	int rc = lm_repeats_init_loaded(&reply->repeats, catalog, reply->loaded->trace, err);
	return rc ? rc : announce(&reply->repeats, err);
}

/* Repeats pass through memory one by one, so only a single trace is worth keeping. */
static int analyse_test(struct lm_reply *reply, const struct lm_catalog *catalog,
			const struct lm_test *test, const struct lm_read_options *options,
			struct lm_error *err)
{
	if (test->traces.list.count == 1) {
		int rc = lm_reply_load(reply, test->traces.list.items[0], options, err);
		return rc ? rc : lm_analyzing_loaded(reply, catalog, err);
	}
	lm_repeats_deinit(&reply->repeats);
	int rc = lm_repeats_init(&reply->repeats, catalog, &test->traces, options, lm_reading_warn,
				 err);
	return rc ? rc : announce(&reply->repeats, err);
}

static int find_tests(const struct lm_reply *reply, struct lm_error *err, struct lm_suite *suite)
{
	const struct lm_call *call = reply->call;
	return lm_suite_init(suite, call->operands.items, call->operands.count,
			     lm_call_value(call, "test"), &reply->reading.options, err);
}

int lm_analyzing_repeats(struct lm_reply *reply, struct lm_error *err)
{
	struct lm_suite suite;
	const struct lm_test *test;
	int rc = find_tests(reply, err, &suite);
	if (!rc && !(rc = lm_suite_only_test(&suite, err, &test)))
		rc = analyse_test(reply, &reply->catalog, test, &reply->reading.options, err);
	lm_suite_deinit(&suite);
	return rc;
}

int lm_analyzing_merge(const struct lm_reply *reply, struct lm_error *err, json_t **ret)
{
	json_t *announced = lm_report_warnings(&reply->repeats);
	int rc = announced ? lm_report_create(&reply->repeats, err, ret) : lm_fail_memory(err);
	if (!rc)
		say_warnings(json_object_get(*ret, "warnings"), json_array_size(announced));
	json_decref(announced);
	return rc;
}

/* The first test's report is the document, and holds the others'. */
static int add_test(struct lm_reply *reply, const struct lm_catalog *catalog,
		    const struct lm_test *test, const struct lm_read_options *options,
		    struct lm_error *err, json_t **document)
{
	json_t *report = NULL;
	int rc = analyse_test(reply, catalog, test, options, err);
	if (!rc)
		rc = lm_analyzing_merge(reply, err, &report);
	lm_repeats_deinit(&reply->repeats);
	lm_loaded_close(reply->loaded);
	reply->loaded = NULL;
	if (rc)
		return rc;
	if (test->name)
		lm_json_set(&report, "test", lm_json_text(test->name));
	if (!*document)
		return (*document = report) ? 0 : lm_fail_memory(err);
	if (!json_object_get(*document, "other_tests"))
		lm_json_set(document, "other_tests", json_array());
	return json_array_append_new(json_object_get(*document, "other_tests"), report)
		       ? lm_fail_memory(err)
		       : 0;
}

int lm_analyzing_suite(struct lm_reply *reply, const struct lm_suite *suite,
		       const struct lm_catalog *catalog, const struct lm_read_options *options,
		       struct lm_error *err, json_t **ret)
{
	json_t *document = NULL, *benchmarks = NULL;
	int rc = 0;
	lm_vec_for_each(const char *const, path, &suite->results.list)
		rc = rc ? rc : lm_benchmarks_load(*path, err, &benchmarks);
	lm_vec_for_each(const struct lm_test, test, &suite->tests)
		rc = rc ? rc : add_test(reply, catalog, test, options, err, &document);
	if (!rc && benchmarks) {
		document = document ? document : json_object();
		lm_json_set(&document, "benchmarks", json_incref(benchmarks));
		rc = document ? 0 : lm_fail_memory(err);
	}
	json_decref(benchmarks);
	if (rc)
		json_decref(document);
	else
		*ret = document;
	return rc;
}

int lm_analyzing_report(struct lm_reply *reply, struct lm_error *err, json_t **ret)
{
	struct lm_suite suite;
	const struct lm_test *none;
	int rc = find_tests(reply, err, &suite);
	if (!rc && !suite.tests.count)
		rc = lm_suite_only_test(&suite, err, &none);
	if (!rc)
		rc = lm_analyzing_suite(reply, &suite, &reply->catalog, &reply->reading.options,
					err, ret);
	lm_suite_deinit(&suite);
	return rc;
}

/* NULL when out of memory. */
static const struct lm_result *median_repeat(const struct lm_repeats *repeats)
{
	LM_VEC(struct lm_keyed) lengths = { 0 };
	bool has_room = true;
	for (size_t i = 0; i < repeats->results.count && has_room; i++) {
		const struct lm_result *result = repeats->results.items[i];
		int64_t dur = result->startup.exists ? result->startup.dur
						     : result->window.to - result->window.from;
		has_room = lm_vec_append(&lengths, (struct lm_keyed){ dur, i });
	}
	const struct lm_result *median = NULL;
	if (has_room && lengths.items && lm_sort_keyed(lengths.items, lengths.count))
		median = repeats->results.items[lengths.items[(lengths.count - 1) / 2].value];
	lm_vec_deinit(&lengths);
	return median;
}

int lm_analyzing_write_page(struct lm_reply *reply, const char *title, FILE *out,
			    struct lm_error *err)
{
	const struct lm_result *result = median_repeat(&reply->repeats);
	if (!result)
		return lm_fail_memory(err);
	struct lm_trace *again = NULL; /* whose losses have been told */
	int rc = reply->loaded ? 0
			       : lm_trace_load(result->trace, &reply->reading.options, err, &again);
	struct lm_subject subject = { 0 };
	struct lm_why why = { 0 };
	struct lm_settings settings = *reply->repeats.catalog->settings;
	/* The other repeats may have overruled its own choice. */
	if (reply->repeats.results.count > 1 && result->process_name)
		settings.process = result->process_name;
	struct lm_timeline timeline = { reply->loaded ? reply->loaded->trace : again,
					title ? title : basename(result->trace),
					&reply->repeats,
					result,
					reply->document,
					&why };
	if (reply->loaded)
		rc = lm_loaded_why(reply->loaded, &settings, err, &timeline.why);
	else if (!rc && !(rc = lm_subject_init(&subject, again, &settings, err)))
		rc = lm_why_init(&why, &subject, &settings, err);
	if (!rc && !reply->page_body)
		rc = lm_timeline_body_create(timeline.trace, err, &reply->page_body);
	if (!rc)
		rc = lm_timeline_write(&timeline, reply->page_body, out, err);
	lm_timeline_body_destroy(reply->page_body);
	reply->page_body = NULL;
	lm_why_deinit(&why);
	lm_subject_deinit(&subject);
	lm_trace_destroy(again);
	return rc;
}
