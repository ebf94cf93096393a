#include "read/notes.h"

/* A note is its key, a NUL, a digit for its type, its value as text and another NUL. */
lm_str lm_notes_intern(struct lm_source *source, const struct lm_note *notes, size_t count)
{
	struct lm_buf text = { 0 };
	for (const struct lm_note *note = notes; note < notes + count; note++) {
		struct lm_span value = note->text;
		if (!note->key || (note->type == LM_ARG_STRING && !value.at))
			continue;
		lm_buf_puts(&text, note->key);
		lm_buf_putc(&text, '\0');
		lm_buf_putc(&text, (char)('0' + note->type));
		if (value.at)
			lm_buf_append(&text, lm_span_split(&value, '\0'));
		else
			lm_buf_put_int(&text, note->number);
		lm_buf_putc(&text, '\0');
	}
	if (text.failed)
		source->failed = true;
	lm_str kept = text.size && !text.failed ? lm_intern(source->strings, lm_buf_span(&text))
						: LM_STR_NULL;
	lm_buf_deinit(&text);
	return kept;
}

void lm_notes_put(const struct lm_strings *strings, lm_str notes, struct lm_arg_list *out)
{
	for (struct lm_span rest = lm_str_span(strings, notes); rest.size;) {
		struct lm_span key = lm_span_split(&rest, '\0'), value = lm_span_split(&rest, '\0');
		if (!value.size)
			return;
		enum lm_arg_type type = (enum lm_arg_type)(value.at[0] - '0');
		int64_t number;
		value = lm_span_after(value, 1);
		if (type == LM_ARG_STRING)
			lm_arg_put_text(out, key, type, value);
		else if (lm_span_to_int(value, &number))
			lm_arg_put_integer(out, key, type, number);
	}
}
