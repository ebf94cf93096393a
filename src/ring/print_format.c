#include "ring/print_format.h"

#include <ctype.h>

#define WIDEST 256
#define FUNCTION 'f' /* stands for %ps and its relatives */

/* Text, and the conversion that follows it. */
struct lm_print_piece {
	struct lm_span text;
	char conversion; /* 0 for none */
	bool is_left, is_zeroed, has_base, has_plus, is_pointer;
	const struct lm_expression *width, *precision, *value; /* the first two may be NULL */
	size_t size;					       /* of the number */
	const struct lm_print_piece *next;
};

struct compiler {
	struct lm_expression_parser arguments;
	struct lm_span pattern;
	size_t word_size;
	/* For a trace_printk(), the arguments are values, packed as `kernel` does that. */
	struct lm_span packed;
	size_t used;
	unsigned kernel;
	bool is_swapped;
};

/* A number is aligned to its size, but to no more than 4. A size of 0 is a string with its NUL. */
static const struct lm_expression *unpack(struct compiler *compiler, size_t size)
{
	size_t unit = LM_MIN(LM_MAX(size, 1), 4), at = (compiler->used + unit - 1) / unit * unit;
	struct lm_expression *value = lm_arena_alloc(compiler->arguments.arena, sizeof(*value));
	if (!value || at + size > compiler->packed.size)
		return NULL;
	struct lm_span bytes = lm_span_after(compiler->packed, at);
	if (size) {
		value->number =
			lm_ring_number((struct lm_span){ bytes.at, size }, compiler->is_swapped);
	} else {
		value->op = LM_OP_TEXT;
		value->text = lm_span_split(&bytes, '\0');
	}
	compiler->used = at + (size ? size : value->text.size + 1);
	return value;
}

static const struct lm_expression *next_argument(struct compiler *compiler, size_t packed_size)
{
	return compiler->packed.at ? unpack(compiler, packed_size)
				   : lm_expression_parse(&compiler->arguments);
}

static char take(struct lm_span *pattern, const char *choices)
{
	char c = pattern->size ? pattern->at[0] : '\0';
	if (!c || !strchr(choices, c))
		return '\0';
	*pattern = lm_span_after(*pattern, 1);
	return c;
}

static bool compile_count(struct compiler *compiler, const struct lm_expression **ret)
{
	if (take(&compiler->pattern, "*"))
		return (*ret = next_argument(compiler, 4));
	struct lm_expression *count = NULL;
	for (char digit; (digit = take(&compiler->pattern, "0123456789"));) {
		if (!count && !(count = lm_arena_alloc(compiler->arguments.arena, sizeof(*count))))
			return false;
		count->number = count->number * 10 + (uint64_t)(digit - '0');
	}
	*ret = count;
	return true;
}

static size_t take_size(struct compiler *compiler)
{
	struct lm_span *pattern = &compiler->pattern;
	if (lm_span_skip(pattern, "ll") || take(pattern, "Lj"))
		return 8;
	if (take(pattern, "lzZt") || lm_span_starts(*pattern, "p"))
		return compiler->word_size;
	return lm_span_skip(pattern, "hh") ? 1 : take(pattern, "h") ? 2 : 4;
}

/* The letters after %p choose among the kernel's many ways to print what a pointer points at. */
static bool compile_pointer(struct compiler *compiler, struct lm_print_piece *piece)
{
	struct lm_span *pattern = &compiler->pattern;
	piece->conversion = take(pattern, "sSfF") ? FUNCTION : 'x';
	piece->is_pointer = piece->conversion == 'x';
	bool is_address = !piece->is_pointer || take(pattern, "xKe");
	for (; pattern->size && isalnum((unsigned char)pattern->at[0]);
	     *pattern = lm_span_after(*pattern, 1)) {
		if (!compiler->packed.at)
			return false;
		/* From Linux 4.16 what it points at is packed as text; before, it is lost. */
		if (!is_address && compiler->kernel >= 4016)
			*piece = (struct lm_print_piece){ piece->text, 's' };
	}
	return true;
}

/* From Linux 6.14 a short number is packed as an int. */
static size_t packed_size(const struct compiler *compiler, const struct lm_print_piece *piece)
{
	if (piece->conversion == 's' || piece->conversion == 'c')
		return piece->conversion == 'c';
	return compiler->kernel >= 6014 ? LM_MAX(piece->size, 4) : piece->size;
}

static bool compile_conversion(struct compiler *compiler, struct lm_print_piece *piece)
{
	struct lm_span *pattern = &compiler->pattern;
	for (char flag; (flag = take(pattern, "-0#+ "));) {
		piece->is_left |= flag == '-';
		piece->is_zeroed |= flag == '0';
		piece->has_base |= flag == '#';
		piece->has_plus |= flag == '+';
	}
	if (!compile_count(compiler, &piece->width) ||
	    (take(pattern, ".") && !compile_count(compiler, &piece->precision)))
		return false;
	piece->size = take_size(compiler);
	piece->conversion = take(pattern, "diuxXocsp");
	if (!piece->conversion || (piece->conversion == 'p' && !compile_pointer(compiler, piece)))
		return false;
	return (piece->value = next_argument(compiler, packed_size(compiler, piece)));
}

/* NULL if the pattern is beyond us. */
static const struct lm_print_piece *compile(struct compiler *compiler)
{
	const struct lm_print_piece *first = NULL, **link = &first;
	while (compiler->pattern.at) {
		struct lm_print_piece *piece =
			lm_arena_alloc(compiler->arguments.arena, sizeof(*piece));
		if (!piece)
			return NULL;
		piece->text = lm_span_split(&compiler->pattern, '%');
		if (take(&compiler->pattern, "%"))
			piece->text.size++;
		else if (compiler->pattern.at && !compile_conversion(compiler, piece))
			return NULL;
		*link = piece;
		link = &piece->next;
	}
	return first;
}

void lm_print_compile(struct lm_event_format *format, size_t word_size, struct lm_arena *arena)
{
	struct compiler compiler = { { format->print_fmt, format, arena }, .word_size = word_size };
	const struct lm_expression *pattern = lm_expression_parse(&compiler.arguments);
	if (!pattern || pattern->op != LM_OP_TEXT)
		return;
	compiler.pattern = pattern->text;
	format->compiled = compile(&compiler);
}

static size_t count_of(const struct lm_expression *count, struct lm_span record, size_t most)
{
	uint64_t value = count ? lm_expression_number(count, record) : 0;
	return (size_t)LM_MIN(value, most);
}

/* Moves what follows `at` to the right. */
static void insert(struct lm_buf *out, size_t at, char fill, size_t count)
{
	if (!count || !lm_buf_room(out, count))
		return;
	memmove(out->data + at + count, out->data + at, out->size - at);
	memset(out->data + at, fill, count);
	out->size += count;
}

static void put_digits(uint64_t value, char conversion, struct lm_buf *out)
{
	unsigned base = conversion == 'o' ? 8 : strchr("xXf", conversion) ? 16 : 10;
	if (base == 10) {
		lm_buf_put_uint(out, value);
		return;
	}
	char digits[24], *at = digits + sizeof(digits);
	do
		*--at = (conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[value % base];
	while (value /= base);
	lm_buf_append(out, lm_span_between(at, digits + sizeof(digits)));
}

static void put_integer(const struct lm_print_piece *piece, struct lm_span record,
			struct lm_buf *out)
{
	bool is_signed = piece->conversion == 'd' || piece->conversion == 'i';
	uint64_t value =
		lm_narrow(lm_expression_number(piece->value, record), piece->size, is_signed);
	bool is_negative = is_signed && (int64_t)value < 0;
	size_t start = out->size;
	if (is_negative || (is_signed && piece->has_plus))
		lm_buf_putc(out, is_negative ? '-' : '+');
	else if (piece->conversion == FUNCTION ||
		 (piece->has_base && tolower(piece->conversion) == 'x'))
		lm_buf_puts(out, "0x");
	else if (piece->has_base && piece->conversion == 'o' && value)
		lm_buf_putc(out, '0');
	size_t digits = out->size;
	put_digits(is_negative ? 0 - value : value, piece->conversion, out);

	size_t end = digits + count_of(piece->precision, record, WIDEST);
	if (piece->is_zeroed && !piece->is_left && !piece->precision)
		end = start + count_of(piece->width, record, WIDEST);
	if (piece->is_pointer && !piece->width)
		end = digits + 2 * piece->size;
	insert(out, digits, '0', end > out->size ? end - out->size : 0);
}

static void put_conversion(const struct lm_print_piece *piece, struct lm_span record,
			   struct lm_addresses *addresses, struct lm_buf *out)
{
	size_t start = out->size;
	struct lm_span function = { 0 };
	if (piece->conversion == FUNCTION)
		function = lm_addresses_function(addresses,
						 lm_expression_number(piece->value, record));
	if (function.at) {
		lm_buf_append(out, function);
	} else if (piece->conversion == 'c') {
		lm_buf_putc(out, (char)lm_expression_number(piece->value, record));
	} else if (piece->conversion == 's') {
		lm_expression_put_text(piece->value, record, addresses, out);
		if (piece->precision)
			out->size = start + count_of(piece->precision, record, out->size - start);
	} else {
		put_integer(piece, record, out);
	}
	size_t end = start + count_of(piece->width, record, WIDEST);
	insert(out, piece->is_left ? out->size : start, ' ', end > out->size ? end - out->size : 0);
}

static void put_pieces(const struct lm_print_piece *piece, struct lm_span record,
		       struct lm_addresses *addresses, struct lm_buf *out)
{
	for (; piece; piece = piece->next) {
		lm_buf_append(out, piece->text);
		if (piece->conversion)
			put_conversion(piece, record, addresses, out);
	}
}

/* printk_formats has a backslash before a quote, and for a tab and a line end. */
static struct lm_span unescape(struct lm_span text, struct lm_arena *arena)
{
	char *copy = text.at ? lm_arena_copy(arena, text) : NULL, *to = copy;
	for (const char *from = copy; from && *from; from++) {
		if (*from != '\\' || !from[1] || !strchr("nt\"", from[1]))
			*to++ = *from;
		else
			*to++ = *++from == 'n' ? '\n' : *from == 't' ? '\t' : '"';
	}
	return copy ? lm_span_between(copy, to) : (struct lm_span){ 0 };
}

/* The fields are the caller's address, the pattern's and, but for a plain string, the arguments. */
bool lm_print_printk(const struct lm_event_format *format, struct lm_span record, unsigned kernel,
		     struct lm_addresses *addresses, struct lm_arena *arena, struct lm_buf *out)
{
	const struct lm_event_field *fields = format->fields;
	struct lm_span pattern =
		lm_addresses_string(addresses, lm_field_number(&fields[1], record));
	struct compiler compiler = { { .arena = arena },
				     unescape(pattern, arena),
				     fields[0].size,
				     .kernel = kernel,
				     fields[0].is_swapped };
	struct lm_print_piece plain = { compiler.pattern };
	const struct lm_print_piece *message = &plain;
	if (format->field_count > 2) {
		compiler.packed = lm_field_bytes(&fields[2], record);
		message = compiler.packed.at ? compile(&compiler) : NULL;
	}
	if (!message || !plain.text.at)
		return false;
	put_pieces(message, record, addresses, out);
	return true;
}

void lm_print_event(const struct lm_event_format *format, struct lm_span record,
		    struct lm_addresses *addresses, struct lm_buf *out)
{
	put_pieces(format->compiled, record, addresses, out);
	for (size_t i = 0; !format->compiled && i < format->field_count; i++) {
		lm_buf_printf(out, "%s%.*s=", i ? " " : "", LM_SPAN_ARG(format->fields[i].name));
		lm_field_put(&format->fields[i], record, addresses, out);
	}
}
