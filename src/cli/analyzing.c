#include "cli/analyzing.h"

#include "cli/console.h"
#include "cli/indexing.h"
#include "report/benchmarks.h"

/* Those about the config were said when it was loaded. */
static void say_warnings(const json_t *warnings, size_t from)
{
	for (size_t i = from; i < json_array_size(warnings); i++) {
		const json_t *warning = json_array_get(warnings, i);
		if (strcmp(lm_json_text_at(warning, "id"), "config") != 0)
			lm_console_warn("%s", lm_json_text_at(warning, "text"));
	}
}

static int analyse_test(struct lm_repeats *repeats, const struct lm_catalog *catalog,
			const struct lm_test *test, const struct lm_read_options *options,
			struct lm_error *err)
{
	int rc = lm_repeats_init(repeats, catalog, &test->traces, options, lm_reading_warn, err);
	lm_console_progress_end();
	return rc ? rc : lm_analyzing_announce(repeats, err);
}

int lm_analyzing_repeats(struct lm_repeats *repeats, const struct lm_call *call,
			 const struct lm_catalog *catalog, const char *const *paths, size_t count,
			 struct lm_error *err)
{
	*repeats = (struct lm_repeats){ 0 };
	struct lm_reading reading;
	struct lm_suite suite = { 0 };
	const struct lm_test *test;
	int rc = lm_reading_init(&reading, call, err);
	if (!rc)
		rc = lm_suite_init(&suite, paths, count, lm_call_value(call, "test"),
				   &reading.options, err);
	if (!rc && !(rc = lm_suite_only_test(&suite, err, &test)))
		rc = analyse_test(repeats, catalog, test, &reading.options, err);
	lm_suite_deinit(&suite);
	return rc;
}

int lm_analyzing_announce(const struct lm_repeats *repeats, struct lm_error *err)
{
	const struct lm_result *first = lm_repeats_first(repeats);
	if (*first->choice)
		lm_console_note("%s", first->choice);
	json_t *warnings = lm_report_warnings(repeats);
	if (!warnings)
		return lm_fail_memory(err);
	say_warnings(warnings, 0);
	json_decref(warnings);
	return 0;
}

int lm_analyzing_merge(const struct lm_repeats *repeats, struct lm_error *err, json_t **ret)
{
	json_t *announced = lm_report_warnings(repeats);
	repeats->catalog->checkout->progress = lm_indexing_progress;
	int rc = announced ? lm_report_create(repeats, err, ret) : lm_fail_memory(err);
	lm_console_progress_end();
	if (!rc)
		say_warnings(json_object_get(*ret, "warnings"), json_array_size(announced));
	json_decref(announced);
	return rc;
}

/* The first test's report is the document, and holds the others'. */
static int add_test(const struct lm_catalog *catalog, const struct lm_test *test,
		    const struct lm_read_options *options, struct lm_error *err, json_t **document)
{
	struct lm_repeats repeats;
	json_t *report = NULL;
	int rc = analyse_test(&repeats, catalog, test, options, err);
	if (!rc)
		rc = lm_analyzing_merge(&repeats, err, &report);
	lm_repeats_deinit(&repeats);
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

int lm_analyzing_suite(const struct lm_suite *suite, const struct lm_catalog *catalog,
		       const struct lm_read_options *options, struct lm_error *err, json_t **ret)
{
	json_t *document = NULL, *benchmarks = NULL;
	int rc = 0;
	lm_vec_for_each(const char *const, path, &suite->results.list)
		rc = rc ? rc : lm_benchmarks_load(*path, err, &benchmarks);
	lm_vec_for_each(const struct lm_test, test, &suite->tests)
		rc = rc ? rc : add_test(catalog, test, options, err, &document);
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

int lm_analyzing_report(const struct lm_call *call, const struct lm_catalog *catalog,
			const char *const *paths, size_t count, struct lm_error *err, json_t **ret)
{
	struct lm_reading reading;
	struct lm_suite suite = { 0 };
	const struct lm_test *none;
	int rc = lm_reading_init(&reading, call, err);
	if (!rc)
		rc = lm_suite_init(&suite, paths, count, lm_call_value(call, "test"),
				   &reading.options, err);
	if (!rc && !suite.tests.count)
		rc = lm_suite_only_test(&suite, err, &none);
	if (!rc)
		rc = lm_analyzing_suite(&suite, catalog, &reading.options, err, ret);
	lm_suite_deinit(&suite);
	return rc;
}

int lm_print_document(const struct lm_call *call, const json_t *document, lm_render_fn *render,
		      struct lm_error *err)
{
	struct lm_buf text = { 0 };
	if (lm_call_has(call, "json"))
		lm_json_dump(document, &text);
	else
		render(document,
		       &(struct lm_page){ .out = &text, .width = lm_console_width(call) });
	int rc = lm_console_print(&text, err);
	lm_buf_deinit(&text);
	return rc;
}

int lm_opened_load(struct lm_opened *opened, const struct lm_call *call, struct lm_error *err)
{
	int rc = lm_reading_load(&opened->reading, call, call->operands.items[0], err,
				 &opened->trace);
	if (!rc)
		rc = lm_subject_init(&opened->subject, opened->trace, &opened->settings, err);
	if (!rc && opened->subject.choice.size)
		lm_console_note("%s", lm_buf_text(&opened->subject.choice));
	return rc;
}

void lm_opened_deinit(struct lm_opened *opened)
{
	lm_subject_deinit(&opened->subject);
	lm_trace_destroy(opened->trace);
	lm_settings_deinit(&opened->settings);
}
