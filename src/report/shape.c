#include "report/shape.h"

#include <math.h>

#define LARGEST_NUMBER 1e19 /* beyond any 64-bit count, and sums of such stay finite */

static bool lists(const json_t *texts, const char *wanted)
{
	lm_json_for_each(text, texts)
		if (lists(text, wanted))
			return true;
	return lm_span_is(lm_span_of(json_string_value(texts)), wanted);
}

/* What the value should have been, or NULL if it is that. */
static const char *mismatch(const json_t *type, const json_t *value)
{
	const struct {
		const char *name, *words;
		bool holds;
	} types[] = {
		{ "string", "text", json_is_string(value) },
		{ "number", "a number", json_is_number(value) },
		{ "integer", "a number", json_is_number(value) },
		{ "boolean", "true or false", json_is_boolean(value) },
		{ "array", "an array", json_is_array(value) },
		{ "object", "an object", json_is_object(value) },
	};
	const char *expected = NULL;
	for (size_t i = 0; i < LM_COUNT(types); i++) {
		if (!lists(type, types[i].name))
			continue;
		if (types[i].holds)
			return fabs(json_number_value(value)) < LARGEST_NUMBER ? NULL
									       : "a smaller number";
		expected = types[i].words;
	}
	return expected;
}

/* The message gains the path to the value on the way out. */
static int check(const json_t *root, const json_t *schema, const json_t *value,
		 struct lm_error *err)
{
	const char *expected = mismatch(json_object_get(schema, "type"), value), *key;
	if (expected)
		return lm_fail(err, LM_EINPUT, " should be %s", expected);
	const char *reference = lm_json_text_at(schema, "$ref");
	const char *name = reference ? strrchr(reference, '/') : NULL;
	const json_t *other =
		name ? json_object_get(json_object_get(root, "$defs"), name + 1) : root;
	int rc = reference ? check(root, other, value, err) : 0;

	const json_t *items = json_object_get(schema, "items"),
		     *needed = json_object_get(schema, "needed");
	for (size_t i = 0; items && i < json_array_size(value) && !rc; i++)
		if ((rc = check(root, items, json_array_get(value, i), err)))
			lm_error_prefix(err, "[%zu]", i);
	for (size_t i = 0; i < json_array_size(needed) && !rc; i++)
		if (!json_object_get(value, key = json_string_value(json_array_get(needed, i))))
			rc = lm_fail(err, LM_EINPUT, ".%s is missing", key);
	const json_t *properties = json_object_get(schema, "properties"), *member;
	const json_t *rest = properties ? NULL : json_object_get(schema, "additionalProperties");
	json_object_foreach((json_t *)value, key, member) {
		if (rc)
			break;
		const json_t *own = json_object_get(properties, key);
		if ((own || rest) && (!json_is_null(member) || lists(needed, key)) &&
		    (rc = check(root, own ? own : rest, member, err)))
			lm_error_prefix(err, ".%.80s", key);
	}
	return rc;
}

int lm_shape_check(const char *schema, const json_t *document, struct lm_error *err)
{
	json_t *root = json_loads(schema, 0, NULL);
	int rc = root ? check(root, root, document, err) : lm_fail_memory(err);
	json_decref(root);
	return rc;
}
