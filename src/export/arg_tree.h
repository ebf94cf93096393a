/* arg_tree.h - a slice's arguments, nested again as their keys describe.
 *
 * "debug.sizes[1].w" is the entry `w` of the second item of the array `sizes`; the leading "debug"
 * or "args" is the readers' and is left out. Meant to be reused. A zeroed struct is empty.
 */
#ifndef LM_ARG_TREE_H
#define LM_ARG_TREE_H

#include "read/arg_list.h"

/* Writers may recurse: what lies deeper than this keeps the rest of its key as its name. */
#define LM_ARG_TREE_DEPTH 24

/* Nodes refer to each other by position; 0, the root's, also means none. */
struct lm_arg_node {
	struct lm_span name;
	const struct lm_arg *value; /* NULL for a dictionary or an array */
	bool is_array;
	uint32_t first_child, last_child, next;
};

struct lm_arg_tree {
	LM_VEC(struct lm_arg_node) nodes;
	struct lm_map children; /* by parent and the hash of the name */
};

void lm_arg_tree_deinit(struct lm_arg_tree *tree);

/* The tree borrows from the list. False when out of memory. */
bool lm_arg_tree_build(struct lm_arg_tree *tree, const struct lm_arg_list *list);

#endif
