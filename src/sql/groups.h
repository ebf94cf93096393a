/* groups.h - a relation's rows that agree on some columns, made one, in a pass over its arrays. */
#ifndef LM_SQL_GROUPS_H
#define LM_SQL_GROUPS_H

#include "sql/filter.h"

/* As SQLite's functions of these names. All but COUNT need a column of numbers. */
enum lm_aggregate_kind {
	LM_AGGREGATE_COUNT,
	LM_AGGREGATE_SUM,
	LM_AGGREGATE_TOTAL,
	LM_AGGREGATE_MIN,
	LM_AGGREGATE_MAX,
};

#define LM_MOST_KEYS 12
#define LM_MOST_AGGREGATES 24
#define LM_AGGREGATE_NAME "(aggregate %zu)"

struct lm_grouping {
	struct lm_filter filter;			/* has the relation */
	const struct lm_sql_column *keys[LM_MOST_KEYS]; /* not mixed */
	struct lm_aggregate {
		enum lm_aggregate_kind kind;
		const struct lm_sql_column *column;
	} aggregates[LM_MOST_AGGREGATES];
	size_t key_count, aggregate_count;
};

/* Fills the empty *out with a row per group of the rows that pass the filter, in the order of their
 * first rows: the keys under their own names, then the aggregates. False where SQLite must do the
 * work: for a sum that overflows or is no number, too many groups to gain from it, or no memory. */
bool lm_groups_make(struct lm_grouping *grouping, struct lm_relation *out);

#endif
