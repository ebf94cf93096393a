#include "page/comparison_html.h"

#include "analysis/measures.h"
#include "analysis/names.h"
#include "page/html.h"

static bool is_drawn(const json_t *measure)
{
	for (enum lm_measured source = LM_MEASURED_SECTIONS; source < LM_MEASURED_SOURCES; source++)
		if (lm_span_is(lm_span_of(lm_json_text_at(measure, "name")),
			       lm_measured_sources[source].name))
			return json_is_array(json_object_get(measure, "rows")) &&
			       lm_json_number_at(measure, "runs") > 0;
	return false;
}

/* viewer/base/documents.js describes each test's, as Measured. */
static json_t *list_measures(const json_t *report, const char *pattern)
{
	const json_t *others = json_object_get(report, "other_tests");
	json_t *tests = json_array(), *measure;
	for (size_t i = 0, at; i <= json_array_size(others); i++) {
		const json_t *test = i ? json_array_get(others, i - 1) : report;
		const char *name = lm_json_text_at(test, "test");
		if (pattern && name && !lm_pattern_matches(pattern, name))
			continue;
		json_t *measures = json_array();
		json_array_foreach(json_object_get(test, "measures"), at, measure)
			if (is_drawn(measure))
				lm_json_push(&measures, json_incref(measure));
		lm_json_push(&tests, json_pack("{ss? so}", "test", others ? name : NULL, "measures",
					       measures));
	}
	return tests;
}

int lm_comparison_write_page(const struct lm_comparison_input *input, FILE *out,
			     struct lm_error *err)
{
	struct lm_comparison_input detailed = *input;
	detailed.lists_repeats = true;
	json_t *comparison;
	int rc = lm_comparison_create(&detailed, err, &comparison);
	if (rc)
		return rc;
	json_t *sides = json_pack("[oo]", list_measures(input->reports[0], input->test),
				  list_measures(input->reports[1], input->test));
	struct lm_buf text = { 0 }, measured = { .failed = !sides };
	lm_json_dump(comparison, &text);
	if (sides)
		lm_json_dump(sides, &measured);
	json_decref(comparison);
	json_decref(sides);
	const struct lm_html_part parts[] = {
		{ "comparison", &text },
		{ "measured", &measured },
		{ "program", .file = lm_html_file("comparison", "js") },
	};
	struct lm_html_data data = { 0 };
	lm_html_add(&data, parts, LM_COUNT(parts));
	rc = lm_html_write(out, "comparison", &data, err);
	lm_html_data_deinit(&data);
	lm_buf_deinit(&text);
	lm_buf_deinit(&measured);
	return rc;
}
