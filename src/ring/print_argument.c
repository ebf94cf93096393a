/* print_argument.c - evaluating expressions for one record. */
#include "ring/print_argument.h"

#include <inttypes.h>

static uint64_t divide(uint64_t a, uint64_t b, bool wants_remainder)
{
	if (!b || b == UINT64_MAX)
		return wants_remainder ? 0 : a * b;
	return (uint64_t)(wants_remainder ? (int64_t)a % (int64_t)b : (int64_t)a / (int64_t)b);
}

static uint64_t combine(enum lm_print_operator op, uint64_t a, uint64_t b)
{
	switch (op) {
	case LM_OP_OR:
		return a || b;
	case LM_OP_AND:
		return a && b;
	case LM_OP_BIT_OR:
		return a | b;
	case LM_OP_BIT_XOR:
		return a ^ b;
	case LM_OP_BIT_AND:
		return a & b;
	case LM_OP_EQUAL:
		return a == b;
	case LM_OP_UNEQUAL:
		return a != b;
	case LM_OP_LESS:
		return (int64_t)a < (int64_t)b;
	case LM_OP_AT_MOST:
		return (int64_t)a <= (int64_t)b;
	case LM_OP_MORE:
		return (int64_t)a > (int64_t)b;
	case LM_OP_AT_LEAST:
		return (int64_t)a >= (int64_t)b;
	case LM_OP_SHIFT_LEFT:
		return b < 64 ? a << b : 0;
	case LM_OP_SHIFT_RIGHT:
		return b < 64 ? a >> b : 0;
	case LM_OP_ADD:
		return a + b;
	case LM_OP_SUBTRACT:
		return a - b;
	case LM_OP_MULTIPLY:
		return a * b;
	default:
		return divide(a, b, op == LM_OP_REMAINDER);
	}
}

static const struct lm_expression *chosen(const struct lm_expression *choice, struct lm_span record)
{
	return choice->operands[lm_expression_number(choice->operands[0], record) ? 1 : 2];
}

uint64_t lm_expression_number(const struct lm_expression *expression, struct lm_span record)
{
	const struct lm_expression *const *operands = expression->operands;
	switch (expression->op) {
	case LM_OP_NUMBER:
		return expression->number;
	case LM_OP_FIELD:
		return lm_field_number(expression->field, record);
	case LM_OP_ELEMENT:
		return lm_field_element(expression->field, record,
					lm_expression_number(operands[0], record));
	case LM_OP_CAST:
	case LM_OP_SIGNED_CAST:
		return lm_narrow(lm_expression_number(operands[0], record),
				 (size_t)expression->number, expression->op == LM_OP_SIGNED_CAST);
	case LM_OP_CHOICE:
		return lm_expression_number(chosen(expression, record), record);
	case LM_OP_TEXT:
	case LM_OP_SYMBOLIC:
	case LM_OP_FLAGS:
	case LM_OP_NAME:
		return 1; /* a pointer that is not NULL */
	default:
		return combine(expression->op, lm_expression_number(operands[0], record),
			       lm_expression_number(operands[1], record));
	}
}

static void put_symbolic(uint64_t value, const struct lm_expression *name, struct lm_buf *out)
{
	while (name && name->number != value)
		name = name->next;
	if (name)
		lm_buf_append(out, name->text);
	else
		lm_buf_printf(out, "0x%" PRIx64, value);
}

static void put_flags(uint64_t value, const struct lm_expression *flags, struct lm_buf *out)
{
	struct lm_span separator = { 0 };
	for (const struct lm_expression *name = flags->operands[1]; name && value;
	     name = name->next) {
		if ((value & name->number) != name->number)
			continue;
		lm_buf_append(out, separator);
		lm_buf_append(out, name->text);
		value &= ~name->number;
		separator = flags->text;
	}
	if (value)
		lm_buf_printf(out, "%.*s0x%" PRIx64, LM_SPAN_ARG(separator), value);
}

static void put_number(uint64_t value, bool is_signed, struct lm_buf *out)
{
	if (is_signed)
		lm_buf_put_int(out, (int64_t)value);
	else
		lm_buf_put_uint(out, value);
}

static void put_constant(uint64_t address, struct lm_addresses *addresses, struct lm_buf *out)
{
	struct lm_span text = lm_addresses_string(addresses, address);
	if (text.at)
		lm_buf_append(out, text);
	else
		lm_buf_printf(out, "0x%" PRIx64, address);
}

void lm_field_put(const struct lm_event_field *field, struct lm_span record,
		  struct lm_addresses *addresses, struct lm_buf *out)
{
	switch (field->shape) {
	case LM_SHAPE_NUMBER:
		if (lm_span_ends(field->type, "*"))
			lm_buf_printf(out, "0x%" PRIx64, lm_field_number(field, record));
		else
			put_number(lm_field_number(field, record), field->is_signed, out);
		break;
	case LM_SHAPE_CONSTANT:
		put_constant(lm_field_number(field, record), addresses, out);
		break;
	case LM_SHAPE_TEXT:
		lm_buf_append(out, lm_field_bytes(field, record));
		break;
	case LM_SHAPE_ARRAY:
		lm_buf_putc(out, '{');
		for (size_t i = 0; i < lm_field_element_count(field, record); i++) {
			lm_buf_puts(out, i ? "," : "");
			put_number(lm_field_element(field, record, i), field->is_signed, out);
		}
		lm_buf_putc(out, '}');
	}
}

void lm_expression_put_text(const struct lm_expression *expression, struct lm_span record,
			    struct lm_addresses *addresses, struct lm_buf *out)
{
	while (expression->op == LM_OP_CHOICE)
		expression = chosen(expression, record);
	const struct lm_expression *const *operands = expression->operands;
	if (expression->op == LM_OP_TEXT)
		lm_buf_append(out, expression->text);
	else if (expression->op == LM_OP_SYMBOLIC)
		put_symbolic(lm_expression_number(operands[0], record), operands[1], out);
	else if (expression->op == LM_OP_FLAGS)
		put_flags(lm_expression_number(operands[0], record), expression, out);
	else if (expression->op == LM_OP_FIELD && expression->field->shape != LM_SHAPE_NUMBER)
		lm_field_put(expression->field, record, addresses, out);
	else
		put_constant(lm_expression_number(expression, record), addresses, out);
}
