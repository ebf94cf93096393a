/* tree_operators.c - operators whose rows are the nodes of a forest, in the order of their ids. */
#include <stdlib.h>

#include "base/sort.h"
#include "sql/operators.h"

struct tree_node {
	uint32_t parent;   /* its position; LM_NONE for a root, or if the parent is not there */
	uint32_t children; /* that are not yet in the order */
	uint32_t kept;	   /* the nearest of itself and its ancestors that has a value */
	int64_t number;
};

struct forest {
	const struct lm_operand_row *rows;
	struct tree_node *nodes;
	lm_row_vec order; /* children before their parents; nodes on a cycle are left out */
};

static uint32_t find_id(struct lm_sql_operand operand, int64_t id)
{
	/* Ids are most often positions. */
	if ((uint64_t)id < operand.count && operand.rows[id].id == id)
		return (uint32_t)id;
	size_t low = 0, high = operand.count;
	lm_bisect(low, high, operand.rows[middle].id < id);
	return low < operand.count && operand.rows[low].id == id ? (uint32_t)low : LM_NONE;
}

/* The order is empty if it fails. */
static struct forest forest_init(struct lm_operation *operation)
{
	struct lm_sql_operand operand = operation->operands[0];
	struct forest forest = { operand.rows,
				 calloc(operand.count + 1, sizeof(struct tree_node)) };
	operation->failed |= !forest.nodes || !lm_vec_reserve(&forest.order, operand.count + 1);
	if (operation->failed)
		return forest;
	struct tree_node *nodes = forest.nodes;
	for (size_t i = 0; i < operand.count; i++) {
		nodes[i].kept = LM_NONE;
		nodes[i].parent = find_id(operand, operand.rows[i].parent);
		if (nodes[i].parent != LM_NONE)
			nodes[nodes[i].parent].children++;
	}
	for (uint32_t i = 0; i < operand.count; i++)
		if (!nodes[i].children)
			forest.order.items[forest.order.count++] = i;
	for (size_t i = 0; i < forest.order.count; i++) {
		uint32_t parent = nodes[forest.order.items[i]].parent;
		if (parent != LM_NONE && !--nodes[parent].children)
			forest.order.items[forest.order.count++] = parent;
	}
	return forest;
}

static void forest_deinit(struct forest *forest)
{
	free(forest->nodes);
	lm_vec_deinit(&forest->order);
}

static int64_t whole_value(const struct lm_operand_row *row)
{
	return fabs(row->value) < 0x1p62 ? (int64_t)row->value : 0;
}

static void put_numbers(struct lm_operation *operation, const struct forest *forest)
{
	for (size_t i = 0; !operation->failed && i < operation->operands[0].count; i++)
		lm_operation_put(operation,
				 (const int64_t[]){ forest->rows[i].id, forest->nodes[i].number });
}

/* Each id, and the sum of the whole values of its node and all below it. */
static void sum_subtrees(struct lm_operation *operation)
{
	struct forest forest = forest_init(operation);
	lm_vec_for_each(const uint32_t, at, &forest.order) {
		struct tree_node *node = &forest.nodes[*at];
		(void)__builtin_add_overflow(node->number, whole_value(&forest.rows[*at]),
					     &node->number);
		if (node->parent != LM_NONE) {
			int64_t *above = &forest.nodes[node->parent].number;
			(void)__builtin_add_overflow(*above, node->number, above);
		}
	}
	put_numbers(operation, &forest);
	forest_deinit(&forest);
}

/* Each id, and a hash of the whole values from its root down to it, which is never 0. */
static void hash_paths(struct lm_operation *operation)
{
	struct forest forest = forest_init(operation);
	for (size_t i = forest.order.count; i--;) {
		uint32_t at = forest.order.items[i];
		struct tree_node *node = &forest.nodes[at];
		uint64_t hash =
			node->parent == LM_NONE ? 0 : (uint64_t)forest.nodes[node->parent].number;
		hash = (hash ^ hash >> 31) * 0x9e3779b97f4a7c15u +
		       (uint64_t)whole_value(&forest.rows[at]);
		hash = (hash ^ hash >> 29) * 0xd6e8feb86659fd93u;
		node->number = (int64_t)((hash ^ hash >> 32) >> 1 | 1);
	}
	put_numbers(operation, &forest);
	forest_deinit(&forest);
}

/* Each id, and that of its root. */
static void find_roots(struct lm_operation *operation)
{
	struct forest forest = forest_init(operation);
	for (size_t i = forest.order.count; i--;) {
		uint32_t at = forest.order.items[i], parent = forest.nodes[at].parent;
		forest.nodes[at].number =
			parent == LM_NONE ? forest.rows[at].id : forest.nodes[parent].number;
	}
	put_numbers(operation, &forest);
	forest_deinit(&forest);
}

/* The id of each node that has a value, and that of its nearest such ancestor. */
static void prune(struct lm_operation *operation)
{
	struct forest forest = forest_init(operation);
	for (size_t i = forest.order.count; i--;) {
		uint32_t at = forest.order.items[i];
		struct tree_node *node = &forest.nodes[at];
		uint32_t above =
			node->parent == LM_NONE ? LM_NONE : forest.nodes[node->parent].kept;
		node->kept = isnan(forest.rows[at].value) ? above : at;
		int64_t parent = above == LM_NONE ? LM_NULL_I64 : forest.rows[above].id;
		if (node->kept == at)
			lm_operation_put(operation,
					 (const int64_t[]){ forest.rows[at].id, parent });
	}
	forest_deinit(&forest);
}

const struct lm_operator lm_tree_operators[] = {
	{ "sum_subtrees", sum_subtrees, "ii", 1, .keeps_dur = true },
	{ "hash_paths", hash_paths, "ii", 1, .keeps_dur = true },
	{ "find_roots", find_roots, "ii", 1, .keeps_dur = true },
	{ "prune", prune, "ii", 1, .keeps_dur = true },
	{ 0 },
};
