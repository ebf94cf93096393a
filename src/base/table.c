#include "base/table.h"

#include <math.h>

#include "base/block.h"

#define FIRST_CAPACITY 64u
#define MOST_ROWS (1u << 31)

static size_t width(const struct lm_column *column)
{
	static const uint8_t widths[] = {
		[LM_COLUMN_I64] = 8, [LM_COLUMN_I32] = 4, [LM_COLUMN_I16] = 2, [LM_COLUMN_I8] = 1,
		[LM_COLUMN_ID] = 4,  [LM_COLUMN_STR] = 4, [LM_COLUMN_F64] = 8,
	};
	return widths[column->type];
}

static void set_data(struct lm_table *table, const struct lm_column *column, void *data)
{
	memcpy((char *)table + column->offset, &data, sizeof(data));
}

static void fill_null(const struct lm_column *column, void *data, size_t from, size_t to)
{
	for (size_t row = from; row < to; row++) {
		switch (column->type) {
		case LM_COLUMN_I64:
			((int64_t *)data)[row] = LM_NULL_I64;
			break;
		case LM_COLUMN_I32:
			((int32_t *)data)[row] = LM_NULL_I32;
			break;
		case LM_COLUMN_I16:
			((int16_t *)data)[row] = LM_NULL_I16;
			break;
		case LM_COLUMN_I8:
			((int8_t *)data)[row] = LM_NULL_I8;
			break;
		case LM_COLUMN_ID:
			((uint32_t *)data)[row] = LM_NONE;
			break;
		case LM_COLUMN_STR:
			((lm_str *)data)[row] = LM_STR_NULL;
			break;
		case LM_COLUMN_F64:
			((double *)data)[row] = NAN;
			break;
		}
	}
}

bool lm_table_init(struct lm_table *table, const struct lm_column *columns, size_t column_count)
{
	*table = (struct lm_table){ .columns = columns, .column_count = (uint32_t)column_count };
	return lm_table_grow(table);
}

/* After a failed growth, the columns before the one that failed are already twice as large. */
static size_t capacity_of(const struct lm_table *table, uint32_t column)
{
	if (column >= table->grown_columns)
		return table->capacity;
	return table->capacity ? (size_t)table->capacity * 2 : FIRST_CAPACITY;
}

void lm_table_deinit(struct lm_table *table)
{
	for (uint32_t i = 0; i < table->column_count; i++) {
		const struct lm_column *column = &table->columns[i];
		lm_block_free(lm_column_data(table, column), capacity_of(table, i) * width(column));
		set_data(table, column, NULL);
	}
	*table = (struct lm_table){ 0 };
}

bool lm_table_grow(struct lm_table *table)
{
	if (table->capacity == MOST_ROWS)
		table->failed = true;
	if (table->failed)
		return false;

	size_t old = table->capacity, capacity = old ? old * 2 : FIRST_CAPACITY;
	for (uint32_t i = 0; i < table->column_count; i++) {
		const struct lm_column *column = &table->columns[i];
		bool optional = column->flags & LM_COLUMN_OPTIONAL;
		void *data = lm_column_data(table, column);
		if (optional && !data)
			continue;
		data = lm_block_grow(data, old * width(column), capacity * width(column));
		if (!data) {
			table->grown_columns = i;
			table->failed = true;
			return false;
		}
		if (optional)
			fill_null(column, data, old, capacity);
		set_data(table, column, data);
	}
	table->capacity = (uint32_t)capacity;
	return true;
}

uint32_t lm_table_add_null(struct lm_table *table)
{
	uint32_t row = lm_table_add(table);
	for (uint32_t i = 0; i < table->column_count; i++) {
		void *data = lm_column_data(table, &table->columns[i]);
		if (data)
			fill_null(&table->columns[i], data, row, (size_t)row + 1);
	}
	return row;
}

bool lm_table_enable(struct lm_table *table, void *column_pointer)
{
	const struct lm_column *column = table->columns;
	while ((char *)table + column->offset != column_pointer)
		column++;
	if (lm_column_data(table, column))
		return true;

	void *data = table->failed ? NULL : lm_block_grow(NULL, 0, table->capacity * width(column));
	if (!data) {
		table->failed = true;
		return false;
	}
	fill_null(column, data, 0, table->capacity);
	set_data(table, column, data);
	return true;
}
