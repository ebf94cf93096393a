#include "report/compare/verdict.h"

#include <math.h>
#include <sqlite3.h>

#include "analysis/numbers.h"
#include "base/words.h"

/* These are two-sided, so each fails equal builds half as often. With the gross rule's share that
 * is 1.95% in all. None may be under 2/252, the least p that five repeats a side can give. */
static const double levels[LM_FAMILIES] = {
	[LM_FAMILY_TOTALS] = 0.008,
	[LM_FAMILY_REGULAR] = 0.015,
	[LM_FAMILY_ERRATIC] = 0.008,
};
#define GROSS_LEVEL 0.004

#define ERRATIC_RATIO 4
/* A frame's time is near zero or below it when given as an overrun, where a share means little. */
#define SAMPLED_FLOOR_MS 0.5
#define GROSS_MS 20
#define GROSS_RATIO 1.5
/* Reports hold hundredths, so a move that differs from a limit by less than this is on it. */
#define ROUNDING_MS 1e-6

const char *const lm_verdict_names[] = { "regressed", "improved", "noise", "unconfirmed",
					 "steady" };

bool lm_is_in_ms(const struct lm_row_pair *pair)
{
	return pair->kind != LM_PAIR_BENCHMARK || lm_span_ends(lm_span_of(pair->location), "Ms");
}

/* Whoever takes a metric cares about it however small it is. */
static double least_move(const struct lm_comparison_input *input, const struct lm_row_pair *pair)
{
	if (!lm_is_in_ms(pair))
		return 0;
	if (pair->kind != LM_PAIR_BENCHMARK || input->is_floor_ms_given)
		return input->floor_ms;
	return pair->detail ? SAMPLED_FLOOR_MS : 0;
}

static bool passes_floor(const struct lm_comparison_input *input, const struct lm_row_pair *pair,
			 double before, double after)
{
	double floor = fmax(least_move(input, pair), fabs(before) * input->floor_pct / 100);
	return fabs(after - before) > floor + ROUNDING_MS;
}

static const char *name_change(const struct lm_row_pair *pair, double move)
{
	if (!pair->sides[LM_BEFORE].row)
		return "appeared";
	if (!pair->sides[LM_AFTER].row)
		return "vanished";
	return move > 0 ? "grew" : "shrank";
}

static bool have_same_config(const json_t *const *reports)
{
	const json_t *shas[LM_SIDES];
	for (enum lm_side side = 0; side < LM_SIDES; side++)
		shas[side] = json_object_get(json_object_get(reports[side], "config"), "sha");
	return lm_span_equal(lm_span_of(json_string_value(shas[LM_BEFORE])),
			     lm_span_of(json_string_value(shas[LM_AFTER])));
}

static bool lacks_a_mapping(const json_t *const *reports)
{
	const char *before =
		lm_json_text_at(json_object_get(reports[LM_BEFORE], "retraced"), "mapping");
	const char *after =
		lm_json_text_at(json_object_get(reports[LM_AFTER], "retraced"), "mapping");
	return before && after ? strcmp(before, after) == 0 : before || after;
}

static bool was_sought_in_vain(const json_t *report, const char *marker)
{
	lm_json_for_each(glob, json_object_get(report, "markers_absent"))
		if (sqlite3_strglob(json_string_value(glob), marker) == 0)
			return true;
	return false;
}

/* Macrobenchmark ends a metric's name with its unit. A count of frames or a battery's charge is no
 * cost. */
static bool is_cost(const char *metric)
{
	return lm_span_ends_any(lm_span_of(metric),
				LM_WORDS("Ms", "Ns", "Kb", "Uw", "Uws", "DiffMah", "JankPercent",
					 "allocationCount"));
}

static enum lm_doubt find_doubt(const struct lm_row_pair *pair,
				const struct lm_comparison_input *input)
{
	if (pair->kind == LM_PAIR_BENCHMARK && !is_cost(pair->location))
		return LM_DOUBT_UNDIRECTED;
	if (pair->matched_by)
		return LM_DOUBT_NONE;
	enum lm_side absent = pair->sides[LM_BEFORE].row ? LM_AFTER : LM_BEFORE;
	if (lm_span_starts(lm_span_of(pair->location), input->temp_prefix))
		return LM_DOUBT_TEMPORARY;
	if (pair->kind == LM_PAIR_MARKER && !have_same_config(pair->test->of) &&
	    !was_sought_in_vain(pair->test->of[absent], pair->location))
		return LM_DOUBT_UNSOUGHT;
	if (lm_names_lock_wait(pair->location) && lacks_a_mapping(pair->test->of))
		return LM_DOUBT_MINIFIED;
	double bound = pair->sides[absent].unlisted_ms;
	double seen = fmax(pair->sides[!absent].median, pair->sides[!absent].mean);
	if (bound > 0 && (seen < bound * GROSS_RATIO || !passes_floor(input, pair, bound, seen)))
		return LM_DOUBT_UNLISTED;
	return LM_DOUBT_NONE;
}

static bool is_grossly_above(double value, double base)
{
	base -= ROUNDING_MS;
	return value >= base + GROSS_MS && value >= base * GROSS_RATIO;
}

/* A median does not see what happens in under half of the repeats. */
static void find_stalls(const struct lm_comparison_input *input, struct lm_judgement *judgement)
{
	const struct lm_row_pair *pair = judgement->pair;
	const struct lm_measure *before = &pair->sides[LM_BEFORE], *after = &pair->sides[LM_AFTER];
	const struct lm_measure *worse = after->mean > before->mean ? after : before;
	double usual = fmax(before->median, after->median);
	if (!lm_is_in_ms(pair) || !is_grossly_above(worse->most, usual) ||
	    !passes_floor(input, pair, before->mean, after->mean))
		return;
	judgement->move_ms = after->mean - before->mean;
	for (enum lm_side side = 0; side < LM_SIDES; side++)
		for (size_t i = 0; i < pair->sides[side].sample.count; i++)
			judgement->stalls[side] +=
				is_grossly_above(pair->sides[side].sample.values[i], usual);
}

/* The values of both sides, ascending. Returns their number. */
static size_t pool(const struct lm_row_pair *pair, double values[2 * LM_MOST_REPEATS])
{
	size_t count = 0;
	for (const struct lm_measure *side = pair->sides; side < pair->sides + LM_SIDES; side++) {
		memcpy(values + count, side->sample.values, side->sample.count * sizeof(double));
		count += side->sample.count;
	}
	lm_sort_numbers(values, count);
	return count;
}

/* Picks the row's families, and returns the chance that a split of the repeats makes it gross.
 * Nothing here may depend on which repeats are before and which after, or the test would be
 * spoiled; so steady rows are tested too, unless no split could move them. */
static double enrol(const struct lm_comparison_input *input, struct lm_judgement *judgement)
{
	const struct lm_row_pair *pair = judgement->pair;
	const struct lm_sample before = pair->sides[LM_BEFORE].sample,
			       after = pair->sides[LM_AFTER].sample;
	size_t present = 0;
	for (size_t i = 0; i < before.count + after.count; i++)
		present +=
			(i < before.count ? before.values[i] : after.values[i - before.count]) != 0;
	if (present < LM_FEWEST_REPEATS)
		return 0;
	double values[2 * LM_MOST_REPEATS];
	size_t count = pool(pair, values);
	if (values[count - 1] - values[0] <= least_move(input, pair))
		return 0;

	bool is_total = pair->kind == LM_PAIR_DURATION || pair->kind == LM_PAIR_SUM ||
			pair->kind == LM_PAIR_BENCHMARK;
	judgement->is_in[LM_FAMILY_TOTALS] = is_total;
	judgement->is_in[LM_FAMILY_REGULAR] = !is_total && values[1] != 0;
	judgement->is_in[LM_FAMILY_ERRATIC] =
		!is_total && values[count - 2] >= ERRATIC_RATIO * values[1];
	for (enum lm_test_family family = 0; family < LM_FAMILIES; family++)
		judgement->tests[family] = (struct lm_tested_row){ before, after, pair->test };

	double *upper = values + before.count;
	bool can_be_gross =
		lm_is_in_ms(pair) && upper[0] > upper[-1] &&
		is_grossly_above(lm_median(upper, after.count), lm_median(values, before.count));
	return can_be_gross ? 1 / lm_count_splits(before.count, after.count) : 0;
}

static void begin_judgement(const struct lm_row_pair *pair, const struct lm_comparison_input *input,
			    struct lm_judgement *judgement)
{
	const struct lm_measure *before = &pair->sides[LM_BEFORE], *after = &pair->sides[LM_AFTER];
	*judgement = (struct lm_judgement){
		.pair = pair,
		.delta_ms = after->median - before->median,
		.move_ms = after->median - before->median,
		.doubt = find_doubt(pair, input),
		.has_enough_repeats =
			LM_MIN(before->sample.count, after->sample.count) >= LM_FEWEST_REPEATS,
		.p = NAN,
	};
	bool moved = passes_floor(input, pair, before->median, after->median);
	if (!moved)
		find_stalls(input, judgement);
	moved |= lm_has_stalls(judgement);
	judgement->change = moved ? name_change(pair, judgement->move_ms) : "steady";
	judgement->verdict = moved ? LM_VERDICT_UNCONFIRMED : LM_VERDICT_STEADY;
	judgement->was_tested = !judgement->doubt && judgement->has_enough_repeats;
	judgement->is_gross =
		moved && judgement->was_tested && lm_is_in_ms(pair) &&
		after->least > before->most &&
		is_grossly_above(after->median, fmax(before->median, before->unlisted_ms));

	/* Taking work off the main thread is the commonest cure, and no regression. */
	double own = fmax(judgement->move_ms - pair->relief_ms, 0);
	if (pair->kind == LM_PAIR_THREAD && moved && judgement->move_ms > 0 &&
	    pair->relief_ms > judgement->move_ms / 2 &&
	    !passes_floor(input, pair, after->median, after->median + own))
		judgement->doubt = LM_DOUBT_MOVED;
}

static bool test_family(struct lm_judgement *judgements, size_t count, enum lm_test_family which)
{
	LM_VEC(struct lm_tested_row *) family = { 0 };
	bool ok = true;
	for (struct lm_judgement *at = judgements; at < judgements + count && ok; at++)
		if (at->is_in[which])
			ok = lm_vec_append(&family, &at->tests[which]);
	ok = ok && lm_test_rows(family.items, family.count);
	lm_vec_deinit(&family);
	return ok;
}

static bool conclude(struct lm_judgement *judgement, bool is_gross_rare)
{
	bool is_clear = false;
	for (enum lm_test_family family = 0; family < LM_FAMILIES; family++) {
		const struct lm_tested_row *test = &judgement->tests[family];
		if (!judgement->is_in[family])
			continue;
		judgement->p = fmin(judgement->p, test->p);
		is_clear |= test->p <= levels[family] && test->grew == (judgement->move_ms > 0);
	}
	judgement->was_tested &= !judgement->doubt;
	if (!judgement->was_tested || judgement->verdict == LM_VERDICT_STEADY)
		return true;
	judgement->verdict = !is_clear		      ? LM_VERDICT_NOISE
			     : judgement->move_ms > 0 ? LM_VERDICT_REGRESSED
						      : LM_VERDICT_IMPROVED;
	judgement->gates = judgement->verdict == LM_VERDICT_REGRESSED ||
			   (judgement->is_gross && is_gross_rare);
	const struct lm_measure *sides = judgement->pair->sides;
	return lm_has_stalls(judgement) ||
	       lm_estimate_shift(sides[LM_BEFORE].sample, sides[LM_AFTER].sample,
				 &judgement->shift);
}

bool lm_judge(const struct lm_pairing *pairing, const struct lm_comparison_input *input,
	      struct lm_judgement *judgements)
{
	size_t count = pairing->pairs.count;
	/* The rows of a test that are gross are so in one split, the real one. */
	double chance_of_gross = 0;
	const struct lm_test_pair *counted = NULL;
	for (struct lm_judgement *at = judgements; at < judgements + count; at++) {
		begin_judgement(&pairing->pairs.items[at - judgements], input, at);
		double chance = at->was_tested ? enrol(input, at) : 0;
		chance_of_gross += at->is_gross && counted == at->pair->test ? 0 : chance;
		counted = at->is_gross ? at->pair->test : counted;
	}
	bool ok = true;
	for (enum lm_test_family family = 0; family < LM_FAMILIES && ok; family++)
		ok = test_family(judgements, count, family);
	for (size_t i = 0; i < count && ok; i++)
		ok = conclude(&judgements[i], chance_of_gross <= GROSS_LEVEL);
	return ok;
}
