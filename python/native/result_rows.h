/* result_rows.h - the rows of a result, held by column.
 *
 * One thread fills them. After that they never change, and any thread may read or release them.
 * Nothing here knows of Python, so an Arrow consumer needs no GIL.
 */
#ifndef LM_RESULT_ROWS_H
#define LM_RESULT_ROWS_H

#include <stdatomic.h>

#include "base/strings.h"
#include "sql/sql.h"

#define LM_TYPE_BIT(sqlite_type) (1u << (sqlite_type))

union lm_result_cell {
	int64_t integer; /* for text and blobs, the lm_str; for NULL, 0 */
	double real;
};

struct lm_result_column {
	lm_str name;
	unsigned seen; /* LM_TYPE_BIT of each type among its cells */
	int type;      /* the one that holds them all without loss */
	size_t capacity;
	union lm_result_cell *cells; /* a block that also holds the types */
	uint8_t *types;		     /* SQLITE_INTEGER and so on */
};

struct lm_result_rows {
	atomic_size_t holders;
	size_t count, width;
	struct lm_strings *strings;
	struct lm_interner *interner; /* until they are finished */
	struct lm_result_column columns[];
};

/* NULL when out of memory. */
struct lm_result_rows *lm_result_rows_create(size_t width);

/* Accepts NULL. */
void lm_result_rows_release(struct lm_result_rows *rows);

/* Makes room for so many rows. False when out of memory. */
bool lm_result_rows_reserve(struct lm_result_rows *rows, size_t count);

static inline void lm_result_column_set(struct lm_result_column *column, size_t row, int type,
					union lm_result_cell cell)
{
	column->seen |= LM_TYPE_BIT(type);
	column->types[row] = (uint8_t)type;
	column->cells[row] = cell;
}

/* Ends the filling, gives each column its type, and tells whether memory ran out during it. */
int lm_result_rows_finish(struct lm_result_rows *rows, struct lm_error *err);

/* Runs a script, and keeps the rows of its last statement. */
int lm_result_rows_query(struct lm_sql *sql, struct lm_span script, struct lm_error *err,
			 struct lm_result_rows **ret);

#endif
