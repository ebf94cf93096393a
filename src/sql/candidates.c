/* candidates.c - the fewest rows that a filter must look at, by searching and by indexes. */
#include <stdlib.h>

#include "sql/filter.h"

/* Reading this many rows costs less than choosing fewer. */
#define FEW_ROWS 24
/* What building an index costs, in scans of the whole relation. */
#define INDEX_COST 4
#define EXTENTS_COST 1
#define PAIR_INDEX_COST 24
/* No index would save a search from testing about this many rows in vain. */
#define FAIR_WASTE 48
/* Rows from a pair index must be put back in order, which only pays if they are this much fewer. */
#define PAIR_INDEX_GAIN 8

struct search {
	struct lm_relation *relation;
	struct lm_rows range; /* what the sorted columns leave */
	struct lm_rows best;
	/* The equality whose index `best` comes from, if any, and all the rows with its key. */
	struct lm_sql_test *equality;
	struct lm_rows bucket;
};

static void drop_test(struct lm_filter *filter, struct lm_sql_test *test)
{
	for (filter->count--; test < filter->tests + filter->count; test++)
		test[0] = test[1];
}

static struct lm_rows search_sorted_columns(struct lm_filter *filter)
{
	struct lm_rows range = { .end = filter->relation->count };
	for (size_t i = filter->count; i--;) {
		struct lm_sql_test *test = &filter->tests[i];
		if (test->kind != LM_TEST_RANGE)
			continue;
		if (test->low > test->high)
			return (struct lm_rows){ 0 };
		if (test->column->is_sorted) {
			range = lm_rows_narrow(range, test->column, test->low, test->high);
			drop_test(filter, test);
		}
	}
	return range;
}

static bool try_index(struct search *search, struct lm_sql_test *test)
{
	struct lm_sql_column *column = test->column;
	if (!column->index.rows &&
	    column->scanned <= (uint64_t)search->relation->count * INDEX_COST)
		return true;
	if (!lm_relation_index(search->relation, column))
		return false;
	struct lm_rows bucket = lm_index_find(search->relation, column, test->low), rows = bucket;
	if (lm_rows_count(search->range) < search->relation->count)
		rows = lm_rows_narrow(bucket, &lm_position_column, search->range.first,
				      (int64_t)search->range.end - 1);
	if (lm_rows_count(rows) <= lm_rows_count(search->best)) {
		search->best = rows;
		search->equality = test;
		search->bucket = bucket;
	}
	return true;
}

static struct lm_pair_index *find_pair_index(struct lm_relation *relation,
					     const struct lm_sql_column *first,
					     const struct lm_sql_column *second)
{
	struct lm_pair_index *index = relation->pair_indexes;
	while (index && (index->first != first || index->second != second))
		index = index->next;
	if (!index && (index = malloc(sizeof(*index)))) {
		*index = (struct lm_pair_index){ relation->pair_indexes, first, second };
		relation->pair_indexes = index;
	}
	return index;
}

static bool has_earned(const struct search *search, const struct lm_sql_test *test, uint64_t scans)
{
	return test->payer && test->payer->wasted > search->relation->count * scans;
}

/* Names the test's payer, and builds that if it is earned. */
static bool open_account(struct search *search, const struct lm_sql_column *equal,
			 struct lm_sql_test *test)
{
	struct lm_pair_index *index = find_pair_index(search->relation, equal, test->column);
	if (!(test->payer = index))
		return false;
	if (!has_earned(search, test, EXTENTS_COST) ||
	    index->wasted > (uint64_t)search->relation->count * EXTENTS_COST + FAIR_WASTE)
		index->wasted -= LM_MIN(index->wasted, FAIR_WASTE);
	index->changes +=
		index->changes < 2 && (index->low != test->low || index->high != test->high);
	index->low = test->low;
	index->high = test->high;
	return !has_earned(search, test, PAIR_INDEX_COST) ||
	       lm_relation_index_pair(search->relation, index);
}

static bool want(struct lm_filter *filter, const uint32_t *order, const struct lm_sql_test *test)
{
	if (test->kind != LM_TEST_RANGE || test->low == LM_NULL_KEY)
		return true;
	const struct lm_extents *extents =
		lm_relation_extents(filter->relation, order, test->column);
	filter->wanted[filter->wanted_count++] =
		(struct lm_wanted){ extents, test->low, test->high };
	return extents;
}

/* The pair index that leaves the fewest rows, if any is built. A range that moves from one search
 * to the next is mostly one side of an interval, and then extents drop nearly all that it leaves.
 */
static struct lm_rows narrowest_pair(const struct search *search, const struct lm_filter *filter)
{
	struct lm_rows best = { 0 };
	uint32_t least = UINT32_MAX;
	for (const struct lm_sql_test *test = filter->tests; test < filter->tests + filter->count;
	     test++) {
		if (!test->payer || !test->payer->rows)
			continue;
		struct lm_rows rows = { test->payer->rows, search->bucket.first,
					search->bucket.end };
		rows = lm_rows_narrow(rows, test->column, test->low, test->high);
		uint32_t work = lm_rows_count(rows);
		if (test->payer->changes > 1 && test->low != test->high)
			work = LM_MIN(work, LM_BLOCK_ROWS + work / LM_BLOCK_ROWS);
		if (work < least) {
			least = work;
			best = rows;
		}
	}
	return best;
}

/* Tests the rows of a pair index. Unless too many pass, they become the best, and no test is left.
 */
static bool gather(struct search *search, struct lm_filter *filter, struct lm_rows rows,
		   lm_row_vec *scratch)
{
	struct lm_relation *relation = search->relation;
	struct lm_filter inner = *filter;
	if (lm_rows_count(search->range) < relation->count) {
		relation->position.storage = LM_STORAGE_POSITION;
		inner.tests[inner.count++] =
			(struct lm_sql_test){ &relation->position, LM_TEST_RANGE,
					      search->range.first, (int64_t)search->range.end - 1 };
	}
	for (struct lm_sql_test *test = inner.tests; test < inner.tests + inner.count; test++) {
		test->payer = NULL;
		if (lm_rows_count(rows) > FEW_ROWS && !want(&inner, rows.array, test))
			return false;
	}

	scratch->count = 0;
	for (struct lm_rows passed; scratch->count <= lm_rows_count(search->best) / PAIR_INDEX_GAIN;
	     scratch->count += passed.end) {
		if (!lm_vec_reserve(scratch, scratch->count + LM_BLOCK_ROWS))
			return false;
		passed = lm_filter_next(&inner, &rows, false, scratch->items + scratch->count);
		if (!passed.end) {
			filter->count = 0;
			search->best = lm_rows_of(scratch);
			return !lm_rows_count(rows) &&
			       lm_rows_sort(scratch, relation, &lm_position_column, false);
		}
	}
	return true;
}

static bool wants_fewer(const struct search *search, const struct lm_sql_test *test)
{
	return test->kind == LM_TEST_RANGE && lm_rows_count(search->best) > FEW_ROWS;
}

static bool search_ranges(struct search *search, struct lm_filter *filter, lm_row_vec *scratch)
{
	const struct lm_sql_column *equal = search->equality ? search->equality->column : NULL;
	if (equal)
		drop_test(filter, search->equality);
	/* For a first equality, the column's own index will do once it is earned. */
	for (struct lm_sql_test *test = filter->tests; test < filter->tests + filter->count; test++)
		if (wants_fewer(search, test) && (equal || test->low != test->high) &&
		    !open_account(search, equal, test))
			return false;
	struct lm_rows rows = narrowest_pair(search, filter);
	if (rows.array && !gather(search, filter, rows, scratch))
		return false;
	for (struct lm_sql_test *test = filter->tests; test < filter->tests + filter->count; test++)
		if (has_earned(search, test, EXTENTS_COST) &&
		    !want(filter, search->best.array, test))
			return false;
	return true;
}

bool lm_filter_candidates(struct lm_filter *filter, lm_row_vec *scratch, struct lm_rows *ret)
{
	struct lm_rows range = search_sorted_columns(filter);
	*ret = range;
	if (!filter->count)
		return true;

	struct search search = {
		.relation = filter->relation,
		.range = range,
		.best = range,
		.bucket = { .end = filter->relation->count },
	};
	struct lm_sql_test *end = filter->tests + filter->count;
	for (struct lm_sql_test *test = filter->tests; test < end; test++)
		if (wants_fewer(&search, test) && test->low == test->high &&
		    !try_index(&search, test))
			return false;
	if (!search_ranges(&search, filter, scratch))
		return false;
	*ret = search.best;
	return true;
}
