/* outline_c.c - the namespaces, classes and function definitions of C and C++.
 *
 * Outside functions, the lexemes from the end of one statement up to a `{` are a head, which says
 * what the brace opens. Macros are not expanded, so a head may hold any number of them.
 */
#include <ctype.h>

#include "source/syntax/outliner.h"

static const char *const type_keys[] = { "class", "struct", "union", "enum", NULL };
static const char *const access_labels[] = { "public", "protected", "private",
					     "slots",  "signals",   NULL };
static const char *const not_names[] = {
	"noexcept", "throw",	     "decltype",   "alignas", "requires",
	"sizeof",   "typeof",	     "asm",	   "final",   "if",
	"for",	    "while",	     "switch",	   "catch",   "void",
	"explicit", "__attribute__", "__declspec", NULL,
};

struct c_head {
	const struct lm_lexeme *first;
	const struct lm_lexeme *function;   /* the likeliest name before parentheses */
	const struct lm_lexeme *key, *type; /* `class` or `namespace`, and the name after it */
	const struct lm_lexeme *scope;	    /* the latest word before a `::` */
	bool is_past_name;		    /* among bases or initialisers, or in a return type */
	bool is_assignment;
};

/* As in REQUIRES(lock) and __attribute__((cold)). */
static bool looks_like_macro(const struct lm_lexeme *t)
{
	bool has_lower_case = false;
	for (size_t i = 0; i < t->size; i++)
		has_lower_case |= islower((unsigned char)t->at[i]) != 0;
	return !has_lower_case || lm_span_starts(lm_lexeme_text(t), "__");
}

/* The `>` that closes the `<` at `t`, else `t`. */
static const struct lm_lexeme *angle_end(const struct lm_lexeme *t)
{
	const struct lm_lexeme *at = t;
	for (int angles = 0, steps = 0; steps < LM_LONGEST_HEAD; at = lm_lexeme_next(at), steps++) {
		if (lm_lexeme_closes(at) || lm_lexeme_among(at, "{;"))
			break;
		angles += (at->kind == '<') - (at->kind == '>');
		if (!angles)
			return at;
	}
	return t;
}

/* The parameters that follow `operator()`, `operator==` or `operator bool`, else `t`. */
static const struct lm_lexeme *operator_end(const struct lm_lexeme *t)
{
	const struct lm_lexeme *at = lm_lexeme_next(t + 1);
	for (int steps = 0; steps < LM_LONGEST_HEAD; at = lm_lexeme_next(at), steps++) {
		if (at->kind == '(')
			return at;
		if (lm_lexeme_closes(at) || lm_lexeme_among(at, "{;"))
			break;
	}
	return t;
}

/* Returns the last lexeme that it took. */
static const struct lm_lexeme *take_word(struct c_head *head, const struct lm_lexeme *t)
{
	if (lm_lexeme_is(t, "operator") && !lm_lexeme_closes(t + 1)) {
		head->function = t;
		return operator_end(t);
	}
	const struct lm_lexeme *last = t[1].kind == '<' ? angle_end(t + 1) : t;
	if (last[1].kind == '[' && last[2].kind == '[') /* an attribute */
		last += 1 + last[1].partner;
	if (last[1].kind == LM_LEXEME_SCOPE)
		head->scope = t;
	if (lm_lexeme_is_any(t, type_keys) || lm_lexeme_is(t, "namespace")) {
		*head = (struct c_head){ .first = head->first, .key = t };
	} else if (lm_lexeme_is_any(t, not_names) || lm_lexeme_is(t, "template")) {
		return last;
	} else if (last[1].kind != '(') {
		head->type = t;
	} else if (!head->function || !looks_like_macro(t)) {
		head->function = t;
	}
	return last;
}

static const struct lm_lexeme *take(struct c_head *head, const struct lm_lexeme *t)
{
	if (head->is_past_name || head->is_assignment)
		return t;
	if (lm_is_word(t))
		return take_word(head, t);
	head->is_assignment = t->kind == '=';
	bool is_label = !(head->function || head->key) || lm_lexeme_is_any(t - 1, access_labels);
	if (t->kind == ':' && is_label)
		*head = (struct c_head){ .first = t + 1 };
	else
		head->is_past_name = t->kind == ':' || t->kind == LM_LEXEME_ARROW;
	return t;
}

/* Whether a brace only initialises a member, as the first one in `A() : b{1} {`. */
static bool initialises_member(const struct c_head *head, const struct lm_lexeme *brace)
{
	return head->function && head->is_past_name &&
	       lm_lexeme_among(lm_lexeme_next(brace), ",{") && !lm_lexeme_among(brace - 1, ")}");
}

static void add_function(struct lm_outliner *outliner, struct lm_lexeme_range extent,
			 const struct lm_lexeme *scope)
{
	struct lm_declaration *added = lm_outliner_add(outliner, LM_DECLARES_FUNCTION, extent);
	if (!added)
		return;
	const struct lm_lexeme *first = extent.head - (extent.head[-1].kind == '~');
	const struct lm_lexeme *last = extent.head;
	if (lm_lexeme_is(last, "operator"))
		last = LM_MAX(operator_end(last) - 1, last);
	added->name = lm_span_between(first->at, last->at + last->size);
	if (scope && first[-1].kind == LM_LEXEME_SCOPE)
		added->scope = lm_lexeme_text(scope);
}

static void open_brace(struct lm_outliner *outliner, const struct c_head *head,
		       const struct lm_lexeme *brace)
{
	struct lm_lexeme_range extent = { head->first, head->function, brace,
					  brace + brace->partner };
	bool is_namespace = head->key && lm_lexeme_is(head->key, "namespace");
	/* In `class EXPORT(x) A`, the name follows the parentheses. */
	bool is_type =
		head->key && (is_namespace || !head->function ||
			      (head->type > head->function && looks_like_macro(head->function)));
	if (!is_type && head->function) {
		add_function(outliner, extent, head->scope);
	} else if (is_type && head->type) {
		extent.head = head->type;
		lm_outliner_add(outliner, is_namespace ? LM_DECLARES_NAMESPACE : LM_DECLARES_CLASS,
				extent);
	}
}

/* Reads one head, and returns the lexeme after its `{` or `;`. */
static const struct lm_lexeme *read_head(struct lm_outliner *outliner, const struct lm_lexeme *t,
					 bool is_local)
{
	struct c_head head = { .first = t };
	for (; !lm_lexeme_closes(t) && t->kind != ';'; t = lm_lexeme_next(take(&head, t))) {
		if (t->kind != '{' || head.is_assignment || initialises_member(&head, t))
			continue;
		if (!is_local || !head.function)
			open_brace(outliner, &head, t);
		break;
	}
	return t->kind ? t + 1 : t;
}

/* A function's body holds no declaration that matters but a local class. */
static bool opens_local_type(const struct lm_lexeme *t)
{
	return (lm_lexeme_is(t, "struct") || lm_lexeme_is(t, "class")) && lm_is_word(t + 1) &&
	       lm_lexeme_among(t + 2, "{:");
}

void lm_outline_c(struct lm_outliner *outliner)
{
	for (const struct lm_lexeme *t = outliner->unit->lexemes.items + 1; t->kind;) {
		const struct lm_declaration *around = lm_outliner_move(outliner, t);
		if (!around || around->kind != LM_DECLARES_FUNCTION) {
			t = read_head(outliner, t, false);
			continue;
		}
		const struct lm_lexeme *last = &outliner->unit->lexemes.items[around->last];
		while (t < last && !opens_local_type(t))
			t++;
		t = t < last ? read_head(outliner, t, true) : last + (last->kind != LM_LEXEME_EDGE);
	}
}
