#include "read/arg_list.h"

#include "base/strings.h"

/* Up to here a search of the list beats hashing. */
#define SHORT_LIST 24

void lm_arg_list_deinit(struct lm_arg_list *list)
{
	lm_vec_deinit(&list->args);
	lm_arena_deinit(&list->text);
	lm_map_deinit(&list->by_key);
	list->failed = false;
}

void lm_arg_list_clear(struct lm_arg_list *list)
{
	list->args.count = 0;
	lm_arena_reset(&list->text);
	if (list->by_key.count)
		lm_map_deinit(&list->by_key);
	list->failed = false;
}

/* Keys with equal hashes are told apart by the map key's second half, which counts up. Returns
 * the key's position, or LM_NONE with *probe at the first free count. */
static uint32_t find_hashed(const struct lm_arg_list *list, struct lm_span key, uint64_t *probe)
{
	uint64_t hash = lm_hash_bytes(key);
	for (*probe = 0;; ++*probe) {
		uint32_t at = lm_map_get(&list->by_key, hash, *probe);
		if (at == LM_NONE || lm_span_equal(list->args.items[at].key, key))
			return at;
	}
}

static struct lm_arg *find(const struct lm_arg_list *list, struct lm_span key)
{
	for (size_t i = 0; i < list->args.count && i < SHORT_LIST; i++)
		if (lm_span_equal(list->args.items[i].key, key))
			return &list->args.items[i];
	uint64_t probe;
	uint32_t at = list->by_key.count ? find_hashed(list, key, &probe) : LM_NONE;
	return at == LM_NONE ? NULL : &list->args.items[at];
}

const struct lm_arg *lm_arg_find(const struct lm_arg_list *list, struct lm_span key)
{
	return find(list, key);
}

static struct lm_arg *add(struct lm_arg_list *list, struct lm_span key)
{
	key.at = lm_arena_copy(&list->text, key);
	if (!key.at || !lm_vec_reserve(&list->args, list->args.count + 1))
		return NULL;
	if (list->args.count >= SHORT_LIST) {
		uint64_t probe;
		find_hashed(list, key, &probe);
		if (!lm_map_put(&list->by_key, lm_hash_bytes(key), probe,
				(uint32_t)list->args.count))
			return NULL;
	}
	struct lm_arg *arg = &list->args.items[list->args.count++];
	arg->key = key;
	return arg;
}

/* NULL when out of memory. */
static struct lm_arg *put(struct lm_arg_list *list, struct lm_span key, enum lm_arg_type type,
			  int64_t integer)
{
	struct lm_arg *arg = find(list, key);
	if (!arg && !(arg = add(list, key))) {
		list->failed = true;
		return NULL;
	}
	arg->type = type;
	arg->integer = integer;
	arg->real = 0;
	arg->text = (struct lm_span){ 0 };
	return arg;
}

void lm_arg_put_integer(struct lm_arg_list *list, struct lm_span key, enum lm_arg_type type,
			int64_t value)
{
	put(list, key, type, value);
}

void lm_arg_put_real(struct lm_arg_list *list, struct lm_span key, double value)
{
	struct lm_arg *arg = put(list, key, LM_ARG_REAL, 0);
	if (arg)
		arg->real = value;
}

void lm_arg_put_text(struct lm_arg_list *list, struct lm_span key, enum lm_arg_type type,
		     struct lm_span value)
{
	value.at = lm_arena_copy(&list->text, value);
	struct lm_arg *arg = value.at ? put(list, key, type, 0) : NULL;
	if (arg)
		arg->text = value;
	else
		list->failed = true;
}
