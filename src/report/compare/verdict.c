#include "report/compare/verdict.h"

#include <math.h>
#include <sqlite3.h>

#define FEWEST_REPEATS 5
/* Startup and window are one family of tests and all other rows a second. Between them they may
 * err in 4% of comparisons, half of which look like an improvement. */
#define FAMILY_LEVEL 0.02
#define GROSS_MS 20
#define GROSS_RATIO 1.5
/* Reports hold hundredths, so a move that differs from a limit by less than this is on it. */
#define ROUNDING_MS 1e-6

const char *const lm_verdict_names[] = { "regressed", "improved", "noise", "unconfirmed",
					 "steady" };

static bool passes_floor(const struct lm_comparison_input *input, double before, double after)
{
	double floor = fmax(input->floor_ms, fabs(before) * input->floor_pct / 100);
	return fabs(after - before) > floor + ROUNDING_MS;
}

static const char *name_change(const struct lm_row_pair *pair)
{
	const struct lm_measure *before = &pair->sides[LM_BEFORE], *after = &pair->sides[LM_AFTER];
	if (!before->row)
		return "appeared";
	if (!after->row)
		return "vanished";
	return after->median > before->median ? "grew" : "shrank";
}

static bool have_same_config(const struct lm_comparison_input *input)
{
	const json_t *shas[LM_SIDES];
	for (enum lm_side side = 0; side < LM_SIDES; side++)
		shas[side] =
			json_object_get(json_object_get(input->reports[side], "config"), "sha");
	return lm_span_equal(lm_span_of(json_string_value(shas[LM_BEFORE])),
			     lm_span_of(json_string_value(shas[LM_AFTER])));
}

static bool was_sought_in_vain(const json_t *report, const char *marker)
{
	const json_t *globs = json_object_get(report, "markers_absent"), *glob;
	size_t i;
	json_array_foreach(globs, i, glob)
		if (sqlite3_strglob(json_string_value(glob), marker) == 0)
			return true;
	return false;
}

static enum lm_doubt find_doubt(const struct lm_row_pair *pair,
				const struct lm_comparison_input *input)
{
	if (pair->matched_by)
		return LM_DOUBT_NONE;
	enum lm_side absent = pair->sides[LM_BEFORE].row ? LM_AFTER : LM_BEFORE;
	if (lm_span_starts(lm_span_of(pair->location), input->temp_prefix))
		return LM_DOUBT_TEMPORARY;
	if (pair->kind == LM_PAIR_MARKER && !have_same_config(input) &&
	    !was_sought_in_vain(input->reports[absent], pair->location))
		return LM_DOUBT_UNSOUGHT;
	double bound = pair->sides[absent].unlisted_ms, seen = pair->sides[!absent].median;
	if (bound > 0 && (seen < bound || !passes_floor(input, bound, seen)))
		return LM_DOUBT_UNLISTED;
	return LM_DOUBT_NONE;
}

static bool is_gross(const struct lm_row_pair *pair)
{
	const struct lm_measure *before = &pair->sides[LM_BEFORE], *after = &pair->sides[LM_AFTER];
	double was = fmax(before->median, before->unlisted_ms) - ROUNDING_MS;
	return after->median >= was + GROSS_MS && after->median >= was * GROSS_RATIO &&
	       after->least > before->most;
}

static void begin_judgement(const struct lm_row_pair *pair, const struct lm_comparison_input *input,
			    struct lm_judgement *judgement)
{
	const struct lm_measure *before = &pair->sides[LM_BEFORE], *after = &pair->sides[LM_AFTER];
	bool moved = passes_floor(input, before->median, after->median);
	*judgement = (struct lm_judgement){
		.pair = pair,
		.delta_ms = after->median - before->median,
		.change = moved ? name_change(pair) : "steady",
		.verdict = moved ? LM_VERDICT_UNCONFIRMED : LM_VERDICT_STEADY,
		.doubt = find_doubt(pair, input),
		.test = { before->sample, after->sample },
	};
	judgement->was_tested = !judgement->doubt && before->sample.count >= FEWEST_REPEATS &&
				after->sample.count >= FEWEST_REPEATS;
	judgement->gates = moved && !judgement->doubt && is_gross(pair);
}

/* Steady rows are tested too: picking the family by its moves would spoil the test. */
static bool test_family(struct lm_judgement *judgements, size_t count, bool of_durations)
{
	LM_VEC(struct lm_tested_row *) family = { 0 };
	bool ok = true;
	for (struct lm_judgement *at = judgements; at < judgements + count && ok; at++)
		if (at->was_tested && (at->pair->kind == LM_PAIR_DURATION) == of_durations)
			ok = lm_vec_append(&family, &at->test);
	ok = ok && lm_test_rows(family.items, family.count);
	lm_vec_deinit(&family);
	return ok;
}

static bool conclude(struct lm_judgement *judgement)
{
	if (!judgement->was_tested || judgement->verdict == LM_VERDICT_STEADY)
		return true;
	const struct lm_tested_row *test = &judgement->test;
	if (test->p > FAMILY_LEVEL || test->grew != (judgement->delta_ms > 0))
		judgement->verdict = LM_VERDICT_NOISE;
	else
		judgement->verdict = test->grew ? LM_VERDICT_REGRESSED : LM_VERDICT_IMPROVED;
	judgement->gates |= judgement->verdict == LM_VERDICT_REGRESSED;
	return lm_estimate_shift(test->before, test->after, &judgement->shift);
}

bool lm_judge(const struct lm_pairing *pairing, const struct lm_comparison_input *input,
	      struct lm_judgement *judgements)
{
	size_t count = pairing->pairs.count;
	for (size_t i = 0; i < count; i++)
		begin_judgement(&pairing->pairs.items[i], input, &judgements[i]);
	bool ok = test_family(judgements, count, true) && test_family(judgements, count, false);
	for (size_t i = 0; i < count && ok; i++)
		ok = conclude(&judgements[i]);
	return ok;
}
