/* page_json.c - as much of jansson as an answer needs, since Debian does not build it for WASI.
 *
 * Values are not counted, and live until lm_page_json_reset().
 */
#include <stdarg.h>

#include "page_trace.h"

/* An object's members are its keys and its values in turn. */
struct page_value {
	json_t json;
	json_int_t integer;
	double real;
	const char *text;
	json_t **members;
	size_t count;
};

#define VALUE(json) ((struct page_value *)(json))

static struct lm_arena arena;

void lm_page_json_reset(void)
{
	lm_arena_reset(&arena);
}

static json_t *make(json_type type, struct page_value value)
{
	value.json = (json_t){ type, (size_t)-1 };
	return memcpy(lm_needed(lm_arena_alloc(&arena, sizeof(value))), &value, sizeof(value));
}

#define MAKER(name, parameter, type, ...) \
	json_t *name(parameter) \
	{ \
		return make(type, (struct page_value){ __VA_ARGS__ }); \
	}

MAKER(json_object, void, JSON_OBJECT, 0)
MAKER(json_array, void, JSON_ARRAY, 0)
MAKER(json_true, void, JSON_TRUE, 0)
MAKER(json_false, void, JSON_FALSE, 0)
MAKER(json_null, void, JSON_NULL, 0)
MAKER(json_integer, json_int_t value, JSON_INTEGER, .integer = value, .real = (double)value)
MAKER(json_real, double value, JSON_REAL, .real = value)
MAKER(json_string, const char *value, JSON_STRING,
      .text = lm_needed(lm_arena_copy(&arena, lm_span_of(value))))

// NOLINTBEGIN(bugprone-macro-parentheses): `kind` is a parameter
#define GETTER(type, name, kind, member) \
	type name(const json_t *kind) \
	{ \
		return json_is_##kind(kind) ? VALUE(kind)->member : 0; \
	}
// NOLINTEND(bugprone-macro-parentheses)

GETTER(json_int_t, json_integer_value, integer, integer)
GETTER(double, json_real_value, real, real)
GETTER(const char *, json_string_value, string, text)
GETTER(size_t, json_array_size, array, count)
GETTER(size_t, json_object_size, object, count / 2)

double json_number_value(const json_t *json)
{
	return json_is_number(json) ? VALUE(json)->real : 0;
}

void json_delete(json_t *json)
{
	(void)json;
}

/* There is room for the next power of two. */
int json_array_append_new(json_t *array, json_t *value)
{
	struct page_value *list = lm_needed(array);
	if (!(list->count & (list->count - 1))) {
		json_t **room =
			lm_needed(lm_arena_alloc(&arena, (2 * list->count + 2) * sizeof(void *)));
		list->members = list->count
					? memcpy(room, list->members, list->count * sizeof(void *))
					: room;
	}
	list->members[list->count++] = lm_needed(value);
	return 0;
}

json_t *json_array_get(const json_t *array, size_t index)
{
	return index < json_array_size(array) ? VALUE(array)->members[index] : NULL;
}

/* The key's place among the members, or NULL. */
static json_t **find(const json_t *object, const char *key)
{
	for (size_t i = 0; i < json_object_size(object); i++)
		if (strcmp(json_string_value(VALUE(object)->members[2 * i]), key) == 0)
			return &VALUE(object)->members[2 * i];
	return NULL;
}

json_t *json_object_get(const json_t *object, const char *key)
{
	json_t **member = find(object, key);
	return member ? member[1] : NULL;
}

int json_object_set_new_nocheck(json_t *object, const char *key, json_t *value)
{
	json_t **member = find(object, key);
	if (member) {
		member[1] = value;
		return 0;
	}
	json_array_append_new(object, json_string(key));
	return json_array_append_new(object, value);
}

int json_object_set_new(json_t *object, const char *key, json_t *value)
{
	return json_object_set_new_nocheck(object, key, value);
}

int json_object_del(json_t *object, const char *key)
{
	json_t **member = find(object, key);
	if (!member)
		return -1;
	json_t **end = VALUE(object)->members + (VALUE(object)->count -= 2);
	memmove(member, member + 2, (size_t)(end - member) * sizeof(void *));
	return 0;
}

int json_object_update(json_t *object, json_t *other)
{
	for (size_t i = 0; i < json_object_size(other); i++)
		json_object_set_new(object, json_string_value(VALUE(other)->members[2 * i]),
				    VALUE(other)->members[2 * i + 1]);
	return 0;
}

/* Follows one value's part of a format, whose s, o, O, i, I, f and b it knows. */
static json_t *pack(const char **format, va_list *args)
{
	*format += strspn(*format, " ,:");
	char type = *(*format)++;
	*format += **format == '?';
	if (type == '{' || type == '[') {
		json_t *made = type == '{' ? json_object() : json_array();
		for (json_t *member; (member = pack(format, args));)
			json_array_append_new(made, member);
		return made;
	}
	switch (type) {
	case 's':
		return lm_json_text(va_arg(*args, const char *));
	case 'o':
	case 'O':
		return lm_needed(va_arg(*args, json_t *));
	case 'i':
		return json_integer(va_arg(*args, int));
	case 'I':
		return json_integer(va_arg(*args, json_int_t));
	case 'f':
		return json_real(va_arg(*args, double));
	case 'b':
		return json_boolean(va_arg(*args, int));
	default:
		lm_need(type == '}' || type == ']');
		return NULL;
	}
}

json_t *json_pack(const char *fmt, ...)
{
	va_list args;
	va_start(args, fmt);
	json_t *made = pack(&fmt, &args);
	va_end(args);
	return made;
}
