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
#include "wire/buf.h"

#define LM_TYPE_BIT(sqlite_type) (1u << (sqlite_type))

union lm_result_cell {
	int64_t integer; /* for text and blobs, the lm_str; for NULL, 0 */
	double real;
};

struct lm_result_column {
	lm_str name;
	unsigned seen;	     /* LM_TYPE_BIT of each type among its cells */
	bool has_large;	     /* an integer that a double would round */
	struct lm_buf types; /* a byte for each row: SQLITE_INTEGER and so on */
	struct lm_buf cells;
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

void lm_result_rows_add(struct lm_result_column *column, int type, union lm_result_cell cell);

/* Ends the filling, and tells whether memory ran out during it. */
int lm_result_rows_finish(struct lm_result_rows *rows, struct lm_error *err);

/* Runs a script, and keeps the rows of its last statement. */
int lm_result_rows_query(struct lm_sql *sql, struct lm_span script, struct lm_error *err,
			 struct lm_result_rows **ret);

/* The one SQLite type that holds every cell of the column without loss. */
int lm_result_column_type(const struct lm_result_column *column);

static inline union lm_result_cell lm_result_cell_at(const struct lm_result_column *column,
						     size_t row)
{
	return ((const union lm_result_cell *)column->cells.data)[row];
}

#endif
