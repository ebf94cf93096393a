/* growth.c - which causes grew behind a row that got slower. */
#include "report/compare/comparison_parts.h"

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

static bool is_by_thread(const struct lm_row_pair *pair)
{
	return pair->kind == LM_PAIR_THREAD || pair->kind == LM_PAIR_SUM;
}

/* LM_CAUSE_SCOPES for a metric, and for a finding that names a thread: that has its own cause. */
static enum lm_cause_scope scope_of(const struct lm_row_pair *pair)
{
	static const char *const unexplained[] = { "binder_txn",
						   "io_wait",
						   "main_thread_kernel_waits",
						   "monitor_contention",
						   "runnable_starvation",
						   "uninstrumented_cpu",
						   "benchmark" };
	for (size_t i = 0; i < LM_COUNT(unexplained); i++)
		if (is(pair->detector, unexplained[i]))
			return LM_CAUSE_SCOPES;
	if (is(pair->detector, "main_thread_waits"))
		return LM_CAUSES_OF_UNMARKED;
	const char *name = pair->kind == LM_PAIR_DURATION     ? pair->detector
			   : is(pair->detector, "frame_jank") ? lm_scope_names[LM_CAUSES_OF_FRAMES]
			   : is(pair->detector, "sections")   ? pair->detail
							      : NULL;
	for (enum lm_cause_scope scope = 0; scope < LM_CAUSE_SCOPES; scope++)
		if (is(name, lm_scope_names[scope]))
			return scope;
	return LM_CAUSES_OF_SECTION;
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

static void put_function(struct lm_buf *out, const char *before, const json_t *row, const char *key,
			 const char *code_key)
{
	const char *name = lm_json_text_at(row, key),
		   *code = code_key ? lm_json_text_at(row, code_key) : NULL;
	if (name)
		lm_buf_printf(out, "%s%s", before, name);
	if (name && code)
		lm_buf_printf(out, " (%s)", code);
}

static bool is_by_function(const json_t *row)
{
	return json_object_get(row, "function") || json_object_get(row, "waits_in");
}

/* "now waits for dbd, in run_query". A thread's own section goes unsaid if it is the row's, and in
 * a row of a whole thread unless it ran there, so that one kind of wait adds up over them all. */
static void put_words(struct lm_buf *out, const struct lm_row_pair *pair, const json_t *row,
		      bool is_new, bool has_lines)
{
	const char *kind = lm_json_text_at(row, "kind"), *link = lm_json_text_at(row, "link");
	const char *culprit = lm_json_text_at(row, "culprit"),
		   *section = lm_json_text_at(row, "section");
	const char *process = lm_json_text_at(row, "process");
	size_t at = 0;
	while (phrases[at].kind && !is(kind, phrases[at].kind))
		at++;
	bool is_other = link && culprit;
	lm_buf_printf(out, "%s%s%s", is_new ? "now " : "", is_other ? "waits" : phrases[at].verb,
		      is_new ? "" : " longer");
	if (is_other)
		put_function(out, " in ", row, "waits_in", has_lines ? "wait_code" : NULL);
	lm_buf_puts(out, is_other ? " for " : phrases[at].rest);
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
	bool is_rows_own = is_by_thread(pair) ? at : is(lm_json_text_at(row, "detail"), "section");
	bool has_section = section && (is_other || !is_rows_own);
	if (has_section)
		lm_buf_printf(out, ", in %s", section);
	put_function(out, has_section ? ": " : ", in ", row, "function", has_lines ? "code" : NULL);
}

/* The rows of causes that read alike, as those of a section on several threads do. */
struct growth_sum {
	const json_t *row; /* the first of them */
	double before, after;
};

static json_t *make_cause(const struct lm_row_pair *pair, const struct growth_sum *sum)
{
	const json_t *row = sum->row;
	double before = sum->before, after = sum->after;
	struct lm_buf text = { 0 };
	put_words(&text, pair, row, before < NEW_SHARE * after, true);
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
	static const char *const sampled[] = { "function", "code", "waits_in", "wait_code" };
	for (size_t i = 0; i < LM_COUNT(sampled); i++)
		if (lm_json_text_at(row, sampled[i]))
			lm_json_set(&made, sampled[i],
				    json_incref(json_object_get(row, sampled[i])));
	lm_buf_deinit(&text);
	return made;
}

/* `subject` is the family of the pair's section or thread, or else the scope's name. */
static bool explains(const struct lm_row_pair *cause, const struct lm_row_pair *pair,
		     enum lm_cause_scope scope, const char *subject)
{
	const json_t *row = row_of(cause);
	const char *detail = lm_json_text_at(row, "detail");
	bool is_cpu = is(pair->detector, lm_measured_sources[LM_MEASURED_THREAD_CPU].name);
	if (cause->test != pair->test ||
	    !(is(detail, lm_scope_names[scope]) ||
	      (is_cpu && is(detail, lm_scope_names[LM_CAUSES_OF_UNMARKED]))))
		return false;
	if (scope == LM_CAUSES_OF_UNMARKED)
		return lm_json_text_at(row, "link") &&
		       is(lm_json_text_at(row, "culprit"), pair->location);
	if (!is_by_thread(pair))
		return is(cause->location, subject);
	return (is(subject, LM_ALL_THREADS) || is(lm_json_text_at(row, "waiter"), subject)) &&
	       (!is_cpu ||
		(is(lm_json_text_at(row, "kind"), "running") && !lm_json_text_at(row, "link")));
}

static double growth_of(const struct growth_sum *sum)
{
	return sum->after - sum->before;
}

/* Whether the functions that grew enough to be listed tell of most of a cause's growth, or, for one
 * of them, that they do not. */
static bool is_said_better(const struct growth_sum *sums, size_t count,
			   const struct growth_sum *sum, double least)
{
	static const char *const keys[] = { "kind", "culprit", "process", "section", "link" };
	double whole = 0, parts = 0;
	for (const struct growth_sum *other = sums; other < sums + count; other++) {
		bool is_alike = growth_of(other) >= least;
		for (size_t i = 0; is_alike && i < LM_COUNT(keys); i++)
			is_alike = lm_span_equal(lm_span_of(lm_json_text_at(other->row, keys[i])),
						 lm_span_of(lm_json_text_at(sum->row, keys[i])));
		*(is_by_function(other->row) ? &parts : &whole) += is_alike * growth_of(other);
	}
	return is_by_function(sum->row) != (parts > whole / 2);
}

json_t *lm_grown_causes(const struct lm_pairing *pairing, const struct lm_judgement *judgement,
			const char *temp_prefix)
{
	const struct lm_row_pair *pair = judgement->pair;
	if (judgement->verdict == LM_VERDICT_STEADY || judgement->move_ms <= 0)
		return json_array();
	enum lm_cause_scope scope = scope_of(pair);
	if (scope == LM_CAUSE_SCOPES)
		return json_array();
	struct lm_buf subject = { 0 }, words = { 0 };
	if (scope >= LM_CAUSES_OF_SECTION)
		lm_family(&subject, lm_span_of(pair->location), temp_prefix);
	else
		lm_buf_puts(&subject, lm_scope_names[scope]);

	/* Where the time before was not explained, all of its causes would seem new. */
	double least = LEAST_SHARE * judgement->move_ms;
	bool is_known = value_of(pair, LM_BEFORE, judgement) < least;
	LM_VEC(struct growth_sum) sums = { 0 };
	json_t *places = json_object();
	lm_vec_for_each(const struct lm_row_pair, cause, &pairing->causes) {
		if (!places || !explains(cause, pair, scope, lm_buf_text(&subject)))
			continue;
		const json_t *row = row_of(cause);
		is_known |= cause->sides[LM_BEFORE].row != NULL;
		if (is(lm_json_text_at(row, "kind"), "unknown") && !lm_json_text_at(row, "link"))
			continue;
		words.size = 0;
		put_words(&words, pair, row, false, false);
		const json_t *known = json_object_get(places, lm_buf_text(&words));
		size_t place = known ? (size_t)json_integer_value(known) : sums.count;
		if (!known)
			lm_json_set(&places, lm_buf_text(&words),
				    lm_vec_append(&sums, (struct growth_sum){ row })
					    ? json_integer((json_int_t)place)
					    : NULL);
		if (!places || !sums.items)
			break;
		sums.items[place].before += value_of(cause, LM_BEFORE, judgement);
		sums.items[place].after += value_of(cause, LM_AFTER, judgement);
	}

	const struct growth_sum *top[MOST_CAUSES + 1] = { 0 };
	lm_vec_for_each(const struct growth_sum, sum, &sums) {
		if (growth_of(sum) < least || is_said_better(sums.items, sums.count, sum, least))
			continue;
		size_t at = MOST_CAUSES;
		for (; at && (!top[at - 1] || growth_of(top[at - 1]) < growth_of(sum)); at--)
			top[at] = top[at - 1];
		top[at] = sum;
	}
	json_t *causes = places && !subject.failed && !words.failed ? json_array() : NULL;
	for (size_t i = 0; is_known && i < MOST_CAUSES && top[i]; i++)
		lm_json_push(&causes, make_cause(pair, top[i]));
	json_decref(places);
	lm_vec_deinit(&sums);
	lm_buf_deinit(&subject);
	lm_buf_deinit(&words);
	return causes;
}
