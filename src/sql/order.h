/* order.h - row numbers put in the order of a column, and searched in that order.
 *
 * Every sort here is stable, and linear where the keys are dense, as ids and strings are. The
 * functions that return bool give false when out of memory.
 */
#ifndef LM_SQL_ORDER_H
#define LM_SQL_ORDER_H

#include "sql/relation.h"

typedef LM_VEC(uint32_t) lm_row_vec;

/* Positions `first` up to `end` of an array of rows. Without an array, the rows of those numbers. */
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

/* The column whose values are the row numbers themselves. */
extern const struct lm_sql_column lm_position_column;

/* Of rows in the column's order, those with keys from `low` to `high`. */
struct lm_rows lm_rows_narrow(struct lm_rows rows, const struct lm_sql_column *column, int64_t low,
			      int64_t high);

/* As ORDER BY would: strings by their text. Not for mixed columns. */
bool lm_rows_sort(lm_row_vec *rows, const struct lm_strings *strings,
		  const struct lm_sql_column *column, bool is_descending);

/* Each builds its index unless that was done. */
bool lm_relation_index(const struct lm_relation *relation, struct lm_sql_column *column);
bool lm_relation_index_pair(const struct lm_relation *relation, struct lm_pair_index *index);

/* The rows with this key, from the column's index. */
struct lm_rows lm_index_find(const struct lm_relation *relation, const struct lm_sql_column *column,
			     int64_t key);

#endif
