#include "export/json_members.h"

#include <inttypes.h>
#include <math.h>

static void put_real(struct lm_buf *out, double value)
{
	size_t start = out->size;
	if (!isfinite(value)) {
		lm_buf_puts(out, isnan(value) ? "\"NaN\""
				 : value > 0  ? "\"Infinity\""
					      : "\"-Infinity\"");
		return;
	}
	lm_buf_put_double(out, value);
	if (!out->failed && !strpbrk(lm_buf_text(out) + start, ".e"))
		lm_buf_puts(out, ".0");
}

static void put_value(struct lm_buf *out, const struct lm_arg *value)
{
	switch (value->type) {
	case LM_ARG_INT:
		lm_buf_put_int(out, value->integer);
		break;
	case LM_ARG_UINT:
		lm_buf_put_uint(out, (uint64_t)value->integer);
		break;
	case LM_ARG_REAL:
		put_real(out, value->real);
		break;
	case LM_ARG_POINTER:
		lm_buf_printf(out, "\"0x%" PRIx64 "\"", (uint64_t)value->integer);
		break;
	case LM_ARG_BOOL:
		lm_buf_puts(out, value->integer ? "true" : "false");
		break;
	case LM_ARG_NULL:
		lm_buf_puts(out, "null");
		break;
	default:
		lm_escape_json(out, value->text);
	}
}

static void put_node(struct lm_buf *out, const struct lm_arg_node *nodes, uint32_t at)
{
	const struct lm_arg_node *node = &nodes[at];
	if (node->value) {
		put_value(out, node->value);
		return;
	}
	lm_buf_putc(out, node->is_array ? '[' : '{');
	for (uint32_t child = node->first_child; child; child = nodes[child].next) {
		if (child != node->first_child)
			lm_buf_putc(out, ',');
		if (!node->is_array) {
			lm_escape_json(out, nodes[child].name);
			lm_buf_putc(out, ':');
		}
		put_node(out, nodes, child);
	}
	lm_buf_putc(out, node->is_array ? ']' : '}');
}

void lm_json_put_args(struct lm_buf *out, const struct lm_arg_node *nodes)
{
	lm_json_put_key(out, "args");
	put_node(out, nodes, 0);
}
