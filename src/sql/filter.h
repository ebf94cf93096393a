/* filter.h - SQLite's constraints as tests on keys, and the rows that may pass them.
 *
 * A test never refuses a row that SQLite would keep. Where lm_constraint_fit() says so, it also
 * keeps no other, and SQLite need not look again.
 */
#ifndef LM_SQL_FILTER_H
#define LM_SQL_FILTER_H

#include "sql/extents.h"

/* Further constraints are left to SQLite. */
#define LM_MOST_TESTS 16

enum lm_test_kind {
	LM_TEST_RANGE,	/* the key is from `low` to `high` */
	LM_TEST_EXCEPT, /* it is outside that range, and not NULL */
	/* These hold between the row's text and the string whose lm_str is `low`. */
	LM_TEST_GLOB,
	LM_TEST_LIKE,
	LM_TEST_FROM,
	LM_TEST_BEFORE,
};

struct lm_sql_test {
	struct lm_sql_column *column;
	enum lm_test_kind kind;
	int64_t low, high;
	struct lm_pair_index *payer; /* what is charged for rows tested in vain, if anything */
};

#define LM_MATCH_SLOTS (1u << 15)

/* Which strings matched which patterns of late. Zeroed, it knows none. */
struct lm_match_memory {
	uint64_t slots[LM_MATCH_SLOTS];
};

struct lm_filter {
	struct lm_relation *relation;
	struct lm_match_memory *matches;
	size_t count, wanted_count;
	uint32_t block_size; /* starts small, because a query may want only one row */
	struct lm_sql_test tests[LM_MOST_TESTS + 1]; /* a search may add one */
	struct lm_wanted wanted[LM_MOST_TESTS + 1];
};

/* Leaves it with no tests. */
static inline void lm_filter_clear(struct lm_filter *filter)
{
	filter->count = filter->wanted_count = 0;
	filter->block_size = LM_LEAF_ROWS / 2;
}

enum lm_fit {
	LM_FIT_NONE,
	LM_FIT_LOOSE,
	LM_FIT_EXACT,
};

static inline bool lm_is_equality(int operation)
{
	return operation == SQLITE_INDEX_CONSTRAINT_EQ || operation == SQLITE_INDEX_CONSTRAINT_IS;
}

/* How well a test can stand for a constraint, one of SQLITE_INDEX_CONSTRAINT_*. `literal` is its
 * right side if that is known already, or NULL. */
enum lm_fit lm_constraint_fit(const struct lm_sql_column *column, int operation,
			      sqlite3_value *literal, const char *collation);

/* Adds a constraint that fits. `value` may be NULL for IS NULL and IS NOT NULL. These three return
 * false when out of memory. */
bool lm_filter_add(struct lm_filter *filter, struct lm_sql_column *column, int operation,
		   sqlite3_value *value);

/* Adds a test that keeps at least the rows where `a + b` compares so with the value. */
bool lm_filter_add_sum(struct lm_filter *filter, struct lm_sql_column *a,
		       const struct lm_sql_column *b, int operation, sqlite3_value *value);

/* Finds rows, in ascending order, among which are all that pass, and drops the tests that this
 * settles. An index is built once the scans that it would have saved have cost as much, so that a
 * single query builds none and a join does not stay quadratic. *ret may point into *scratch. */
bool lm_filter_candidates(struct lm_filter *filter, lm_row_vec *scratch, struct lm_rows *ret);

/* Writes those of at most LM_BLOCK_ROWS rows that pass, and counts them. Needs a test. */
uint32_t lm_filter_apply(const struct lm_filter *filter, struct lm_rows rows, uint32_t *out);

/* Takes candidates from one end until some pass, and gives those: none at the end, or when the work
 * is stopped. They may be in `block`, which has room for LM_BLOCK_ROWS. */
struct lm_rows lm_filter_next(struct lm_filter *filter, struct lm_rows *candidates, bool from_back,
			      uint32_t *block);

#endif
