/* scan.c - the virtual table that reads a relation, by the plan that plan.c made. */
#include <stdlib.h>

#include "base/sort.h"
#include "sql/plan.h"
#include "sql/vtab.h"

#define PREFETCH_DISTANCE 8
#define LEADERS 256

struct cursor {
	sqlite3_vtab_cursor base;
	struct lm_sql_table *table;
	struct lm_filter filter;
	struct lm_rows untested, passed; /* the rows still to give; the current one has passed */
	uint32_t row;
	uint32_t block[LM_BLOCK_ROWS];
	bool is_backwards;
	int64_t hidden; /* the value of the hidden column: a table function's argument */
	lm_row_vec found, ordered;
	/* While `ordered` holds only the leaders: their order, and the rows that they came from. */
	const char *leaders_term;
	struct lm_rows field;
};

int lm_sql_table_build(struct lm_sql_table *table, struct lm_error *err)
{
	if (table->is_built)
		return 0;
	table->relation.strings = table->sql->trace->strings;
	table->relation.stop = &table->sql->stop;
	int rc = lm_sql_check(table->sql, err);
	if (!rc)
		rc = table->build(table, err);
	if (!rc && table->relation.failed)
		rc = lm_fail_memory(err);
	if (rc == LM_ENOMEM && lm_sql_check(table->sql, err))
		rc = err->code;
	if (rc)
		lm_relation_deinit(&table->relation);
	table->is_built = !rc;
	return rc;
}

static const char *declared_type(const struct lm_sql_column *column)
{
	switch (column->storage) {
	case LM_STORAGE_STR:
		return "TEXT";
	case LM_STORAGE_F64:
		return "REAL";
	case LM_STORAGE_MIXED:
		return "";
	default:
		return "INTEGER";
	}
}

/* Where SQLite knows this, it takes a min() from the first row. */
static bool is_never_null(const struct lm_relation *relation, const struct lm_sql_column *column)
{
	return column->is_sorted && relation->count && lm_key(column, 0) != LM_NULL_KEY;
}

static int connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
			 sqlite3_vtab **ret, char **message)
{
	(void)argc, (void)argv, (void)message;
	struct lm_sql_table *table = context;
	struct lm_error err;
	if (lm_sql_table_build(table, &err)) {
		table->sql->failure = err;
		return SQLITE_ERROR;
	}

	sqlite3_str *schema = sqlite3_str_new(db);
	sqlite3_str_appendf(schema, "CREATE TABLE x(%s HIDDEN",
			    table->select ? "start_id" : "\"(no argument)\"");
	lm_vec_for_each(struct lm_sql_column, column, &table->relation.columns)
		sqlite3_str_appendf(schema, ", \"%w\" %s%s", column->name, declared_type(column),
				    is_never_null(&table->relation, column) ? " NOT NULL" : "");
	sqlite3_str_appendall(schema, ")");
	return lm_vtab_connect(db, schema, table, ret);
}

static int choose_plan(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
	return lm_plan_choose(lm_vtab_context(vtab), vtab, info);
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **ret)
{
	/* A correlated subquery opens one for each row, so the large arrays are not cleared. */
	struct cursor *cursor = malloc(sizeof(*cursor));
	if (!cursor)
		return SQLITE_NOMEM;
	cursor->found = cursor->ordered = (lm_row_vec){ 0 };
	cursor->hidden = 0;
	cursor->table = lm_vtab_context(vtab);
	cursor->filter.relation = &cursor->table->relation;
	cursor->filter.matches = cursor->table->sql->matches;
	*ret = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;
	lm_vec_deinit(&cursor->found);
	lm_vec_deinit(&cursor->ordered);
	free(cursor);
	return SQLITE_OK;
}

/* Finds more rows that pass, unless none is left. */
static void refill(struct cursor *cursor)
{
	cursor->passed = lm_filter_next(&cursor->filter, &cursor->untested, cursor->is_backwards,
					cursor->block);
}

static bool order_rows(struct cursor *cursor, const char *terms);

static inline int settle(struct cursor *cursor)
{
	const struct lm_rows *rows = &cursor->passed;
	if (!lm_rows_count(*rows) && cursor->leaders_term) {
		cursor->untested = cursor->field;
		if (!order_rows(cursor, cursor->leaders_term))
			return SQLITE_NOMEM;
		cursor->leaders_term = NULL;
		cursor->passed.first += LEADERS;
	}
	if (!lm_rows_count(*rows) && lm_rows_count(cursor->untested))
		refill(cursor);
	if (!lm_rows_count(*rows))
		return lm_rows_count(cursor->untested) ? SQLITE_INTERRUPT : SQLITE_OK;
	cursor->row = lm_rows_at(*rows, cursor->is_backwards ? rows->end - 1 : rows->first);
	return SQLITE_OK;
}

/* An argument that is no row's id gives no rows. */
static bool select_rows(struct cursor *cursor, sqlite3_value *argument)
{
	struct lm_relation *relation = &cursor->table->relation;
	cursor->found.count = 0;
	cursor->hidden = sqlite3_value_int64(argument);
	bool is_row = sqlite3_value_type(argument) == SQLITE_INTEGER && cursor->hidden >= 0 &&
		      cursor->hidden < relation->count;
	bool ok = !is_row ||
		  cursor->table->select(relation, (uint32_t)cursor->hidden, &cursor->found);
	cursor->untested = lm_rows_of(&cursor->found);
	return ok;
}

static bool follows_rows(const struct lm_relation *relation, const char *terms)
{
	for (const char *term = terms; *term; term += LM_STEP_SIZE)
		if (!lm_step_column(relation, term)->is_sorted || term[0] != terms[0])
			return false;
	return true;
}

static bool order_rows(struct cursor *cursor, const char *terms)
{
	const struct lm_relation *relation = &cursor->table->relation;
	if (follows_rows(relation, terms)) {
		cursor->is_backwards = lm_step_operation(terms) == LM_STEP_DESCENDING;
		return true;
	}

	cursor->ordered.count = 0;
	for (refill(cursor); lm_rows_count(cursor->passed); refill(cursor)) {
		struct lm_rows rows = cursor->passed;
		if (!lm_vec_reserve(&cursor->ordered, cursor->ordered.count + lm_rows_count(rows)))
			return false;
		for (uint32_t i = rows.first; i < rows.end; i++)
			cursor->ordered.items[cursor->ordered.count++] = lm_rows_at(rows, i);
	}
	if (lm_rows_count(cursor->untested))
		return false;
	cursor->passed = lm_rows_of(&cursor->ordered);

	/* The sorts are stable, so the last term goes first, and is free if the rows follow it. */
	const char *last = terms + strlen(terms) - LM_STEP_SIZE;
	for (size_t left = strlen(terms); left; left -= LM_STEP_SIZE) {
		const char *term = terms + left - LM_STEP_SIZE;
		const struct lm_sql_column *column = lm_step_column(relation, term);
		bool is_descending = lm_step_operation(term) == LM_STEP_DESCENDING;
		if (term == last && column->is_sorted && !is_descending)
			continue;
		if (!lm_rows_sort(&cursor->ordered, relation, column, is_descending))
			return false;
	}
	return true;
}

/* Finds the first rows of an order in one pass. The rest are sorted only if they are asked for. */
static bool find_leaders(struct cursor *cursor, const char *term)
{
	const struct lm_sql_column *column = lm_step_column(&cursor->table->relation, term);
	int64_t flip = lm_step_operation(term) == LM_STEP_DESCENDING ? -1 : 0, keys[LM_BLOCK_ROWS];
	struct lm_keyed best[2 * LEADERS + LM_BLOCK_ROWS];
	size_t count = 0;
	bool has_more = false;
	cursor->field = cursor->untested;
	for (refill(cursor); lm_rows_count(cursor->passed);) {
		struct lm_rows rows = lm_rows_take(&cursor->passed, LM_BLOCK_ROWS, false);
		lm_rows_keys(rows, column, keys);
		for (uint32_t i = 0; i < lm_rows_count(rows); i++)
			if (!has_more || (keys[i] ^ flip) < best[LEADERS - 1].key)
				best[count++] =
					(struct lm_keyed){ keys[i] ^ flip,
							   lm_rows_at(rows, rows.first + i) };
		if (!lm_rows_count(cursor->passed))
			refill(cursor);
		if (count <= 2 * LEADERS && lm_rows_count(cursor->passed))
			continue;
		if (!lm_sort_keyed(best, count))
			return false;
		has_more |= count > LEADERS;
		count = LM_MIN(count, LEADERS);
	}
	if (lm_rows_count(cursor->untested) || !lm_vec_reserve(&cursor->ordered, count))
		return false;
	for (cursor->ordered.count = 0; cursor->ordered.count < count; cursor->ordered.count++)
		cursor->ordered.items[cursor->ordered.count] =
			(uint32_t)best[cursor->ordered.count].value;
	cursor->passed = lm_rows_of(&cursor->ordered);
	cursor->leaders_term = has_more ? term : NULL;
	return true;
}

static bool add_test(struct lm_filter *filter, const char **steps, sqlite3_value *value)
{
	const char *first = *steps;
	const char *step = lm_step_operation(first) == LM_STEP_PLUS ? first + LM_STEP_SIZE : first;
	struct lm_sql_column *column = lm_step_column(filter->relation, step);
	*steps = step + LM_STEP_SIZE;
	if (step == first)
		return lm_filter_add(filter, column, lm_step_operation(step), value);
	return lm_filter_add_sum(filter, column, lm_step_column(filter->relation, first),
				 lm_step_operation(step), value);
}

static int start(sqlite3_vtab_cursor *base, int kind, const char *steps, int count,
		 sqlite3_value **values)
{
	struct cursor *cursor = (struct cursor *)base;
	struct lm_relation *relation = &cursor->table->relation;
	(void)count;
	lm_filter_clear(&cursor->filter);
	cursor->is_backwards = false;
	cursor->leaders_term = NULL;
	cursor->untested = cursor->passed = (struct lm_rows){ 0 };

	int key_type = kind == LM_PLAN_BY_KEY ? sqlite3_value_type(values[0]) : 0;
	if (key_type == SQLITE_NULL)
		return SQLITE_OK;
	if (key_type == SQLITE_INTEGER &&
	    lm_relation_look_up(relation, lm_step_column(relation, steps),
				sqlite3_value_int64(values[0]), &cursor->passed))
		return settle(cursor);

	bool is_function = cursor->table->select;
	for (int i = is_function; *steps && lm_step_operation(steps) > LM_STEP_DESCENDING; i++)
		if (!add_test(&cursor->filter, &steps, values[i]))
			return SQLITE_NOMEM;
	if (is_function ? !select_rows(cursor, values[0])
			: !lm_filter_candidates(&cursor->filter, &cursor->found, &cursor->untested))
		return SQLITE_NOMEM;
	bool wants_leaders = kind == LM_PLAN_LEADERS && !follows_rows(relation, steps);
	if (*steps && !(wants_leaders ? find_leaders : order_rows)(cursor, steps))
		return SQLITE_NOMEM;
	return settle(cursor);
}

static int advance(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;
	lm_rows_take(&cursor->passed, 1, cursor->is_backwards);
	return settle(cursor);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	return !lm_rows_count(((struct cursor *)base)->passed);
}

/* Rows from an index or a sort lie far apart, and each would wait for memory. */
__attribute__((always_inline)) static inline void prefetch(const struct lm_sql_column *column,
							   struct lm_rows rows)
{
	if (!rows.array || lm_rows_count(rows) <= PREFETCH_DISTANCE)
		return;
	uint32_t row = rows.array[rows.first + PREFETCH_DISTANCE];
	if (column->storage == LM_STORAGE_I64 || column->storage == LM_STORAGE_F64)
		__builtin_prefetch((const int64_t *)column->values + row);
	else if (column->storage == LM_STORAGE_ID || column->storage == LM_STORAGE_STR)
		__builtin_prefetch((const uint32_t *)column->values + row);
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number)
{
	const struct cursor *cursor = (const struct cursor *)base;
	const struct lm_relation *relation = cursor->filter.relation;
	struct lm_cell cell = number ? LM_NULL_CELL : lm_cell_of_integer(cursor->hidden);
	if (number) {
		const struct lm_sql_column *column = &relation->columns.items[number - 1];
		prefetch(column, cursor->passed);
		cell = lm_cell_at(column, cursor->row);
	}
	lm_cell_give(context, relation->strings, cell);
	return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *ret)
{
	*ret = ((struct cursor *)base)->row;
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
	.xEof = is_at_end,
	.xColumn = give_column,
	.xRowid = give_row_id,
	.xFindFunction = lm_hints_find_function,
};

static void destroy_table(void *table)
{
	lm_relation_deinit(&((struct lm_sql_table *)table)->relation);
	free(table);
}

int lm_sql_table_add(struct lm_sql *sql, struct lm_entry entry, struct lm_sql_table table,
		     struct lm_error *err)
{
	entry.table = malloc(sizeof(table));
	if (!entry.table) {
		lm_relation_deinit(&table.relation);
		return lm_fail_memory(err);
	}
	table.sql = sql;
	table.relation.strings = sql->trace->strings;
	table.relation.stop = &sql->stop;
	*entry.table = table;
	return lm_catalog_add_module(sql, entry, &module, entry.table, destroy_table, err);
}

bool lm_sql_table_lend(struct lm_sql *sql, const char *name, struct lm_relation relation)
{
	struct lm_sql_table *table = malloc(sizeof(*table));
	if (!table) {
		lm_relation_deinit(&relation);
		return false;
	}
	*table = (struct lm_sql_table){ .sql = sql, .relation = relation, .is_built = true };
	return !sqlite3_create_module_v2(sql->db, name, &module, table, destroy_table) &&
	       lm_vec_append(&sql->loans, (struct lm_loan){ table });
}
