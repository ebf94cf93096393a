/* print_argument.h - the C expressions that a kernel event prints its fields with.
 *
 * The subset is what macros expand to in "print fmt": numbers, strings, REC->field, C's operators
 * and casts, __get_str, __print_symbolic and __print_flags. Constant parts are worked out once.
 * Numbers are 64 bits wide, and evaluating never fails.
 */
#ifndef LM_PRINT_ARGUMENT_H
#define LM_PRINT_ARGUMENT_H

#include "ring/event_format.h"
#include "ring/kernel_addresses.h"

enum lm_print_operator {
	LM_OP_NUMBER,
	LM_OP_TEXT,
	LM_OP_FIELD,
	LM_OP_ELEMENT, /* field[operands[0]] */
	LM_OP_CAST,    /* to `number` bytes */
	LM_OP_SIGNED_CAST,
	LM_OP_CHOICE,	/* ?: */
	LM_OP_SYMBOLIC, /* of operands[0], by the names in operands[1] */
	LM_OP_FLAGS,	/* likewise, with `text` between the names */
	LM_OP_NAME,	/* `text` for `number`; `next` is the one after it */
	LM_OP_OR,
	LM_OP_AND,
	LM_OP_BIT_OR,
	LM_OP_BIT_XOR,
	LM_OP_BIT_AND,
	LM_OP_EQUAL,
	LM_OP_UNEQUAL,
	LM_OP_LESS,
	LM_OP_AT_MOST,
	LM_OP_MORE,
	LM_OP_AT_LEAST,
	LM_OP_SHIFT_LEFT,
	LM_OP_SHIFT_RIGHT,
	LM_OP_ADD,
	LM_OP_SUBTRACT,
	LM_OP_MULTIPLY,
	LM_OP_DIVIDE,
	LM_OP_REMAINDER,
};

struct lm_expression {
	enum lm_print_operator op;
	unsigned depth;
	uint64_t number;
	struct lm_span text;
	const struct lm_event_field *field;
	const struct lm_expression *operands[3], *next;
};

struct lm_expression_parser {
	struct lm_span rest;
	const struct lm_event_format *format;
	struct lm_arena *arena;
	unsigned nesting;
};

/* Takes one expression and the comma after it. NULL for one outside the subset, and when out of
 * memory. */
const struct lm_expression *lm_expression_parse(struct lm_expression_parser *parser);

uint64_t lm_expression_number(const struct lm_expression *expression, struct lm_span record);

/* Appends what "%s" would print. */
void lm_expression_put_text(const struct lm_expression *expression, struct lm_span record,
			    struct lm_addresses *addresses, struct lm_buf *out);

/* Appends a field as it is: text, a number, or an array as "{1,2,3}". */
void lm_field_put(const struct lm_event_field *field, struct lm_span record,
		  struct lm_addresses *addresses, struct lm_buf *out);

#endif
