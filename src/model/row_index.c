#include "model/row_index.h"

#include <stdlib.h>

#include "base/sort.h"
#include "wire/span.h"

/* Rows that are left out go to a group past the last, which saves a branch. */
LM_ALWAYS_INLINE uint32_t group_of(struct lm_row_keys keys, uint32_t row)
{
	uint32_t id = keys.ids ? keys.ids[row] : (uint32_t)keys.cpus[row];
	return LM_MIN(keys.group_of_id ? keys.group_of_id[id] : id, keys.group_count);
}

bool lm_row_index_init(struct lm_row_index *index, const int64_t *ts, uint32_t count,
		       struct lm_row_keys keys)
{
	*index = (struct lm_row_index){ .ts = ts };
	uint32_t *starts = index->starts = calloc((size_t)keys.group_count + 2, sizeof(*starts));
	uint32_t *ends = index->hints = malloc(((size_t)keys.group_count + 1) * sizeof(*ends));
	if (!starts || !ends)
		return false;
	for (uint32_t row = 0; row < count; row++)
		starts[group_of(keys, row) + 1]++;
	for (uint32_t group = 0; group < keys.group_count; group++)
		starts[group + 1] += starts[group];
	uint32_t *rows = index->rows =
		malloc(((size_t)starts[keys.group_count] + 1) * sizeof(*rows));
	if (!rows)
		return false;
	memcpy(ends, starts, ((size_t)keys.group_count + 1) * sizeof(*ends));
	for (uint32_t row = 0; row < count; row++) {
		uint32_t group = group_of(keys, row);
		rows[ends[group]] = row;
		ends[group] += group < keys.group_count;
	}
	index->group_count = keys.group_count;
	return true;
}

void lm_row_index_deinit(struct lm_row_index *index)
{
	free(index->rows);
	free(index->starts);
	free(index->hints);
	*index = (struct lm_row_index){ 0 };
}

struct lm_row_cursor lm_row_index_seek(const struct lm_row_index *index, uint32_t group, int64_t ts)
{
	static const uint32_t none;
	if (group >= index->group_count)
		return (struct lm_row_cursor){ &none, &none, &none };
	const uint32_t *rows = index->rows;
	size_t first = index->starts[group], end = index->starts[group + 1];

	/* Strides that double bracket the answer in [low, high]; halving then finds it. */
	size_t low = index->hints[group], high = low;
	for (size_t stride = 1; high < end && index->ts[rows[high]] <= ts; stride *= 2) {
		low = high + 1;
		high = LM_MIN(high + stride, end);
	}
	for (size_t stride = 1; low > first && index->ts[rows[low - 1]] > ts; stride *= 2) {
		high = low - 1;
		low -= LM_MIN(stride, low - first);
	}
	lm_bisect(low, high, index->ts[rows[middle]] <= ts);
	index->hints[group] = (uint32_t)low;
	return (struct lm_row_cursor){ rows + first, rows + low, rows + end };
}
