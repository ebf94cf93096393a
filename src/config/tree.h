/* tree.h - a YAML file as a tree in which every value knows where it was written.
 *
 * Aliases and "<<" are resolved, and keys that start with "_" are dropped. A node never changes
 * once built, so trees share nodes freely; all of them live in the caller's arena.
 */
#ifndef LM_CONFIG_TREE_H
#define LM_CONFIG_TREE_H

#include "base/arena.h"

enum lm_node_kind {
	LM_NODE_EMPTY,
	LM_NODE_TEXT, /* numbers and booleans too: the key decides what a scalar is */
	LM_NODE_LIST,
	LM_NODE_MAP,
};

struct lm_member {
	const char *key;    /* NULL in a list */
	const char *origin; /* "FILE:LINE" of the key or the item */
	const struct lm_node *value;
	struct lm_member *next;
};

struct lm_node {
	enum lm_node_kind kind;
	const char *text;
	struct lm_member *members; /* in the file's order */
};

/* *ret is a map, or NULL if the text holds nothing. `name` is for messages. Fails with LM_EUSAGE.
 */
int lm_tree_parse(const char *name, struct lm_span text, struct lm_arena *arena,
		  struct lm_error *err, const struct lm_node **ret);

/* Two maps merge key by key; otherwise `over` wins, unless it is empty and `under` is a map.
 * Either may be NULL. False when out of memory. */
bool lm_tree_merge(const struct lm_node *under, const struct lm_node *over, struct lm_arena *arena,
		   const struct lm_node **ret);

/* These accept NULL, and give NULL for a key that is absent or has no value. */
const struct lm_member *lm_tree_member(const struct lm_node *map, const char *key);
const struct lm_node *lm_tree_get(const struct lm_node *map, const char *key);
const char *lm_tree_text(const struct lm_node *map, const char *key);

/* The first member, or NULL. Accepts NULL. */
const struct lm_member *lm_tree_first(const struct lm_node *node);

/* Takes true, yes, on and their opposites, in any case. False if the node is none of them. */
bool lm_tree_boolean(const struct lm_node *node, bool *ret);

#endif
