/* candidates.c - the fewest rows that a filter must look at, by searching and by indexes. */
#include "sql/filter.h"

/* Reading this many rows costs less than choosing fewer. */
#define FEW_ROWS 24
/* What building an index costs, in scans of the whole relation. */
#define INDEX_COST 4
#define PAIR_INDEX_COST 24
/* Rows from a pair index must be put back in order, which only pays if they are this much fewer. */
#define PAIR_INDEX_GAIN 8

struct search {
	struct lm_relation *relation;
	struct lm_rows range; /* what the sorted columns leave */
	struct lm_rows best;
	/* The equality whose index `best` comes from, if any, and all the rows with its key. */
	struct lm_test *equality;
	struct lm_rows bucket;
};

static void drop_test(struct lm_filter *filter, struct lm_test *test)
{
	for (filter->count--; test < filter->tests + filter->count; test++)
		test[0] = test[1];
}

static struct lm_rows search_sorted_columns(struct lm_filter *filter)
{
	struct lm_rows range = { .end = filter->relation->count };
	for (size_t i = filter->count; i--;) {
		struct lm_test *test = &filter->tests[i];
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

static bool try_index(struct search *search, struct lm_test *test)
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
	lm_vec_for_each(struct lm_pair_index, index, &relation->pair_indexes)
		if (index->first == first && index->second == second)
			return index;
	struct lm_pair_index index = { .first = first, .second = second };
	return lm_vec_append(&relation->pair_indexes, index) ? lm_vec_last(&relation->pair_indexes)
							     : NULL;
}

static bool try_pair_index(struct search *search, const struct lm_test *test, lm_row_vec *scratch)
{
	if (!search->equality && test->low == test->high)
		return true; /* the column's own index will do, once it is earned */
	const struct lm_sql_column *first = search->equality ? search->equality->column : NULL;
	struct lm_pair_index *index = find_pair_index(search->relation, first, test->column);
	if (!index)
		return false;
	index->scanned += lm_rows_count(search->best);
	if (!index->rows && index->scanned <= (uint64_t)search->relation->count * PAIR_INDEX_COST)
		return true;
	if (!lm_relation_index_pair(search->relation, index))
		return false;

	struct lm_rows rows = { index->rows, search->bucket.first, search->bucket.end };
	rows = lm_rows_narrow(rows, test->column, test->low, test->high);
	if (lm_rows_count(rows) > lm_rows_count(search->best) / PAIR_INDEX_GAIN)
		return true;
	scratch->count = 0;
	for (uint32_t i = rows.first; i < rows.end; i++) {
		uint32_t row = rows.array[i];
		if (row >= search->range.first && row < search->range.end &&
		    !lm_vec_append(scratch, row))
			return false;
	}
	search->best = lm_rows_of(scratch);
	return lm_rows_sort(scratch, search->relation->strings, &lm_position_column, false);
}

static bool wants_fewer(const struct search *search, const struct lm_test *test)
{
	return test->kind == LM_TEST_RANGE && lm_rows_count(search->best) > FEW_ROWS;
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
	struct lm_test *end = filter->tests + filter->count;
	for (struct lm_test *test = filter->tests; test < end; test++)
		if (wants_fewer(&search, test) && test->low == test->high &&
		    !try_index(&search, test))
			return false;
	for (struct lm_test *test = filter->tests; test < end; test++)
		if (wants_fewer(&search, test) && test != search.equality &&
		    !try_pair_index(&search, test, scratch))
			return false;
	if (search.equality)
		drop_test(filter, search.equality);
	*ret = search.best;
	return true;
}
