/* unit_lexer.c - a unit's text into lexemes, in one pass for all three languages. */
#include "base/text.h"
#include "source/syntax/quoted.h"

/* An `#if` that is open. Each of its branches may open or close the same brace. */
struct condition {
	size_t depth; /* of brackets, where it began */
	size_t floor; /* the lexer's, outside it */
	bool is_within_hidden, had_branch;
};

struct lexer {
	struct lm_unit *unit;
	const char *end;
	uint32_t line;
	LM_VEC(uint32_t) open; /* the brackets that are not closed yet */

	LM_VEC(struct condition) conditions;
	size_t directive; /* the first lexeme of the preprocessor line being read, else 0 */
	size_t floor;	  /* the brackets below it are not for this branch to close */
	bool is_hidden;	  /* by `#if 0` */
	bool failed;
};

/* A bit for each byte that may be part of a word: letters, digits, `_`, `$` and all past ASCII. */
static inline bool is_word_byte(char c)
{
	static const uint64_t bits[] = { 0x03ff001000000000, 0x07fffffe87fffffe, UINT64_MAX,
					 UINT64_MAX };
	return bits[(unsigned char)c / 64] >> ((unsigned char)c % 64) & 1;
}

static void count_lines(struct lexer *lexer, const char *at, const char *end)
{
	for (; (at = memchr(at, '\n', (size_t)(end - at))); at++)
		lexer->line++;
}

LM_ALWAYS_INLINE void emit(struct lexer *lexer, int kind, const char *at, const char *end)
{
	if (LM_UNLIKELY(lexer->is_hidden) && !lexer->directive)
		return;
	const struct lm_lexeme lexeme = { .at = at,
					  .size = (uint32_t)(end - at),
					  .line = lexer->line,
					  .depth = (uint16_t)lexer->open.count,
					  .kind = (uint8_t)kind };
	if (LM_UNLIKELY(!lm_vec_append(&lexer->unit->lexemes, lexeme)))
		lexer->failed = true;
}

static struct lm_lexeme *innermost(const struct lexer *lexer)
{
	return lexer->open.count > lexer->floor
		       ? &lexer->unit->lexemes.items[*lm_vec_last(&lexer->open)]
		       : NULL;
}

static void abandon_innermost(struct lexer *lexer)
{
	lexer->unit->lexemes.items[lexer->open.items[--lexer->open.count]].kind = LM_LEXEME_STRAY;
}

static void open_bracket(struct lexer *lexer, const char *at)
{
	uint32_t position = (uint32_t)lexer->unit->lexemes.count;
	emit(lexer, *at, at, at + 1);
	if (!lexer->directive && !lexer->is_hidden && !lexer->failed)
		lexer->failed = !lm_vec_append(&lexer->open, position);
}

/* A closing brace outranks the other brackets, so that one of those cannot swallow the file. */
static void close_bracket(struct lexer *lexer, const char *at, int opener)
{
	if (lexer->directive || lexer->is_hidden) {
		emit(lexer, *at, at, at + 1);
		return;
	}
	struct lm_lexeme *open;
	while ((open = innermost(lexer)) && opener == '{' && open->kind != '{')
		abandon_innermost(lexer);
	if (!open || open->kind != opener) {
		emit(lexer, LM_LEXEME_STRAY, at, at + 1);
		return;
	}
	int32_t distance =
		(int32_t)(lexer->unit->lexemes.count - lexer->open.items[--lexer->open.count]);
	open->partner = distance;
	emit(lexer, *at, at, at + 1);
	lm_vec_last(&lexer->unit->lexemes)->partner = lexer->failed ? 0 : -distance;
}

/* Without the parentheses around a whole run of lexemes. */
static size_t unwrap(const struct lm_lexeme **t, size_t count)
{
	for (; count > 2 && (*t)->kind == '(' && (*t)[count - 1].kind == ')'; count -= 2)
		++*t;
	return count;
}

static void take_define(struct lexer *lexer, const struct lm_lexeme *name, size_t count)
{
	const struct lm_lexeme *value = name + 1;
	count = unwrap(&value, count - 1);
	for (size_t i = 0; i < count; i++)
		if (value[i].kind != LM_LEXEME_STRING)
			return;
	bool has_room = lm_vec_append(&lexer->unit->defines, *name);
	for (size_t i = 0; i < count; i++)
		has_room = has_room && lm_vec_append(&lexer->unit->defines, value[i]);
	lexer->failed |= !has_room || !lm_vec_push(&lexer->unit->defines);
}

/* A later branch takes over the brackets that an earlier one opened, and does not close again those
 * that it closed. */
static void enter_branch(struct lexer *lexer, struct condition *condition, bool is_never)
{
	lexer->is_hidden = condition->is_within_hidden || is_never;
	if (lexer->is_hidden)
		return;
	while (condition->had_branch && lexer->open.count > condition->depth)
		abandon_innermost(lexer);
	if (condition->had_branch && lexer->open.count < condition->depth)
		lexer->floor = lexer->open.count;
	condition->had_branch = true;
}

/* `t` is the first of `count` lexemes that follow a `#`. */
static void obey(struct lexer *lexer, const struct lm_lexeme *t, size_t count)
{
	const struct lm_lexeme *test = t + 1;
	bool is_never = unwrap(&test, count - 1) == 1 && lm_lexeme_is(test, "0");
	struct lm_span name = lm_lexeme_text(t);
	if (lm_span_starts(name, "if")) {
		const struct condition condition = { lexer->open.count, lexer->floor,
						     lexer->is_hidden };
		lexer->failed |= !lm_vec_append(&lexer->conditions, condition);
	}
	if (lm_span_is(name, "define") && count > 2 && !lexer->is_hidden)
		take_define(lexer, t + 1, count - 1);
	if (!lexer->conditions.count)
		return;
	struct condition *condition = lm_vec_last(&lexer->conditions);
	if (lm_span_is(name, "endif")) {
		lexer->is_hidden = condition->is_within_hidden;
		lexer->floor = LM_MIN(condition->floor, lexer->open.count);
		lexer->conditions.count--;
	} else if (lm_span_starts(name, "if") || lm_span_starts(name, "el")) {
		enter_branch(lexer, condition, is_never);
	}
}

static void end_directive(struct lexer *lexer)
{
	struct lm_unit *unit = lexer->unit;
	if (unit->lexemes.count > lexer->directive)
		obey(lexer, &unit->lexemes.items[lexer->directive],
		     unit->lexemes.count - lexer->directive);
	unit->lexemes.count = lexer->directive;
	lexer->directive = 0;
}

/* Within `#if 0` a `#` may be mere prose, unless it opens its line. */
static bool opens_directive(const struct lexer *lexer, const char *at)
{
	if (lexer->unit->language != LM_C || lexer->directive)
		return false;
	while (at > lexer->unit->text.data && (at[-1] == ' ' || at[-1] == '\t'))
		at--;
	return !lexer->is_hidden || at[-1] == '\n';
}

static const char *take_quoted(struct lexer *lexer, const char *at)
{
	struct lm_quoted quoted = lm_quoted_scan(at, lexer->end, lexer->unit->language);
	emit(lexer, quoted.kind, at, quoted.end);
	count_lines(lexer, at, quoted.end);
	return quoted.end;
}

LM_ALWAYS_INLINE const char *take_word(struct lexer *lexer, const char *at)
{
	const char *end = at + 1;
	while (is_word_byte(*end))
		end++;
	bool is_number = *at >= '0' && *at <= '9';
	while (is_number && *end == '\'' && lexer->unit->language == LM_C && is_word_byte(end[1]))
		for (end++; is_word_byte(*end);)
			end++;
	if (*end == '"' && lm_is_string_prefix(lm_span_between(at, end), lexer->unit->language))
		return take_quoted(lexer, at);
	emit(lexer, is_number ? LM_LEXEME_NUMBER : LM_LEXEME_WORD, at, end);
	return end;
}

/* What depends on the next byte or on the language. */
static const char *take_sign(struct lexer *lexer, const char *at)
{
	enum lm_language language = lexer->unit->language;
	const char *end = at + 1;
	if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
		end = lm_comment_end(at, lexer->end, language);
		count_lines(lexer, at, end);
	} else if (*at == '"' || *at == '\'' || (*at == '`' && language == LM_KOTLIN)) {
		end = take_quoted(lexer, at);
	} else if (*at == '-' && at[1] == '>') {
		emit(lexer, LM_LEXEME_ARROW, at, ++end);
	} else if (*at == ':' && at[1] == ':') {
		emit(lexer, LM_LEXEME_SCOPE, at, ++end);
	} else if (*at == '\\' && at[1] == '\n') {
		count_lines(lexer, at, ++end);
	} else if (*at == '#' && opens_directive(lexer, at)) {
		lexer->directive = lexer->unit->lexemes.count;
	} else if (*at > ' ') {
		emit(lexer, *at, at, end);
	}
	return end;
}

LM_ALWAYS_INLINE const char *take(struct lexer *lexer, const char *at)
{
	while (*at == ' ' || *at == '\t')
		at++;
	if (is_word_byte(*at))
		return take_word(lexer, at);
	switch (*at) {
	case '\n':
		if (lexer->directive)
			end_directive(lexer);
		lexer->line++;
		break;
	case '(':
	case '[':
	case '{':
		open_bracket(lexer, at);
		break;
	case ')':
		close_bracket(lexer, at, '(');
		break;
	case ']':
		close_bracket(lexer, at, '[');
		break;
	case '}':
		close_bracket(lexer, at, '{');
		break;
	case '.':
	case ',':
	case ';':
	case '=':
		emit(lexer, *at, at, at + 1);
		break;
	default:
		return take_sign(lexer, at);
	}
	return at + 1;
}

/* In a file that was cut short, a brace reaches to the edge. */
static void finish(struct lexer *lexer)
{
	if (lexer->directive)
		end_directive(lexer);
	lexer->is_hidden = false;
	lexer->floor = 0;
	for (struct lm_lexeme *open; (open = innermost(lexer));) {
		if (open->kind == '{')
			open->partner = (int32_t)(lexer->unit->lexemes.count -
						  lexer->open.items[--lexer->open.count]);
		else
			abandon_innermost(lexer);
	}
	emit(lexer, LM_LEXEME_EDGE, lexer->end, lexer->end);
}

bool lm_unit_lex(struct lm_unit *unit)
{
	struct lm_span text = { lm_buf_text(&unit->text), unit->text.size };
	struct lexer lexer = {
		.unit = unit, .end = lm_span_end(text), .line = 1, .failed = unit->text.failed
	};
	unit->lexemes.count = unit->defines.count = unit->declarations.count = 0;
	if (lexer.failed)
		return false;
	emit(&lexer, LM_LEXEME_EDGE, text.at, text.at);
	text = lm_text_past_marks(text); /* `mark` lexes a file as it is saved */
	for (const char *at = text.at; at < lexer.end && !lexer.failed;)
		at = take(&lexer, at);
	finish(&lexer);
	unit->lines = lexer.line - (!text.size || unit->text.data[unit->text.size - 1] == '\n');
	lm_vec_deinit(&lexer.open);
	lm_vec_deinit(&lexer.conditions);
	return !lexer.failed;
}
