#include "export/arg_tree.h"

#include "base/strings.h"

void lm_arg_tree_deinit(struct lm_arg_tree *tree)
{
	lm_vec_deinit(&tree->nodes);
	lm_map_deinit(&tree->children);
}

/* 0 when out of memory. */
static uint32_t add_child(struct lm_arg_tree *tree, uint32_t parent, struct lm_arg_node node)
{
	uint32_t child = (uint32_t)tree->nodes.count;
	if (!lm_vec_append(&tree->nodes, node))
		return 0;
	struct lm_arg_node *above = &tree->nodes.items[parent];
	if (above->last_child)
		tree->nodes.items[above->last_child].next = child;
	else
		above->first_child = child;
	above->last_child = child;
	return child;
}

static uint32_t branch(struct lm_arg_tree *tree, uint32_t parent, struct lm_span name,
		       bool is_array)
{
	uint64_t key = lm_pair(parent, is_array), hash = lm_hash_bytes(name);
	uint32_t node = lm_map_get(&tree->children, key, hash);
	if (node != LM_NONE && lm_span_equal(tree->nodes.items[node].name, name))
		return node;
	node = add_child(tree, parent, (struct lm_arg_node){ .name = name, .is_array = is_array });
	return node && lm_map_put(&tree->children, key, hash, node) ? node : 0;
}

/* Whether the text starts with "[digits]" and then ends or goes on to another step. */
static bool starts_with_index(const char *text)
{
	if (*text != '[')
		return false;
	size_t digits = strspn(text + 1, "0123456789");
	return digits && text[digits + 1] == ']' && strchr(".[", text[digits + 2]);
}

static bool insert(struct lm_arg_tree *tree, const struct lm_arg *arg)
{
	struct lm_span rest = arg->key;
	if (!lm_span_skip(&rest, "debug."))
		lm_span_skip(&rest, "args.");
	uint32_t parent = 0;
	for (unsigned depth = 1; depth < LM_ARG_TREE_DEPTH; depth++) {
		size_t size = 1;
		while (size < rest.size && rest.at[size] != '.' &&
		       !starts_with_index(rest.at + size))
			size++;
		if (size >= rest.size)
			break;
		bool is_array = rest.at[size] == '[';
		parent = branch(tree, parent, (struct lm_span){ rest.at, size }, is_array);
		if (!parent)
			return false;
		rest = lm_span_after(rest, is_array ? size : size + 1);
	}
	return add_child(tree, parent, (struct lm_arg_node){ .name = rest, .value = arg });
}

bool lm_arg_tree_build(struct lm_arg_tree *tree, const struct lm_arg_list *list)
{
	tree->nodes.count = 0;
	lm_map_deinit(&tree->children);
	if (!lm_vec_push(&tree->nodes))
		return false;
	lm_vec_for_each(const struct lm_arg, arg, &list->args)
		if (!insert(tree, arg))
			return false;
	return true;
}
