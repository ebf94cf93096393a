/* print_argument_parse.c - reading expressions by recursive descent. NULL passes up from any
 * failure.
 */
#include <ctype.h>
#include <stdlib.h>

#include "ring/print_argument.h"

#define DEEPEST 200

typedef const struct lm_expression *node;

/* Longer spellings come before those that they start with. */
static const struct binary {
	const char *spelling;
	enum lm_print_operator op;
	int precedence;
} binaries[] = {
	{ "||", LM_OP_OR, 1 },	     { "&&", LM_OP_AND, 2 },	    { "|", LM_OP_BIT_OR, 3 },
	{ "^", LM_OP_BIT_XOR, 4 },   { "&", LM_OP_BIT_AND, 5 },	    { "==", LM_OP_EQUAL, 6 },
	{ "!=", LM_OP_UNEQUAL, 6 },  { "<<", LM_OP_SHIFT_LEFT, 8 }, { ">>", LM_OP_SHIFT_RIGHT, 8 },
	{ "<=", LM_OP_AT_MOST, 7 },  { ">=", LM_OP_AT_LEAST, 7 },   { "<", LM_OP_LESS, 7 },
	{ ">", LM_OP_MORE, 7 },	     { "+", LM_OP_ADD, 9 },	    { "-", LM_OP_SUBTRACT, 9 },
	{ "*", LM_OP_MULTIPLY, 10 }, { "/", LM_OP_DIVIDE, 10 },	    { "%", LM_OP_REMAINDER, 10 },
};

static node parse_choice(struct lm_expression_parser *parser);
static node parse_operand(struct lm_expression_parser *parser);

static bool sees(struct lm_expression_parser *parser, const char *token)
{
	parser->rest = lm_span_trim(parser->rest);
	return lm_span_starts(parser->rest, token);
}

static bool takes(struct lm_expression_parser *parser, const char *token)
{
	return sees(parser, token) && lm_span_skip(&parser->rest, token);
}

static struct lm_span take_word(struct lm_expression_parser *parser)
{
	struct lm_span rest = lm_span_trim(parser->rest), word = { rest.at, 0 };
	while (word.size < rest.size &&
	       (isalnum((unsigned char)rest.at[word.size]) || rest.at[word.size] == '_'))
		word.size++;
	parser->rest = lm_span_after(rest, word.size);
	return word;
}

static struct lm_expression *make(struct lm_expression_parser *parser, struct lm_expression value,
				  size_t operand_count)
{
	bool is_constant = operand_count && !value.field && value.op != LM_OP_SYMBOLIC &&
			   value.op != LM_OP_FLAGS;
	for (size_t i = 0; i < operand_count; i++) {
		if (!value.operands[i])
			return NULL;
		is_constant &= value.operands[i]->op == LM_OP_NUMBER;
		value.depth = LM_MAX(value.depth, value.operands[i]->depth + 1);
	}
	if (is_constant)
		value = (struct lm_expression){ .number = lm_expression_number(
							&value, (struct lm_span){ 0 }) };
	struct lm_expression *made =
		value.depth < DEEPEST ? lm_arena_alloc(parser->arena, sizeof(*made)) : NULL;
	if (made)
		*made = value;
	return made;
}

static node make_number(struct lm_expression_parser *parser, uint64_t number)
{
	return make(parser, (struct lm_expression){ .number = number }, 0);
}

static node make_binary(struct lm_expression_parser *parser, enum lm_print_operator op, node a,
			node b)
{
	return make(parser, (struct lm_expression){ op, .operands = { a, b } }, 2);
}

/* The text up to the closing quote, whose opening one has been taken. Absent on failure. */
static struct lm_span take_quoted(struct lm_expression_parser *parser, char quote)
{
	struct lm_span raw = { parser->rest.at, 0 };
	while (raw.size < parser->rest.size && raw.at[raw.size] != quote)
		raw.size += raw.at[raw.size] == '\\' ? 2 : 1;
	char *text = raw.size < parser->rest.size ? lm_arena_copy(parser->arena, raw) : NULL;
	if (!text)
		return (struct lm_span){ 0 };
	parser->rest = lm_span_after(parser->rest, raw.size + 1);
	size_t size = 0;
	for (size_t i = 0; i < raw.size; i++) {
		bool is_escape = raw.at[i] == '\\';
		char c = raw.at[i += is_escape];
		text[size++] = !is_escape ? c
			       : c == 'n' ? '\n'
			       : c == 't' ? '\t'
			       : c == '0' ? '\0'
					  : c;
	}
	return (struct lm_span){ text, size };
}

/* C joins strings that stand side by side. */
static node parse_text(struct lm_expression_parser *parser)
{
	struct lm_buf joined = { 0 };
	struct lm_span part = { "" };
	while (part.at && takes(parser, "\""))
		lm_buf_append(&joined, part = take_quoted(parser, '"'));
	struct lm_span text = { lm_arena_copy(parser->arena, lm_buf_span(&joined)), joined.size };
	bool ok = part.at && text.at && !joined.failed;
	lm_buf_deinit(&joined);
	return ok ? make(parser, (struct lm_expression){ LM_OP_TEXT, .text = text }, 0) : NULL;
}

static node parse_field(struct lm_expression_parser *parser)
{
	struct lm_expression value = { LM_OP_FIELD, .field = lm_format_field(parser->format,
									     take_word(parser)) };
	if (!value.field || !takes(parser, "["))
		return value.field ? make(parser, value, 0) : NULL;
	value.op = LM_OP_ELEMENT;
	value.operands[0] = parse_choice(parser);
	return takes(parser, "]") ? make(parser, value, 1) : NULL;
}

/* ", { 1, "A" }, { 2, "B" }". An entry that cannot be worked out, such as one for an enum that the
 * kernel did not expand, is left out, and its value then prints as a number. */
static bool parse_names(struct lm_expression_parser *parser, node *ret)
{
	while (takes(parser, ",") && takes(parser, "{")) {
		node number = parse_choice(parser);
		node text = number && takes(parser, ",") ? parse_choice(parser) : NULL;
		lm_span_split(&parser->rest, '}');
		if (!text || number->op != LM_OP_NUMBER || text->op != LM_OP_TEXT)
			continue;
		struct lm_expression *name =
			make(parser,
			     (struct lm_expression){ LM_OP_NAME, .number = number->number,
						     .text = text->text },
			     0);
		if (!name)
			return false;
		*ret = name;
		ret = &name->next;
	}
	return true;
}

static node parse_naming(struct lm_expression_parser *parser, enum lm_print_operator op)
{
	struct lm_expression value = { op, .operands = { parse_choice(parser) } };
	if (value.operands[0] && op == LM_OP_FLAGS) {
		node separator = takes(parser, ",") ? parse_choice(parser) : NULL;
		if (!separator)
			return NULL;
		value.text = separator->text;
	}
	return parse_names(parser, &value.operands[1]) ? make(parser, value, 1) : NULL;
}

static node parse_call(struct lm_expression_parser *parser, struct lm_span function)
{
	node value = NULL;
	if (lm_span_is(function, "__get_str") || lm_span_is(function, "__get_rel_str"))
		value = parse_field(parser);
	else if (lm_span_starts(function, "__print_symbolic"))
		value = parse_naming(parser, LM_OP_SYMBOLIC);
	else if (lm_span_starts(function, "__print_flags"))
		value = parse_naming(parser, LM_OP_FLAGS);
	return takes(parser, ")") ? value : NULL;
}

static node parse_word(struct lm_expression_parser *parser)
{
	struct lm_span word = take_word(parser);
	if (word.size && isdigit((unsigned char)word.at[0]))
		/* The format's text ends in a NUL, and a suffix such as UL ends the number. */
		return make_number(parser, strtoull(word.at, NULL, 0));
	if (lm_span_is(word, "REC"))
		return takes(parser, "->") ? parse_field(parser) : NULL;
	return takes(parser, "(") ? parse_call(parser, word) : NULL;
}

/* After a parenthesis: words and stars that hold a type, and the closing one. A lone name that
 * is no type's is a constant that the kernel did not expand. */
static bool take_type(struct lm_expression_parser *parser, struct lm_span *ret)
{
	struct lm_span before = lm_span_trim(parser->rest);
	if (before.size && (islower((unsigned char)before.at[0]) || before.at[0] == '_')) {
		while (take_word(parser).size || takes(parser, "*"))
			;
		*ret = lm_span_between(before.at, parser->rest.at);
		if (takes(parser, ")"))
			return true;
	}
	parser->rest = before;
	return false;
}

static node parse_parenthesis(struct lm_expression_parser *parser)
{
	struct lm_span type;
	if (!take_type(parser, &type)) {
		node inner = parse_choice(parser);
		return takes(parser, ")") ? inner : NULL;
	}
	bool is_signed;
	size_t size = lm_type_size(type, &is_signed);
	node operand = parse_operand(parser);
	if (!size)
		return operand;
	return make(parser,
		    (struct lm_expression){ is_signed ? LM_OP_SIGNED_CAST : LM_OP_CAST,
					    .number = size, .operands = { operand } },
		    1);
}

static node parse_character(struct lm_expression_parser *parser)
{
	struct lm_span text = take_quoted(parser, '\'');
	return text.size == 1 ? make_number(parser, (unsigned char)text.at[0]) : NULL;
}

/* Each unary operator is a binary one with a constant on its left. */
static node parse_unary(struct lm_expression_parser *parser, uint64_t left,
			enum lm_print_operator op)
{
	node operand = parse_operand(parser);
	return make_binary(parser, op, make_number(parser, left), operand);
}

static node parse_operand(struct lm_expression_parser *parser)
{
	if (parser->nesting >= DEEPEST)
		return NULL;
	parser->nesting++;
	node operand = takes(parser, "(")   ? parse_parenthesis(parser)
		       : takes(parser, "-") ? parse_unary(parser, 0, LM_OP_SUBTRACT)
		       : takes(parser, "!") ? parse_unary(parser, 0, LM_OP_EQUAL)
		       : takes(parser, "~") ? parse_unary(parser, UINT64_MAX, LM_OP_BIT_XOR)
		       : takes(parser, "'") ? parse_character(parser)
		       : sees(parser, "\"") ? parse_text(parser)
					    : parse_word(parser);
	parser->nesting--;
	return operand;
}

static node parse_binary(struct lm_expression_parser *parser, int above)
{
	node left = parse_operand(parser);
	while (left) {
		const struct binary *binary = binaries;
		while (binary < binaries + LM_COUNT(binaries) && !sees(parser, binary->spelling))
			binary++;
		if (binary == binaries + LM_COUNT(binaries) || binary->precedence <= above)
			break;
		takes(parser, binary->spelling);
		left = make_binary(parser, binary->op, left,
				   parse_binary(parser, binary->precedence));
	}
	return left;
}

static node parse_choice(struct lm_expression_parser *parser)
{
	struct lm_expression choice = { LM_OP_CHOICE, .operands = { parse_binary(parser, 0) } };
	if (!choice.operands[0] || !takes(parser, "?"))
		return choice.operands[0];
	parser->nesting++;
	choice.operands[1] = parse_choice(parser);
	choice.operands[2] = choice.operands[1] && takes(parser, ":") ? parse_choice(parser) : NULL;
	parser->nesting--;
	return make(parser, choice, 3);
}

const struct lm_expression *lm_expression_parse(struct lm_expression_parser *parser)
{
	node expression = parse_choice(parser);
	return takes(parser, ",") || !parser->rest.size ? expression : NULL;
}
