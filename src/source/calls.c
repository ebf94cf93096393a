#include "source/calls.h"

#include "source/syntax/quoted.h"

void lm_calls_deinit(struct lm_calls *found)
{
	lm_vec_deinit(&found->calls);
	lm_vec_deinit(&found->constants);
	lm_buf_deinit(&found->text);
}

static bool ends_argument(const struct lm_lexeme *t)
{
	return t->kind == ',' || lm_lexeme_closes(t);
}

const struct lm_lexeme *lm_argument_next(const struct lm_lexeme *t)
{
	while (!ends_argument(t))
		t = lm_lexeme_next(t);
	return t->kind == ',' ? t + 1 : NULL;
}

/* A trace holds a name only up to a NUL. */
static lm_str take_text(struct lm_calls *found)
{
	lm_str text = lm_intern_text(found->strings, lm_buf_text(&found->text));
	found->failed |= found->text.failed;
	return text;
}

void lm_calls_read_argument(struct lm_calls *found, const struct lm_lexeme *t,
			    struct lm_tracing_call *call)
{
	enum lm_language language = found->unit->language;
	found->text.size = 0;
	if (t->kind == LM_LEXEME_STRING) {
		if (ends_argument(lm_string_decode(t, language, &found->text)))
			call->name = take_text(found);
		return;
	}
	int separator = language == LM_C ? LM_LEXEME_SCOPE : '.';
	for (; t->kind == separator || (lm_is_word(t) && !lm_is_word(t + 1)); t++)
		lm_buf_append(&found->text, lm_lexeme_text(t));
	if (ends_argument(t) && found->text.size && lm_is_word(t - 1)) {
		call->via = take_text(found);
		call->key = lm_intern(found->strings, lm_lexeme_name(t - 1));
	}
}

/* A function is preferred to a class or a property within it. */
static uint32_t find_named(const struct lm_unit *unit, const struct lm_lexeme *t)
{
	struct lm_outline outline = lm_outline_of(unit);
	const struct lm_declaration *around = lm_unit_enclosing(unit, t);
	const struct lm_declaration *function = lm_outline_function(outline, around);
	if (function)
		around = function;
	while (around &&
	       (around->kind == LM_DECLARES_COMPANION || around->kind == LM_DECLARES_NAMESPACE))
		around = lm_outline_at(outline, around->parent);
	return around ? (uint32_t)(around - outline.items) : LM_NONE;
}

void lm_calls_add(struct lm_calls *found, const struct lm_lexeme *callee,
		  struct lm_tracing_call call)
{
	call.file = found->file;
	call.line = callee->line;
	call.position = (uint32_t)(callee - found->unit->lexemes.items);
	call.within = find_named(found->unit, callee);
	found->failed |= !lm_vec_append(&found->calls, call);
}

void lm_calls_add_constant(struct lm_calls *found, const struct lm_lexeme *name,
			   const struct lm_lexeme *value)
{
	found->text.size = 0;
	lm_string_decode(value, found->unit->language, &found->text);
	const struct lm_constant constant = { lm_intern(found->strings, lm_lexeme_name(name)),
					      take_text(found), found->file };
	found->failed |= !lm_vec_append(&found->constants, constant);
}
