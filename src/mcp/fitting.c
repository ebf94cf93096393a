#include "mcp/fitting.h"

#include "base/escape.h"
#include "render/document.h"

enum cap {
	STRING_BYTES,
	INNER_ITEMS,
	OUTER_ITEMS,
	MEMBERS,
	CAPS
};

/* Each cap in turn is lowered as far as is needed, down to its floor. */
static const struct cap_step {
	enum cap cap;
	size_t floor;
} steps[] = { { STRING_BYTES, 1000 }, { INNER_ITEMS, 3 },   { OUTER_ITEMS, 20 }, { INNER_ITEMS, 1 },
	      { OUTER_ITEMS, 1 },     { STRING_BYTES, 80 }, { MEMBERS, 0 } };

struct fitter {
	size_t caps[CAPS], limit;
	struct lm_buf *out, path;
	json_t *missing; /* by path */
};

static size_t keep(struct fitter *fitter, size_t count, enum cap cap)
{
	if (count <= fitter->caps[cap])
		return count;
	const char *path = fitter->path.size ? lm_buf_text(&fitter->path) : ".";
	json_int_t earlier = json_integer_value(json_object_get(fitter->missing, path));
	lm_json_set(&fitter->missing, path,
		    json_integer(earlier + (json_int_t)(count - fitter->caps[cap])));
	return fitter->caps[cap];
}

static void put_string(struct fitter *fitter, const json_t *value)
{
	struct lm_span text = { json_string_value(value),
				keep(fitter, json_string_length(value), STRING_BYTES) };
	while (text.size && (text.at[text.size] & 0xc0) == 0x80)
		text.size--;
	lm_escape_json(fitter->out, text);
	if (text.size < json_string_length(value) && !fitter->out->failed) {
		fitter->out->size--;
		lm_buf_puts(fitter->out, "…\"");
	}
}

/* The object's own members, and the items of its own arrays, get a line each. */
static void put_capped(struct fitter *fitter, const json_t *value, int depth)
{
	struct lm_buf *out = fitter->out;
	size_t path = fitter->path.size, at = 0;
	if (out->size > fitter->limit)
		return;
	if (json_is_object(value)) {
		size_t count = keep(fitter, json_object_size(value), MEMBERS);
		const char *key;
		json_t *member;
		lm_buf_putc(out, '{');
		json_object_foreach((json_t *)value, key, member) {
			if (at == count)
				break;
			lm_buf_puts(out, !at++ ? "" : depth ? "," : ",\n");
			lm_escape_json(out, lm_span_of(key));
			lm_buf_putc(out, ':');
			lm_buf_printf(&fitter->path, ".%s", key);
			put_capped(fitter, member, depth + 1);
			fitter->path.size = path;
		}
		lm_buf_putc(out, '}');
	} else if (json_is_array(value)) {
		size_t count = keep(fitter, json_array_size(value),
				    depth == 1 ? OUTER_ITEMS : INNER_ITEMS);
		lm_buf_putc(out, '[');
		lm_buf_puts(&fitter->path, "[]");
		for (; at < count && out->size <= fitter->limit; at++) {
			lm_buf_printf(out, "%s%s", at ? "," : "", depth == 1 ? "\n" : "");
			put_capped(fitter, json_array_get(value, at), depth + 1);
		}
		fitter->path.size = path;
		lm_buf_putc(out, ']');
	} else if (json_is_string(value)) {
		put_string(fitter, value);
	} else {
		lm_json_dump(value, out);
		out->size -= !out->failed; /* its line end */
	}
}

static void put_cut(struct fitter *fitter, const char *advice)
{
	struct lm_buf *out = fitter->out;
	out->size--;
	lm_buf_puts(out, out->size > 1 ? ",\n\"cut\":{\"left_out\":" : "\"cut\":{\"left_out\":");
	const char *path, *before = "{";
	json_t *count;
	json_object_foreach(fitter->missing, path, count) {
		lm_buf_puts(out, before);
		lm_escape_json(out, lm_span_of(path));
		lm_buf_printf(out, ":%" JSON_INTEGER_FORMAT, json_integer_value(count));
		before = ",";
	}
	lm_buf_puts(out, "},\"how_to_get_more\":");
	lm_escape_json(out, lm_span_of(advice));
	lm_buf_puts(out, "}}");
}

/* Writes it under the caps, and tells whether that fits. */
static bool attempt(struct fitter *fitter, const json_t *object, const char *advice)
{
	struct lm_buf *out = fitter->out;
	out->size = 0;
	fitter->missing = json_object();
	put_capped(fitter, object, 0);
	out->failed |= !fitter->missing || fitter->path.failed;
	if (!out->failed && json_object_size(fitter->missing))
		put_cut(fitter, advice);
	json_decref(fitter->missing);
	size_t size = out->size;
	for (size_t i = 0; i < out->size; i++)
		size += out->data[i] == '"' || out->data[i] == '\\' || out->data[i] == '\n';
	return size <= fitter->limit;
}

void lm_json_fit(const json_t *object, size_t limit, const char *advice, struct lm_buf *out)
{
	struct fitter fitter = { { limit, limit, limit, limit }, limit, out };
	bool fits = attempt(&fitter, object, advice);
	for (const struct cap_step *step = steps; !fits && step < steps + LM_COUNT(steps); step++) {
		size_t *cap = &fitter.caps[step->cap], least = step->floor, most = *cap;
		while (least < most) {
			*cap = most - (most - least) / 2;
			if (attempt(&fitter, object, advice))
				least = *cap;
			else
				most = *cap - 1;
		}
		*cap = least;
		fits = attempt(&fitter, object, advice);
	}
	lm_buf_deinit(&fitter.path);
}
