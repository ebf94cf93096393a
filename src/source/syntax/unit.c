#include "source/syntax/unit.h"

#include "base/file.h"

void lm_unit_deinit(struct lm_unit *unit)
{
	lm_buf_deinit(&unit->text);
	lm_vec_deinit(&unit->lexemes);
	lm_vec_deinit(&unit->defines);
	lm_vec_deinit(&unit->declarations);
}

int lm_unit_load(struct lm_unit *unit, const char *path, enum lm_language language,
		 struct lm_error *err)
{
	unit->language = language;
	unit->text.size = 0;
	int rc = lm_file_read_text(path, LM_LARGEST_SOURCE, err, &unit->text);
	if (!rc && !(lm_unit_lex(unit) && lm_unit_outline(unit)))
		return lm_fail_memory(err);
	return rc;
}

const struct lm_declaration *lm_unit_enclosing(const struct lm_unit *unit,
					       const struct lm_lexeme *lexeme)
{
	struct lm_outline outline = lm_outline_of(unit);
	uint32_t position = (uint32_t)(lexeme - unit->lexemes.items), low = 0;
	for (uint32_t high = outline.count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		if (outline.items[middle].first <= position)
			low = middle + 1;
		else
			high = middle;
	}
	const struct lm_declaration *around = low ? &outline.items[low - 1] : NULL;
	while (around && around->last < position)
		around = lm_outline_at(outline, around->parent);
	return around;
}

const struct lm_declaration *lm_outline_function(struct lm_outline outline,
						 const struct lm_declaration *from)
{
	while (from && from->kind != LM_DECLARES_FUNCTION)
		from = lm_outline_at(outline, from->parent);
	return from;
}

bool lm_lexeme_is_any(const struct lm_lexeme *t, const char *const *words)
{
	for (; lm_is_word(t) && *words; words++)
		if (**words == *t->at && lm_span_is(lm_lexeme_text(t), *words))
			return true;
	return false;
}

const struct lm_lexeme *lm_lexeme_put_dotted(const struct lm_lexeme *t, struct lm_buf *out)
{
	for (; lm_is_word(t); t += 2) {
		lm_buf_append(out, lm_lexeme_name(t));
		if (t[1].kind != '.' || !lm_is_word(t + 2))
			return t + 1;
		lm_buf_putc(out, '.');
	}
	return t;
}
