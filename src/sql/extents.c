#include "sql/extents.h"

#include <stdlib.h>

/* A node of level 0 is a leaf, and each further level joins four nodes. */
#define BRANCH_BITS 2
#define BRANCHES (1u << BRANCH_BITS)

static const struct lm_extent empty = { INT64_MAX, INT64_MIN };

static unsigned bits_of(unsigned level)
{
	return LM_LEAF_BITS + level * BRANCH_BITS;
}

static void widen(struct lm_extent *extent, struct lm_extent other)
{
	extent->low = LM_MIN(extent->low, other.low);
	extent->high = LM_MAX(extent->high, other.high);
}

static bool measure_leaves(const struct lm_relation *relation, struct lm_extents *extents)
{
	struct lm_extent *leaf = extents->nodes;
	int64_t keys[LM_BLOCK_ROWS];
	for (struct lm_rows rows = { extents->order, 0, relation->count }; lm_rows_count(rows);) {
		struct lm_rows block = lm_rows_take(&rows, LM_BLOCK_ROWS, false);
		uint32_t count = lm_rows_count(block);
		if (lm_stop_after(relation->stop, count))
			return false;
		lm_rows_keys(block, extents->column, keys);
		for (uint32_t first = 0; first < count; first += LM_LEAF_ROWS) {
			struct lm_extent extent = empty;
			for (uint32_t i = first; i < LM_MIN(first + LM_LEAF_ROWS, count); i++)
				if (keys[i] != LM_NULL_KEY)
					widen(&extent, (struct lm_extent){ keys[i], keys[i] });
			*leaf++ = extent;
		}
	}
	return true;
}

static void join_nodes(struct lm_extents *extents)
{
	const size_t *starts = extents->starts;
	for (unsigned level = 1; level <= extents->top; level++) {
		for (size_t i = 0; i < starts[level] - starts[level - 1]; i++) {
			struct lm_extent *parent = &extents->nodes[starts[level] + i / BRANCHES];
			if (i % BRANCHES == 0)
				*parent = empty;
			widen(parent, extents->nodes[starts[level - 1] + i]);
		}
	}
}

const struct lm_extents *lm_relation_extents(struct lm_relation *relation, const uint32_t *order,
					     const struct lm_sql_column *column)
{
	for (struct lm_extents *known = relation->extents; known; known = known->next)
		if (known->order == order && known->column == column)
			return known;

	struct lm_extents shape = { relation->extents, order, column };
	uint64_t last = LM_MAX(relation->count, 1) - 1;
	for (; last >> bits_of(shape.top); shape.top++)
		shape.starts[shape.top + 1] =
			shape.starts[shape.top] + (last >> bits_of(shape.top)) + 1;
	struct lm_extents *extents =
		calloc(1, sizeof(shape) + (shape.starts[shape.top] + 1) * sizeof(*shape.nodes));
	if (!extents)
		return NULL;
	*extents = shape;
	if (!measure_leaves(relation, extents)) {
		free(extents);
		return NULL;
	}
	join_nodes(extents);
	return relation->extents = extents;
}

static bool may_hold(const struct lm_wanted *wanted, size_t count, size_t node)
{
	for (size_t i = 0; i < count; i++) {
		struct lm_extent extent = wanted[i].extents->nodes[node];
		if (extent.high < wanted[i].low || extent.low > wanted[i].high)
			return false;
	}
	return true;
}

void lm_extents_skip(const struct lm_wanted *wanted, size_t count, bool from_back,
		     struct lm_rows *rows)
{
	const struct lm_extents *shape = wanted->extents;
	for (unsigned level = 0; lm_rows_count(*rows);) {
		unsigned bits = bits_of(level);
		uint64_t node = (uint64_t)(from_back ? rows->end - 1 : rows->first) >> bits;
		if (may_hold(wanted, count, shape->starts[level] + node)) {
			if (!level--)
				return;
			continue;
		}
		uint64_t edge = from_back ? node : node + 1;
		if (from_back)
			rows->end = (uint32_t)LM_MAX(edge << bits, rows->first);
		else
			rows->first = (uint32_t)LM_MIN(edge << bits, rows->end);
		level += level < shape->top && edge % BRANCHES == 0;
	}
}
