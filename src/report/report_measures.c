#include "report/report_measures.h"

#define MOST_ROWS 500
/* A section that stays under this in every repeat counts only in its thread's sum. */
#define LEAST_SECTION_MS 1

json_t *lm_report_measured(struct lm_merged *merged, const struct lm_merged_row *row)
{
	json_t *made = json_object(), *values = json_array();
	const struct lm_findings *first = merged->repeats.items[0];
	for (int column = 0; column < (int)first->columns.count; column++) {
		const char *name = first->columns.items[column], *text;
		enum lm_value_type type = row->worst->cells[column].type;
		if (type == LM_VALUE_TEXT)
			lm_json_set(&made, name,
				    (text = lm_merged_text(merged, row, column))
					    ? lm_json_text(text)
					    : NULL);
		else if (type != LM_VALUE_NULL)
			lm_json_set(&made, name,
				    lm_json_count(
					    lm_merged_median(merged, row, column, LM_OVER_FIRED)));
	}
	for (size_t i = 0; i < merged->repeats.count; i++)
		lm_json_push(&values,
			     lm_json_number(row->repeats[i] ? row->repeats[i]->metric : 0));
	lm_json_set(&made, "values", values);
	return made;
}

static json_t *make_source(struct lm_merged *merged, enum lm_measured source)
{
	double least = source == LM_MEASURED_SECTIONS ? LEAST_SECTION_MS : 0, unlisted = least;
	json_t *rows = json_array(), *below = json_array();
	size_t count = 0;
	lm_vec_for_each(const struct lm_merged_row, row, &merged->rows) {
		double most = 0;
		for (size_t i = 0; i < merged->repeats.count; i++)
			most = fmax(most, row->repeats[i] ? row->repeats[i]->metric : 0);
		if (most >= least && count++ < MOST_ROWS)
			lm_json_push(row->fired ? &rows : &below, lm_report_measured(merged, row));
		else if (most >= least)
			unlisted = fmax(unlisted, row->metric);
	}
	return json_pack("{ss ss sI so so so}", "name", lm_measured_sources[source].name, "metric",
			 lm_measured_sources[source].metric, "runs",
			 (json_int_t)merged->repeats.count, "unlisted_ms", lm_json_number(unlisted),
			 "rows", rows, "below", below);
}

json_t *lm_report_measures(const struct lm_repeats *repeats)
{
	json_t *sources = json_array();
	for (enum lm_measured source = 0; source < LM_MEASURED_SOURCES; source++) {
		struct lm_merged merged;
		bool has_room = lm_merged_init(&merged, repeats, LM_MERGE_MEASURES + source);
		if (!has_room || merged.repeats.count)
			lm_json_push(&sources, has_room ? make_source(&merged, source) : NULL);
		lm_merged_deinit(&merged);
	}
	return sources;
}
