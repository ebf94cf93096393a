/* group_by.c - aggregates without handing SQLite every row.
 *
 * A SELECT that only aggregates cannot tell apart two rows of a table that agree on the columns
 * that it names outside its aggregates. So its largest table is swapped for one in which such rows
 * are one, with partial aggregates, and sum(dur) becomes the sum of those. Conditions on that table
 * alone are applied on the way. SQLite still does the joins, the grouping and all else.
 *
 * Taking a word for a column in error only makes more groups. Whatever else is not certain to mean
 * the same afterwards stays as written.
 */
#include <ctype.h>

#include "sql/connection.h"
#include "sql/groups.h"

/* Fewer are read in the time that it takes to prepare a statement again. */
#define FEWEST_ROWS 200
#define MOST_SELECTS 64
#define UNSUITED \
	"SELECT VALUES UNION EXCEPT INTERSECT OVER FILTER NATURAL RIGHT FULL INDEXED rowid oid " \
	"_rowid_"

struct rewriter {
	struct lm_sql *sql;
	struct lm_edits *edits;
	struct lm_tokens tokens; /* of the statement, up to the end of the SELECT */
	size_t select, from, where, group,
		order; /* a clause that is missing is where the next is */
	struct lm_from_item item;
	struct lm_grouping grouping;
	bool has_extreme;
};

static struct lm_sql_column *column_named(const struct rewriter *rewriter, size_t at)
{
	lm_vec_for_each(struct lm_sql_column, column, &rewriter->grouping.filter.relation->columns)
		if (lm_tokens_name_same(&rewriter->tokens.at[at],
					&(struct lm_token){ .text = lm_span_of(column->name) }))
			return column;
	return NULL;
}

static bool has_name(struct lm_tokens tokens, size_t first, size_t end, const struct lm_token *name)
{
	while (first < end && !lm_tokens_name_same(&tokens.at[first], name))
		first++;
	return first < end;
}

/* The column that `name` or `table.name` surely is of our table, or NULL. */
static struct lm_sql_column *own_column(const struct rewriter *rewriter, size_t at, size_t size)
{
	struct lm_tokens tokens = rewriter->tokens;
	if (!size || (size > 1 && !lm_tokens_name_same(&tokens.at[at], rewriter->item.label)))
		return NULL;
	for (size_t i = rewriter->from; size == 1 && i < rewriter->where; i++)
		if (lm_tokens_match(tokens, i, "USING (") &&
		    has_name(tokens, i, lm_tokens_skip(tokens, i + 1), &tokens.at[at]))
			return NULL;
	return column_named(rewriter, at + size - 1);
}

/* A table that a LEFT JOIN fills with NULLs would count for too little. */
static bool choose_table(struct rewriter *rewriter)
{
	struct lm_tokens tokens = rewriter->tokens;
	uint32_t most = FEWEST_ROWS - 1;
	struct lm_from_item item;
	for (size_t at = rewriter->from; lm_tokens_from_item(tokens, &at, &item);) {
		if (lm_tokens_match(tokens, item.first, "("))
			return false;
		const struct lm_entry *entry =
			lm_catalog_find_token(rewriter->sql, &tokens.at[item.first]);
		if (!entry || !entry->table || entry->table->relation.count <= most ||
		    item.end > item.first + 1 ||
		    lm_token_among(tokens, item.first - 2, "LEFT OUTER"))
			continue;
		most = entry->table->relation.count;
		rewriter->item = item;
		rewriter->grouping.filter.relation =
			lm_catalog_relation(rewriter->sql, entry->name);
	}
	return rewriter->grouping.filter.relation &&
	       lm_tokens_find_with(rewriter->edits->tokens, 0, &tokens.at[rewriter->item.first]) ==
		       rewriter->edits->tokens.count;
}

static bool is_constant(struct lm_tokens tokens, size_t first, size_t end)
{
	for (size_t at = first; at < end; at++) {
		char start = tokens.at[at].text.at[0];
		if (!isdigit((unsigned char)start) && !strchr("'+-*/.", start))
			return false;
	}
	return first < end && !lm_tokens_match(tokens, first + 1, ". '");
}

/* Moves `column operator constant` into the filter, if a test can stand for it. */
static bool take_condition(struct rewriter *rewriter, size_t first, size_t end)
{
	struct lm_tokens tokens = lm_tokens_between(rewriter->tokens, 0, end);
	struct lm_filter *filter = &rewriter->grouping.filter;
	size_t at = first + lm_tokens_column(tokens, first);
	struct lm_sql_column *column = own_column(rewriter, first, at - first);
	int operation = SQLITE_INDEX_CONSTRAINT_GLOB;
	size_t size = lm_tokens_match(tokens, at, "GLOB");
	if (!column || filter->count == LM_MOST_TESTS)
		return false;
	if (at + lm_tokens_match(tokens, at, "IS NOT NULL") == end && at < end)
		return lm_filter_add(filter, column, SQLITE_INDEX_CONSTRAINT_ISNOTNULL, NULL);
	if (at + lm_tokens_match(tokens, at, "IS NULL") == end && at < end)
		return lm_filter_add(filter, column, SQLITE_INDEX_CONSTRAINT_ISNULL, NULL);
	if ((!size && !(size = lm_tokens_comparison(tokens, at, &operation))) ||
	    !is_constant(tokens, at + size, end))
		return false;

	struct lm_buf text = { 0 };
	sqlite3_stmt *constant = NULL;
	lm_buf_puts(&text, "SELECT ");
	lm_tokens_write(lm_tokens_between(tokens, at + size, end), &text);
	bool is_taken =
		!text.failed &&
		!sqlite3_prepare_v2(rewriter->sql->db, lm_buf_text(&text), -1, &constant, NULL) &&
		sqlite3_step(constant) == SQLITE_ROW;
	sqlite3_value *value = is_taken ? sqlite3_column_value(constant, 0) : NULL;
	is_taken =
		is_taken && lm_constraint_fit(column, operation, value, "BINARY") == LM_FIT_EXACT;
	if (is_taken)
		rewriter->edits->texts.failed |= !lm_filter_add(filter, column, operation, value);
	sqlite3_finalize(constant);
	lm_buf_deinit(&text);
	return is_taken;
}

/* Returns the position after a condition of the WHERE clause that was taken, or else `first`. */
static size_t drop_condition(struct rewriter *rewriter, size_t first)
{
	size_t end = lm_tokens_seek(rewriter->tokens, first, "AND " LM_AFTER_FROM);
	if (!take_condition(rewriter, first, end))
		return first;
	lm_buf_putc(lm_edits_add(rewriter->edits, first, end), '1');
	return end;
}

static bool put_partial(struct rewriter *rewriter, const char *before, enum lm_aggregate_kind kind,
			const struct lm_sql_column *column, const char *after)
{
	struct lm_grouping *grouping = &rewriter->grouping;
	size_t at = 0;
	while (at < grouping->aggregate_count &&
	       (grouping->aggregates[at].kind != kind || grouping->aggregates[at].column != column))
		at++;
	if (at == LM_MOST_AGGREGATES)
		return false;
	grouping->aggregates[at] = (struct lm_aggregate){ kind, column };
	grouping->aggregate_count += at == grouping->aggregate_count;
	lm_buf_printf(&rewriter->edits->texts, "%s%.*s.\"" LM_AGGREGATE_NAME "\"%s", before,
		      LM_SPAN_ARG(rewriter->item.label->text), at, after);
	return true;
}

/* Makes a call on one of our table's columns combine partial aggregates. */
static bool take_aggregate(struct rewriter *rewriter, size_t at, size_t end)
{
	static const struct {
		const char *name, *before, *after;
		enum lm_aggregate_kind kind;
	} calls[] = {
		{ "count", "coalesce(sum(", "), 0)", LM_AGGREGATE_COUNT },
		{ "sum", "sum(", ")", LM_AGGREGATE_SUM },
		{ "total", "total(", ")", LM_AGGREGATE_TOTAL },
		{ "avg", "(total(", ")", LM_AGGREGATE_TOTAL },
		{ "min", "min(", ")", LM_AGGREGATE_MIN },
		{ "max", "max(", ")", LM_AGGREGATE_MAX },
	};
	struct lm_tokens tokens = rewriter->tokens;
	size_t size = lm_tokens_column(tokens, at + 2), i = 0;
	const struct lm_sql_column *column =
		at + size + 3 == end ? own_column(rewriter, at + 2, size) : NULL;
	if (lm_tokens_match(tokens, at, "count ( * )") ||
	    lm_tokens_match(tokens, at, "count ( 1 )") || lm_tokens_match(tokens, at, "count ( )"))
		column = &lm_position_column;
	while (i < LM_COUNT(calls) && !lm_tokens_match(tokens, at, calls[i].name))
		i++;
	if (!column || i == LM_COUNT(calls) || (i && !lm_holds_numbers(column)))
		return false;
	rewriter->has_extreme |= calls[i].kind >= LM_AGGREGATE_MIN;
	struct lm_buf *out = lm_edits_add(rewriter->edits, at, end);
	out->failed |=
		!put_partial(rewriter, calls[i].before, calls[i].kind, column, calls[i].after) ||
		(lm_tokens_match(tokens, at, "avg") &&
		 !put_partial(rewriter, " / sum(", LM_AGGREGATE_COUNT, column, "))"));
	return true;
}

/* Whether a call gives the same however often a row is repeated. */
static bool ignores_repeats(const struct rewriter *rewriter, size_t at)
{
	struct lm_tokens tokens = rewriter->tokens;
	if (lm_token_among(tokens, at, "min max") || lm_tokens_match(tokens, at + 2, "DISTINCT") ||
	    !lm_token_is_name(tokens, at))
		return true;
	char *text =
		sqlite3_mprintf("SELECT 1 FROM pragma_function_list WHERE name = lower(%.*Q)"
				" AND (type != 's' OR NOT flags & %d)",
				LM_SPAN_ARG(lm_token_name(&tokens.at[at])), SQLITE_DETERMINISTIC);
	sqlite3_stmt *others = NULL;
	bool is_scalar = text && !sqlite3_prepare_v2(rewriter->sql->db, text, -1, &others, NULL) &&
			 sqlite3_step(others) == SQLITE_DONE;
	sqlite3_finalize(others);
	sqlite3_free(text);
	return is_scalar;
}

/* In ORDER BY, a name by itself is a result column's alias if there is one. */
static bool is_alias(const struct rewriter *rewriter, size_t at)
{
	struct lm_tokens tokens = rewriter->tokens;
	if (at + 1 < tokens.count && !lm_token_among(tokens, at + 1, ", ASC DESC LIMIT"))
		return false;
	for (size_t i = rewriter->select; i < rewriter->from; i = lm_tokens_skip(tokens, i))
		if (lm_tokens_match(tokens, i, "AS") &&
		    lm_tokens_name_same(&tokens.at[i + 1], &tokens.at[at]))
			return true;
	return false;
}

/* Makes the token a key if it may name a column of our table. False if that cannot be one. */
static bool note_word(struct rewriter *rewriter, size_t at)
{
	struct lm_tokens tokens = rewriter->tokens;
	struct lm_grouping *grouping = &rewriter->grouping;
	const struct lm_token *token = &tokens.at[at];
	bool is_qualified = lm_tokens_match(tokens, at - 1, ".");
	if (token->kind == LM_TOKEN_SYMBOL) /* a star is a product, or all columns */
		return !lm_token_is(token, "*") ||
		       !lm_token_among(tokens, at - 1, "SELECT DISTINCT ALL , .");
	if (is_qualified ? !lm_tokens_name_same(token - 2, rewriter->item.label)
			 : token->text.at[0] == '\'' || lm_tokens_match(tokens, at - 1, "AS"))
		return true;
	const struct lm_sql_column *column = column_named(rewriter, at);
	if (!column)
		return !lm_span_find(lm_token_name(token), "\"");
	for (size_t i = 0; i < grouping->key_count; i++)
		if (grouping->keys[i] == column)
			return true;
	if (grouping->key_count == LM_MOST_KEYS || column->storage == LM_STORAGE_MIXED ||
	    column->storage == LM_STORAGE_POSITION)
		return false;
	grouping->keys[grouping->key_count++] = column;
	return true;
}

static bool read_tokens(struct rewriter *rewriter)
{
	struct lm_tokens tokens = rewriter->tokens;
	bool is_conjunction =
		lm_tokens_seek(tokens, rewriter->where, "OR CASE BETWEEN") >= rewriter->group;
	size_t depth = 0;
	for (size_t at = rewriter->select + 1, next; at < tokens.count; at = next) {
		next = at + 1;
		depth += (size_t)(lm_token_is(&tokens.at[at], "(") -
				  lm_token_is(&tokens.at[at], ")"));
		if (!depth && is_conjunction && at >= rewriter->where && at < rewriter->group &&
		    lm_token_among(tokens, at, "WHERE AND")) {
			next = drop_condition(rewriter, next);
		} else if (!depth && at > rewriter->order && lm_token_among(tokens, at, "BY ,")) {
			next += next < tokens.count && is_alias(rewriter, next);
		} else if (tokens.at[at].kind != LM_TOKEN_SYMBOL &&
			   lm_tokens_match(tokens, next, "(")) {
			size_t end = lm_tokens_skip(tokens, next);
			if (take_aggregate(rewriter, at, end))
				next = end;
			else if (!ignores_repeats(rewriter, at))
				return false;
		} else if (at != rewriter->item.first && !note_word(rewriter, at)) {
			return false;
		}
	}
	return true;
}

/* Beside min() or max(), a column that is not grouped by comes from the first row with that value,
 * which partial aggregates do not know. */
static bool has_bare_column(const struct rewriter *rewriter)
{
	struct lm_tokens tokens = rewriter->tokens;
	for (size_t at = rewriter->select, number = 1; at < rewriter->from; number++) {
		size_t first = at + 1;
		at = lm_tokens_seek(tokens, first, ", FROM");
		char digits[24];
		sqlite3_snprintf(sizeof(digits), digits, "%u", (unsigned)number);
		bool is_settled = has_name(tokens, rewriter->group, rewriter->order,
					   &(struct lm_token){ .text = lm_span_of(digits) });
		for (size_t i = first; i < at; i++)
			is_settled |=
				lm_token_among(tokens, i, "count sum total avg min max") ||
				(lm_token_is_name(tokens, i) &&
				 !lm_tokens_match(tokens, i + 1, ".") &&
				 has_name(tokens, rewriter->group, rewriter->order, &tokens.at[i]));
		if (!is_settled)
			return true;
	}
	return false;
}

static bool pays(const struct rewriter *rewriter)
{
	const struct lm_grouping *grouping = &rewriter->grouping;
	struct lm_tokens tokens = rewriter->tokens;
	/* Inside an expression, keys mostly tie a SELECT to an outer row, and an index serves that.
	 */
	if (grouping->key_count && lm_tokens_match(tokens, rewriter->select - 1, "(") &&
	    !lm_token_among(tokens, rewriter->select - 2, "FROM JOIN AS MATERIALIZED"))
		return false;
	if (rewriter->has_extreme && !grouping->key_count && grouping->aggregate_count == 1 &&
	    grouping->aggregates->column->is_sorted)
		return false;
	return grouping->aggregate_count ||
	       (grouping->key_count &&
		(lm_tokens_match(tokens, rewriter->group, "GROUP") ||
		 lm_tokens_match(tokens, rewriter->select, "SELECT DISTINCT")));
}

static bool swap_table(struct rewriter *rewriter)
{
	struct lm_sql *sql = rewriter->sql;
	char name[40];
	sqlite3_snprintf(sizeof(name), name, "(groups %u)", sql->groupings++);
	struct lm_relation groups = { sql->trace->strings, &sql->stop };
	if (rewriter->edits->texts.failed || lm_catalog_may_be_sqlites(sql, name) ||
	    !lm_groups_make(&rewriter->grouping, &groups) || !lm_sql_table_lend(sql, name, groups))
		return false;
	struct lm_from_item item = rewriter->item;
	bool has_alias = item.label != &rewriter->tokens.at[item.first];
	lm_buf_printf(lm_edits_add(rewriter->edits, item.first, has_alias ? item.end : item.first),
		      "\"%s\"%s", name, has_alias ? "" : " AS");
	return true;
}

static bool rewrite(struct lm_sql *sql, struct lm_edits *edits, size_t select)
{
	struct lm_tokens tokens =
		lm_tokens_between(edits->tokens, 0, lm_tokens_seek(edits->tokens, select, ""));
	for (size_t at = select + 1; at < tokens.count; at++)
		if (lm_token_among(tokens, at, UNSUITED) ||
		    lm_tokens_match(tokens, at, "DISTINCT FROM"))
			return false;
	struct rewriter rewriter = { sql, edits, tokens, select };
	rewriter.from = lm_tokens_seek(tokens, select, "FROM");
	rewriter.where = lm_tokens_seek(tokens, rewriter.from, LM_AFTER_FROM);
	rewriter.group = lm_tokens_seek(tokens, rewriter.where, "GROUP HAVING ORDER LIMIT");
	rewriter.order = lm_tokens_seek(tokens, rewriter.group, "ORDER LIMIT");
	rewriter.grouping.filter.matches = sql->matches;
	lm_filter_clear(&rewriter.grouping.filter);
	return choose_table(&rewriter) && read_tokens(&rewriter) && pays(&rewriter) &&
	       !(rewriter.has_extreme && has_bare_column(&rewriter)) && swap_table(&rewriter);
}

/* A script may define a function with the name of one that is written or looked for here. */
static bool has_own_aggregates(struct lm_sql *sql)
{
	static const char *const names[] = { "count", "sum",	  "total", "avg",  "min",
					     "max",   "coalesce", "glob",  "lower" };
	for (size_t i = 0; i < LM_COUNT(names); i++)
		if (lm_catalog_find(sql, LM_ENTRY_FUNCTION, names[i]))
			return true;
	return false;
}

void lm_sql_edit_groups(struct lm_sql *sql, struct lm_edits *edits)
{
	struct lm_tokens tokens = edits->tokens;
	if (!lm_token_among(tokens, 0, "SELECT WITH") || has_own_aggregates(sql))
		return;
	for (size_t at = 0, tried = 0; at < tokens.count && tried < MOST_SELECTS; at++) {
		if (!lm_token_is(&tokens.at[at], "SELECT") ||
		    (at && !lm_token_among(tokens, at - 1, "( )")))
			continue;
		size_t count = edits->list.count, size = edits->texts.size;
		tried++;
		if (!rewrite(sql, edits, at)) {
			edits->list.count = count;
			edits->texts.size = size;
		}
	}
}
