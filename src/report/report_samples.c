#include "report/report_samples.h"

#include "analysis/merge.h"
#include "base/words.h"

#define SHARES_IN_DETAIL 2
#define SHARES_IN_STACKS 10

static const struct lm_sampled *worst_sampled(const struct lm_merged *merged,
					      const struct lm_merged_row *row)
{
	const struct lm_finding *worst = NULL;
	for (size_t i = 0; i < merged->repeats.count; i++) {
		const struct lm_finding *finding = row->repeats[i];
		if (finding && finding->sampled && (!worst || finding->metric > worst->metric))
			worst = finding;
	}
	return worst ? worst->sampled : NULL;
}

static bool has_samples(const struct lm_repeats *repeats, size_t detector)
{
	lm_vec_for_each(struct lm_result *const, result, &repeats->results)
		lm_vec_for_each(const struct lm_finding, finding,
				&(*result)->findings.items[detector].rows)
			if (finding->sampled)
				return true;
	return false;
}

static void note_languages(const struct lm_sampled *sampled, struct lm_sampled_rows *rows)
{
	for (size_t i = 0; i < sampled->frame_count; i++) {
		const struct lm_sampled_frame *frame = &sampled->frames[i];
		rows->has_java |= frame->is_java;
		rows->has_natives |=
			frame->name && !frame->is_java && lm_library_may_be_ours(frame->library);
	}
}

bool lm_report_request_stacks(json_t *row, const struct lm_sampled *sampled,
			      struct lm_retrace *batch, struct lm_sampled_rows *rows)
{
	const struct lm_sampled_row found = { row, sampled, (uint32_t)batch->requests.count };
	note_languages(sampled, rows);
	return lm_vec_append(&rows->list, found) && lm_sampled_request(sampled, batch);
}

/* The report lists the merged rows that fired, in their order. */
static bool request_detector(const struct lm_merged *merged, const json_t *listed,
			     struct lm_retrace *batch, struct lm_sampled_rows *rows)
{
	size_t position = 0;
	lm_vec_for_each(const struct lm_merged_row, row, &merged->rows) {
		if (!row->fired)
			continue;
		json_t *json = json_array_get(listed, position++);
		const struct lm_sampled *sampled = worst_sampled(merged, row);
		if (sampled && !lm_report_request_stacks(json, sampled, batch, rows))
			return false;
	}
	return true;
}

bool lm_report_request_samples(const struct lm_repeats *repeats, const json_t *report,
			       struct lm_retrace *batch, struct lm_sampled_rows *rows)
{
	const json_t *detectors = json_object_get(report, "detectors");
	bool has_room = true;
	for (size_t i = 0; i < json_array_size(detectors) && has_room; i++) {
		if (!has_samples(repeats, i))
			continue;
		struct lm_merged merged;
		has_room = lm_merged_init(&merged, repeats, i) &&
			   request_detector(&merged,
					    json_object_get(json_array_get(detectors, i), "rows"),
					    batch, rows);
		lm_merged_deinit(&merged);
	}
	return has_room;
}

static void put_shares(struct lm_buf *out, const struct lm_shares *shares, size_t total)
{
	for (size_t i = 0; i < LM_MIN(shares->list.count, SHARES_IN_DETAIL); i++) {
		const struct lm_share *share = &shares->list.items[i];
		lm_buf_printf(out, "%s%s %zu%%", i ? ", " : "", share->name,
			      (200 * share->samples + total) / (2 * total));
	}
}

static json_t *make_shares(const struct lm_shares *shares)
{
	json_t *made = json_array();
	for (size_t i = 0; i < LM_MIN(shares->list.count, SHARES_IN_STACKS); i++) {
		const struct lm_share *share = &shares->list.items[i];
		lm_json_push(&made, json_pack("{so so sI}", "name", lm_json_text(share->name),
					      "symbol", lm_json_text(share->method.symbol), "count",
					      (json_int_t)share->samples));
	}
	return made;
}

static bool add_frames(json_t *frames, const struct lm_evidence *evidence)
{
	lm_vec_for_each(const struct lm_share, share, &evidence->common.list)
		if (json_array_append_new(frames, lm_json_text(share->name)) != 0)
			return false;
	return true;
}

static bool add_words(json_t *row, const struct lm_evidence *evidence)
{
	struct lm_buf detail = { 0 };
	lm_buf_puts(&detail, lm_json_text_at(row, "detail"));
	lm_buf_printf(&detail, "%s%zu stack%s: ", detail.size ? " · " : "", evidence->samples,
		      lm_plural(evidence->samples));
	struct lm_buf ours = { 0 };
	size_t start = detail.size;
	put_shares(&detail, &evidence->ran, evidence->samples);
	put_shares(&ours, &evidence->ours, evidence->samples);
	if (!lm_span_equal(lm_span_after(lm_buf_span(&detail), start), lm_buf_span(&ours)))
		lm_buf_printf(&detail, " · ours: %s", lm_buf_text(&ours));
	detail.failed |= ours.failed;
	lm_buf_deinit(&ours);
	bool has_room = json_object_set_new(row, "detail", lm_json_buf(&detail)) == 0;
	lm_buf_deinit(&detail);
	return has_room;
}

bool lm_report_add_evidence(json_t *row, const struct lm_evidence *evidence)
{
	json_t *frames = json_object_get(row, "frames");
	return (json_is_array(frames) ? add_frames(frames, evidence) : add_words(row, evidence)) &&
	       json_object_set_new(row, "stacks",
				   json_pack("{sI so so}", "count", (json_int_t)evidence->samples,
					     "ran", make_shares(&evidence->ran), "ours",
					     make_shares(&evidence->ours))) == 0;
}
