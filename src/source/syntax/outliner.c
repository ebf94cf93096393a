#include "source/syntax/outliner.h"

#define DEEPEST_DECLARATION 128

static uint32_t position_of(const struct lm_outliner *outliner, const struct lm_lexeme *t)
{
	return t ? (uint32_t)(t - outliner->unit->lexemes.items) : 0;
}

static const struct lm_declaration *innermost(const struct lm_outliner *outliner)
{
	return lm_outline_at(lm_outline_of(outliner->unit), outliner->current);
}

const struct lm_declaration *lm_outliner_move(struct lm_outliner *outliner,
					      const struct lm_lexeme *t)
{
	const struct lm_declaration *open;
	while ((open = innermost(outliner)) && open->last < position_of(outliner, t)) {
		outliner->current = open->parent;
		outliner->nesting--;
	}
	return open;
}

bool lm_outliner_is_member(const struct lm_outliner *outliner, const struct lm_lexeme *t)
{
	const struct lm_declaration *open = innermost(outliner);
	if (!open)
		return !t->depth;
	return lm_declares_type(open) &&
	       t->depth == outliner->unit->lexemes.items[open->head].depth + 1;
}

struct lm_declaration *lm_outliner_add(struct lm_outliner *outliner, enum lm_declaration_kind kind,
				       struct lm_lexeme_range extent)
{
	if (outliner->nesting == DEEPEST_DECLARATION)
		return NULL;
	const struct lm_declaration declaration = {
		.name = lm_lexeme_name(extent.head),
		.parent = outliner->current,
		.first = position_of(outliner, extent.first),
		.last = position_of(outliner, extent.last),
		.head = position_of(outliner, extent.head),
		.body = position_of(outliner, extent.body),
		.line = extent.head->line,
		.first_line = extent.first->line,
		.last_line = extent.last->line,
		.kind = (uint8_t)kind,
		.is_member = lm_outliner_is_member(outliner, extent.head),
	};
	struct lm_unit *unit = outliner->unit;
	if (!lm_vec_append(&unit->declarations, declaration)) {
		outliner->failed = true;
		return NULL;
	}
	unit->lexemes.items[declaration.head].is_declared = true;
	outliner->current = (uint32_t)unit->declarations.count - 1;
	outliner->nesting++;
	return lm_vec_last(&unit->declarations);
}

const struct lm_lexeme *lm_annotation_start(const struct lm_lexeme *t)
{
	if (t->kind == ')')
		t += t->partner - 1;
	while (lm_is_word(t) && lm_lexeme_among(t - 1, ".:") && lm_is_word(t - 2))
		t -= 2;
	return lm_is_word(t) && t[-1].kind == '@' ? t - 1 : NULL;
}

const struct lm_lexeme *lm_modifiers_start(const struct lm_lexeme *t, const char *const *modifiers)
{
	for (;;) {
		const struct lm_lexeme *earlier = lm_annotation_start(t - 1);
		if (!earlier && !lm_lexeme_is_any(t - 1, modifiers))
			return t;
		t = earlier ? earlier : t - 1;
	}
}

bool lm_lexemes_hold(const struct lm_lexeme *first, const struct lm_lexeme *end, const char *word)
{
	for (; first < end && first->kind; first = lm_lexeme_next(first))
		if (lm_lexeme_is(first, word))
			return true;
	return false;
}

bool lm_unit_outline(struct lm_unit *unit)
{
	struct lm_outliner outliner = { .unit = unit, .current = LM_NONE };
	if (unit->language == LM_KOTLIN)
		lm_outline_kotlin(&outliner);
	else if (unit->language == LM_JAVA)
		lm_outline_java(&outliner);
	else
		lm_outline_c(&outliner);
	return !outliner.failed && lm_unit_sort_names(unit);
}
