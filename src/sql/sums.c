/* sums.c - a column of a view or subquery, traced to the two beside it whose sum it is.
 *
 * After SELECT ts, dur, ts + dur AS ts_end, a condition on ts_end is one on ts + dur in every row.
 */
#include "sql/connection.h"

/* The only table in the statement that has this label. */
static bool find_item(struct lm_tokens tokens, const struct lm_token *label,
		      struct lm_from_item *ret)
{
	size_t found = 0;
	for (size_t from = 0; from < tokens.count; from++) {
		struct lm_from_item item;
		size_t at = lm_token_is(&tokens.at[from], "FROM") ? from : tokens.count;
		while (lm_tokens_from_item(tokens, &at, &item)) {
			if (lm_tokens_match(tokens, item.first, "(") &&
			    !lm_token_among(tokens, item.first + 1, "SELECT VALUES WITH"))
				return false;
			if (lm_tokens_name_same(item.label, label) && !found++)
				*ret = item;
		}
	}
	return found == 1;
}

/* The first result column that may have this name. Empty if a star comes first. */
static struct lm_tokens find_result(struct lm_tokens select, const struct lm_token *name)
{
	for (size_t at = 0; lm_token_among(select, at, "SELECT ,");) {
		size_t first = at + 1;
		at = lm_tokens_seek(select, first, ", FROM");
		if (lm_tokens_name_same(&select.at[at - 1], name))
			return lm_tokens_between(select, first, at);
		/* Parentheses and a collation leave a column its name. */
		if (lm_token_among(select, at - 1, "* )") ||
		    lm_tokens_match(select, at - 2, "COLLATE"))
			break;
	}
	return (struct lm_tokens){ 0 };
}

static bool is_passed_on(struct lm_tokens select, struct lm_tokens column)
{
	struct lm_tokens result = find_result(select, &column.at[column.count - 1]);
	return result.count == column.count && lm_tokens_name_same(result.at, column.at) &&
	       lm_tokens_column(result, 0) == result.count;
}

/* `select` begins with the SELECT, and may go on past the parenthesis that closes it. */
static bool write_addends(struct lm_tokens select, const struct lm_token *column,
			  struct lm_buf out[2])
{
	select.count = lm_tokens_seek(select, 0, "");
	struct lm_tokens sum = find_result(select, column + 2);
	size_t plus = lm_tokens_column(sum, 0), end = plus + 1 + lm_tokens_column(sum, plus + 1);
	if (!sum.count || !plus || !lm_tokens_match(sum, plus, "+") || end == plus + 1 ||
	    end + lm_tokens_match(sum, end, "AS") + 1 != sum.count ||
	    lm_tokens_seek(select, 0, "UNION EXCEPT INTERSECT") < select.count ||
	    !is_passed_on(select, lm_tokens_between(sum, 0, plus)) ||
	    !is_passed_on(select, lm_tokens_between(sum, plus + 1, end)))
		return false;
	for (size_t i = 0; i < 2; i++)
		lm_buf_printf(&out[i], "%.*s.%.*s", LM_SPAN_ARG(column->text),
			      LM_SPAN_ARG(sum.at[(i ? end : plus) - 1].text));
	return true;
}

static bool trace_view(struct lm_sql *sql, const struct lm_token *name,
		       const struct lm_token *column, struct lm_buf out[2])
{
	char *query =
		sqlite3_mprintf("SELECT sql FROM (SELECT * FROM sqlite_temp_schema UNION ALL"
				" SELECT * FROM sqlite_schema) WHERE name = %.*Q COLLATE NOCASE",
				LM_SPAN_ARG(lm_token_name(name)));
	sqlite3_stmt *found = NULL;
	lm_token_vec tokens = { 0 };
	bool ok = query && !sqlite3_prepare_v2(sql->db, query, -1, &found, NULL) &&
		  sqlite3_step(found) == SQLITE_ROW;
	struct lm_span text = lm_span_of(ok ? (const char *)sqlite3_column_text(found, 0) : NULL);
	ok = text.at && lm_lex_statement(&text, &tokens);
	struct lm_tokens view = lm_tokens_of(&tokens);
	ok = ok && lm_tokens_match(view, 0, "CREATE VIEW") &&
	     lm_tokens_match(view, 3, "AS SELECT") &&
	     write_addends(lm_tokens_between(view, 4, view.count), column, out);
	lm_vec_deinit(&tokens);
	sqlite3_finalize(found);
	sqlite3_free(query);
	return ok;
}

bool lm_sql_trace_sum(struct lm_sql *sql, struct lm_tokens tokens, size_t at, bool may_read_views,
		      struct lm_buf out[2])
{
	const struct lm_token *column = &tokens.at[at];
	struct lm_from_item item = { 0 };
	if (!find_item(tokens, column, &item))
		return false;
	if (lm_tokens_match(tokens, item.first, "("))
		return write_addends(lm_tokens_between(tokens, item.first + 1, tokens.count),
				     column, out);
	const struct lm_token *name = &tokens.at[item.first];
	if (item.end > item.first + 1 || lm_catalog_find_token(sql, name))
		return false;
	size_t defined = lm_tokens_find_with(tokens, 0, name);
	if (defined == tokens.count)
		return may_read_views && trace_view(sql, name, column, out);
	/* Only the statement's own WITH clause is sure to reach the place. */
	return lm_tokens_match(tokens, 0, "WITH") &&
	       defined < lm_tokens_seek(tokens, 0, "SELECT VALUES") &&
	       lm_tokens_seek(tokens, defined, "") == tokens.count &&
	       lm_tokens_find_with(tokens, defined + 1, name) == tokens.count &&
	       lm_tokens_match(tokens, defined + 1, "AS ( SELECT") &&
	       write_addends(lm_tokens_between(tokens, defined + 3, tokens.count), column, out);
}
