#include "read/json/json_args.h"

#include "read/json/json_scan.h"

/* Every leaf repeats its path. Below a longer one, an object or array stays as JSON text. */
#define LONGEST_PATH 1024

struct flattener {
	struct lm_arg_list *out;
	struct lm_buf path, scratch;
};

static void put_leaf(struct flattener *flattener, const struct lm_json_value *value)
{
	struct lm_arg_list *out = flattener->out;
	struct lm_span key = lm_buf_span(&flattener->path);
	uint64_t large;
	double real;
	if (value->type == LM_JSON_INTEGER || value->type == LM_JSON_BOOL)
		lm_arg_put_integer(out, key, value->type == LM_JSON_BOOL ? LM_ARG_BOOL : LM_ARG_INT,
				   value->integer);
	else if (value->type == LM_JSON_REAL && lm_span_to_uint(value->text, &large))
		lm_arg_put_integer(out, key, LM_ARG_UINT, (int64_t)large);
	else if (value->type == LM_JSON_REAL && lm_json_to_double(value, &real))
		lm_arg_put_real(out, key, real);
	else if (value->type == LM_JSON_OBJECT || value->type == LM_JSON_ARRAY)
		lm_arg_put_text(out, key, LM_ARG_JSON, value->text);
	else if (value->type != LM_JSON_NULL)
		lm_arg_put_text(out, key, LM_ARG_STRING, lm_json_text(value, &flattener->scratch));
}

/* Takes the value at the cursor. */
static void flatten(struct flattener *flattener, struct lm_json *json)
{
	struct lm_buf *path = &flattener->path;
	size_t prefix = path->size;
	bool may_descend = prefix < LONGEST_PATH && !path->failed;
	struct lm_json_value item = { 0 };
	if (may_descend && lm_json_take(json, '{')) {
		for (; !json->fault && lm_json_key(json, &item); path->size = prefix) {
			lm_buf_putc(path, '.');
			lm_buf_append(path, lm_json_text(&item, &flattener->scratch));
			flatten(flattener, json);
		}
	} else if (may_descend && lm_json_take(json, '[')) {
		for (uint64_t i = 0; !json->fault && lm_json_element(json); path->size = prefix) {
			lm_buf_putc(path, '[');
			lm_buf_put_uint(path, i++);
			lm_buf_putc(path, ']');
			flatten(flattener, json);
		}
	} else if (lm_json_value(json, &item)) {
		put_leaf(flattener, &item);
	}
}

void lm_json_flatten(struct lm_span text, struct lm_span key, struct lm_arg_list *out)
{
	struct flattener flattener = { .out = out };
	struct lm_json json = lm_json_open(text);
	lm_buf_append(&flattener.path, key);
	flatten(&flattener, &json);
	out->failed |= flattener.path.failed || flattener.scratch.failed;
	lm_buf_deinit(&flattener.path);
	lm_buf_deinit(&flattener.scratch);
}

void lm_json_args(struct lm_span bytes, uint64_t place, struct lm_arg_list *out)
{
	lm_json_flatten(lm_span_after(bytes, (size_t)(place >> 1)),
			lm_span_of(place & 1 ? "async" : "args"), out);
}
