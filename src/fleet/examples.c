#include "fleet/examples.h"

#include "report/why_json.h"

static bool add_origin(json_t *object, const struct lm_origin *origin)
{
	return !origin->path ||
	       !json_object_set_new(
		       object, "origin",
		       json_pack("{so so sI}", "section", lm_json_text(origin->location), "path",
				 lm_json_text(origin->path), "line", (json_int_t)origin->line));
}

static bool add_function_origin(json_t *object, const struct lm_hot_function *function)
{
	if (!function)
		return true;
	json_t *symbols = json_array();
	for (size_t role = 0; role < LM_FUNCTION_ROLES; role++)
		lm_json_push(&symbols, lm_json_text(function->names[role].symbol));
	return !json_object_set_new(
		object, "origin",
		json_pack("{so so so si sb sb}", "name", lm_json_text(function->names->shown),
			  "symbols", symbols, "path", lm_json_text(function->file), "line",
			  (int)function->line, "own", function->is_own, "java", function->is_java));
}

json_t *lm_example_create(const struct lm_cause *cause, double ms, const struct lm_source *source)
{
	static const char *const kept[] = { "reason", "detail", "stack", "via", "hops_left_out" };
	struct lm_placing_job job = { 0 };
	json_t *whole = lm_why_cause(cause, &job), *made = whole ? json_object() : NULL;
	for (size_t i = 0; i < LM_COUNT(kept); i++)
		if (json_object_get(whole, kept[i]))
			lm_json_set(&made, kept[i], json_incref(json_object_get(whole, kept[i])));
	if (source->methods.methods.count)
		lm_json_set(&made, "has_method_names", json_true());
	if (cause->function_count)
		lm_json_set(&made, "functions", lm_why_functions(cause, ms));
	bool has_room = made && add_origin(made, &cause->origin);
	for (size_t i = 0; has_room && i < cause->function_count; i++)
		has_room =
			add_function_origin(json_array_get(json_object_get(made, "functions"), i),
					    &cause->functions[i]);
	for (size_t i = 0; has_room && i < cause->hop_count; i++) {
		json_t *hop = json_array_get(json_object_get(made, "via"), i);
		has_room = add_origin(hop, &cause->via[i].origin) &&
			   add_function_origin(json_object_get(hop, "function"),
					       cause->via[i].function) &&
			   add_function_origin(json_object_get(hop, "woken_in"),
					       cause->via[i].woken_in);
	}
	lm_placing_job_deinit(&job);
	json_decref(whole);
	if (!has_room)
		json_decref(made);
	return has_room ? made : NULL;
}

static struct lm_origin origin_of(const json_t *object)
{
	const json_t *origin = json_object_get(object, "origin");
	const char *section = lm_json_text_at(origin, "section");
	return (struct lm_origin){ section, section ? lm_json_text_at(origin, "path") : NULL,
				   (uint32_t)json_integer_value(json_object_get(origin, "line")) };
}

/* NULL if the object is none. */
static const struct lm_hot_function *read_function(const json_t *object,
						   struct lm_hot_function *ret)
{
	const json_t *origin = json_object_get(object, "origin");
	if (!(ret->names->shown = lm_json_text_at(origin, "name")) ||
	    !json_is_array(json_object_get(object, "places")))
		return NULL;
	for (size_t role = 0; role < LM_FUNCTION_ROLES; role++)
		ret->names[role].symbol =
			json_string_value(json_array_get(json_object_get(origin, "symbols"), role));
	ret->library = lm_json_text_at(object, "library");
	ret->file = lm_json_text_at(origin, "path");
	ret->line = (int32_t)json_integer_value(json_object_get(origin, "line"));
	ret->is_own = json_is_true(json_object_get(origin, "own"));
	ret->is_java = json_is_true(json_object_get(origin, "java"));
	return ret;
}

bool lm_example_list(json_t *example, struct lm_placing_job *job, struct lm_arena *arena)
{
	const json_t *stack = json_object_get(example, "stack"),
		     *via = json_object_get(example, "via");
	struct lm_cause *cause = lm_arena_alloc(arena, sizeof(*cause));
	if (!cause)
		return false;
	cause->origin = origin_of(example);
	cause->stack.items = lm_arena_alloc(arena, (json_array_size(stack) + 1) * sizeof(char *));
	cause->via = lm_arena_alloc(arena, (json_array_size(via) + 1) * sizeof(*cause->via));
	const json_t *listed = json_object_get(example, "functions");
	struct lm_hot_function *function =
		lm_arena_alloc(arena, (json_array_size(listed) + 2 * json_array_size(via) + 1) *
					      sizeof(*function));
	bool has_room = cause->stack.items && cause->via && function;
	cause->functions = function;
	while (has_room && read_function(json_array_get(listed, cause->function_count), function))
		cause->function_count++, function++;
	for (size_t i = 0; has_room && json_is_string(json_array_get(stack, i)); i++)
		cause->stack.items[cause->stack.count++] =
			json_string_value(json_array_get(stack, i));
	for (size_t i = 0; has_room && i < LM_MOST_HOPS && json_is_object(json_array_get(via, i));
	     i++) {
		json_t *hop = json_array_get(via, i);
		cause->via[cause->hop_count++] = (struct lm_hop){
			.section = lm_json_text_at(hop, "section"),
			.lock = lm_json_text_at(hop, "lock"),
			.origin = origin_of(hop),
			.function = read_function(json_object_get(hop, "function"), function),
			.woken_in = read_function(json_object_get(hop, "woken_in"), function + 1)
		};
		function += 2;
		has_room = !json_object_set_new(hop, "places", json_array());
	}
	job->has_method_names |= json_is_true(json_object_get(example, "has_method_names"));
	return has_room && !json_object_set_new(example, "places", json_array()) &&
	       lm_vec_append(&job->causes, (struct lm_listed_cause){ json_incref(example), cause });
}

void lm_example_tidy(json_t *example)
{
	json_t *hop, *function;
	size_t i;
	json_array_foreach(json_object_get(example, "via"), i, hop) {
		json_object_del(json_object_get(hop, "function"), "origin");
		json_object_del(json_object_get(hop, "woken_in"), "origin");
		json_object_del(hop, "origin");
	}
	json_array_foreach(json_object_get(example, "functions"), i, function)
		json_object_del(function, "origin");
	json_object_del(example, "origin");
	json_object_del(example, "has_method_names");
}
