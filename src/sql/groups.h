/* groups.h - a relation's aggregates by one column, worked out in one pass over its arrays. */
#ifndef LM_SQL_GROUPS_H
#define LM_SQL_GROUPS_H

#include "sql/relation.h"

enum lm_aggregate_kind {
	LM_AGGREGATE_COUNT,
	LM_AGGREGATE_SUM,
	LM_AGGREGATE_MIN,
	LM_AGGREGATE_MAX,
	LM_AGGREGATE_AVG,
	LM_AGGREGATE_KINDS,
};

#define LM_MOST_AGGREGATES 16

struct lm_grouping {
	const struct lm_relation *relation;
	const struct lm_sql_column *key;
	struct lm_aggregate {
		enum lm_aggregate_kind kind;
		const struct lm_sql_column *column;
	} aggregates[LM_MOST_AGGREGATES];
	size_t count;
};

/* Fills the empty *out with a row per group: the key under its own name, then the aggregates as
 * _0, _1 and so on, each as SQLite would give it. False where SQLite must do the work: for columns
 * of other types, a sum that overflows, too many groups to gain from it, or a lack of memory. */
bool lm_groups_make(const struct lm_grouping *grouping, struct lm_relation *out);

#endif
