/* table_function.c - a table whose rows C computes anew for each call's arguments. */
#include <stdlib.h>

#include "sql/connection.h"
#include "sql/plan.h"
#include "sql/vtab.h"

#define COST_OF_A_CALL 1000
#define ROWS_OF_A_CALL 100

struct function_offer {
	struct lm_sql *sql;
	const struct lm_table_function *function;
	void *context;
};

struct function_cursor {
	struct lm_counted_cursor counted;
	const struct function_offer *offer;
	struct lm_table *rows;
	int64_t arguments[LM_MOST_PARAMETERS];
};

static int count_parameters(const struct lm_table_function *function)
{
	int count = 0;
	while (count < LM_MOST_PARAMETERS && function->parameters[count])
		count++;
	return count;
}

static int connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
			 sqlite3_vtab **ret, char **message)
{
	(void)argc, (void)argv, (void)message;
	const struct lm_table_function *function =
		((const struct function_offer *)context)->function;
	sqlite3_str *schema = sqlite3_str_new(db);
	for (size_t i = 0; i < function->column_count; i++)
		sqlite3_str_appendf(schema, "%s\"%w\" %s", i ? ", " : "CREATE TABLE x(",
				    function->columns[i].name,
				    function->columns[i].type == LM_COLUMN_STR	 ? "TEXT"
				    : function->columns[i].type == LM_COLUMN_F64 ? "REAL"
										 : "INTEGER");
	for (int i = 0; i < count_parameters(function); i++)
		sqlite3_str_appendf(schema, ", \"$%w\" HIDDEN", function->parameters[i]);
	sqlite3_str_appendall(schema, ")");
	return lm_vtab_connect(db, schema, context, ret);
}

static int choose_plan(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
	const struct lm_table_function *function =
		((struct function_offer *)lm_vtab_context(vtab))->function;
	info->estimatedCost = COST_OF_A_CALL;
	info->estimatedRows = ROWS_OF_A_CALL;
	return lm_plan_arguments(vtab, info, (int)function->column_count,
				 count_parameters(function));
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct function_cursor *cursor = (struct function_cursor *)base;
	if (cursor->rows)
		lm_table_deinit(cursor->rows);
	free(cursor->rows);
	free(cursor);
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **ret)
{
	struct function_cursor *cursor = calloc(1, sizeof(*cursor));
	if (!cursor)
		return SQLITE_NOMEM;
	cursor->offer = lm_vtab_context(vtab);
	const struct lm_table_function *function = cursor->offer->function;
	cursor->rows = calloc(1, function->size);
	if (!cursor->rows ||
	    !lm_table_init(cursor->rows, function->columns, function->column_count)) {
		close_cursor(&cursor->counted.base);
		return SQLITE_NOMEM;
	}
	*ret = &cursor->counted.base;
	return SQLITE_OK;
}

static int start(sqlite3_vtab_cursor *base, int kind, const char *plan, int count,
		 sqlite3_value **arguments)
{
	(void)kind, (void)plan;
	struct function_cursor *cursor = (struct function_cursor *)base;
	const struct function_offer *offer = cursor->offer;
	struct lm_error *err = &offer->sql->failure;
	cursor->counted.at = cursor->counted.count = cursor->rows->count = 0;
	for (int i = 0; i < count; i++) {
		int type = sqlite3_value_numeric_type(arguments[i]);
		if (type == SQLITE_NULL)
			return SQLITE_OK;
		if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
			lm_error_set(err, LM_EUSAGE, "%s: %s must be a number",
				     offer->function->name, offer->function->parameters[i]);
			return SQLITE_ERROR;
		}
		cursor->arguments[i] = sqlite3_value_int64(arguments[i]);
	}
	int rc = offer->function->fill(offer->context, cursor->arguments, cursor->rows, err);
	if (!rc && cursor->rows->failed)
		rc = lm_fail_memory(err);
	cursor->counted.count = cursor->rows->count;
	return rc ? SQLITE_ERROR : SQLITE_OK;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number)
{
	const struct function_cursor *cursor = (const struct function_cursor *)base;
	const struct lm_table *rows = cursor->rows;
	if ((size_t)number >= rows->column_count) {
		sqlite3_result_int64(context,
				     cursor->arguments[(size_t)number - rows->column_count]);
		return SQLITE_OK;
	}
	const struct lm_sql_column column = lm_sql_column_of(rows, &rows->columns[number]);
	lm_cell_give(context, cursor->offer->sql->trace->strings,
		     lm_cell_at(&column, (uint32_t)cursor->counted.at));
	return SQLITE_OK;
}

static const sqlite3_module module = {
	.xConnect = connect_table,
	.xBestIndex = choose_plan,
	.xDisconnect = lm_vtab_disconnect,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = start,
	.xNext = lm_counted_advance,
	.xEof = lm_counted_is_at_end,
	.xColumn = give_column,
	.xRowid = lm_counted_row_id,
};

int lm_sql_add_table_function(struct lm_sql *sql, const struct lm_table_function *function,
			      void *context, struct lm_error *err)
{
	struct function_offer *offer = lm_arena_alloc(&sql->dialect.arena, sizeof(*offer));
	if (!offer)
		return lm_fail_memory(err);
	*offer = (struct function_offer){ sql, function, context };
	return lm_catalog_add_module(sql,
				     (struct lm_entry){ .name = function->name, .yields = true },
				     &module, offer, NULL, err);
}
