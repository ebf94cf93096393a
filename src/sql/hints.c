/* hints.c - conditions on the end of a span, made visible to the table that holds it.
 *
 * SQLite tells a table about `ts < X`, but not about `ts + dur > X`. It does tell of a function
 * whose first argument is a column, through any views. So that condition is written as
 *
 *	(_addend(ts, TAG) AND _sum_bound(ts, X) AND _addend(dur, TAG) AND ts + dur > X)
 *
 * Both functions give 1, so the meaning stays whatever the names stand for. A table that is told of
 * all three may leave out rows that the condition would refuse: see plan.c. A tag holds the
 * comparison, and no two hints of a connection have the same.
 */
#include <inttypes.h>

#include "sql/plan.h"

#define DEEPEST 64
#define MOST_TRACES 64
/* A bound is worked out twice, so it may call only what is quick and cannot fail or vary. */
#define PLAIN_CALLS "min max iif coalesce ifnull CAST trace_start trace_end"

struct hinter {
	struct lm_sql *sql;
	struct lm_tokens tokens;
	struct lm_edits *edits;
	bool is_kept; /* the text outlives the views that it names */
	unsigned traces;
	bool is_open; /* the condition at hand has hints, and so a parenthesis */
};

struct range {
	size_t first, end;
};

enum clause {
	CLAUSE_NONE,
	CLAUSE_CONDITION,
	CLAUSE_OTHER
};

static void put(struct lm_tokens tokens, struct range range, struct lm_buf *out)
{
	lm_tokens_write(lm_tokens_between(tokens, range.first, range.end), out);
}

/* Arithmetic, which binds tighter than any comparison. */
static struct range read_operand(struct lm_tokens tokens, size_t first)
{
	size_t at = first;
	while (at < tokens.count) {
		const struct lm_token *token = &tokens.at[at];
		bool is_part = token->kind == LM_TOKEN_SYMBOL
				       ? strchr("+-*/%.:@(", token->text.at[0]) != NULL
				       : lm_token_is(token, "CAST") ||
						 lm_token_among(tokens, at - 1, ". : @") ||
						 !sqlite3_keyword_check(token->text.at,
									(int)token->text.size);
		if (!is_part)
			break;
		at = lm_tokens_skip(tokens, at);
	}
	return (struct range){ first, at };
}

static bool can_repeat(struct lm_tokens tokens, struct range range)
{
	for (size_t at = range.first; at < range.end; at++)
		if (lm_token_among(tokens, at, "SELECT VALUES ?") ||
		    (tokens.at[at].kind != LM_TOKEN_SYMBOL &&
		     lm_tokens_match(tokens, at + 1, "(") &&
		     !lm_token_among(tokens, at, PLAIN_CALLS)))
			return false;
	return range.first < range.end;
}

/* Whether the range is the sum of two columns, and which. */
static bool read_sum(struct lm_tokens tokens, struct range range, struct range ret[2])
{
	while (lm_tokens_match(tokens, range.first, "(") &&
	       lm_tokens_match(tokens, range.end - 1, ")") && range.first < range.end)
		range = (struct range){ range.first + 1, range.end - 1 };
	size_t plus = range.first + lm_tokens_column(tokens, range.first);
	size_t second = lm_tokens_column(tokens, plus + 1);
	ret[0] = (struct range){ range.first, plus };
	ret[1] = (struct range){ plus + 1, range.end };
	return plus > range.first && lm_tokens_match(tokens, plus, "+") && second &&
	       plus + 1 + second == range.end;
}

/* Writes the hint for `left operation right` if `left` is a sum, ahead of the condition that
 * begins at `start`. */
static void hint(struct hinter *hinter, size_t start, struct range left, int operation,
		 struct range right)
{
	struct lm_tokens tokens = hinter->tokens;
	struct range ranges[2];
	struct lm_buf addends[2] = { 0 };
	if (!can_repeat(tokens, right))
		return;
	if (read_sum(tokens, left, ranges)) {
		for (size_t i = 0; i < 2; i++)
			put(tokens, ranges[i], &addends[i]);
	} else if (operation == SQLITE_INDEX_CONSTRAINT_EQ || left.end != left.first + 3 ||
		   lm_tokens_column(tokens, left.first) != 3 || hinter->traces++ >= MOST_TRACES ||
		   !lm_sql_trace_sum(hinter->sql, tokens, left.first, !hinter->is_kept, addends)) {
		return;
	}
	struct lm_buf *out = lm_edits_add(hinter->edits, start, start);
	uint64_t tag = ++hinter->sql->hints * LM_HINT_OPERATIONS + (unsigned)operation;
	const char *first = lm_buf_text(&addends[0]), *second = lm_buf_text(&addends[1]);
	lm_buf_printf(out, "%s_addend(%s, %" PRIu64 ") AND _sum_bound(%s, ",
		      hinter->is_open ? "" : "(", first, tag, first);
	put(tokens, right, out);
	lm_buf_printf(out, ") AND _addend(%s, %" PRIu64 ") AND ", second, tag);
	hinter->is_open = true;
	out->failed |= addends[0].failed || addends[1].failed;
	lm_buf_deinit(&addends[0]);
	lm_buf_deinit(&addends[1]);
}

static int mirror(int operation)
{
	switch (operation) {
	case SQLITE_INDEX_CONSTRAINT_LT:
		return SQLITE_INDEX_CONSTRAINT_GT;
	case SQLITE_INDEX_CONSTRAINT_LE:
		return SQLITE_INDEX_CONSTRAINT_GE;
	case SQLITE_INDEX_CONSTRAINT_GT:
		return SQLITE_INDEX_CONSTRAINT_LT;
	case SQLITE_INDEX_CONSTRAINT_GE:
		return SQLITE_INDEX_CONSTRAINT_LE;
	default:
		return operation;
	}
}

static void hint_both(struct hinter *hinter, struct range left, int operation, struct range right)
{
	hint(hinter, left.first, left, operation, right);
	hint(hinter, left.first, right, mirror(operation), left);
}

/* Returns the position after a comparison or a BETWEEN that got hints, or else `first`. In the ON
 * clause of an outer join it must name the `joined` table, or a table on the left could take it:
 * see outer_joins.c. */
static size_t hint_condition(struct hinter *hinter, size_t first, const struct lm_token *joined)
{
	struct lm_tokens tokens = hinter->tokens;
	struct range left = read_operand(tokens, first);
	int operation = SQLITE_INDEX_CONSTRAINT_GE;
	size_t between = lm_tokens_match(tokens, left.end, "BETWEEN");
	size_t size = between ? between : lm_tokens_comparison(tokens, left.end, &operation);
	if (!size || operation == SQLITE_INDEX_CONSTRAINT_NE)
		return first;
	struct range right = read_operand(tokens, left.end + size);
	struct range last = between ? read_operand(tokens, right.end + 1) : right;
	if ((between && !lm_tokens_match(tokens, right.end, "AND")) ||
	    (last.end < tokens.count && !lm_token_among(tokens, last.end, LM_AFTER_CONDITION)))
		return first;
	for (size_t at = first; joined && !lm_tokens_qualifies(tokens, at, joined); at++)
		if (at == last.end)
			return first;
	hinter->is_open = false;
	hint_both(hinter, left, operation, right);
	if (between)
		hint_both(hinter, left, SQLITE_INDEX_CONSTRAINT_LE, last);
	if (!hinter->is_open)
		return first;
	lm_buf_putc(lm_edits_add(hinter->edits, last.end, last.end), ')');
	return last.end;
}

/* Goes from `at` to the closing parenthesis around it, and returns the position of that. */
static size_t walk(struct hinter *hinter, size_t at, enum clause clause,
		   const struct lm_token *joined, unsigned depth)
{
	struct lm_tokens tokens = hinter->tokens;
	bool may_begin = clause == CLAUSE_CONDITION, is_in_between = false;
	for (; at < tokens.count; at++) {
		if (may_begin && (at = hint_condition(hinter, at, joined)) == tokens.count)
			break;
		may_begin = false;
		const struct lm_token *token = &tokens.at[at];
		if (lm_token_is(token, ")"))
			return at;
		if (lm_token_is(token, "(")) {
			at = depth < DEEPEST ? walk(hinter, at + 1, clause, joined, depth + 1)
					     : lm_tokens_skip(tokens, at) - 1;
		} else if (lm_token_is(token, "SELECT")) {
			clause = CLAUSE_OTHER;
		} else if (clause == CLAUSE_NONE || token->kind != LM_TOKEN_WORD) {
			continue;
		} else if (lm_token_among(tokens, at, "WHERE ON")) {
			clause = CLAUSE_CONDITION;
			may_begin = true;
			joined = lm_token_is(token, "ON") ? joined : NULL;
		} else if (lm_token_among(tokens, at, "FROM JOIN " LM_AFTER_FROM)) {
			clause = CLAUSE_OTHER;
			joined = lm_tokens_outer_join(tokens, at);
		} else if (lm_token_among(tokens, at, "AND BETWEEN")) {
			may_begin = clause == CLAUSE_CONDITION && !is_in_between &&
				    lm_token_is(token, "AND");
			is_in_between = lm_token_is(token, "BETWEEN");
		}
	}
	return tokens.count;
}

void lm_sql_edit_hints(struct lm_sql *sql, struct lm_edits *edits, bool is_kept)
{
	/* Modules define many views, and must include quickly. */
	bool may_have_sum = !is_kept;
	for (size_t at = 0; !may_have_sum && at < edits->tokens.count; at++)
		may_have_sum = edits->tokens.at[at].text.at[0] == '+';
	if (may_have_sum)
		walk(&(struct hinter){ sql, edits->tokens, edits, is_kept }, 0, CLAUSE_NONE, NULL,
		     0);
}

static void give_true(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count, (void)arguments;
	sqlite3_result_int(context, 1);
}

int lm_hints_find_function(sqlite3_vtab *vtab, int count, const char *name,
			   lm_sql_function_fn **call, void **context)
{
	(void)vtab, (void)count, (void)context;
	int operation = !strcmp(name, "_addend")      ? LM_HINT_ADDEND
			: !strcmp(name, "_sum_bound") ? LM_HINT_BOUND
						      : 0;
	if (operation)
		*call = give_true;
	return operation;
}

int lm_sql_add_hints(struct lm_sql *sql, struct lm_error *err)
{
	int rc = lm_sql_add_function(sql, "_addend", 2, give_true, err);
	return rc ? rc : lm_sql_add_function(sql, "_sum_bound", 2, give_true, err);
}
