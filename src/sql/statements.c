/* statements.c - what each statement of the dialect does. */
#include "sql/connection.h"

static struct lm_tokens tokens_at(const struct lm_token *token)
{
	return (struct lm_tokens){ token, 1 };
}

static int run_sqlite(struct lm_sql *sql, struct lm_tokens tokens, struct lm_error *err)
{
	sqlite3_stmt *prepared;
	int rc = lm_sql_prepare(sql, tokens, err, &prepared);
	if (rc)
		return rc;
	lm_sql_take_shortcut(sql, tokens, &prepared);
	return lm_sql_finish(sql, prepared, tokens, err);
}

int lm_sql_check_columns(struct lm_sql *sql, const struct lm_statement *statement,
			 sqlite3_stmt *body, struct lm_error *err)
{
	const struct lm_token *at = statement->body.at;
	struct lm_sql_names declared = statement->columns;
	if (!sqlite3_stmt_readonly(body) || !sqlite3_column_count(body))
		return lm_dialect_fail(&sql->dialect, at, err, "expected a SELECT");
	for (size_t i = 0; i < declared.count; i++)
		if (lm_sql_result_column(body, declared.at[i].text) < 0)
			return lm_dialect_fail(&sql->dialect, declared.at[i].token, err,
					       "the query has no column %s", declared.at[i].text);
	if (!declared.count && statement->kind == LM_STATEMENT_VIEW)
		return 0;
	for (int i = 0; i < sqlite3_column_count(body); i++) {
		const char *name = sqlite3_column_name(body, i);
		if (!name)
			return lm_fail_memory(err);
		if (lm_sql_result_column(body, name) != i)
			return lm_dialect_fail(&sql->dialect, at, err,
					       "two columns are named %s; rename one with AS",
					       name);
		if (declared.count &&
		    lm_sql_names_find(declared, lm_span_of(name)) == declared.count)
			return lm_dialect_fail(&sql->dialect, at, err,
					       "the query's column %s is not declared", name);
	}
	return 0;
}

/* As in Perfetto, a column is real if it is declared so or if any of its numbers is. */
static int apply_types(struct lm_sql *sql, struct lm_sql_names declared,
		       struct lm_relation *relation, struct lm_error *err)
{
	const unsigned numbers = LM_TYPE_BIT(SQLITE_INTEGER) | LM_TYPE_BIT(SQLITE_FLOAT);
	lm_vec_for_each(struct lm_sql_column, column, &relation->columns) {
		size_t position = lm_sql_names_find(declared, lm_span_of(column->name));
		enum lm_sql_type type =
			position < declared.count ? declared.at[position].type : LM_SQL_OTHER;
		unsigned refused = type == LM_SQL_TEXT ? numbers : LM_TYPE_BIT(SQLITE_TEXT);
		if (type != LM_SQL_OTHER && (column->seen_types & refused))
			return lm_dialect_fail(&sql->dialect, declared.at[position].token, err,
					       "column %s is declared as %s but holds %s",
					       column->name,
					       type == LM_SQL_TEXT ? "text" : "a number",
					       type == LM_SQL_TEXT ? "numbers" : "text");
		if (type == LM_SQL_REAL ||
		    (column->seen_types & ~LM_TYPE_BIT(SQLITE_NULL)) == numbers)
			lm_sql_column_widen(column);
	}
	return 0;
}

static int build_from_select(struct lm_sql_table *table, struct lm_error *err)
{
	struct lm_sql *sql = table->sql;
	const struct lm_statement *statement = table->definition;
	sqlite3_stmt *body = NULL;
	int rc = lm_sql_prepare(sql, statement->body, err, &body);
	if (!rc)
		rc = lm_sql_check_columns(sql, statement, body, err);
	if (!rc)
		lm_sql_take_shortcut(sql, statement->body, &body);
	if (!rc)
		rc = lm_sql_store(sql, body, statement->body, err, &table->relation);
	if (!rc)
		rc = apply_types(sql, statement->columns, &table->relation, err);
	sqlite3_finalize(body);
	return rc ? rc : lm_relation_seal(&table->relation, err);
}

static int refuse_fixed(struct lm_sql *sql, const struct lm_sql_name *name, struct lm_error *err)
{
	return lm_dialect_fail(&sql->dialect, name->token, err, "%s is built in and cannot change",
			       name->text);
}

static int refuse_taken(struct lm_sql *sql, const struct lm_sql_name *name, struct lm_error *err)
{
	return lm_dialect_fail(&sql->dialect, name->token, err, "%s already exists", name->text);
}

/* The same as claim_name(), among SQLite's own tables and views. */
static int claim_schema_name(struct lm_sql *sql, const struct lm_statement *statement,
			     struct lm_error *err)
{
	const struct lm_sql_name *name = &statement->name;
	sqlite3_stmt *prepared = NULL;
	int rc = lm_sql_prepare_for(sql, name->token, err, &prepared,
				    "SELECT type = 'view' FROM sqlite_schema"
				    " WHERE name = %Q COLLATE NOCASE AND type IN ('table', 'view')",
				    name->text);
	if (!rc)
		rc = lm_sql_step(sql, prepared, tokens_at(name->token), err);
	bool is_view = rc > 0 && sqlite3_column_int(prepared, 0);
	sqlite3_finalize(prepared);
	if (rc <= 0)
		return rc;
	if (!statement->may_replace)
		return refuse_taken(sql, name, err);
	sql->has_dropped = true;
	rc = lm_sql_prepare_for(sql, name->token, err, &prepared, "DROP %s \"%w\"",
				is_view ? "VIEW" : "TABLE", name->text);
	return rc ? rc : lm_sql_finish(sql, prepared, tokens_at(name->token), err);
}

/* Fails if the name is taken, unless the statement may replace what has it, which is dropped.
 * Asking SQLite is left out for modules, which make many names and must include quickly. */
static int claim_name(struct lm_sql *sql, enum lm_entry_kind kind,
		      const struct lm_statement *statement, bool is_built_in, struct lm_error *err)
{
	struct lm_entry *entry = lm_catalog_find(sql, kind, statement->name.text);
	if (!entry)
		return kind == LM_ENTRY_TABLE && !is_built_in
			       ? claim_schema_name(sql, statement, err)
			       : 0;
	if (!statement->may_replace && !entry->yields)
		return refuse_taken(sql, &statement->name, err);
	if (entry->is_fixed)
		return refuse_fixed(sql, &statement->name, err);
	lm_catalog_remove(sql, entry);
	return 0;
}

/* The user's rows are computed before the name is claimed: they may come from what it replaces. */
static int create_table(struct lm_sql *sql, const struct lm_statement *statement, bool is_built_in,
			struct lm_error *err)
{
	struct lm_sql_table table = { .sql = sql,
				      .build = build_from_select,
				      .definition = statement };
	int rc = is_built_in ? 0 : lm_sql_table_build(&table, err);
	if (!rc)
		rc = claim_name(sql, LM_ENTRY_TABLE, statement, is_built_in, err);
	if (rc) {
		lm_relation_deinit(&table.relation);
		return rc;
	}
	return lm_sql_table_add(sql, (struct lm_entry){ .name = statement->name.text }, table, err);
}

static int check_view(struct lm_sql *sql, const struct lm_statement *statement,
		      struct lm_error *err)
{
	sqlite3_stmt *body = NULL;
	int rc = lm_sql_prepare(sql, statement->body, err, &body);
	if (!rc)
		rc = lm_sql_check_columns(sql, statement, body, err);
	sqlite3_finalize(body);
	return rc;
}

static int create_view(struct lm_sql *sql, const struct lm_statement *statement, bool is_built_in,
		       struct lm_error *err)
{
	int rc = is_built_in ? 0 : check_view(sql, statement, err);
	if (!rc)
		rc = claim_name(sql, LM_ENTRY_TABLE, statement, is_built_in, err);
	if (rc)
		return rc;

	const struct lm_sql_name *name = &statement->name;
	const char *format = "CREATE VIEW \"%w\" AS %s";
	struct lm_buf body = { 0 };
	sqlite3_stmt *prepared = NULL;
	struct lm_edits edits = { statement->body };
	lm_sql_edit_outer_joins(&edits);
	lm_sql_edit_hints(sql, &edits, true);
	if (lm_edits_write(&edits, &body))
		lm_sql_prepare_for(sql, name->token, err, &prepared, format, name->text,
				   lm_buf_text(&body));
	lm_edits_deinit(&edits);
	body.size = 0;
	lm_tokens_write(statement->body, &body);
	if (!prepared)
		rc = body.failed ? lm_fail_memory(err)
				 : lm_sql_prepare_for(sql, name->token, err, &prepared, format,
						      name->text, lm_buf_text(&body));
	lm_buf_deinit(&body);
	return rc ? rc : lm_sql_finish(sql, prepared, tokens_at(name->token), err);
}

static int create_function(struct lm_sql *sql, const struct lm_statement *statement,
			   bool is_built_in, struct lm_error *err)
{
	bool is_scalar = statement->kind == LM_STATEMENT_FUNCTION;
	int rc = claim_name(sql, is_scalar ? LM_ENTRY_FUNCTION : LM_ENTRY_TABLE, statement,
			    is_built_in, err);
	return rc ? rc : lm_routine_add(sql, statement, is_built_in, err);
}

/* Tables index themselves when a query needs it, so this only checks what the statement names. */
static int check_index(struct lm_sql *sql, const struct lm_statement *statement,
		       struct lm_error *err)
{
	const struct lm_sql_name *table = &statement->inputs[0].table;
	sqlite3_stmt *all = NULL;
	int rc = lm_sql_prepare_for(sql, table->token, err, &all, "SELECT * FROM \"%w\"",
				    table->text);
	for (size_t i = 0; !rc && i < statement->columns.count; i++) {
		const struct lm_sql_name *column = &statement->columns.at[i];
		if (lm_sql_result_column(all, column->text) < 0)
			rc = lm_dialect_fail(&sql->dialect, column->token, err,
					     "%s has no column %s", table->text, column->text);
	}
	sqlite3_finalize(all);
	return rc;
}

static int add_spans(struct lm_sql *sql, const struct lm_statement *statement, bool is_built_in,
		     struct lm_error *err)
{
	struct lm_entry entry = { .name = statement->name.text,
				  .is_users_span_join = !is_built_in,
				  .definition = statement };
	struct lm_sql_table table = { .build = lm_spans_build, .definition = statement };
	return lm_sql_table_add(sql, entry, table, err);
}

static int create_spans(struct lm_sql *sql, const struct lm_statement *statement, bool is_built_in,
			struct lm_error *err)
{
	int rc = claim_name(sql, LM_ENTRY_TABLE, statement, is_built_in, err);
	if (rc == LM_EUSAGE && statement->is_conditional)
		return 0;
	if (!rc && !is_built_in)
		rc = lm_spans_check(sql, statement, err);
	return rc ? rc : add_spans(sql, statement, is_built_in, err);
}

int lm_sql_refresh_spans(struct lm_sql *sql, struct lm_error *err)
{
	int64_t changes = sqlite3_total_changes64(sql->db);
	if (!sql->has_dropped && changes == sql->seen_changes)
		return 0;
	lm_vec_for_each(struct lm_entry, entry, &sql->catalog) {
		if (!entry->is_users_span_join || !entry->table->is_built)
			continue;
		int rc = add_spans(sql, entry->definition, false, err);
		if (rc)
			return rc;
	}
	sql->has_dropped = false;
	sql->seen_changes = changes;
	return 0;
}

static int create_in_sqlite(struct lm_sql *sql, const struct lm_statement *statement,
			    struct lm_error *err)
{
	struct lm_entry *entry = lm_catalog_find(sql, LM_ENTRY_TABLE, statement->name.text);
	bool is_free = !entry || entry->yields;
	if (entry && is_free)
		lm_catalog_remove(sql, entry);
	if (is_free)
		return run_sqlite(sql, statement->tokens, err);
	return statement->is_conditional ? 0 : refuse_taken(sql, &statement->name, err);
}

static int drop(struct lm_sql *sql, const struct lm_statement *statement, struct lm_error *err)
{
	struct lm_entry *entry = lm_catalog_find(sql, LM_ENTRY_TABLE, statement->name.text);
	if (!entry) {
		sql->has_dropped = true;
		return run_sqlite(sql, statement->tokens, err);
	}
	if (entry->is_fixed)
		return refuse_fixed(sql, &statement->name, err);
	lm_catalog_remove(sql, entry);
	return 0;
}

static int define(struct lm_sql *sql, const struct lm_statement *passing, bool is_built_in,
		  struct lm_error *err)
{
	struct lm_statement *statement = lm_arena_alloc(&sql->dialect.arena, sizeof(*statement));
	if (!statement)
		return lm_fail_memory(err);
	*statement = *passing;
	if (statement->kind == LM_STATEMENT_TABLE)
		return create_table(sql, statement, is_built_in, err);
	if (statement->kind == LM_STATEMENT_SPANS)
		return create_spans(sql, statement, is_built_in, err);
	return create_function(sql, statement, is_built_in, err);
}

int lm_sql_execute(struct lm_sql *sql, const struct lm_statement *statement, bool is_built_in,
		   struct lm_error *err)
{
	switch (statement->kind) {
	case LM_STATEMENT_SQLITE:
		return run_sqlite(sql, statement->tokens, err);
	case LM_STATEMENT_SQLITE_CREATE:
		return create_in_sqlite(sql, statement, err);
	case LM_STATEMENT_DROP:
		return drop(sql, statement, err);
	case LM_STATEMENT_INCLUDE:
		return lm_modules_include(sql, statement->name.text, statement->name.token, err);
	case LM_STATEMENT_VIEW:
		return create_view(sql, statement, is_built_in, err);
	case LM_STATEMENT_MACRO:
		return lm_dialect_define_macro(&sql->dialect, statement, err);
	case LM_STATEMENT_INDEX:
		return check_index(sql, statement, err);
	default:
		return define(sql, statement, is_built_in, err);
	}
}
