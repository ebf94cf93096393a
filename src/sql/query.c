/* query.c - scripts, run statement by statement up to the one whose rows are wanted. */
#include <stdlib.h>

#include "sql/connection.h"

struct lm_query {
	struct lm_sql *sql;
	sqlite3_stmt *statement;
	lm_token_vec tokens;
	bool gives_all_rows; /* and not only those of the last statement */
};

static bool is_select(const struct lm_statement *statement)
{
	const struct lm_token *first = statement->tokens.at;
	return lm_token_is(first, "SELECT") || lm_token_is(first, "WITH") ||
	       lm_token_is(first, "VALUES");
}

static int refuse_writing(struct lm_sql *sql, const struct lm_token *at, struct lm_error *err)
{
	return lm_dialect_fail(&sql->dialect, at, err,
			       "expected one SELECT, which changes nothing");
}

static int prepare_last(struct lm_query *query, struct lm_tokens tokens, bool is_read_only,
			struct lm_error *err)
{
	sqlite3_stmt *prepared = NULL;
	int rc = lm_sql_prepare(query->sql, tokens, err, &prepared);
	if (rc)
		return rc;
	if (is_read_only && !sqlite3_stmt_readonly(prepared)) {
		sqlite3_finalize(prepared);
		return refuse_writing(query->sql, tokens.at, err);
	}
	if (!sqlite3_column_count(prepared))
		return lm_sql_finish(query->sql, prepared, tokens, err);
	lm_sql_take_shortcut(query->sql, tokens, &prepared);
	query->statement = prepared;
	return 0;
}

static int run_statement(struct lm_query *query, struct lm_span *rest, bool is_built_in,
			 bool is_read_only, struct lm_error *err)
{
	struct lm_sql *sql = query->sql;
	struct lm_statement statement;
	int rc = lm_sql_check(sql, err);
	if (!rc)
		rc = lm_dialect_read(&sql->dialect, rest, &query->tokens, err, &statement);
	if (!rc && !sql->depth)
		rc = lm_sql_refresh_spans(sql, err);
	if (rc)
		return rc;

	/* Their hints may rest on a view that this statement replaces or hides. */
	if (!sql->depth && !is_select(&statement))
		lm_routines_forget(sql);
	bool is_last = !lm_lex_has_statement(rest);
	if (is_read_only &&
	    (is_last ? !is_select(&statement) : statement.kind != LM_STATEMENT_INCLUDE))
		return refuse_writing(sql, statement.tokens.at, err);
	if ((is_last || query->gives_all_rows) && statement.kind == LM_STATEMENT_SQLITE)
		return prepare_last(query, statement.tokens, is_read_only, err);
	return lm_sql_execute(sql, &statement, is_built_in, err);
}

static int create(struct lm_sql *sql, struct lm_sql_text text, bool is_read_only,
		  struct lm_error *err, struct lm_query **ret)
{
	struct lm_query *query = calloc(1, sizeof(*query));
	if (!query)
		return lm_fail_memory(err);
	query->sql = sql;

	struct lm_span rest;
	int rc = lm_dialect_add_text(&sql->dialect, text, err, &rest);
	while (!rc && lm_lex_has_statement(&rest))
		rc = run_statement(query, &rest, false, is_read_only, err);
	if (!rc && is_read_only && !query->statement)
		rc = lm_fail(err, LM_EUSAGE, "%s: there is no SELECT", text.name);
	if (rc)
		lm_query_destroy(query);
	else
		*ret = query;
	return rc;
}

int lm_query_create(struct lm_sql *sql, const char *name, struct lm_span script,
		    struct lm_error *err, struct lm_query **ret)
{
	return create(sql, (struct lm_sql_text){ name, script, false }, false, err, ret);
}

int lm_query_create_read_only(struct lm_sql *sql, const char *name, struct lm_span text,
			      struct lm_error *err, struct lm_query **ret)
{
	return create(sql, (struct lm_sql_text){ name, text, false }, true, err, ret);
}

void lm_query_destroy(struct lm_query *query)
{
	if (!query)
		return;
	sqlite3_finalize(query->statement);
	lm_vec_deinit(&query->tokens);
	free(query);
}

sqlite3_stmt *lm_query_statement(const struct lm_query *query)
{
	return query->statement;
}

int lm_query_step(struct lm_query *query, struct lm_error *err)
{
	if (!query->statement)
		return 0;
	return lm_sql_step(query->sql, query->statement, lm_tokens_of(&query->tokens), err);
}

int lm_sql_run(struct lm_sql *sql, const char *name, struct lm_span script, lm_sql_row_fn *on_row,
	       void *context, struct lm_error *err)
{
	struct lm_query *query;
	int rc = lm_query_create(sql, name, script, err, &query);
	if (rc)
		return rc;
	while (rc >= 0 && (rc = lm_query_step(query, err)) > 0)
		if (on_row)
			rc = on_row(context, query->statement, err);
	lm_query_destroy(query);
	return rc;
}

int lm_sql_run_built_in(struct lm_sql *sql, const char *name, struct lm_span text, size_t *done,
			struct lm_error *err)
{
	struct lm_query query = { sql };
	struct lm_span rest;
	int rc = lm_dialect_add_text(&sql->dialect, (struct lm_sql_text){ name, text, true }, err,
				     &rest);
	for (rest = lm_span_after(text, *done); !rc && lm_lex_has_statement(&rest);)
		if (!(rc = run_statement(&query, &rest, true, false, err)))
			*done = text.size - rest.size;
	sqlite3_finalize(query.statement);
	lm_vec_deinit(&query.tokens);
	return rc;
}

int lm_sql_run_each(struct lm_sql *sql, const char *name, struct lm_span script,
		    int (*on_query)(void *context, struct lm_query *query, struct lm_error *err),
		    void *context, struct lm_error *err)
{
	struct lm_query query = { sql, .gives_all_rows = true };
	struct lm_span rest;
	int rc = lm_dialect_add_text(&sql->dialect, (struct lm_sql_text){ name, script }, err,
				     &rest);
	while (!rc && lm_lex_has_statement(&rest)) {
		rc = run_statement(&query, &rest, false, false, err);
		if (!rc && query.statement)
			rc = on_query(context, &query, err);
		sqlite3_finalize(query.statement);
		query.statement = NULL;
	}
	lm_vec_deinit(&query.tokens);
	return rc;
}
