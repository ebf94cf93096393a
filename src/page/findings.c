/* findings.c - the report as the page needs it: each row with where it was at its worst.
 *
 * Detectors say that in columns which report.json leaves out; see docs/detectors.md.
 */
#include "analysis/duration.h"
#include "analysis/merge.h"
#include "page/parts.h"

static const struct lm_value *integer_cell(const struct lm_findings *findings,
					   const struct lm_finding *finding, const char *name)
{
	int column = lm_findings_column(findings, name);
	return column >= 0 && finding->cells[column].type == LM_VALUE_INTEGER
		       ? &finding->cells[column]
		       : NULL;
}

/* Null if the trace lacks the row, and empty if the detector does not tell. */
static json_t *make_worst(const struct lm_pack *pack, const struct lm_findings *findings,
			  const struct lm_finding *finding)
{
	if (!finding)
		return json_null();
	const struct lm_value *slice = integer_cell(findings, finding, "_slice_id");
	const struct lm_value *ts = integer_cell(findings, finding, "_ts");
	const struct lm_value *dur = integer_cell(findings, finding, "_dur");
	const struct lm_value *utid = integer_cell(findings, finding, "_utid");
	if (slice)
		return json_pack("{sI}", "slice", (json_int_t)slice->integer);
	if (!ts)
		return json_object();
	int64_t end = lm_add_time(LM_MAX(ts->integer, 0), dur ? LM_MAX(dur->integer, 0) : 0);
	return json_pack("{sI sI sI}", "from", (json_int_t)lm_pack_time(pack, ts->integer), "to",
			 (json_int_t)lm_pack_time(pack, end), "utid",
			 (json_int_t)(utid ? utid->integer : LM_PACK_NULL));
}

/* The report lists the merged rows that fired, in order. `place` is as for lm_merged_init. */
static bool add_worst(const struct lm_pack *pack, const struct lm_timeline *timeline, size_t place,
		      json_t *rows)
{
	const struct lm_result *result = timeline->result;
	const struct lm_findings *findings =
		place == LM_MERGE_MARKERS ? &result->markers : &result->findings.items[place];
	struct lm_merged merged;
	bool has_room = lm_merged_init(&merged, timeline->repeats, place);
	size_t repeat = 0, listed = 0;
	while (repeat < merged.repeats.count && merged.repeats.items[repeat] != findings)
		repeat++;
	lm_vec_for_each(const struct lm_merged_row, row, &merged.rows) {
		if (!has_room || !row->fired)
			continue;
		const struct lm_finding *own =
			repeat < merged.repeats.count ? row->repeats[repeat] : NULL;
		has_room = !json_object_set_new(json_array_get(rows, listed++), "worst",
						make_worst(pack, findings, own));
	}
	lm_merged_deinit(&merged);
	return has_room;
}

json_t *lm_page_findings(const struct lm_pack *pack, const struct lm_timeline *timeline)
{
	json_t *report = json_deep_copy(timeline->report), *detector;
	bool has_room = report && add_worst(pack, timeline, LM_MERGE_MARKERS,
					    json_object_get(report, "markers"));
	size_t place;
	json_array_foreach(json_object_get(report, "detectors"), place, detector) {
		json_object_del(detector, "below");
		has_room = has_room &&
			   add_worst(pack, timeline, place, json_object_get(detector, "rows"));
	}
	if (has_room)
		return report;
	json_decref(report);
	return NULL;
}
