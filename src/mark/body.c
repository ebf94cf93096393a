#include "mark/body.h"

#include "base/words.h"
#include "mark/edit.h"
#include "source/syntax/outliner.h"
#include "source/syntax/quoted.h"

#define BLANKS " \t"

const char *lm_function_refusal(const struct lm_unit *unit, const struct lm_declaration *function)
{
	const struct lm_lexeme *lexemes = unit->lexemes.items, *head = lexemes + function->head;
	const struct lm_declaration *owner = lm_outline_at(lm_outline_of(unit), function->parent);
	if (unit->language == LM_JAVA && owner && lm_span_equal(owner->name, function->name))
		return LM_CONSTRUCTOR_REFUSAL;
	if (unit->language == LM_KOTLIN &&
	    lm_lexemes_hold(lexemes + function->first, head, "suspend"))
		return "a suspend function may end on another thread";
	if (function->body)
		return NULL;
	return lm_lexemes_hold(head, lexemes + function->last, "=") ? "it has an expression body"
								    : "it has no body";
}

static const char *line_start(const struct lm_unit *unit, const char *at)
{
	const char *text = unit->text.data, *before = memrchr(text, '\n', (size_t)(at - text));
	return before ? before + 1 : text;
}

static struct lm_span line_of(const struct lm_unit *unit, const struct lm_lexeme *t)
{
	struct lm_span rest =
		lm_span_between(line_start(unit, t->at), unit->text.data + unit->text.size);
	return lm_span_split(&rest, '\n');
}

/* Whether only blanks and comments that end on the line follow the brace. */
static bool ends_line(const struct lm_unit *unit, const struct lm_lexeme *brace)
{
	const char *at = brace->at + 1, *end = lm_span_end(line_of(unit, brace));
	while ((at += strspn(at, BLANKS)) < end && at[0] == '/' && (at[1] == '/' || at[1] == '*'))
		at = lm_comment_end(at, unit->text.data + unit->text.size, unit->language);
	return at == end;
}

static bool starts_line(const struct lm_unit *unit, const struct lm_lexeme *brace)
{
	const char *start = line_start(unit, brace->at);
	return start + strspn(start, BLANKS) == brace->at;
}

/* javac rejects a statement after `while (true)` or `for (;;)`, unless something breaks out. */
static bool is_endless(const struct lm_lexeme *t)
{
	if (t[1].kind != '(')
		return false;
	return (lm_lexeme_is(t, "while") && t[1].partner == 2 && lm_lexeme_is(t + 2, "true")) ||
	       (lm_lexeme_is(t, "for") && t[2].kind == ';' && t[3].kind == ';');
}

/* The `}` of the switch or loop that `t` begins, which is as far as a plain `break` in it leads.
 * Else `t`. */
static const struct lm_lexeme *breakable_end(const struct lm_lexeme *t)
{
	if (!lm_lexeme_is_any(t, LM_WORDS("switch", "for", "while", "do")))
		return t;
	const struct lm_lexeme *block = t[1].kind == '(' ? lm_lexeme_next(t + 1) : t + 1;
	return block->kind == '{' ? block + block->partner : t;
}

static bool never_ends(const struct lm_lexeme *brace)
{
	const struct lm_lexeme *inner_end = brace;
	bool has_endless_loop = false;
	for (const struct lm_lexeme *t = brace + 1; t < brace + brace->partner; t++) {
		if (lm_lexeme_is(t, "break") && (t > inner_end || lm_is_word(t + 1)))
			return false;
		if (has_endless_loop && t > inner_end)
			inner_end = breakable_end(t);
		has_endless_loop |= is_endless(t);
	}
	return has_endless_loop;
}

const char *lm_body_refusal(const struct lm_unit *unit, const struct lm_lexeme *brace)
{
	const struct lm_lexeme *close = brace + brace->partner;
	if (close->kind != '}')
		return "its closing brace is missing";
	if (lm_mark_line_kind(line_of(unit, brace + 1)) == LM_LINE_BEGINS)
		return "it is already marked";
	for (const struct lm_lexeme *t = brace + 1; t < close; t++) {
		if (lm_lexeme_is(t, "return"))
			return "a return in the body would leave the section open";
		if (lm_lexeme_is(t, "throw"))
			return "a throw in the body would leave the section open";
	}
	if (!ends_line(unit, brace) || !starts_line(unit, close))
		return "code shares a line with one of its braces";
	return unit->language == LM_JAVA && never_ends(brace)
		       ? "an endless loop would leave the section open"
		       : NULL;
}

void lm_body_put_indent(const struct lm_unit *unit, const struct lm_lexeme *brace,
			struct lm_buf *out)
{
	const char *start = line_start(unit, brace[1].at);
	lm_buf_append(out, (struct lm_span){ start, strspn(start, BLANKS) });
	if (brace->partner == 1)
		lm_buf_puts(out, *start == '\t' ? "\t" : "    ");
}
