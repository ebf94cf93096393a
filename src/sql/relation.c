#include "sql/relation.h"

#include <stdlib.h>
#include <strings.h>

/* Every integer up to this is a double too. */
#define EXACT_IN_DOUBLE (INT64_C(1) << 53)

static void deinit_column(struct lm_sql_column *column)
{
	if (column->loose)
		deinit_column(column->loose);
	free(column->loose);
	for (struct lm_sum *sum; (sum = column->sums); free(sum)) {
		column->sums = sum->next;
		deinit_column(&sum->column);
	}
	lm_vec_deinit(&column->cells);
	lm_vec_deinit(&column->types);
	free(column->index.rows);
	free(column->index.starts);
}

void lm_relation_deinit(struct lm_relation *relation)
{
	lm_vec_for_each(struct lm_sql_column, column, &relation->columns)
		deinit_column(column);
	for (struct lm_pair_index *index; (index = relation->pair_indexes); free(index)) {
		relation->pair_indexes = index->next;
		free(index->rows);
	}
	for (struct lm_extents *extents; (extents = relation->extents); free(extents))
		relation->extents = extents->next;
	lm_vec_deinit(&relation->columns);
	lm_arena_deinit(&relation->names);
	*relation = (struct lm_relation){ relation->strings, relation->stop };
}

void lm_relation_add_column(struct lm_relation *relation, struct lm_span name,
			    struct lm_sql_column column)
{
	column.name = name.at ? lm_arena_copy(&relation->names, name) : NULL;
	relation->failed |= !column.name || !lm_vec_append(&relation->columns, column);
}

struct lm_sql_column lm_sql_column_of(const struct lm_table *table, const struct lm_column *column)
{
	const void *values = lm_column_data(table, column);
	return (struct lm_sql_column){
		.storage = values ? (enum lm_storage)column->type : LM_STORAGE_NULL,
		.is_sorted = (column->flags & LM_COLUMN_SORTED) && column->type != LM_COLUMN_STR,
		.values = values,
	};
}

struct lm_sql_column *lm_relation_find(const struct lm_relation *relation, const char *name)
{
	lm_vec_for_each(struct lm_sql_column, column, &relation->columns)
		if (!strcasecmp(column->name, name))
			return column;
	return NULL;
}

void lm_relation_add_stored(struct lm_relation *relation, const char *name)
{
	lm_relation_add_column(relation, lm_span_of(name),
			       (struct lm_sql_column){ .storage = LM_STORAGE_MIXED });
}

void lm_sql_column_widen(struct lm_sql_column *column)
{
	int64_t *cells = column->cells.items;
	uint8_t *types = column->types.items;
	if (!(column->seen_types & LM_TYPE_BIT(SQLITE_INTEGER)))
		return;
	for (size_t row = 0; row < column->types.count; row++)
		if (types[row] == SQLITE_INTEGER &&
		    (cells[row] > EXACT_IN_DOUBLE || cells[row] < -EXACT_IN_DOUBLE))
			return;
	for (size_t row = 0; row < column->types.count; row++) {
		if (types[row] == SQLITE_INTEGER) {
			cells[row] = lm_cell_of_real((double)cells[row]).bits;
			types[row] = SQLITE_FLOAT;
		}
	}
	column->seen_types ^= LM_TYPE_BIT(SQLITE_INTEGER);
	column->seen_types |= LM_TYPE_BIT(SQLITE_FLOAT);
}

static bool holds_null_key(const struct lm_sql_column *column)
{
	for (size_t row = 0; row < column->cells.count; row++)
		if (column->cells.items[row] == LM_NULL_KEY &&
		    column->types.items[row] == SQLITE_INTEGER)
			return true;
	return false;
}

static enum lm_storage narrowest_storage(const struct lm_sql_column *column)
{
	switch (column->seen_types & ~LM_TYPE_BIT(SQLITE_NULL)) {
	case 0:
		return LM_STORAGE_NULL;
	case LM_TYPE_BIT(SQLITE_INTEGER):
		return holds_null_key(column) ? LM_STORAGE_MIXED : LM_STORAGE_I64;
	case LM_TYPE_BIT(SQLITE_FLOAT):
		return LM_STORAGE_F64;
	case LM_TYPE_BIT(SQLITE_TEXT):
		return LM_STORAGE_STR;
	default:
		return LM_STORAGE_MIXED;
	}
}

/* Rewrites the cells in place, as the array that the storage reads. */
static void pack(struct lm_sql_column *column)
{
	char *packed = (char *)column->cells.items;
	for (size_t row = 0; row < column->cells.count; row++) {
		bool is_null = column->types.items[row] == SQLITE_NULL;
		if (column->storage == LM_STORAGE_STR) {
			lm_str id = is_null ? LM_STR_NULL : (lm_str)column->cells.items[row];
			memcpy(packed + row * sizeof(id), &id, sizeof(id));
		} else if (is_null) {
			column->cells.items[row] = column->storage == LM_STORAGE_F64
							   ? lm_cell_of_real(NAN).bits
							   : LM_NULL_I64;
		}
	}
	column->values = packed;
	lm_vec_deinit(&column->types);
}

static bool keys_ascend(const struct lm_sql_column *column, uint32_t count)
{
	for (uint32_t row = 1; row < count; row++)
		if (lm_key(column, row - 1) > lm_key(column, row))
			return false;
	return true;
}

static bool holds_positions(const struct lm_sql_column *column, uint32_t count)
{
	for (uint32_t row = 0; row < count; row++)
		if (lm_key(column, row) != row)
			return false;
	return true;
}

int lm_relation_seal(struct lm_relation *relation, struct lm_error *err)
{
	if (relation->failed || lm_strings_failed(relation->strings))
		return lm_fail_memory(err);
	lm_vec_for_each(struct lm_sql_column, column, &relation->columns) {
		if (column->cells.count > INT32_MAX)
			return lm_fail(err, LM_EUSAGE, "a table may have at most %d rows",
				       INT32_MAX);
		relation->count = (uint32_t)column->cells.count;
		column->storage = narrowest_storage(column);
		if (column->storage == LM_STORAGE_MIXED)
			continue;
		pack(column);
		column->is_sorted =
			column->storage != LM_STORAGE_STR && keys_ascend(column, relation->count);
		if (column->storage == LM_STORAGE_I64 && holds_positions(column, relation->count)) {
			lm_vec_deinit(&column->cells);
			column->storage = LM_STORAGE_POSITION;
			column->values = NULL;
		}
	}
	return 0;
}

#define GATHER(type, null) \
	for (uint32_t i = 0; i < count; i++) \
	((type *)out)[i] = rows[i] == LM_NONE ? (null) : ((const type *)from->values)[rows[i]]

static void gather_values(const struct lm_sql_column *from, const uint32_t *rows, uint32_t count,
			  void *out)
{
	if (from->storage == LM_STORAGE_STR || from->storage == LM_STORAGE_ID) {
		GATHER(uint32_t, from->storage == LM_STORAGE_STR ? LM_STR_NULL : LM_NONE);
	} else if (from->storage == LM_STORAGE_F64) {
		GATHER(double, NAN);
	} else if (from->storage == LM_STORAGE_MIXED) {
		from = &(struct lm_sql_column){ .values = from->cells.items };
		GATHER(int64_t, 0);
	} else if (from->storage == LM_STORAGE_I16) {
		GATHER(int16_t, LM_NULL_I16);
	} else if (from->storage == LM_STORAGE_I8) {
		GATHER(int8_t, LM_NULL_I8);
	} else {
		for (uint32_t i = 0; i < count; i++)
			((int64_t *)out)[i] =
				rows[i] == LM_NONE ? LM_NULL_I64 : lm_key(from, rows[i]);
	}
}

void lm_relation_add_gathered(struct lm_relation *relation, const struct lm_sql_column *from,
			      const uint32_t *rows)
{
	static const uint8_t narrow[LM_STORAGE_MIXED + 1] = {
		[LM_STORAGE_STR] = 4, [LM_STORAGE_ID] = 4, [LM_STORAGE_I16] = 2, [LM_STORAGE_I8] = 1
	};
	uint32_t count = relation->count;
	size_t width = narrow[from->storage] ? narrow[from->storage] : sizeof(int64_t);
	bool is_mixed = from->storage == LM_STORAGE_MIXED;
	lm_relation_add_column(relation, lm_span_of(from->name),
			       (struct lm_sql_column){ .storage = LM_STORAGE_NULL });
	relation->failed |= lm_stop_after(relation->stop, count);
	if (relation->failed || from->storage == LM_STORAGE_NULL)
		return;
	struct lm_sql_column *column = lm_vec_last(&relation->columns);
	relation->failed = !lm_vec_reserve(&column->cells, count * width / sizeof(int64_t) + 1) ||
			   (is_mixed && !lm_vec_reserve(&column->types, (size_t)count + 1));
	if (relation->failed)
		return;
	gather_values(from, rows, count, column->cells.items);
	for (uint32_t i = 0; is_mixed && i < count; i++)
		column->types.items[i] =
			rows[i] == LM_NONE ? SQLITE_NULL : from->types.items[rows[i]];
	column->values = column->cells.items;
	column->seen_types = from->seen_types;
	column->storage =
		narrow[from->storage] || !lm_holds_integers(from) ? from->storage : LM_STORAGE_I64;
	column->is_sorted = lm_holds_numbers(column) && keys_ascend(column, count);
}

/* False if a sum is no key: SQLite makes a real of one that overflows. */
static bool add_up(const struct lm_sql_column *a, const struct lm_sql_column *b, uint32_t count,
		   struct lm_sql_column *sum)
{
	for (uint32_t row = 0; row < count; row++) {
		int64_t x = lm_key(a, row), y = lm_key(b, row), *cell = &sum->cells.items[row];
		if (sum->storage == LM_STORAGE_F64)
			*cell = lm_cell_of_real(lm_cell_number(lm_cell_at(a, row)) +
						lm_cell_number(lm_cell_at(b, row)))
					.bits;
		else if (x == LM_NULL_KEY || y == LM_NULL_KEY)
			*cell = LM_NULL_KEY;
		else if (__builtin_add_overflow(x, y, cell) || *cell == LM_NULL_KEY)
			return false;
	}
	return true;
}

struct lm_sql_column *lm_relation_sum_column(struct lm_relation *relation, struct lm_sql_column *a,
					     const struct lm_sql_column *b)
{
	for (struct lm_sum *known = a->sums; known; known = known->next)
		if (known->addend == b)
			return &known->column;
	struct lm_sum *sum = calloc(1, sizeof(*sum));
	if (!sum || !lm_vec_reserve(&sum->column.cells, (size_t)relation->count + 1)) {
		free(sum);
		return NULL;
	}
	struct lm_sql_column *column = &sum->column;
	column->values = column->cells.items;
	column->storage =
		lm_holds_integers(a) && lm_holds_integers(b) ? LM_STORAGE_I64 : LM_STORAGE_F64;
	if (add_up(a, b, relation->count, column))
		column->is_sorted = keys_ascend(column, relation->count);
	else
		column->storage = LM_STORAGE_MIXED;
	sum->addend = b;
	sum->next = a->sums;
	a->sums = sum;
	return column;
}

/* Rounding hides the last digit, in which strtod() and SQLite may differ. */
int64_t lm_loose_key_of_number(double number)
{
	return lm_key_of_real(round(number));
}

int64_t lm_loose_key_of_text(const char *text, lm_str id)
{
	char *end;
	double number = strtod(text, &end);
	return end == text || isnan(number) ? id : lm_loose_key_of_number(number);
}

static int64_t loose_key(const struct lm_strings *strings, struct lm_cell cell)
{
	switch (cell.type) {
	case SQLITE_NULL:
		return LM_NULL_KEY;
	case SQLITE_INTEGER:
		return lm_loose_key_of_number((double)cell.bits);
	case SQLITE_FLOAT:
		return lm_loose_key_of_number(lm_cell_real(cell));
	default:
		return lm_loose_key_of_text(lm_str_text(strings, (lm_str)cell.bits),
					    (lm_str)cell.bits);
	}
}

struct lm_sql_column *lm_relation_loose_column(struct lm_relation *relation,
					       struct lm_sql_column *column)
{
	if (column->loose)
		return column->loose;
	struct lm_sql_column *loose = calloc(1, sizeof(*loose));
	if (!loose || !lm_vec_reserve(&loose->cells, (size_t)relation->count + 1)) {
		free(loose);
		return NULL;
	}
	for (uint32_t row = 0; row < relation->count; row++)
		loose->cells.items[row] = loose_key(relation->strings, lm_cell_at(column, row));
	loose->storage = LM_STORAGE_I64;
	loose->values = loose->cells.items;
	column->loose = loose;
	return loose;
}
