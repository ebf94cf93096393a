/* table.h - rows stored as columns of fixed-width numbers.
 *
 * A table is a struct that begins with `struct lm_table` and goes on with one typed pointer per
 * column. Code that knows the table indexes those pointers; code that does not (SQL) walks the
 * lm_column descriptions. A row's id is its position.
 *
 * The columns lie one after another in one block, so that they share its huge pages. Growing moves
 * them: index through the struct after every lm_table_add() or lm_table_enable().
 */
#ifndef LM_TABLE_H
#define LM_TABLE_H

#include "base/map.h"
#include "base/strings.h"

/* Each type gives up one value to mean NULL. */
#define LM_NULL_I64 INT64_MIN
#define LM_NULL_I32 INT32_MIN
#define LM_NULL_I16 INT16_MIN
#define LM_NULL_I8 INT8_MIN

enum lm_column_type {
	LM_COLUMN_I64,
	LM_COLUMN_I32,
	LM_COLUMN_I16,
	LM_COLUMN_I8,
	LM_COLUMN_ID, /* NULL is LM_NONE */
	LM_COLUMN_STR,
	LM_COLUMN_F64, /* NULL is NaN */
};

/* The C type of each. */
#define LM_CELL_I64 int64_t
#define LM_CELL_I32 int32_t
#define LM_CELL_I16 int16_t
#define LM_CELL_I8 int8_t
#define LM_CELL_ID uint32_t
#define LM_CELL_STR lm_str
#define LM_CELL_F64 double

enum lm_column_flags {
	LM_COLUMN_SORTED = 1, /* never decreases from one row to the next */
	/* The pointer is NULL, and so is every value, until lm_table_enable(). From then on new
	 * rows start as NULL. */
	LM_COLUMN_OPTIONAL = 2,
};

struct lm_column {
	const char *name;
	size_t offset; /* of the column's pointer in the table's struct */
	enum lm_column_type type;
	unsigned flags;
};

#define LM_COLUMN(table_type, field, type, flags) \
	{ \
		(#field), offsetof(table_type, field), LM_COLUMN_##type, flags \
	}

struct lm_table {
	const struct lm_column *columns;
	uint32_t column_count;
	uint32_t count, capacity;
	bool failed; /* memory ran out; the rows are no longer meaningful */
	char *block;
	size_t block_size;
};

/* The enclosing struct must be zeroed. False when out of memory; deinit is safe either way. */
bool lm_table_init(struct lm_table *table, const struct lm_column *columns, size_t column_count);
void lm_table_deinit(struct lm_table *table);

/* Makes room for more rows than there is now. False, with `failed` set, when out of memory. */
bool lm_table_reserve(struct lm_table *table, size_t rows);

/* Appends a row, whose values the caller must set, and returns its id. When memory runs out it
 * sets `failed` and returns the last row again, so that writing to the result is always safe. */
static inline uint32_t lm_table_add(struct lm_table *table)
{
	if (LM_UNLIKELY(table->count == table->capacity) &&
	    !lm_table_reserve(table, (size_t)table->capacity * 2))
		return table->count - 1;
	return table->count++;
}

/* Like lm_table_add, with every value NULL. */
uint32_t lm_table_add_null(struct lm_table *table);

/* Gives an optional column, named by the address of its pointer, its storage. False, with
 * `failed` set, when out of memory. */
bool lm_table_enable(struct lm_table *table, void *column_pointer);

/* The column's values; NULL for an optional column that was never enabled. */
static inline void *lm_column_data(const struct lm_table *table, const struct lm_column *column)
{
	void *data;
	memcpy(&data, (const char *)table + column->offset, sizeof(data));
	return data;
}

#endif
