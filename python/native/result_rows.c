#include "result_rows.h"

#include <stdlib.h>

#include "base/block.h"

#define ROW_SIZE (sizeof(union lm_result_cell) + 1)
#define FIRST_CAPACITY ((size_t)256)
#define LARGEST_EXACT ((int64_t)1 << 53)

static void destroy(struct lm_result_rows *rows)
{
	if (!rows)
		return;
	for (size_t i = 0; i < rows->width; i++)
		lm_block_free(rows->columns[i].cells, rows->columns[i].capacity * ROW_SIZE);
	lm_strings_destroy(rows->strings);
	free(rows->interner);
	free(rows);
}

struct lm_result_rows *lm_result_rows_create(size_t width)
{
	struct lm_result_rows *rows = calloc(1, sizeof(*rows) + width * sizeof(*rows->columns));
	if (!rows)
		return NULL;
	rows->holders = 1;
	rows->width = width;
	rows->strings = lm_strings_create();
	rows->interner = malloc(sizeof(*rows->interner));
	if (!rows->strings || !rows->interner) {
		destroy(rows);
		return NULL;
	}
	lm_interner_init(rows->interner, rows->strings);
	return rows;
}

void lm_result_rows_release(struct lm_result_rows *rows)
{
	if (rows && !--rows->holders)
		destroy(rows);
}

bool lm_result_rows_reserve(struct lm_result_rows *rows, size_t count)
{
	for (size_t i = 0; i < rows->width; i++) {
		struct lm_result_column *column = &rows->columns[i];
		union lm_result_cell *grown =
			lm_block_grow(column->cells, column->capacity * ROW_SIZE, count * ROW_SIZE);
		if (!grown)
			return false;
		column->types = memmove(grown + count, grown + column->capacity, rows->count);
		column->cells = grown;
		column->capacity = count;
	}
	return true;
}

static int widest_type(const struct lm_result_column *column, size_t count)
{
	if (column->seen & LM_TYPE_BIT(SQLITE_BLOB))
		return SQLITE_BLOB;
	if (column->seen & LM_TYPE_BIT(SQLITE_TEXT))
		return SQLITE_TEXT;
	if (!(column->seen & LM_TYPE_BIT(SQLITE_FLOAT)))
		return column->seen & LM_TYPE_BIT(SQLITE_INTEGER) ? SQLITE_INTEGER : SQLITE_NULL;
	for (size_t row = 0; row < count; row++)
		if (column->types[row] == SQLITE_INTEGER &&
		    (column->cells[row].integer > LARGEST_EXACT ||
		     column->cells[row].integer < -LARGEST_EXACT))
			return SQLITE_TEXT;
	return SQLITE_FLOAT;
}

int lm_result_rows_finish(struct lm_result_rows *rows, struct lm_error *err)
{
	free(rows->interner);
	rows->interner = NULL;
	bool has_failed = lm_strings_failed(rows->strings);
	for (size_t i = 0; i < rows->width; i++) {
		rows->columns[i].type = widest_type(&rows->columns[i], rows->count);
		has_failed |= !rows->columns[i].name;
	}
	return has_failed ? lm_fail_memory(err) : 0;
}

/* False when out of memory, which must end a query that would never end. */
static bool add_value(struct lm_result_rows *rows, struct lm_result_column *column,
		      sqlite3_value *value)
{
	int type = sqlite3_value_type(value);
	union lm_result_cell cell = { 0 };
	if (type == SQLITE_INTEGER) {
		cell.integer = sqlite3_value_int64(value);
	} else if (type == SQLITE_FLOAT) {
		cell.real = sqlite3_value_double(value);
	} else if (type != SQLITE_NULL) {
		const char *at = sqlite3_value_blob(value);
		size_t size = (size_t)sqlite3_value_bytes(value);
		if (size && !at)
			return false;
		cell.integer =
			lm_interner_get(rows->interner, (struct lm_span){ at ? at : "", size });
		if (!cell.integer)
			return false;
	}
	lm_result_column_set(column, rows->count, type, cell);
	return true;
}

static int fill(struct lm_result_rows *rows, struct lm_query *query, struct lm_error *err)
{
	sqlite3_stmt *row = lm_query_statement(query);
	for (int i = 0; i < (int)rows->width; i++) {
		const char *name = sqlite3_column_name(row, i);
		rows->columns[i].name = name ? lm_intern_text(rows->strings, name) : LM_STR_NULL;
	}
	int rc;
	for (size_t room = 0; (rc = lm_query_step(query, err)) > 0; rows->count++) {
		if (rows->count == room) {
			room = LM_MAX(room * 2, FIRST_CAPACITY);
			if (!lm_result_rows_reserve(rows, room))
				return lm_fail_memory(err);
		}
		for (int i = 0; i < (int)rows->width; i++)
			if (!add_value(rows, &rows->columns[i], sqlite3_column_value(row, i)))
				return lm_fail_memory(err);
	}
	return rc ? rc : lm_result_rows_finish(rows, err);
}

int lm_result_rows_query(struct lm_sql *sql, struct lm_span script, struct lm_error *err,
			 struct lm_result_rows **ret)
{
	struct lm_query *query;
	int rc = lm_query_create(sql, "query", script, err, &query);
	if (rc)
		return rc;
	struct lm_result_rows *rows =
		lm_result_rows_create((size_t)sqlite3_column_count(lm_query_statement(query)));
	rc = rows ? fill(rows, query, err) : lm_fail_memory(err);
	lm_query_destroy(query);
	if (rc)
		destroy(rows);
	else
		*ret = rows;
	return rc;
}
