#include "source/syntax/unit.h"

#include <stdlib.h>

#include "base/sort.h"
#include "base/text.h"

void lm_unit_deinit(struct lm_unit *unit)
{
	lm_buf_deinit(&unit->text);
	lm_vec_deinit(&unit->lexemes);
	lm_vec_deinit(&unit->defines);
	lm_vec_deinit(&unit->declarations);
	lm_vec_deinit(&unit->by_name);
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

static int compare_to(const struct lm_declaration *item, char initial, struct lm_span name,
		      uint32_t parent)
{
	if (item->name.size != name.size)
		return item->name.size < name.size ? -1 : 1;
	int order = name.size ? *item->name.at - initial : 0;
	order = order || !name.size ? order : memcmp(item->name.at + 1, name.at + 1, name.size - 1);
	return order ? order : LM_ORDER(item->parent, parent);
}

static int compare_places(const void *left, const void *right, void *context)
{
	const struct lm_declaration *items = context, *a = items + *(const uint32_t *)left,
				    *b = items + *(const uint32_t *)right;
	int order = compare_to(a, b->name.size ? *b->name.at : 0, b->name, b->parent);
	return order ? order : LM_ORDER(a, b);
}

bool lm_unit_sort_names(struct lm_unit *unit)
{
	size_t count = unit->declarations.count;
	if (!lm_vec_reserve(&unit->by_name, count + 1))
		return false;
	for (uint32_t i = 0; i < count; i++)
		unit->by_name.items[i] = i;
	qsort_r(unit->by_name.items, count, sizeof(uint32_t), compare_places,
		unit->declarations.items);
	return true;
}

uint32_t lm_outline_seek(struct lm_outline outline, char initial, struct lm_span name,
			 uint32_t parent)
{
	uint32_t low = 0;
	lm_bisect(low, outline.count,
		  compare_to(&outline.items[outline.by_name[middle]], initial, name, parent) < 0);
	return low;
}

const struct lm_declaration *lm_unit_enclosing(const struct lm_unit *unit,
					       const struct lm_lexeme *lexeme)
{
	struct lm_outline outline = lm_outline_of(unit);
	uint32_t position = (uint32_t)(lexeme - unit->lexemes.items), low = 0;
	lm_bisect(low, outline.count, outline.items[middle].first <= position);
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
