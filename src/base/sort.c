#include "base/sort.h"

#include <string.h>

#include "base/block.h"

/* Pending runs at least double in length towards the bottom of the stack. */
#define MOST_PENDING 66

int lm_order_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The end of the ordered run that starts at `from`, lengthened by insertion if it is short. */
static size_t take_run(struct lm_keyed *items, size_t from, size_t count)
{
	size_t end = from + 1;
	for (; end < count; end++) {
		struct lm_keyed item = items[end];
		if (items[end - 1].key <= item.key)
			continue;
		if (end - from >= 16)
			break;
		size_t at = end;
		for (; at > from && items[at - 1].key > item.key; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
	return end;
}

static void merge(struct lm_keyed *left, struct lm_keyed *right, const struct lm_keyed *end,
		  struct lm_keyed *scratch)
{
	/* What already precedes the whole right run stays where it is. */
	for (size_t size = (size_t)(right - left); size;) {
		size_t half = size / 2;
		if (left[half].key <= right->key) {
			left += half + 1;
			size -= half + 1;
		} else {
			size = half;
		}
	}
	const struct lm_keyed *scratch_end = scratch + (right - left);
	memcpy(scratch, left, (size_t)(right - left) * sizeof(*left));
	while (scratch < scratch_end && right < end)
		*left++ = right->key < scratch->key ? *right++ : *scratch++;
	memcpy(left, scratch, (size_t)(scratch_end - scratch) * sizeof(*left));
}

bool lm_sort_keyed(struct lm_keyed *items, size_t count)
{
	size_t ordered = 1;
	while (ordered < count && items[ordered - 1].key <= items[ordered].key)
		ordered++;
	if (ordered >= count)
		return true;
	struct lm_keyed *scratch = lm_block_grow(NULL, 0, count * sizeof(*items));
	if (!scratch)
		return false;

	size_t starts[MOST_PENDING], pending = 0;
	for (size_t end = 0; end < count;) {
		starts[pending++] = end;
		end = take_run(items, end, count);
		for (; pending > 1; pending--) {
			size_t left = starts[pending - 2], right = starts[pending - 1];
			if (end < count && right - left > 2 * (end - right))
				break;
			merge(items + left, items + right, items + end, scratch);
		}
	}
	lm_block_free(scratch, count * sizeof(*items));
	return true;
}

size_t lm_lower_bound(const int64_t *values, size_t count, int64_t value)
{
	size_t low = 0;
	lm_bisect(low, count, values[middle] < value);
	return low;
}

int64_t lm_select(int64_t *values, size_t count, size_t rank)
{
	/* Pivots are scattered, so that no pattern in a trace makes this quadratic. */
	for (uint64_t seed = 1; count > 1; seed = seed * 6364136223846793005u + 1) {
		int64_t pivot = values[(seed >> 24) % count];
		size_t less = 0, more = count;
		for (size_t i = 0; i < more;) {
			int64_t value = values[i];
			size_t to = value < pivot ? less++ : value > pivot ? --more : i;
			values[i] = values[to];
			values[to] = value;
			i += value <= pivot;
		}
		if (rank >= less && rank < more)
			return pivot;
		count = rank < less ? less : count - more;
		values += rank < less ? 0 : more;
		rank -= rank < less ? 0 : more;
	}
	return *values;
}
