#include "report/compare/growth.h"

#include "analysis/family.h"
#include "analysis/measures.h"

#define MOST_CAUSES 3
/* Of the row's move. */
#define LEAST_SHARE 0.15
/* A cause that took less than this share of what it takes after is new. */
#define NEW_SHARE 0.1

static bool is(const char *text, const char *other)
{
	return lm_span_is(lm_span_of(text), other);
}

/* LM_CAUSE_SCOPES for a row that is about a thread or a metric. */
static enum lm_cause_scope scope_of(const struct lm_row_pair *pair)
{
	if (pair->kind == LM_PAIR_DURATION)
		for (enum lm_cause_scope scope = 0; scope < LM_CAUSE_SCOPES; scope++)
			if (is(pair->detector, lm_scope_names[scope]))
				return scope;
	if (is(pair->detector, "frame_jank"))
		return LM_CAUSES_OF_FRAMES;
	bool is_of_thread = is(pair->detector, "runnable_starvation") ||
			    is(pair->detector, "uninstrumented_cpu");
	return (pair->kind == LM_PAIR_FINDING && !is_of_thread) || pair->kind == LM_PAIR_MARKER
		       ? LM_CAUSES_OF_SECTION
		       : LM_CAUSE_SCOPES;
}

static const json_t *row_of(const struct lm_row_pair *pair)
{
	return pair->sides[LM_AFTER].row ? pair->sides[LM_AFTER].row : pair->sides[LM_BEFORE].row;
}

/* Stalls move only the mean. */
static double value_of(const struct lm_row_pair *pair, enum lm_side side,
		       const struct lm_judgement *judgement)
{
	return lm_has_stalls(judgement) ? pair->sides[side].mean : pair->sides[side].median;
}

static double growth_of(const struct lm_row_pair *pair, const struct lm_judgement *judgement)
{
	return value_of(pair, LM_AFTER, judgement) - value_of(pair, LM_BEFORE, judgement);
}

static const struct {
	const char *kind, *verb, *rest;
} phrases[] = {
	{ "running", "runs", "" },
	{ "memory", "waits", " for memory" },
	{ "interrupt", "waits", " for interrupt handlers" },
	{ "throttled", "waits", " for its CPU quota" },
	{ "wakeup", "waits", " for an idle CPU to take it" },
	{ "stopped", "is stopped", "" },
	{ "gpu", "waits", " for the GPU" },
	{ "io", "waits", " for storage" },
	{ "sleep", "sleeps", "" },
	{ "kernel", "waits", " in the kernel" },
	{ NULL, "spends time", " that the trace does not explain" },
};

/* "now waits for dbd, in run_query" */
static void put_words(struct lm_buf *out, const json_t *row, bool is_new)
{
	const char *kind = lm_json_text_at(row, "kind"), *link = lm_json_text_at(row, "link");
	const char *culprit = lm_json_text_at(row, "culprit"),
		   *section = lm_json_text_at(row, "section");
	const char *process = lm_json_text_at(row, "process");
	size_t at = 0;
	while (phrases[at].kind && !is(kind, phrases[at].kind))
		at++;
	bool is_other = link && culprit;
	lm_buf_printf(out, "%s%s%s%s", is_new ? "now " : "", is_other ? "waits" : phrases[at].verb,
		      is_new ? "" : " longer", is_other ? " for " : phrases[at].rest);
	if (is_other) {
		lm_buf_puts(out, is(link, "cpu")    ? "a CPU held by "
				 : is(link, "lock") ? "a lock held by "
						    : "");
		lm_buf_puts(out, culprit);
		if (process && !lm_span_ends(lm_span_of(process), culprit))
			lm_buf_printf(out, " of %s", process);
		if (at && !is(link, "cpu") && !is(link, "stop"))
			lm_buf_printf(out, ", which %s%s", phrases[at].verb, phrases[at].rest);
	}
	if (section && (is_other || !is(lm_json_text_at(row, "location"), section)))
		lm_buf_printf(out, ", in %s", section);
}

static json_t *make_cause(const struct lm_row_pair *cause, const struct lm_judgement *judgement)
{
	const json_t *row = row_of(cause);
	double before = value_of(cause, LM_BEFORE, judgement),
	       after = value_of(cause, LM_AFTER, judgement);
	struct lm_buf text = { 0 };
	put_words(&text, row, before < NEW_SHARE * after);
	/* clang-format off */
	json_t *made = json_pack("{ss? ss? ss? ss? ss? so so so so}",
		"kind", lm_json_text_at(row, "kind"),
		"thread", lm_json_text_at(row, "culprit"),
		"process", lm_json_text_at(row, "process"),
		"section", lm_json_text_at(row, "section"),
		"link", lm_json_text_at(row, "link"),
		"before", lm_json_number(before),
		"after", lm_json_number(after),
		"delta_ms", lm_json_number(after - before),
		"text", lm_json_buf(&text));
	/* clang-format on */
	lm_buf_deinit(&text);
	return made;
}

json_t *lm_grown_causes(const struct lm_pairing *pairing, const struct lm_judgement *judgement,
			const char *temp_prefix)
{
	const struct lm_row_pair *pair = judgement->pair, *top[MOST_CAUSES + 1] = { 0 };
	enum lm_cause_scope scope = scope_of(pair);
	json_t *causes = json_array();
	if (scope == LM_CAUSE_SCOPES || judgement->verdict == LM_VERDICT_STEADY ||
	    judgement->move_ms <= 0)
		return causes;
	struct lm_buf location = { 0 };
	if (scope == LM_CAUSES_OF_SECTION)
		lm_family(&location, lm_span_of(pair->location), temp_prefix);
	else
		lm_buf_puts(&location, lm_scope_names[scope]);

	bool has_before = false;
	lm_vec_for_each(const struct lm_row_pair, cause, &pairing->causes) {
		if (cause->test != pair->test || !is(cause->location, lm_buf_text(&location)) ||
		    !is(lm_json_text_at(row_of(cause), "detail"), lm_scope_names[scope]))
			continue;
		has_before |= cause->sides[LM_BEFORE].row != NULL;
		double growth = growth_of(cause, judgement);
		if (growth < LEAST_SHARE * judgement->move_ms ||
		    (is(lm_json_text_at(row_of(cause), "kind"), "unknown") &&
		     !lm_json_text_at(row_of(cause), "link")))
			continue;
		size_t at = MOST_CAUSES;
		for (; at && (!top[at - 1] || growth_of(top[at - 1], judgement) < growth); at--)
			top[at] = top[at - 1];
		top[at] = cause;
	}
	/* Where the time before was not explained, all of its causes would seem new. */
	bool is_known = has_before ||
			value_of(pair, LM_BEFORE, judgement) < LEAST_SHARE * judgement->move_ms;
	for (size_t i = 0; is_known && i < MOST_CAUSES && top[i]; i++)
		lm_json_push(&causes, make_cause(top[i], judgement));
	if (location.failed) {
		json_decref(causes);
		causes = NULL;
	}
	lm_buf_deinit(&location);
	return causes;
}
