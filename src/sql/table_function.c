/* table_function.c - a table whose rows C computes anew for each call's arguments. */
#include <stdlib.h>

#include "sql/connection.h"
#include "sql/plan.h"
#include "sql/vtab.h"

#define COST_OF_A_CALL 1000
#define ROWS_OF_A_CALL 100

struct function_cursor {
	struct lm_counted_cursor counted;
	const struct lm_added_table *offer;
	struct lm_table *rows;
	int64_t arguments[LM_MOST_PARAMETERS];
};

static int count_parameters(const struct lm_computed_table *function)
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
	const struct lm_computed_table *function =
		((const struct lm_added_table *)context)->computed;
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
	const struct lm_computed_table *function =
		((struct lm_added_table *)lm_vtab_context(vtab))->computed;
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
	const struct lm_computed_table *function = cursor->offer->computed;
	cursor->rows = calloc(1, function->size);
	if (!cursor->rows ||
	    !lm_table_init(cursor->rows, function->columns, function->column_count)) {
		close_cursor(&cursor->counted.base);
		return SQLITE_NOMEM;
	}
	*ret = &cursor->counted.base;
	return SQLITE_OK;
}

int lm_computed_fill(const struct lm_added_table *added, const int64_t *arguments,
		     struct lm_table *rows, struct lm_error *err)
{
	rows->count = 0;
	int rc = added->computed->fill(
		&(struct lm_table_job){ added->context, added->place, arguments, rows, err });
	bool is_full = rows->failed || lm_strings_failed(added->sql->trace->strings);
	return !rc && is_full ? lm_fail_memory(err) : rc;
}

static int start(sqlite3_vtab_cursor *base, int kind, const char *plan, int count,
		 sqlite3_value **arguments)
{
	(void)kind, (void)plan;
	struct function_cursor *cursor = (struct function_cursor *)base;
	const struct lm_added_table *offer = cursor->offer;
	struct lm_error *err = &offer->sql->failure;
	cursor->counted.at = cursor->counted.count = 0;
	for (int i = 0; i < count; i++) {
		int type = sqlite3_value_numeric_type(arguments[i]);
		if (type == SQLITE_NULL)
			return SQLITE_OK;
		if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
			lm_error_set(err, LM_EUSAGE, "%s: %s must be a number",
				     offer->computed->name, offer->computed->parameters[i]);
			return SQLITE_ERROR;
		}
		cursor->arguments[i] = sqlite3_value_int64(arguments[i]);
	}
	int rc = lm_computed_fill(offer, cursor->arguments, cursor->rows, err);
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

int lm_sql_add_table_function(struct lm_added_table *offer, struct lm_error *err)
{
	const struct lm_entry entry = { .name = offer->computed->name, .yields = true };
	return lm_catalog_add_module(offer->sql, entry, &module, offer, NULL, err);
}
