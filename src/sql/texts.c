/* texts.c - the texts that a dialect has read, and places in them. */
#include <stdio.h>

#include "sql/dialect.h"

/* Characters of a long line that are shown on each side of the caret. */
#define REACH 70

struct text_place {
	const struct lm_sql_text *text;
	size_t line, column; /* from 1; the column counts characters */
	struct lm_span before, after;
};

void lm_dialect_deinit(struct lm_dialect *dialect)
{
	lm_arena_deinit(&dialect->arena);
	lm_vec_deinit(&dialect->texts);
	lm_vec_deinit(&dialect->macros);
}

int lm_dialect_add_text(struct lm_dialect *dialect, struct lm_sql_text text, struct lm_error *err,
			struct lm_span *ret)
{
	if (!text.is_built_in) {
		text.name = lm_arena_copy(&dialect->arena, lm_span_of(text.name));
		text.bytes.at = lm_arena_copy(&dialect->arena, text.bytes);
	}
	if (!text.name || !text.bytes.at || !lm_vec_append(&dialect->texts, text))
		return lm_fail_memory(err);
	if (strlen(text.bytes.at) < text.bytes.size)
		return lm_fail(err, LM_EUSAGE, "%s: not SQL: it holds a NUL byte", text.name);
	*ret = text.bytes;
	return 0;
}

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

/* `at` must be in one of the texts. */
static struct text_place find_place(const struct lm_dialect *dialect, const char *at)
{
	const struct lm_sql_text *text = lm_vec_last(&dialect->texts);
	while ((uintptr_t)at - (uintptr_t)text->bytes.at > text->bytes.size)
		text--;

	struct text_place place = { .text = text, .line = 1, .column = 1 };
	const char *line = text->bytes.at;
	for (const char *byte = line; byte < at; byte++) {
		place.column += starts_character(*byte);
		if (*byte == '\n') {
			place.line++;
			place.column = 1;
			line = byte + 1;
		}
	}
	place.before = lm_span_between(line, at);
	place.after = (struct lm_span){ at, strcspn(at, "\r\n") };
	return place;
}

/* Appends characters `from` up to `to`, each one cell wide, so that the caret stays in line. */
static void put_characters(struct lm_buf *out, struct lm_span text, size_t from, size_t to)
{
	size_t seen = 0;
	for (size_t i = 0; i < text.size; i++) {
		seen += starts_character(text.at[i]);
		if (seen > from && seen <= to)
			lm_buf_putc(out, (unsigned char)text.at[i] < ' ' ? ' ' : text.at[i]);
	}
	lm_buf_puts(out, seen > to ? "..." : "");
}

static void put_excerpt(struct lm_buf *out, const struct text_place *place)
{
	size_t shown = LM_MIN(place->column - 1, REACH), hidden = place->column - 1 - shown;
	const char *lead = hidden ? "  ..." : "  ";
	lm_buf_puts(out, lead);
	put_characters(out, place->before, hidden, SIZE_MAX);
	put_characters(out, place->after, 0, REACH);
	lm_buf_printf(out, "\n%*s^", (int)(strlen(lead) + shown), "");
}

void lm_dialect_set_error(const struct lm_dialect *dialect, const struct lm_token *at,
			  struct lm_error *err, const char *format, ...)
{
	char cause[600];
	va_list args;
	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);

	/* The inside of a built-in macro is nothing that the user could mend. */
	struct text_place place = find_place(dialect, at->text.at);
	bool shows_call = at->call && place.text->is_built_in;
	if (shows_call)
		place = find_place(dialect, at->call);

	struct lm_buf excerpt = { 0 };
	put_excerpt(&excerpt, &place);
	lm_error_set(err, LM_EUSAGE, "%s:%zu:%zu: %s\n%s", place.text->name, place.line,
		     place.column, cause, lm_buf_text(&excerpt));
	lm_buf_deinit(&excerpt);
	if (at->call && !shows_call)
		lm_dialect_add_context(dialect, "in the macro called at", at->call, err);
}

void lm_dialect_add_context(const struct lm_dialect *dialect, const char *phrase, const char *at,
			    struct lm_error *err)
{
	struct text_place place = find_place(dialect, at);
	size_t used = strlen(err->message);
	snprintf(err->message + used, sizeof(err->message) - used, "\n%s %s:%zu:%zu", phrase,
		 place.text->name, place.line, place.column);
}
