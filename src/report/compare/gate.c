/* gate.c - the one answer of a comparison: it passes, it fails, or it cannot be judged. */
#include "report/compare/comparison_parts.h"

static void put_test(struct lm_buf *reason, const char *test)
{
	if (test)
		lm_buf_printf(reason, "%s: ", test);
}

/* Then even a row that grew proves nothing. */
static bool are_unlike(const json_t *comparison, struct lm_buf *reason)
{
	lm_json_for_each(warning, json_object_get(comparison, "warnings")) {
		if (lm_json_is(warning, "id", "process") || lm_json_is(warning, "id", "tests")) {
			lm_buf_puts(reason, lm_json_text_at(warning, "text"));
			return true;
		}
	}
	return false;
}

/* What is missing after may be missing because the build hangs or crashes. */
static bool is_something_lost(const json_t *comparison, struct lm_buf *reason)
{
	lm_json_for_each(entry, json_object_get(comparison, "not_compared")) {
		if ((lm_json_is(entry, "before", "present") &&
		     lm_json_is(entry, "after", "absent")) ||
		    (lm_json_is(entry, "before", "bounded") &&
		     lm_json_is(entry, "after", "open")) ||
		    (lm_json_is(entry, "before", "fired") &&
		     lm_json_is(entry, "after", "unavailable"))) {
			put_test(reason, lm_json_text_at(entry, "test"));
			lm_buf_printf(reason, "%s could be measured before, but not after",
				      lm_json_text_at(entry, "detector"));
			return true;
		}
	}
	return false;
}

/* A test must have a row with enough repeats, and no total or growth may lack them. */
static bool are_repeats_few(const struct lm_test_pair *test, const struct lm_judgement *judgements,
			    size_t count, struct lm_buf *reason)
{
	const struct lm_row_pair *lacking = NULL, *vital = NULL;
	bool has_any = false;
	for (const struct lm_judgement *at = judgements; at < judgements + count; at++) {
		const struct lm_row_pair *pair = at->pair;
		if (pair->test != test || at->doubt)
			continue;
		has_any |= at->has_enough_repeats;
		if (at->has_enough_repeats)
			continue;
		lacking = pair;
		if (pair->kind == LM_PAIR_DURATION || pair->kind == LM_PAIR_SUM ||
		    (at->verdict != LM_VERDICT_STEADY && at->move_ms > 0))
			vital = pair;
	}
	if (has_any && !vital)
		return false;
	put_test(reason, test->name);
	if (!lacking) {
		lm_buf_puts(reason, "the two sides have nothing to compare");
		return true;
	}
	lacking = has_any ? vital : lacking;
	lm_buf_printf(reason, "too few repeats%s%s (%zu before, %zu after); record %d or more",
		      has_any ? " have " : "", has_any ? lacking->location : "",
		      lacking->sides[LM_BEFORE].sample.count, lacking->sides[LM_AFTER].sample.count,
		      LM_FEWEST_REPEATS);
	return true;
}

json_t *lm_gate_create(const json_t *comparison, const struct lm_pairing *pairing,
		       const struct lm_judgement *judgements)
{
	size_t count = pairing->pairs.count;
	struct lm_buf reason = { 0 };
	bool has_reason = are_unlike(comparison, &reason), fails = false;
	for (size_t i = 0; i < count && !has_reason; i++)
		fails |= judgements[i].gates;
	if (!has_reason && !pairing->tests.count) {
		lm_buf_puts(&reason, "the two sides have no test in common, so nothing to compare");
		has_reason = true;
	}
	has_reason = has_reason || is_something_lost(comparison, &reason);
	lm_vec_for_each(const struct lm_test_pair *const, test, &pairing->tests)
		has_reason = has_reason || are_repeats_few(*test, judgements, count, &reason);

	json_t *gate =
		json_pack("{ss so}", "result",
			  fails	       ? "failed"
			  : has_reason ? "cannot_judge"
				       : "passed",
			  "reason", has_reason && !fails ? lm_json_buf(&reason) : json_null());
	lm_buf_deinit(&reason);
	return gate;
}
