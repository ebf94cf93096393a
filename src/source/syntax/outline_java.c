/* outline_java.c - types, methods and constructors. */
#include "source/syntax/outliner.h"

/* Words that a parenthesis or a call may follow. */
static const char *const keywords[] = {
	"if",	 "for", "while", "switch", "catch", "try", "return",
	"throw", "new", "else",	 "assert", "yield", "do",  NULL,
};

/* Back over the type, the modifiers and the annotations. */
static const struct lm_lexeme *start_of(const struct lm_lexeme *head)
{
	const struct lm_lexeme *t = head;
	for (int steps = 0; steps < LM_LONGEST_HEAD; steps++) {
		if (!t[-1].kind || lm_lexeme_among(t - 1, ";{}(["))
			break;
		t += t[-1].partner - 1;
	}
	return t;
}

/* The `{` or `;` that ends a head, or NULL. */
static const struct lm_lexeme *head_end(const struct lm_lexeme *t)
{
	for (int steps = 0; steps < LM_LONGEST_HEAD * 8 && !lm_lexeme_closes(t); steps++) {
		if (t->kind == '{' || t->kind == ';')
			return t;
		t = lm_lexeme_next(t);
	}
	return NULL;
}

static void add(struct lm_outliner *outliner, enum lm_declaration_kind kind,
		const struct lm_lexeme *head)
{
	const struct lm_lexeme *end = head_end(head);
	if (end)
		lm_outliner_add(outliner, kind,
				(struct lm_lexeme_range){ start_of(head), head,
							  end->partner ? end : NULL,
							  end + end->partner });
}

static bool declares_type(const struct lm_lexeme *t)
{
	if (lm_lexeme_is(t, "record"))
		return lm_is_word(t + 1) && lm_lexeme_among(t + 2, "(<");
	return (lm_lexeme_is(t, "class") || lm_lexeme_is(t, "interface") ||
		lm_lexeme_is(t, "enum")) &&
	       lm_is_word(t + 1) && t[-1].kind != '.';
}

/* `t` is a word before a parenthesis. A call has no type before it, but for `a > b(c)` and
 * `A.<B>c()`, which stand in a block or after a field's `=`. */
static bool declares_method(struct lm_outliner *outliner, const struct lm_lexeme *t)
{
	if (t[-1].kind == '.' || t->is_declared)
		return false;
	const struct lm_lexeme *after = lm_lexeme_next(t + 1);
	bool has_body = after->kind == '{' || lm_lexeme_is(after, "throws");
	if (!has_body && after->kind != ';' && !lm_lexeme_is(after, "default"))
		return false;
	const struct lm_declaration *around = lm_outliner_move(outliner, t);
	bool is_member = lm_outliner_is_member(outliner, t);
	if ((!has_body && !is_member) || lm_lexeme_is_any(t, keywords) ||
	    lm_lexeme_is(t, "synchronized") || lm_lexeme_is_any(t - 1, keywords))
		return false;
	if (!lm_is_word(t - 1) && !lm_lexeme_among(t - 1, ">]"))
		return has_body && around && lm_span_equal(around->name, lm_lexeme_text(t));
	return has_body || (around && !lm_lexemes_hold(start_of(t), t, "="));
}

void lm_outline_java(struct lm_outliner *outliner)
{
	lm_unit_for_each(t, outliner->unit) {
		if (!lm_is_word(t))
			continue;
		if (t[1].kind == '(' && declares_method(outliner, t)) {
			add(outliner, LM_DECLARES_FUNCTION, t);
		} else if (declares_type(t)) {
			lm_outliner_move(outliner, t);
			add(outliner, LM_DECLARES_CLASS, t + 1);
		}
	}
}
