/* outline_kotlin.c - classes, objects, functions and properties.
 *
 * Kotlin has no terminator. A member without a block body therefore runs until the next declaration
 * begins, and a local one until a line that does not continue it.
 */
#include "source/syntax/outliner.h"

static const char *const modifiers[] = {
	"public",   "private",	"protected", "internal", "open",    "abstract", "final",
	"override", "sealed",	"data",	     "enum",	 "inner",   "value",	"annotation",
	"suspend",  "inline",	"operator",  "infix",	 "tailrec", "external", "companion",
	"const",    "lateinit", "expect",    "actual",	 NULL,
};

/* In `fun <T> List<T>.name(` and `val Foo?.name`, the first word that is no part of a type. */
static const struct lm_lexeme *name_after(const struct lm_lexeme *keyword)
{
	const struct lm_lexeme *t = keyword + 1;
	for (int angles = 0, steps = 0; steps < LM_LONGEST_HEAD; t = lm_lexeme_next(t), steps++) {
		if (lm_lexeme_closes(t) || lm_lexeme_among(t, "{=;"))
			break;
		angles += (t->kind == '<') - (t->kind == '>');
		if (angles)
			continue;
		if (t->kind == '(' && !lm_lexeme_among(lm_lexeme_next(t), ".?"))
			break;
		if (lm_is_word(t) && !lm_lexeme_among(t + 1, ".<?") && t[-1].kind != '@')
			return t;
	}
	return NULL;
}

/* The name that the keyword at `t` declares. NULL for any other word, and where there is no name,
 * as in `object : Runnable`, `fun(x: Int)` and `Foo::class`. */
LM_ALWAYS_INLINE const struct lm_lexeme *declared_by(const struct lm_lexeme *t,
						     enum lm_declaration_kind *kind)
{
	if (!lm_is_word(t) || t[-1].kind == LM_LEXEME_SCOPE)
		return NULL;
	if (lm_lexeme_is(t, "val") || lm_lexeme_is(t, "var")) {
		*kind = t->at[2] == 'l' ? LM_DECLARES_VAL : LM_DECLARES_VAR;
		return name_after(t);
	}
	if (lm_lexeme_is(t, "fun") && !lm_lexeme_is(t + 1, "interface")) {
		*kind = LM_DECLARES_FUNCTION;
		return name_after(t);
	}
	if (lm_lexeme_is(t, "class") || lm_lexeme_is(t, "interface")) {
		*kind = LM_DECLARES_CLASS;
		return lm_is_word(t + 1) ? t + 1 : NULL;
	}
	if (!lm_lexeme_is(t, "object"))
		return NULL;
	bool is_named = lm_is_word(t + 1) && t[1].line == t->line;
	*kind = is_named ? LM_DECLARES_OBJECT : LM_DECLARES_COMPANION;
	return is_named ? t + 1 : lm_lexeme_is(t - 1, "companion") ? t : NULL;
}

static const struct lm_lexeme *start_of(const struct lm_lexeme *keyword)
{
	bool is_fun_interface =
		lm_lexeme_is(keyword, "interface") && lm_lexeme_is(keyword - 1, "fun");
	return lm_modifiers_start(keyword - is_fun_interface, modifiers);
}

/* `constructor` may be part of a class's own head. */
static bool starts_member(const struct lm_lexeme *t, enum lm_declaration_kind after)
{
	enum lm_declaration_kind kind;
	if (declared_by(t, &kind) || lm_lexeme_is(t, "typealias"))
		return true;
	if (lm_lexeme_is(t, "init"))
		return t[1].kind == '{' && !lm_lexeme_among(t - 1, ".=");
	return lm_lexeme_is(t, "constructor") && t[1].kind == '(' && after != LM_DECLARES_CLASS;
}

static bool starts_statement(const struct lm_lexeme *t)
{
	static const char *const continuations[] = {
		"else", "catch", "finally", "where", "as", NULL
	};
	return t->line > t[-1].line && !lm_lexeme_among(t - 1, "=.,:+-*/&|") &&
	       !lm_lexeme_among(t, "=.?:&|{") && !lm_lexeme_is_any(t, continuations);
}

static void find_end(struct lm_lexeme_range *extent, enum lm_declaration_kind kind, bool is_member)
{
	bool is_parameter = false, takes_block = kind != LM_DECLARES_VAL && kind != LM_DECLARES_VAR;
	if (!takes_block)
		is_parameter = lm_lexeme_among(extent->first - 1, "(,");
	const struct lm_lexeme *t = extent->head + 1;
	for (; !lm_lexeme_closes(t) && t->kind != ';'; t = lm_lexeme_next(t)) {
		if (starts_member(t, kind)) {
			t = start_of(t);
			break;
		}
		if ((!is_member && starts_statement(t)) || (is_parameter && t->kind == ','))
			break;
		takes_block &= t->kind != '=';
		if (takes_block && t->kind == '{') {
			extent->body = t;
			extent->last = t + t->partner;
			return;
		}
	}
	extent->last = LM_MAX(t - 1, extent->head);
}

void lm_outline_kotlin(struct lm_outliner *outliner)
{
	lm_unit_for_each(t, outliner->unit) {
		enum lm_declaration_kind kind;
		struct lm_lexeme_range extent = { .head = declared_by(t, &kind) };
		if (!extent.head)
			continue;
		lm_outliner_move(outliner, t);
		bool is_member = lm_outliner_is_member(outliner, t);
		if (!is_member && (kind == LM_DECLARES_VAL || kind == LM_DECLARES_VAR))
			continue;
		extent.first = start_of(t);
		find_end(&extent, kind, is_member);
		struct lm_declaration *added = lm_outliner_add(outliner, kind, extent);
		if (!added)
			continue;
		added->is_composable = lm_lexemes_hold(extent.first, t, "Composable");
		if (kind == LM_DECLARES_COMPANION)
			added->name = lm_span_of("Companion");
	}
}
