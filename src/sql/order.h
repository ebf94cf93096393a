/* order.h - row numbers put in the order of a column, and searched in that order.
 *
 * Every sort here is stable, and linear where the keys are dense, as ids and strings are. The
 * functions that return bool give false when out of memory or stopped.
 */
#ifndef LM_SQL_ORDER_H
#define LM_SQL_ORDER_H

#include "sql/relation.h"

typedef LM_VEC(uint32_t) lm_row_vec;

/* Positions `first` up to `end` of an array of rows. Without an array, the rows of those numbers.
 */
struct lm_rows {
	const uint32_t *array;
	uint32_t first, end;
};

static inline uint32_t lm_rows_at(struct lm_rows rows, uint32_t position)
{
	return rows.array ? rows.array[position] : position;
}

static inline uint32_t lm_rows_count(struct lm_rows rows)
{
	return rows.end - rows.first;
}

static inline struct lm_rows lm_rows_of(const lm_row_vec *vec)
{
	return (struct lm_rows){ vec->items, 0, (uint32_t)vec->count };
}

/* Rows are read this many at a time, so that the choice of storage stays out of the loops. */
#define LM_BLOCK_ROWS 256u

/* Splits off the first or last `most` rows, or all if there are fewer. */
static inline struct lm_rows lm_rows_take(struct lm_rows *rows, uint32_t most, bool from_back)
{
	struct lm_rows taken = *rows;
	uint32_t count = LM_MIN(lm_rows_count(*rows), most);
	if (from_back)
		taken.first = rows->end -= count;
	else
		taken.end = rows->first += count;
	return taken;
}

/* Writes the key of each row. */
void lm_rows_keys(struct lm_rows rows, const struct lm_sql_column *column, int64_t *out);

/* The column whose values are the row numbers themselves. */
extern const struct lm_sql_column lm_position_column;

/* Of rows in the column's order, those with keys from `low` to `high`. */
struct lm_rows lm_rows_narrow(struct lm_rows rows, const struct lm_sql_column *column, int64_t low,
			      int64_t high);

/* SQLite's order, in which an absent text comes first. */
int lm_compare_texts(struct lm_span a, struct lm_span b);

/* As ORDER BY would: strings by their text. Not for mixed columns. */
bool lm_rows_sort(lm_row_vec *rows, const struct lm_relation *relation,
		  const struct lm_sql_column *column, bool is_descending);

/* Each builds its index unless that was done. */
bool lm_relation_index(const struct lm_relation *relation, struct lm_sql_column *column);
bool lm_relation_index_pair(const struct lm_relation *relation, struct lm_pair_index *index);

/* The rows with this key, from the column's index. */
struct lm_rows lm_index_find(const struct lm_relation *relation, const struct lm_sql_column *column,
			     int64_t key);

/* The same for a column of integers, if they can be had without a search. */
bool lm_relation_look_up(const struct lm_relation *relation, struct lm_sql_column *column,
			 int64_t key, struct lm_rows *ret);

#endif
