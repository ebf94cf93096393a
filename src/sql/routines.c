/* routines.c - CREATE PERFETTO FUNCTION: a SELECT that runs for each call. */
#include <stdlib.h>

#include "sql/plan.h"
#include "sql/vtab.h"

/* Each start of a table function runs a query, which the planner should repeat as little as it
 * can. */
#define COST_OF_A_CALL 1e4
#define ROWS_OF_A_CALL 25

struct lm_routine {
	struct lm_sql *sql;
	const struct lm_statement *definition;
	/* Prepared bodies that no call is using. Calls may overlap, and each needs its own. */
	LM_VEC(sqlite3_stmt *) idle;
};

struct routine_cursor {
	struct lm_counted_cursor rows;
	struct lm_routine *routine;
	sqlite3_stmt *body;
	int positions[]; /* of each declared column in the body's result */
};

static size_t parameter_of(const struct lm_statement *definition, sqlite3_stmt *body, int number)
{
	struct lm_span name = lm_span_of(sqlite3_bind_parameter_name(body, number));
	return lm_span_skip(&name, "$") ? lm_sql_names_find(definition->parameters, name)
					: definition->parameters.count;
}

static int check_body(const struct lm_routine *routine, sqlite3_stmt *body, struct lm_error *err)
{
	const struct lm_statement *definition = routine->definition;
	const struct lm_dialect *dialect = &routine->sql->dialect;
	const struct lm_token *first = definition->body.at;
	for (const struct lm_token *token = first; token < first + definition->body.count; token++)
		if (token->kind == LM_TOKEN_VARIABLE &&
		    lm_sql_names_find(definition->parameters, lm_span_after(token->text, 1)) ==
			    definition->parameters.count)
			return lm_dialect_fail(dialect, token, err, "%.*s is no parameter of %s",
					       LM_SPAN_ARG(token->text), definition->name.text);
	if (definition->kind == LM_STATEMENT_TABLE_FUNCTION)
		return lm_sql_check_columns(routine->sql, definition, body, err);
	if (!sqlite3_stmt_readonly(body) || sqlite3_column_count(body) != 1)
		return lm_dialect_fail(dialect, first, err, "expected a SELECT of one column");
	return 0;
}

static int take_body(struct lm_routine *routine, struct lm_error *err, sqlite3_stmt **ret)
{
	if (routine->idle.count) {
		*ret = routine->idle.items[--routine->idle.count];
		return 0;
	}
	sqlite3_stmt *body = NULL;
	int rc = lm_sql_prepare(routine->sql, routine->definition->body, err, &body);
	if (!rc)
		rc = check_body(routine, body, err);
	if (rc)
		sqlite3_finalize(body);
	else
		*ret = body;
	return rc;
}

static void return_body(struct lm_routine *routine, sqlite3_stmt *body)
{
	sqlite3_reset(body);
	if (body && !lm_vec_append(&routine->idle, body))
		sqlite3_finalize(body);
}

static int bind_arguments(const struct lm_routine *routine, sqlite3_stmt *body,
			  sqlite3_value **arguments, struct lm_error *err)
{
	for (int number = sqlite3_bind_parameter_count(body); number; number--) {
		size_t position = parameter_of(routine->definition, body, number);
		if (position < routine->definition->parameters.count &&
		    sqlite3_bind_value(body, number, arguments[position]))
			return lm_fail_memory(err);
	}
	return 0;
}

static int step_body(const struct lm_routine *routine, sqlite3_stmt *body)
{
	struct lm_sql *sql = routine->sql;
	int rc = lm_sql_descend(sql, routine->definition->name.token, &sql->failure);
	if (rc)
		return rc;
	rc = lm_sql_step(sql, body, routine->definition->body, &sql->failure);
	sql->depth--;
	return rc;
}

static void call_scalar(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct lm_routine *routine = sqlite3_user_data(context);
	struct lm_error *err = &routine->sql->failure;
	sqlite3_stmt *body = NULL;
	int rc = take_body(routine, err, &body);
	if (!rc)
		rc = bind_arguments(routine, body, arguments, err);
	if (!rc)
		rc = step_body(routine, body);
	if (rc > 0) {
		sqlite3_result_value(context, sqlite3_column_value(body, 0));
		rc = step_body(routine, body);
	}
	if (rc > 0)
		rc = lm_dialect_fail(&routine->sql->dialect, routine->definition->body.at, err,
				     "function %s gave more than one row",
				     routine->definition->name.text);
	if (rc)
		sqlite3_result_error_code(context, SQLITE_ERROR);
	return_body(routine, body);
}

static int connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
			 sqlite3_vtab **ret, char **message)
{
	(void)argc, (void)argv, (void)message;
	static const char *const types[] = { [LM_SQL_INTEGER] = "INTEGER",
					     [LM_SQL_REAL] = "REAL",
					     [LM_SQL_TEXT] = "TEXT",
					     [LM_SQL_OTHER] = "" };
	const struct lm_statement *definition = ((struct lm_routine *)context)->definition;
	sqlite3_str *schema = sqlite3_str_new(db);
	sqlite3_str_appendall(schema, "CREATE TABLE x(");
	for (size_t i = 0; i < definition->columns.count; i++)
		sqlite3_str_appendf(schema, "%s\"%w\" %s", i ? ", " : "",
				    definition->columns.at[i].text,
				    types[definition->columns.at[i].type]);
	for (size_t i = 0; i < definition->parameters.count; i++)
		sqlite3_str_appendf(schema, ", \"$%w\" HIDDEN", definition->parameters.at[i].text);
	sqlite3_str_appendall(schema, ")");
	return lm_vtab_connect(db, schema, context, ret);
}

static int choose_plan(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
	const struct lm_statement *definition =
		((struct lm_routine *)lm_vtab_context(vtab))->definition;
	info->estimatedCost = COST_OF_A_CALL;
	info->estimatedRows = ROWS_OF_A_CALL;
	return lm_plan_arguments(vtab, info, (int)definition->columns.count,
				 (int)definition->parameters.count);
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **ret)
{
	struct lm_routine *routine = lm_vtab_context(vtab);
	struct lm_sql_names columns = routine->definition->columns;
	struct routine_cursor *cursor = calloc(1, sizeof(*cursor) + columns.count * sizeof(int));
	if (!cursor)
		return SQLITE_NOMEM;
	cursor->routine = routine;
	if (take_body(routine, &routine->sql->failure, &cursor->body)) {
		free(cursor);
		return SQLITE_ERROR;
	}
	for (size_t i = 0; i < columns.count; i++)
		cursor->positions[i] = lm_sql_result_column(cursor->body, columns.at[i].text);
	*ret = &cursor->rows.base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct routine_cursor *cursor = (struct routine_cursor *)base;
	return_body(cursor->routine, cursor->body);
	free(cursor);
	return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *base)
{
	struct routine_cursor *cursor = (struct routine_cursor *)base;
	int rc = step_body(cursor->routine, cursor->body);
	cursor->rows.count = ++cursor->rows.at + (rc > 0);
	return rc < 0 ? SQLITE_ERROR : SQLITE_OK;
}

static int start(sqlite3_vtab_cursor *base, int kind, const char *plan, int count,
		 sqlite3_value **arguments)
{
	(void)kind, (void)plan, (void)count;
	struct routine_cursor *cursor = (struct routine_cursor *)base;
	sqlite3_reset(cursor->body);
	cursor->rows.at = 0;
	if (bind_arguments(cursor->routine, cursor->body, arguments,
			   &cursor->routine->sql->failure))
		return SQLITE_ERROR;
	return advance(base);
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	const struct routine_cursor *cursor = (const struct routine_cursor *)base;
	if ((size_t)column < cursor->routine->definition->columns.count)
		sqlite3_result_value(context,
				     sqlite3_column_value(cursor->body, cursor->positions[column]));
	return SQLITE_OK;
}

static const sqlite3_module module = {
	.xConnect = connect_table,
	.xBestIndex = choose_plan,
	.xDisconnect = lm_vtab_disconnect,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = start,
	.xNext = advance,
	.xEof = lm_counted_is_at_end,
	.xColumn = give_column,
	.xRowid = lm_counted_row_id,
};

/* Only of a built-in function is it known that equal arguments give equal results. */
static int offer(struct lm_routine *routine, struct lm_entry entry, bool is_built_in,
		 struct lm_error *err)
{
	struct lm_sql *sql = routine->sql;
	if (entry.kind == LM_ENTRY_TABLE)
		return lm_catalog_add_module(sql, entry, &module, routine, NULL, err);
	int status = sqlite3_create_function(sql->db, entry.name,
					     (int)entry.definition->parameters.count,
					     SQLITE_UTF8 | (is_built_in ? SQLITE_DETERMINISTIC : 0),
					     routine, call_scalar, NULL, NULL);
	if (status == SQLITE_NOMEM)
		return lm_fail_memory(err);
	if (status)
		return lm_dialect_fail(&sql->dialect, entry.definition->name.token, err,
				       "the function has too long a name or too many parameters");
	return lm_catalog_add(sql, entry, err);
}

int lm_routine_add(struct lm_sql *sql, const struct lm_statement *statement, bool is_built_in,
		   struct lm_error *err)
{
	struct lm_routine *routine = lm_arena_alloc(&sql->dialect.arena, sizeof(*routine));
	if (!routine || !lm_vec_append(&sql->routines, routine))
		return lm_fail_memory(err);
	*routine = (struct lm_routine){ .sql = sql, .definition = statement };
	struct lm_entry entry = {
		.name = statement->name.text,
		.kind = statement->kind == LM_STATEMENT_FUNCTION ? LM_ENTRY_FUNCTION
								 : LM_ENTRY_TABLE,
		.definition = statement,
	};
	int rc = offer(routine, entry, is_built_in, err);
	if (rc || is_built_in)
		return rc;

	/* The body is checked last, since it may call the function itself. */
	sqlite3_stmt *body = NULL;
	rc = take_body(routine, err, &body);
	return_body(routine, body);
	if (rc)
		lm_catalog_remove(sql, lm_catalog_find(sql, entry.kind, entry.name));
	return rc;
}

void lm_routines_forget(struct lm_sql *sql)
{
	lm_vec_for_each(struct lm_routine *, routine, &sql->routines) {
		lm_vec_for_each(sqlite3_stmt *, body, &(*routine)->idle)
			sqlite3_finalize(*body);
		lm_vec_deinit(&(*routine)->idle);
	}
}
