#include "sql/order.h"

#include <stdlib.h>

#include "base/sort.h"

/* Counting pays while there are no more possible keys than this many a row, and a few. */
#define DENSE_KEYS_PER_ROW 4
#define DENSE_KEYS_ANYWAY 256

#define NEAR_ROWS 32

const struct lm_sql_column lm_position_column = { .storage = LM_STORAGE_POSITION,
						  .is_sorted = true };

__attribute__((always_inline)) static inline void read_keys(struct lm_rows rows, const void *values,
							    enum lm_storage storage, int64_t *out)
{
	const struct lm_sql_column column = { .storage = storage, .values = values };
	if (rows.array)
		for (size_t i = rows.first; i < rows.end; i++)
			*out++ = lm_key(&column, rows.array[i]);
	else
		for (uint32_t row = rows.first; row < rows.end; row++)
			*out++ = lm_key(&column, row);
}

/* The common storages get loops of their own. */
void lm_rows_keys(struct lm_rows rows, const struct lm_sql_column *column, int64_t *out)
{
	switch (column->storage) {
	case LM_STORAGE_I64:
		read_keys(rows, column->values, LM_STORAGE_I64, out);
		break;
	case LM_STORAGE_ID:
		read_keys(rows, column->values, LM_STORAGE_ID, out);
		break;
	case LM_STORAGE_STR:
		read_keys(rows, column->values, LM_STORAGE_STR, out);
		break;
	default:
		for (uint32_t i = rows.first; i < rows.end; i++)
			*out++ = lm_key(column, lm_rows_at(rows, i));
	}
}

/* The first position whose key is above `key`. */
static uint32_t upper_bound(struct lm_rows rows, const struct lm_sql_column *column, int64_t key)
{
	if (column->storage == LM_STORAGE_POSITION && !rows.array)
		return key < rows.first	 ? rows.first
		       : key >= rows.end ? rows.end
					 : (uint32_t)key + 1;
	while (rows.first < rows.end) {
		uint32_t middle = rows.first + lm_rows_count(rows) / 2;
		if (lm_key(column, lm_rows_at(rows, middle)) <= key)
			rows.first = middle + 1;
		else
			rows.end = middle;
	}
	return rows.first;
}

struct lm_rows lm_rows_narrow(struct lm_rows rows, const struct lm_sql_column *column, int64_t low,
			      int64_t high)
{
	if (low != LM_NULL_KEY)
		rows.first = upper_bound(rows, column, low - 1);
	if (high == INT64_MAX)
		return rows;
	/* The end is often near, and a search of everything would miss the cache at each step. */
	uint32_t near = rows.first + NEAR_ROWS;
	if (near < rows.end && lm_key(column, lm_rows_at(rows, near)) > high)
		rows.end = near;
	rows.end = upper_bound(rows, column, high);
	return rows;
}

static void measure_keys(const struct lm_sql_column *column, struct lm_rows rows,
			 struct lm_index *index)
{
	int64_t keys[LM_BLOCK_ROWS], lowest = INT64_MAX, highest = LM_NULL_KEY;
	while (lm_rows_count(rows)) {
		struct lm_rows block = lm_rows_take(&rows, LM_BLOCK_ROWS, false);
		lm_rows_keys(block, column, keys);
		for (uint32_t i = 0; i < lm_rows_count(block); i++) {
			lowest = LM_MIN(lowest, keys[i] == LM_NULL_KEY ? INT64_MAX : keys[i]);
			highest = LM_MAX(highest, keys[i]);
		}
	}
	index->lowest = highest == LM_NULL_KEY ? 0 : lowest;
	index->highest = highest == LM_NULL_KEY ? 0 : highest;
}

static size_t bucket_of(const struct lm_index *index, int64_t key)
{
	return key == LM_NULL_KEY ? 0 : (size_t)(key - index->lowest) + 1;
}

/* Adds one to the count of each row's bucket. Given `out`, the counts are where rows go there. */
static bool scatter(struct lm_stop *stop, const struct lm_sql_column *column, struct lm_rows rows,
		    bool is_descending, struct lm_index index, uint32_t *counts, uint32_t *out)
{
	size_t last = bucket_of(&index, index.highest);
	int64_t keys[LM_BLOCK_ROWS];
	while (lm_rows_count(rows)) {
		struct lm_rows block = lm_rows_take(&rows, LM_BLOCK_ROWS, false);
		if (lm_stop_after(stop, lm_rows_count(block)))
			return false;
		lm_rows_keys(block, column, keys);
		for (uint32_t i = 0; i < lm_rows_count(block); i++) {
			size_t bucket = bucket_of(&index, keys[i]);
			uint32_t place = counts[is_descending ? last - bucket : bucket]++;
			if (out)
				out[place] = lm_rows_at(block, block.first + i);
		}
	}
	return true;
}

static bool sort_by_counting(struct lm_stop *stop, const struct lm_sql_column *column,
			     struct lm_rows rows, bool is_descending, struct lm_index *index)
{
	size_t size = bucket_of(index, index->highest) + 3;
	uint32_t *starts = calloc(size, sizeof(*starts));
	if (!starts)
		return false;
	/* Counted two places on, so that placing the rows leaves each start where it belongs. */
	bool ok = scatter(stop, column, rows, is_descending, *index, starts + 2, NULL);
	for (size_t bucket = 2; bucket < size; bucket++)
		starts[bucket] += starts[bucket - 1];
	index->starts = starts;
	return ok && scatter(stop, column, rows, is_descending, *index, starts + 1, index->rows);
}

static bool sort_by_merging(const struct lm_sql_column *column, struct lm_rows rows,
			    bool is_descending, uint32_t *out)
{
	size_t count = lm_rows_count(rows);
	LM_VEC(struct lm_keyed) keyed = { 0 };
	if (!lm_vec_reserve(&keyed, count))
		return false;
	for (size_t i = 0; i < count; i++) {
		uint32_t row = lm_rows_at(rows, rows.first + (uint32_t)i);
		int64_t key = lm_key(column, row);
		keyed.items[i] = (struct lm_keyed){ is_descending ? ~key : key, row };
	}
	bool ok = lm_sort_keyed(keyed.items, count);
	for (size_t i = 0; i < count; i++)
		out[i] = (uint32_t)keyed.items[i].value;
	lm_vec_deinit(&keyed);
	return ok;
}

static bool are_dense(int64_t lowest, int64_t highest, size_t count)
{
	return (uint64_t)highest - (uint64_t)lowest <=
	       count * DENSE_KEYS_PER_ROW + DENSE_KEYS_ANYWAY;
}

/* Sets *ret only on success. */
static bool sort_by_key(const struct lm_relation *relation, const struct lm_sql_column *column,
			struct lm_rows rows, bool is_descending, struct lm_index *ret)
{
	size_t count = lm_rows_count(rows);
	if (lm_stop_after(relation->stop, count))
		return false;
	struct lm_index index = { .rows = calloc(count + 1, sizeof(*index.rows)) };
	if (!index.rows)
		return false;
	measure_keys(column, rows, &index);
	bool is_dense = are_dense(index.lowest, index.highest, count);
	if (is_dense ? !sort_by_counting(relation->stop, column, rows, is_descending, &index)
		     : !sort_by_merging(column, rows, is_descending, index.rows)) {
		free(index.rows);
		free(index.starts);
		return false;
	}
	*ret = index;
	return true;
}

/* The rows that share one string. */
struct run {
	struct lm_span text;
	uint32_t first, count;
};

int lm_compare_texts(struct lm_span a, struct lm_span b)
{
	if (!a.at || !b.at)
		return !b.at - !a.at;
	int order = memcmp(a.at, b.at, LM_MIN(a.size, b.size));
	return order ? order : (a.size > b.size) - (a.size < b.size);
}

static int compare_runs(const void *a, const void *b)
{
	return lm_compare_texts(((const struct run *)a)->text, ((const struct run *)b)->text);
}

/* Each distinct string is compared as one, however many rows have it. */
static bool sort_runs_by_text(const uint32_t *grouped, const struct lm_strings *strings,
			      const lm_str *ids, bool is_descending, lm_row_vec *out)
{
	LM_VEC(struct run) runs = { 0 };
	for (uint32_t first = 0, end = 0; first < out->count; first = end) {
		lm_str id = ids[grouped[first]];
		while (end < out->count && ids[grouped[end]] == id)
			end++;
		if (!lm_vec_append(&runs,
				   (struct run){ lm_str_span(strings, id), first, end - first })) {
			lm_vec_deinit(&runs);
			return false;
		}
	}
	if (runs.items)
		qsort(runs.items, runs.count, sizeof(*runs.items), compare_runs);
	uint32_t *next = out->items;
	for (size_t i = 0; i < runs.count; i++) {
		const struct run *run = &runs.items[is_descending ? runs.count - 1 - i : i];
		next = mempcpy(next, grouped + run->first, run->count * sizeof(*next));
	}
	lm_vec_deinit(&runs);
	return true;
}

bool lm_rows_sort(lm_row_vec *rows, const struct lm_relation *relation,
		  const struct lm_sql_column *column, bool is_descending)
{
	struct lm_index index;
	if (rows->count < 2)
		return true;
	if (!sort_by_key(relation, column, lm_rows_of(rows), is_descending, &index))
		return false;
	bool ok = true;
	if (column->storage == LM_STORAGE_STR)
		ok = sort_runs_by_text(index.rows, relation->strings, column->values, is_descending,
				       rows);
	else
		memcpy(rows->items, index.rows, rows->count * sizeof(*rows->items));
	free(index.rows);
	free(index.starts);
	return ok;
}

bool lm_relation_index(const struct lm_relation *relation, struct lm_sql_column *column)
{
	struct lm_rows all = { .end = relation->count };
	return column->index.rows || sort_by_key(relation, column, all, false, &column->index);
}

bool lm_relation_index_pair(const struct lm_relation *relation, struct lm_pair_index *index)
{
	const struct lm_sql_column *passes[] = { index->second, index->first };
	uint32_t *rows = NULL;
	if (index->rows)
		return true;
	for (size_t i = 0; i < LM_COUNT(passes) && passes[i]; i++) {
		struct lm_index sorted = { 0 };
		bool ok = sort_by_key(relation, passes[i],
				      (struct lm_rows){ rows, 0, relation->count }, false, &sorted);
		free(rows);
		free(sorted.starts);
		if (!ok)
			return false;
		rows = sorted.rows;
	}
	index->rows = rows;
	return true;
}

struct lm_rows lm_index_find(const struct lm_relation *relation, const struct lm_sql_column *column,
			     int64_t key)
{
	const struct lm_index *index = &column->index;
	struct lm_rows rows = { index->rows, 0, relation->count };
	if (!index->starts)
		return lm_rows_narrow(rows, column, key, key);
	if (key != LM_NULL_KEY && (key < index->lowest || key > index->highest))
		return (struct lm_rows){ index->rows, 0, 0 };
	size_t bucket = bucket_of(index, key);
	return (struct lm_rows){ index->rows, index->starts[bucket], index->starts[bucket + 1] };
}

bool lm_relation_look_up(const struct lm_relation *relation, struct lm_sql_column *column,
			 int64_t key, struct lm_rows *ret)
{
	if (column->storage == LM_STORAGE_POSITION) {
		*ret = (struct lm_rows){ NULL, (uint32_t)key,
					 (uint32_t)key + ((uint64_t)key < relation->count) };
		return true;
	}
	/* Searches of a sorted column earn its index too. Failing to build it loses only time. */
	if (column->is_sorted && !column->index.rows &&
	    (column->scanned += NEAR_ROWS) > relation->count && relation->count &&
	    are_dense(lm_key(column, 0), lm_key(column, relation->count - 1), relation->count))
		lm_relation_index(relation, column);
	if (!column->index.starts || key == LM_NULL_KEY)
		return false;
	*ret = lm_index_find(relation, column, key);
	return true;
}
