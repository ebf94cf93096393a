#include "report/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "base/sort.h"
#include "base/version.h"
#include "report/compare/comparison_parts.h"

static int compare_moves(const void *left, const void *right)
{
	const struct lm_judgement *a = left, *b = right;
	if (lm_is_in_ms(a->pair) != lm_is_in_ms(b->pair))
		return lm_is_in_ms(a->pair) ? -1 : 1;
	if (fabs(a->move_ms) != fabs(b->move_ms))
		return fabs(a->move_ms) > fabs(b->move_ms) ? -1 : 1;
	return LM_ORDER(a->pair, b->pair);
}

/* `scale` is 1000 for three decimals. */
static json_t *rounded(double value, double scale)
{
	return json_real(round(value * scale) / scale);
}

/* Passes on a number or a text of a report. */
static json_t *copy_member(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return value ? json_deep_copy(value) : json_null();
}

static json_t *make_note(const struct lm_judgement *judgement)
{
	static const char *const doubts[] = {
		[LM_DOUBT_TEMPORARY] = "a temporary marker that only one side has",
		[LM_DOUBT_UNSOUGHT] = "the other side's config may not list this marker",
		[LM_DOUBT_UNLISTED] = "the other side lists only its largest rows",
		[LM_DOUBT_MINIFIED] =
			"named after minified methods; give each side its own --mapping",
		[LM_DOUBT_MOVED] = "the main thread, or one that is gone, does as much less",
		[LM_DOUBT_UNDIRECTED] = "a metric of which more is not known to be worse",
	};
	if (judgement->verdict == LM_VERDICT_NOISE)
		return json_string("the repeats overlap, or too few stand apart; record more");
	if (judgement->verdict != LM_VERDICT_UNCONFIRMED)
		return json_null();
	if (judgement->doubt)
		return json_string(doubts[judgement->doubt]);
	return json_sprintf("too few repeats to tell from noise (%zu and %zu); record 5 or more",
			    judgement->pair->sides[LM_BEFORE].sample.count,
			    judgement->pair->sides[LM_AFTER].sample.count);
}

static json_t *make_shift(const struct lm_judgement *judgement)
{
	if (!judgement->was_tested || judgement->verdict == LM_VERDICT_STEADY ||
	    lm_has_stalls(judgement))
		return json_null();
	const struct lm_shift *shift = &judgement->shift;
	return json_pack("{so so so}", "ms", lm_json_number(shift->estimate), "low_ms",
			 lm_json_number(shift->low), "high_ms", lm_json_number(shift->high));
}

static json_t *make_stalls(const struct lm_judgement *judgement)
{
	if (!lm_has_stalls(judgement))
		return json_null();
	return json_pack("{sI sI so}", "before", (json_int_t)judgement->stalls[LM_BEFORE], "after",
			 (json_int_t)judgement->stalls[LM_AFTER], "mean_delta_ms",
			 lm_json_number(judgement->move_ms));
}

static json_t *make_deviation(const struct lm_measure *measure)
{
	return lm_json_number(
		fmax(measure->most - measure->median, measure->median - measure->least));
}

static json_t *make_count(const struct lm_measure *measure)
{
	return measure->row ? copy_member(measure->row, "count") : json_integer(0);
}

static json_t *make_row(const struct lm_judgement *judgement)
{
	const struct lm_row_pair *pair = judgement->pair;
	const struct lm_measure *before = &pair->sides[LM_BEFORE], *after = &pair->sides[LM_AFTER];
	bool has_ratio = before->median >= 0.005;
	/* clang-format off */
	return json_pack("{ss? ss ss ss? ss? ss sb so so so so so so so ss ss sb so ss? so so so so}",
		"test", pair->test->name,
		"detector", pair->detector,
		"location", pair->location,
		"detail", pair->detail,
		"thread", lm_json_text_at(after->row ? after->row : before->row, "thread"),
		"metric", pair->metric,
		"in_ms", lm_is_in_ms(pair),
		"before", lm_json_number(before->median),
		"after", lm_json_number(after->median),
		"delta_ms", lm_json_number(judgement->delta_ms),
		"ratio", has_ratio ? rounded(after->median / before->median, 1000) : json_null(),
		"p", judgement->was_tested && !isnan(judgement->p) ? rounded(judgement->p, 10000)
								   : json_null(),
		"shift", make_shift(judgement),
		"stalls", make_stalls(judgement),
		"change", judgement->change,
		"verdict", lm_verdict_names[judgement->verdict],
		"gates", judgement->gates,
		"note", make_note(judgement),
		"matched_by", pair->matched_by,
		"before_deviation_ms", make_deviation(before),
		"after_deviation_ms", make_deviation(after),
		"before_count", make_count(before),
		"after_count", make_count(after));
	/* clang-format on */
}

static json_t *make_values(const struct lm_measure *measure)
{
	json_t *values = json_array();
	for (size_t i = 0; i < measure->sample.count; i++)
		lm_json_push(&values, lm_json_number(measure->sample.values[i]));
	return values;
}

static json_t *make_side(const struct lm_comparison_input *input, enum lm_side side)
{
	const json_t *report = input->reports[side];
	/* With several tests, these are the first one's. */
	return json_pack("{so so so so}", "source", lm_json_text(input->sources[side]), "process",
			 copy_member(json_object_get(report, "process"), "name"), "scenario",
			 copy_member(report, "scenario"), "runs", copy_member(report, "runs"));
}

static json_t *make_summary(const struct lm_judgement *judgements, size_t count)
{
	json_int_t totals[LM_VERDICTS] = { 0 };
	for (size_t i = 0; i < count; i++)
		totals[judgements[i].verdict]++;
	json_t *summary = json_object();
	for (size_t i = 0; i < LM_VERDICTS; i++)
		lm_json_set(&summary, lm_verdict_names[i], json_integer(totals[i]));
	return summary;
}

static bool fill(json_t *comparison, const struct lm_pairing *pairing,
		 const struct lm_comparison_input *input, const struct lm_judgement *judgements,
		 size_t count)
{
	if (!lm_add_caveats(comparison, pairing, input, judgements) ||
	    json_object_set_new(comparison, "gate",
				lm_gate_create(comparison, pairing, judgements)))
		return false;
	json_t *rest =
		json_pack("{so so s{sf sf} so s[]}", "before", make_side(input, LM_BEFORE), "after",
			  make_side(input, LM_AFTER), "floor", "ms", input->floor_ms, "pct",
			  input->floor_pct, "summary", make_summary(judgements, count), "rows");
	if (json_object_update_new(comparison, rest))
		return false;
	json_t *rows = json_object_get(comparison, "rows");
	for (size_t i = 0; i < count; i++) {
		const struct lm_measure *sides = judgements[i].pair->sides;
		json_t *row = make_row(&judgements[i]);
		lm_json_set(&row, "causes",
			    lm_grown_causes(pairing, &judgements[i], input->temp_prefix));
		if (input->lists_repeats)
			lm_json_set(&row, "repeats",
				    json_pack("[oo]", make_values(&sides[LM_BEFORE]),
					      make_values(&sides[LM_AFTER])));
		if (json_array_append_new(rows, row))
			return false;
	}
	return true;
}

/* NULL when out of memory. */
static json_t *make_document(struct lm_pairing *pairing, const struct lm_comparison_input *input)
{
	size_t count = pairing->pairs.count;
	struct lm_judgement *judgements =
		lm_arena_alloc(&pairing->arena, (count + 1) * sizeof(*judgements));
	if (!judgements || !lm_judge(pairing, input, judgements))
		return NULL;
	qsort(judgements, count, sizeof(*judgements), compare_moves);

	json_t *comparison = json_pack("{si ss ss}", "schema", LM_COMPARISON_SCHEMA, "kind",
				       "comparison", "version", LM_VERSION);
	if (comparison && fill(comparison, pairing, input, judgements, count))
		return comparison;
	json_decref(comparison);
	return NULL;
}

int lm_comparison_create(const struct lm_comparison_input *input, struct lm_error *err,
			 json_t **ret)
{
	const char *before = lm_json_text_at(input->reports[LM_BEFORE], "scenario");
	const char *after = lm_json_text_at(input->reports[LM_AFTER], "scenario");
	if (before && after && strcmp(before, after) != 0)
		return lm_fail(err, LM_EUSAGE,
			       "%s is of the scenario '%s' and %s of '%s'; compare two runs of one "
			       "scenario",
			       input->sources[LM_BEFORE], before, input->sources[LM_AFTER], after);

	struct lm_pairing pairing;
	int rc = lm_pairing_init(&pairing, input, err);
	if (!rc)
		rc = lm_json_return(make_document(&pairing, input), err, ret);
	lm_pairing_deinit(&pairing);
	return rc;
}

size_t lm_comparison_gating_rows(const json_t *comparison)
{
	size_t count = 0;
	lm_json_for_each(row, json_object_get(comparison, "rows"))
		count += lm_json_flag_at(row, "gates");
	return count;
}
