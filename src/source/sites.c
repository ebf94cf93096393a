/* sites.c - tracing calls become sites, once the constants of all files are known. */

#include "base/sort.h"
#include "source/checkout_parts.h"

/* The scope of a constant is one C file, by its number, or one of these. */
#define ALL_JVM ((uint64_t)1 << 32)
#define ALL_C ((uint64_t)2 << 32)

static bool is_c(const struct lm_checkout *checkout, uint32_t file)
{
	return checkout->files[file].listed->language == LM_C;
}

/* A name with two values has none. */
static bool define(struct lm_map *values, uint64_t scope, const struct lm_constant *constant)
{
	uint32_t earlier = lm_map_get(values, scope, constant->name);
	bool agrees = earlier == LM_NONE || earlier == constant->value;
	return lm_map_put(values, scope, constant->name, agrees ? constant->value : LM_STR_NULL);
}

static bool define_all(const struct lm_checkout *checkout, const struct lm_calls *found,
		       struct lm_map *values)
{
	lm_vec_for_each(const struct lm_constant, constant, &found->constants) {
		bool is_native = is_c(checkout, constant->file);
		if (!define(values, is_native ? ALL_C : ALL_JVM, constant) ||
		    (is_native && !define(values, constant->file, constant)))
			return false;
	}
	return true;
}

static const char *name_of(const struct lm_checkout *checkout, const struct lm_map *values,
			   const struct lm_tracing_call *call)
{
	uint32_t value = call->key ? lm_map_get(values, call->file, call->key) : call->name;
	if (value == LM_NONE)
		value = lm_map_get(values, is_c(checkout, call->file) ? ALL_C : ALL_JVM, call->key);
	const char *name = value == LM_NONE ? NULL : lm_str_text(checkout->strings, value);
	return name && call->is_format && strchr(name, '%') ? NULL : name;
}

static bool add_sites(struct lm_checkout *checkout, const struct lm_calls *found,
		      const struct lm_map *values)
{
	lm_vec_for_each(const struct lm_tracing_call, call, &found->calls) {
		const struct lm_code_file *file = &checkout->files[call->file];
		if (file->listed->is_test)
			continue;
		const struct lm_site site = { .name = name_of(checkout, values, call),
					      .via = lm_str_text(checkout->strings, call->via),
					      .file = file,
					      .line = call->line,
					      .position = call->position,
					      .within =
						      lm_outline_at(file->outline, call->within) };
		checkout->dynamic += !site.name && call->is_known;
		if (site.name && *site.name && !lm_vec_append(&checkout->sites, site))
			return false;
	}
	return true;
}

static int compare_sites(const void *left, const void *right)
{
	const struct lm_site *a = left, *b = right;
	if (a->name != b->name)
		return strcmp(a->name, b->name);
	if (a->file != b->file)
		return a->file < b->file ? -1 : 1;
	return LM_ORDER(a->position, b->position);
}

bool lm_checkout_resolve(struct lm_checkout *checkout, const struct lm_calls *found, size_t count)
{
	struct lm_map values = { 0 };
	bool has_room = true;
	for (size_t i = 0; i < count && has_room; i++)
		has_room = define_all(checkout, &found[i], &values);
	for (size_t i = 0; i < count && has_room; i++)
		has_room = add_sites(checkout, &found[i], &values);
	lm_map_deinit(&values);
	lm_vec_sort(&checkout->sites, compare_sites);
	return has_room;
}
