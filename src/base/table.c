#include "base/table.h"

#include <math.h>

#include "base/block.h"

#define FIRST_CAPACITY 64u
#define MOST_ROWS (1u << 31)
#define CACHE_LINE 64u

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

/* An odd number of cache lines, so that the columns of one row fall into different cache sets. */
static uint64_t stride(const struct lm_column *column, uint64_t capacity)
{
	return ((capacity * width(column) + CACHE_LINE - 1) / CACHE_LINE | 1) * CACHE_LINE;
}

/* No column moves towards the block's start, so they are moved from the last to the first. */
static bool lay_out(struct lm_table *table, size_t capacity, const struct lm_column *enabled)
{
	const struct lm_column *first = table->columns, *end = first + table->column_count;
	uint64_t size = 0;
	for (const struct lm_column *column = first; column < end; column++)
		if (!(column->flags & LM_COLUMN_OPTIONAL) || column == enabled ||
		    lm_column_data(table, column))
			size += stride(column, capacity);
	char *block = table->failed || size > SIZE_MAX / 2
			      ? NULL
			      : lm_block_grow(table->block, table->block_size, (size_t)size);
	table->failed = !block;
	if (!block)
		return false;

	char *from = block + table->block_size, *to = block + size;
	for (const struct lm_column *column = end; column > first;) {
		bool is_optional = (--column)->flags & LM_COLUMN_OPTIONAL;
		bool has_data = lm_column_data(table, column);
		if (is_optional && !has_data && column != enabled)
			continue;
		size_t kept = has_data ? table->capacity : 0;
		from -= has_data ? stride(column, kept) : 0;
		to -= stride(column, capacity);
		if (to != from)
			memmove(to, from, kept * width(column));
		if (is_optional)
			fill_null(column, to, kept, capacity);
		set_data(table, column, to);
	}
	table->block = block;
	table->block_size = (size_t)size;
	table->capacity = (uint32_t)capacity;
	return true;
}

bool lm_table_init(struct lm_table *table, const struct lm_column *columns, size_t column_count)
{
	*table = (struct lm_table){ .columns = columns, .column_count = (uint32_t)column_count };
	return lay_out(table, FIRST_CAPACITY, NULL);
}

void lm_table_deinit(struct lm_table *table)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		set_data(table, &table->columns[i], NULL);
	lm_block_free(table->block, table->block_size);
	*table = (struct lm_table){ 0 };
}

bool lm_table_reserve(struct lm_table *table, size_t rows)
{
	table->failed |= table->capacity == MOST_ROWS;
	return lay_out(table, LM_MIN(rows, MOST_ROWS), NULL);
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
	return lm_column_data(table, column) || lay_out(table, table->capacity, column);
}
