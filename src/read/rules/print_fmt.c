#include "read/rules/print_fmt.h"

#include "read/ftrace/fields.h"
#include "wire/systrace_writer.h"

#define OTHER_FIELDS " ..."

static struct lm_span words_of(const struct lm_kernel_rule *rule)
{
	struct lm_span words = lm_span_of(rule ? rule->print_fmt : NULL);
	if (lm_span_ends(words, OTHER_FIELDS))
		words.size -= strlen(OTHER_FIELDS);
	return words;
}

bool lm_print_fmt_next(struct lm_span *rest, struct lm_fmt_word *ret)
{
	if (!rest->size)
		return false;
	const char *end = lm_span_end(*rest);
	struct lm_span after = lm_span_split(rest, ' '), before = lm_span_split(&after, '{');
	struct lm_span style = lm_span_split(&after, '}'), field = lm_span_split(&style, ':');
	*ret = (struct lm_fmt_word){ before, field, after, .style = style.size ? style.at[0] : 0 };
	const char *next = after.size ? memchr(after.at, '{', after.size) : NULL;
	if (next) {
		ret->after = lm_span_between(after.at, next);
		ret->is_joined = true;
		*rest = lm_span_between(next, end);
	}
	lm_span_skip(&before, "[");
	if (field.size && lm_span_ends(before, "="))
		ret->key = (struct lm_span){ before.at, before.size - 1 };
	return true;
}

void lm_print_fmt_init(struct lm_print_fmt *format, const struct lm_kernel_rule *rule)
{
	struct lm_span rest = words_of(rule);
	*format = (struct lm_print_fmt){ rule, .prints_others = !rest.at || rest.at[rest.size] };
	while (format->count < LM_MOST_FMT_WORDS &&
	       lm_print_fmt_next(&rest, &format->words[format->count]))
		format->count++;
}

static void put_scanned(struct lm_fmt_word word, struct lm_span value, struct lm_buf *out)
{
	lm_buf_append(out, word.field);
	lm_buf_putc(out, '=');
	if (word.style == 'D') {
		uint64_t major = (uint64_t)lm_ftrace_leading_number(lm_span_split(&value, ','));
		lm_buf_put_uint(out,
				major << LM_MINOR_BITS | (uint64_t)lm_ftrace_leading_number(value));
	} else {
		lm_buf_append(out, value);
	}
	lm_buf_putc(out, ' ');
}

static bool skip_span(struct lm_span *text, struct lm_span prefix)
{
	bool is_there = text->size >= prefix.size &&
			lm_span_equal((struct lm_span){ text->at, prefix.size }, prefix);
	if (is_there)
		*text = lm_span_after(*text, prefix.size);
	return is_there;
}

/* A value runs to the text that follows it in its word, else to a space; the last, to the end.
 * Kernels add words, so those that do not fit are passed over, and a line may end early. */
bool lm_print_fmt_scan(const struct lm_kernel_rule *rule, struct lm_span body, struct lm_buf *out)
{
	struct lm_span rest = words_of(rule);
	size_t start = out->size;
	for (struct lm_fmt_word word; body.size && lm_print_fmt_next(&rest, &word);) {
		while (body.size && !skip_span(&body, word.before)) {
			if (out->size == start)
				return false;
			lm_span_split(&body, ' ');
		}
		if (word.field.size && body.size) {
			bool is_last = !rest.size;
			char stop = word.after.size ? word.after.at[0] : is_last ? '\n' : ' ';
			const char *end = (is_last ? memrchr : memchr)(body.at, stop, body.size);
			struct lm_span value = end ? lm_span_between(body.at, end) : body;
			put_scanned(word, value, out);
			body = lm_span_after(body, value.size);
			skip_span(&body, word.after);
		}
		lm_span_skip(&body, " ");
	}
	out->size -= out->size > start;
	return out->size > start;
}

static void restore_number(const struct lm_kernel_rule *rule, char style, struct lm_arg *field)
{
	struct lm_span text = field->text;
	int64_t number = -1;
	for (int64_t i = 0; rule->symbols && rule->symbols[i]; i++)
		if (lm_span_is(text, rule->symbols[i]))
			number = i;
	lm_span_skip(&text, "-");
	if (number >= 0)
		*field = (struct lm_arg){ field->key, LM_ARG_INT, number };
	else if ((style == 'd' || style == '#') && text.size && (unsigned)(*text.at - '0') < 10)
		*field = (struct lm_arg){ field->key, style == 'd' ? LM_ARG_INT : LM_ARG_UINT,
					  lm_ftrace_leading_number(field->text) };
}

void lm_print_fmt_restore(const struct lm_print_fmt *format, struct lm_arg_list *fields)
{
	for (const struct lm_fmt_word *word = format->words; word < format->words + format->count;
	     word++) {
		struct lm_arg *field = (struct lm_arg *)lm_arg_find(fields, word->field);
		int slot = field || !word->field.size
				   ? -1
				   : lm_kernel_rule_slot(format->rule, word->field);
		for (size_t i = 0; !field && word->field.size && i < fields->args.count; i++) {
			struct lm_span key = fields->args.items[i].key;
			if ((word->key.size && lm_span_equal(key, word->key)) ||
			    (slot >= 0 && lm_kernel_rule_slot(format->rule, key) == slot))
				field = &fields->args.items[i];
		}
		if (!field)
			continue;
		field->key = word->field;
		if (field->type == LM_ARG_STRING)
			restore_number(format->rule, word->style, field);
	}
}

static void put_number(const struct lm_print_fmt *format, char style, const struct lm_arg *field,
		       struct lm_buf *out)
{
	uint64_t bits = (uint64_t)field->integer;
	for (uint64_t i = 0; style == 's' && format->rule->symbols[i]; i++) {
		if (i == bits) {
			lm_buf_puts(out, format->rule->symbols[i]);
			return;
		}
	}
	if (style == 'x' || style == '#') {
		lm_buf_puts(out, style == '#' ? "0x" : "");
		lm_buf_put_hex(out, bits);
	} else if (style == 'D') {
		bits = lm_kernel_device(bits);
		lm_buf_put_uint(out, bits >> LM_MINOR_BITS);
		lm_buf_putc(out, ',');
		lm_buf_put_uint(out, bits % (1 << LM_MINOR_BITS));
	} else if (style == '3' && bits < 100) {
		lm_buf_puts(out, bits < 10 ? "00" : "0");
		lm_buf_put_uint(out, bits);
	} else if (field->type == LM_ARG_INT) {
		lm_buf_put_int(out, field->integer);
	} else {
		lm_buf_put_uint(out, bits);
	}
}

static void put_value(const struct lm_print_fmt *format, char style, const struct lm_arg *field,
		      struct lm_buf *out)
{
	struct lm_span text = field->text;
	if (field->type == LM_ARG_STRING || field->type == LM_ARG_JSON) {
		while (text.size && (text.at[text.size - 1] == '\n' || !text.at[text.size - 1]))
			text.size--;
		lm_systrace_put_text(out, text);
	} else if (field->type == LM_ARG_REAL) {
		lm_buf_put_double(out, field->real);
	} else {
		put_number(format, style, field, out);
	}
}

static bool is_in_format(const struct lm_print_fmt *format, struct lm_span field)
{
	for (size_t i = 0; i < format->count; i++)
		if (lm_span_equal(format->words[i].field, field))
			return true;
	return false;
}

void lm_print_fmt_put(const struct lm_print_fmt *format, const struct lm_arg_list *fields,
		      struct lm_buf *out)
{
	size_t last_value = out->size;
	for (const struct lm_fmt_word *word = format->words; word < format->words + format->count;
	     word++) {
		const struct lm_arg *field =
			word->field.size ? lm_arg_find(fields, word->field) : NULL;
		if (word->key.size && !field)
			continue;
		if (word->field.size && !field && word == format->words + format->count - 1) {
			out->size = LM_MIN(out->size, last_value);
			lm_buf_putc(out, ' ');
			break;
		}
		lm_buf_append(out, word->before);
		if (field) {
			put_value(format, word->style, field, out);
			last_value = out->size;
		}
		lm_buf_append(out, word->after);
		if (!word->is_joined)
			lm_buf_putc(out, ' ');
	}
	lm_vec_for_each(const struct lm_arg, field, &fields->args) {
		if (!format->prints_others || is_in_format(format, field->key))
			continue;
		/* The reader's name for a line that has no fields. */
		if (fields->args.count > 1 || !lm_span_is(field->key, "text")) {
			lm_systrace_put_text(out, field->key);
			lm_buf_putc(out, '=');
		}
		put_value(format, '\0', field, out);
		lm_buf_putc(out, ' ');
	}
}
