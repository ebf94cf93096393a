#include "report/report_measures.h"

#include <stdlib.h>

#include "analysis/merge.h"

#define MOST_ROWS 500
/* A section that stays under this in every repeat counts only in its thread's sum. */
#define LEAST_SECTION_MS 1

struct ranked {
	const struct lm_merged_row *row;
	double mean;
};

static int largest_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	int order = (a->mean < b->mean) - (a->mean > b->mean);
	return order ? order : (a->row > b->row) - (a->row < b->row);
}

static json_t *make_row(struct lm_merged *merged, const struct lm_merged_row *row)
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
	struct ranked *ranks = calloc(merged->rows.count + 1, sizeof(*ranks));
	if (!ranks)
		return NULL;
	double unlisted = source == LM_MEASURED_SECTIONS ? LEAST_SECTION_MS : 0;
	size_t count = 0;
	lm_vec_for_each(const struct lm_merged_row, row, &merged->rows) {
		double sum = 0, most = 0;
		for (size_t i = 0; i < merged->repeats.count; i++) {
			double value = row->repeats[i] ? row->repeats[i]->metric : 0;
			sum += value;
			most = LM_MAX(most, value);
		}
		if (most >= unlisted)
			ranks[count++] =
				(struct ranked){ row, sum / (double)merged->repeats.count };
	}
	qsort(ranks, count, sizeof(*ranks), largest_first);
	if (count > MOST_ROWS)
		unlisted = fmax(unlisted, ranks[MOST_ROWS].mean);

	json_t *rows = json_array(), *below = json_array();
	for (size_t i = 0; i < LM_MIN(count, MOST_ROWS); i++)
		lm_json_push(ranks[i].row->fired ? &rows : &below, make_row(merged, ranks[i].row));
	free(ranks);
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
