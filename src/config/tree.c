#include "config/tree.h"

#include <strings.h>

const struct lm_member *lm_tree_first(const struct lm_node *node)
{
	return node ? node->members : NULL;
}

const struct lm_member *lm_tree_member(const struct lm_node *map, const char *key)
{
	for (const struct lm_member *at = lm_tree_first(map); at; at = at->next)
		if (at->key && strcmp(at->key, key) == 0)
			return at->value->kind == LM_NODE_EMPTY ? NULL : at;
	return NULL;
}

const struct lm_node *lm_tree_get(const struct lm_node *map, const char *key)
{
	const struct lm_member *member = lm_tree_member(map, key);
	return member ? member->value : NULL;
}

const char *lm_tree_text(const struct lm_node *map, const char *key)
{
	const struct lm_node *node = lm_tree_get(map, key);
	return node ? node->text : NULL;
}

bool lm_tree_boolean(const struct lm_node *node, bool *ret)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };
	for (size_t i = 0; node->text && i < LM_COUNT(words); i++) {
		if (strcasecmp(node->text, words[i]) == 0) {
			*ret = i % 2;
			return true;
		}
	}
	return false;
}

static bool lay_members(struct lm_node *map, const struct lm_node *over, struct lm_arena *arena)
{
	for (const struct lm_member *member = over->members; member; member = member->next) {
		struct lm_member **slot = &map->members;
		while (*slot && strcmp((*slot)->key, member->key) != 0)
			slot = &(*slot)->next;
		if (!*slot && !(*slot = lm_arena_alloc(arena, sizeof(**slot))))
			return false;
		(*slot)->key = member->key;
		(*slot)->origin = member->origin;
		if (!lm_tree_merge((*slot)->value, member->value, arena, &(*slot)->value))
			return false;
	}
	return true;
}

bool lm_tree_merge(const struct lm_node *under, const struct lm_node *over, struct lm_arena *arena,
		   const struct lm_node **ret)
{
	bool is_on_map = under && under->kind == LM_NODE_MAP;
	if (!over || (is_on_map && over->kind == LM_NODE_EMPTY)) {
		*ret = under;
		return true;
	}
	if (!is_on_map || over->kind != LM_NODE_MAP) {
		*ret = over;
		return true;
	}
	struct lm_node *map = lm_arena_alloc(arena, sizeof(*map));
	if (!map || !lay_members(map, under, arena) || !lay_members(map, over, arena))
		return false;
	map->kind = LM_NODE_MAP;
	*ret = map;
	return true;
}
