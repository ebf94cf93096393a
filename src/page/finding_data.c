/* finding_data.c - the report as the page needs it, and where each row was at its worst.
 *
 * Detectors say that in columns which report.json leaves out; see docs/detectors.md. A report
 * may have a row for each of a hundred thousand threads, so its rows are shared and never copied.
 */
#include <inttypes.h>

#include "analysis/merge.h"
#include "base/duration.h"
#include "base/escape.h"
#include "page/parts.h"
#include "render/document.h"

static const struct lm_value *integer_cell(const struct lm_findings *findings,
					   const struct lm_finding *finding, const char *name)
{
	int column = lm_findings_column(findings, name);
	return column >= 0 && finding->cells[column].type == LM_VALUE_INTEGER
		       ? &finding->cells[column]
		       : NULL;
}

/* Null if the trace lacks the row. */
static void put_worst(const struct lm_pack *pack, const struct lm_findings *findings,
		      const struct lm_finding *finding, struct lm_buf *out)
{
	if (!finding) {
		lm_buf_puts(out, "null");
		return;
	}
	const struct lm_value *slice = integer_cell(findings, finding, "_slice_id");
	const struct lm_value *ts = integer_cell(findings, finding, "_ts");
	const struct lm_value *dur = integer_cell(findings, finding, "_dur");
	const struct lm_value *utid = integer_cell(findings, finding, "_utid");
	int all = lm_findings_column(findings, "_occurrences");
	lm_buf_printf(out, "{\"is_frame\":%s",
		      integer_cell(findings, finding, "_is_frame") ? "true" : "false");
	if (all >= 0 && finding->cells[all].type == LM_VALUE_TEXT) {
		lm_buf_puts(out, ",\"all\":");
		lm_escape_json(out, lm_span_of(finding->cells[all].text));
	}
	if (slice) {
		lm_buf_printf(out, ",\"slice\":%" PRId64, slice->integer);
	} else if (ts) {
		int64_t end =
			lm_add_time(LM_MAX(ts->integer, 0), dur ? LM_MAX(dur->integer, 0) : 0);
		lm_buf_printf(out, ",\"from\":%" PRId64 ",\"to\":%" PRId64 ",\"utid\":%" PRId64,
			      lm_pack_time(pack, ts->integer), lm_pack_time(pack, end),
			      utid ? utid->integer : LM_PACK_NULL);
	}
	lm_buf_putc(out, '}');
}

/* The report lists the merged rows that fired, in order. `place` is as for lm_merged_init. */
static void put_list(const struct lm_pack *pack, const struct lm_timeline *timeline, size_t place,
		     struct lm_buf *out)
{
	const struct lm_result *result = timeline->result;
	const struct lm_findings *findings =
		place == LM_MERGE_MARKERS ? &result->markers : &result->findings.items[place];
	struct lm_merged merged;
	out->failed |= !lm_merged_init(&merged, timeline->repeats, place);
	size_t repeat = 0, listed = 0;
	while (repeat < merged.repeats.count && merged.repeats.items[repeat] != findings)
		repeat++;
	lm_buf_putc(out, '[');
	lm_vec_for_each(const struct lm_merged_row, row, &merged.rows) {
		if (out->failed || !row->fired)
			continue;
		const struct lm_finding *own =
			repeat < merged.repeats.count ? row->repeats[repeat] : NULL;
		lm_buf_puts(out, listed++ ? "," : "");
		put_worst(pack, findings, own, out);
	}
	lm_buf_putc(out, ']');
	lm_merged_deinit(&merged);
}

void lm_page_put_worst(const struct lm_pack *pack, const struct lm_timeline *timeline,
		       struct lm_buf *out)
{
	lm_buf_putc(out, '[');
	put_list(pack, timeline, LM_MERGE_MARKERS, out);
	size_t count = json_array_size(json_object_get(timeline->report, "detectors"));
	for (size_t place = 0; place < count; place++) {
		lm_buf_putc(out, ',');
		put_list(pack, timeline, place, out);
	}
	lm_buf_putc(out, ']');
}

/* One that shares those members of `object` that `keys` lists, with spaces between. */
static json_t *copy_only(const json_t *object, const char *keys)
{
	json_t *copy = json_object();
	for (struct lm_span rest = lm_span_of(keys); copy && rest.at;) {
		struct lm_span key = lm_span_split(&rest, ' ');
		json_t *value = json_object_getn(object, key.at, key.size);
		if (value && json_object_setn(copy, key.at, key.size, value) != 0) {
			json_decref(copy);
			copy = NULL;
		}
	}
	return copy;
}

/* viewer/base/documents.js describes it, as Report and Detector. */
json_t *lm_page_report(const json_t *report)
{
	json_t *copy = copy_only(report, "runs process warnings window markers");
	json_t *detectors = json_array(), *detector;
	size_t place;
	json_array_foreach(json_object_get(report, "detectors"), place, detector)
		lm_json_push(
			&detectors,
			copy_only(detector, "name title status rows missing how_to_record note"));
	lm_json_set(&copy, "detectors", detectors);
	return copy;
}
