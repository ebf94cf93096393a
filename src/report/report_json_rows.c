/* report_json_rows.c - the detectors and the markers, with their rows merged over the repeats. */
#include "analysis/merge.h"
#include "report/report_json_parts.h"
#include "report/why_json.h"

#define MOST_BELOW 100

static const char *const status_names[] = { "fired", "clean", "unavailable", "off" };

static bool is_flag(const char *column)
{
	return strcmp(column, "unfinished") == 0 || strcmp(column, "estimate") == 0;
}

static json_t *make_list(const char *strings)
{
	json_t *list = json_array();
	for (const char *at = strings; *at; at += strlen(at) + 1)
		lm_json_push(&list, lm_json_text(at));
	return list;
}

static json_t *make_value(struct lm_merged *merged, const struct lm_merged_row *row, int column)
{
	const char *name = merged->repeats.items[0]->columns.items[column];
	const struct lm_value *worst = &row->worst->cells[column];
	if (worst->type == LM_VALUE_LIST)
		return make_list(worst->text);
	if (worst->type == LM_VALUE_TEXT) {
		const char *text = lm_merged_text(merged, row, column);
		return text ? lm_json_text(text) : NULL;
	}
	if (worst->type == LM_VALUE_NULL)
		return json_null();
	if (lm_merged_is_identity(merged, column))
		return worst->type == LM_VALUE_INTEGER ? json_integer(worst->integer)
						       : json_real(worst->real);
	double number = strcmp(name, "max_ms") == 0
				? lm_merged_max(merged, row, column)
				: lm_merged_median(merged, row, column, LM_OVER_FIRED);
	return worst->type == LM_VALUE_INTEGER ? lm_json_count(number) : lm_json_number(number);
}

static json_t *make_spread(const struct lm_merged *merged, const struct lm_merged_row *row)
{
	for (size_t i = 0; i < merged->repeats.count; i++)
		merged->numbers[i] = row->repeats[i] ? row->repeats[i]->metric : 0;
	return lm_report_spread(merged->numbers, merged->repeats.count);
}

static json_t *make_row(struct lm_merged *merged, const struct lm_merged_row *row,
			struct lm_placing_job *job)
{
	const struct lm_findings *first = merged->repeats.items[0];
	json_t *made = json_object();
	for (int column = 0; column < (int)first->columns.count; column++) {
		const char *name = first->columns.items[column];
		if (is_flag(name) && lm_merged_max(merged, row, column) > 0)
			lm_json_set(&made, name, json_true());
		else if (!is_flag(name) &&
			 (name[0] != '_' || lm_merged_is_identity(merged, column)))
			lm_json_set(&made, name, make_value(merged, row, column));
	}
	if (!json_object_get(made, "detail"))
		lm_json_set(&made, "detail", json_null());
	if (row->worst->cause && !json_object_get(made, "cause")) {
		json_t *cause = lm_why_cause(row->worst->cause, job);
		lm_json_set(&cause, "pct", json_integer(row->worst->cause_pct));
		lm_json_set(&made, "cause", cause);
	}
	lm_json_set(&made, "places", json_array());
	lm_json_set(&made, "runs", json_sprintf("%zu/%zu", row->fired, merged->repeats.count));
	lm_json_set(&made, "spread", make_spread(merged, row));
	return made;
}

static json_t *make_rows(struct lm_merged *merged, struct lm_placing_job *job)
{
	json_t *rows = json_array();
	lm_vec_for_each(const struct lm_merged_row, row, &merged->rows)
		if (row->fired)
			lm_json_push(&rows, make_row(merged, row, job));
	return rows;
}

static json_t *make_below(struct lm_merged *merged)
{
	json_t *below = json_array();
	lm_vec_for_each(const struct lm_merged_row, row, &merged->rows) {
		if (row->fired || json_array_size(below) == MOST_BELOW)
			continue;
		const struct lm_findings *first = merged->repeats.items[0];
		json_t *made = json_object();
		for (int column = 0; column < (int)first->columns.count; column++) {
			const char *name = first->columns.items[column];
			if (lm_merged_is_identity(merged, column) ||
			    strcmp(name, "location") == 0 || strcmp(name, "count") == 0)
				lm_json_set(&made, name, make_value(merged, row, column));
		}
		lm_json_set(&made, "spread", make_spread(merged, row));
		lm_json_push(&below, made);
	}
	return below;
}

json_t *lm_report_markers(struct lm_placing_job *job)
{
	struct lm_merged merged;
	json_t *rows = lm_merged_init(&merged, job->repeats, LM_MERGE_MARKERS)
			       ? make_rows(&merged, job)
			       : NULL;
	lm_merged_deinit(&merged);
	return rows;
}

static json_t *describe(const struct lm_detector *detector, enum lm_status status)
{
	json_t *parameters = json_object(), *identity = json_array();
	lm_vec_for_each(const struct lm_parameter, parameter, &detector->parameters) {
		double number = parameter->number;
		lm_json_set(&parameters, parameter->name,
			    !parameter->is_number ? lm_json_text(parameter->text)
			    : lm_is_whole(number) ? json_integer((json_int_t)number)
						  : json_real(number));
	}
	lm_vec_for_each(const struct lm_header_value, column, &detector->identity.values)
		lm_json_push(&identity, lm_json_text(column->text));
	return json_pack("{ss ss so so so}", "name", detector->name, "status", status_names[status],
			 "title", lm_json_text(detector->title), "params", parameters, "identity",
			 identity);
}

/* Why the detector could not look, in all of the repeats or in some; else its own note. */
static void explain(const struct lm_repeats *repeats, size_t place, size_t looked, json_t **made)
{
	const struct lm_findings *blind = NULL;
	const char *note = NULL;
	lm_vec_for_each(struct lm_result *const, result, &repeats->results) {
		const struct lm_findings *findings = &(*result)->findings.items[place];
		blind = !blind && findings->status == LM_STATUS_UNAVAILABLE ? findings : blind;
		note = note ? note : findings->note;
	}
	if (blind && !looked) {
		lm_json_set(made, "missing", lm_json_text(blind->missing));
		lm_json_set(made, "how_to_record", lm_json_text(blind->how_to_record));
		lm_json_set(made, "blind", json_boolean(blind->is_blind));
	} else if (blind) {
		lm_json_set(made, "note",
			    json_sprintf("could not look in %zu of %zu traces: %s",
					 repeats->results.count - looked, repeats->results.count,
					 blind->missing));
	} else if (note) {
		lm_json_set(made, "note", lm_json_text(note));
	}
}

static json_t *make_detector(struct lm_placing_job *job, size_t place)
{
	const struct lm_repeats *repeats = job->repeats;
	enum lm_status status = LM_STATUS_OFF;
	lm_vec_for_each(struct lm_result *const, result, &repeats->results)
		status = LM_MIN(status, (*result)->findings.items[place].status);
	struct lm_merged merged;
	json_t *made = NULL;
	if (lm_merged_init(&merged, repeats, place)) {
		made = describe(merged.detector, status);
		explain(repeats, place, merged.repeats.count, &made);
		lm_json_set(&made, "rows", make_rows(&merged, job));
		lm_json_set(&made, "below", make_below(&merged));
	}
	lm_merged_deinit(&merged);
	return made;
}

json_t *lm_report_detectors(struct lm_placing_job *job)
{
	json_t *detectors = json_array();
	for (size_t place = 0; place < job->catalog->detectors.count; place++)
		lm_json_push(&detectors, make_detector(job, place));
	return detectors;
}
