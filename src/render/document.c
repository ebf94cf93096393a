#include "render/document.h"

#include "base/duration.h"
#include "base/escape.h"

json_t *lm_json_text(const char *text)
{
	if (!text)
		return json_null();
	json_t *string = json_string(text);
	if (string)
		return string;
	struct lm_buf valid = { 0 };
	lm_escape_utf8(&valid, lm_span_of(text));
	string = valid.failed ? NULL : json_string(lm_buf_text(&valid));
	lm_buf_deinit(&valid);
	return string;
}

json_t *lm_json_buf(struct lm_buf *text)
{
	return text->failed ? NULL : lm_json_text(lm_buf_text(text));
}

json_t *lm_json_from(struct lm_buf *text)
{
	json_t *string = lm_json_buf(text);
	lm_buf_deinit(text);
	return string;
}

json_t *lm_json_texts(const char *const *texts, size_t count)
{
	json_t *array = json_array();
	for (size_t i = 0; i < count; i++)
		lm_json_push(&array, lm_json_text(texts[i]));
	return array;
}

int lm_json_return(json_t *document, struct lm_error *err, json_t **ret)
{
	if (document)
		*ret = document;
	return document ? 0 : lm_fail_memory(err);
}

json_t *lm_json_number(double value)
{
	return isfinite(value) ? json_real(lm_two_decimals(value)) : json_null();
}

json_t *lm_json_ms(int64_t ns)
{
	return lm_json_number(lm_ms((double)ns));
}

json_t *lm_json_count(double value)
{
	return lm_is_whole(value) ? json_integer((json_int_t)value) : lm_json_number(value);
}

json_t *lm_json_warning(const char *id, json_t *text)
{
	return json_pack("{ss so}", "id", id, "text", text);
}

void lm_json_push(json_t **array, json_t *value)
{
	if (json_array_append_new(*array, value) != 0) {
		json_decref(*array);
		*array = NULL;
	}
}

void lm_json_set(json_t **object, const char *key, json_t *value)
{
	/* A key may come from a trace or a user's file; it is repaired when it is written. */
	if (json_object_set_new_nocheck(*object, key, value) != 0) {
		json_decref(*object);
		*object = NULL;
	}
}

const char *lm_json_text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

double lm_json_number_at(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return json_is_number(value) ? json_number_value(value) : NAN;
}

static void put_value(const json_t *value, int depth, struct lm_buf *out);

static void put_line_start(int depth, struct lm_buf *out)
{
	lm_buf_putc(out, '\n');
	while (depth--)
		lm_buf_puts(out, "  ");
}

static void put_object(const json_t *object, int depth, struct lm_buf *out)
{
	const char *key, *before = "{";
	json_t *member;
	json_object_foreach((json_t *)object, key, member) {
		lm_buf_puts(out, before);
		put_line_start(depth + 1, out);
		lm_escape_json(out, lm_span_of(key));
		lm_buf_puts(out, ": ");
		put_value(member, depth + 1, out);
		before = ",";
	}
	if (json_object_size(object))
		put_line_start(depth, out);
	lm_buf_puts(out, json_object_size(object) ? "}" : "{}");
}

/* An array of numbers stays on one line. */
static void put_array(const json_t *array, int depth, struct lm_buf *out)
{
	bool is_flat = !json_array_size(array) || json_is_number(json_array_get(array, 0));
	lm_buf_putc(out, '[');
	for (size_t i = 0; i < json_array_size(array); i++) {
		lm_buf_puts(out, !i ? "" : is_flat ? ", " : ",");
		if (!is_flat)
			put_line_start(depth + 1, out);
		put_value(json_array_get(array, i), depth + 1, out);
	}
	if (!is_flat)
		put_line_start(depth, out);
	lm_buf_putc(out, ']');
}

static void put_value(const json_t *value, int depth, struct lm_buf *out)
{
	if (json_is_object(value))
		put_object(value, depth, out);
	else if (json_is_array(value))
		put_array(value, depth, out);
	else if (json_is_string(value))
		lm_escape_json(out, (struct lm_span){ json_string_value(value),
						      json_string_length(value) });
	else if (json_is_integer(value))
		lm_buf_put_int(out, json_integer_value(value));
	else if (json_is_real(value))
		lm_buf_put_double(out, json_real_value(value));
	else
		lm_buf_puts(out, json_is_true(value)	? "true"
				 : json_is_false(value) ? "false"
							: "null");
}

void lm_json_dump(const json_t *document, struct lm_buf *out)
{
	put_value(document, 0, out);
	lm_buf_putc(out, '\n');
}

json_t *lm_json_copy(const json_t *object)
{
	json_t *copy = json_object();
	if (json_object_update(copy, (json_t *)object) == 0)
		return copy;
	json_decref(copy);
	return NULL;
}
