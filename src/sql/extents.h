/* extents.h - the interval index: the lowest and highest key in each stretch of an order of rows.
 *
 * Stretches nest, so a search passes over all rows that end too early, or too late, in a few
 * steps. Beside a binary search for the start, that finds overlapping and contained spans at a
 * cost that follows their number, however they nest and whatever their lengths.
 */
#ifndef LM_SQL_EXTENTS_H
#define LM_SQL_EXTENTS_H

#include "sql/order.h"

#define LM_LEAF_BITS 3
#define LM_LEAF_ROWS (1u << LM_LEAF_BITS)

/* Of `column`, with all rows in `order` (NULL for their own). Built unless that was done; NULL when
 * out of memory. */
const struct lm_extents *lm_relation_extents(struct lm_relation *relation, const uint32_t *order,
					     const struct lm_sql_column *column);

/* Keys from `low` to `high`, NULL not among them. */
struct lm_wanted {
	const struct lm_extents *extents;
	int64_t low, high;
};

/* Drops rows from one end, up to the first leaf that may have all that is wanted. The extents must
 * be of the rows' own array. */
void lm_extents_skip(const struct lm_wanted *wanted, size_t count, bool from_back,
		     struct lm_rows *rows);

#endif
