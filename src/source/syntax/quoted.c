#include "source/syntax/quoted.h"

#include <ctype.h>

/* Deeper than this, "${" is taken as text. */
#define DEEPEST_TEMPLATE 64
#define LONGEST_DELIMITER 16

static const char *line_comment_end(const char *at, const char *end, enum lm_language language)
{
	const char *stop = memchr(at, '\n', (size_t)(end - at));
	while (stop && language == LM_C && stop[-1] == '\\')
		stop = memchr(stop + 1, '\n', (size_t)(end - stop - 1));
	return stop ? stop : end;
}

const char *lm_comment_end(const char *at, const char *end, enum lm_language language)
{
	if (at[1] == '/')
		return line_comment_end(at, end, language);
	size_t depth = 1;
	for (const char *unused = at + 2, *slash = unused;
	     (slash = memchr(slash, '/', (size_t)(end - slash)));) {
		if (slash > unused && slash[-1] == '*') {
			if (!--depth)
				return slash + 1;
			unused = ++slash;
		} else if (language == LM_KOTLIN && slash[1] == '*') {
			depth++;
			unused = slash += 2;
		} else {
			slash++;
		}
	}
	return end;
}

bool lm_is_string_prefix(struct lm_span word, enum lm_language language)
{
	if (language != LM_C)
		return language == LM_KOTLIN && strspn(word.at, "$") == word.size;
	word.size -= lm_span_ends(word, "R");
	return !word.size || lm_span_is(word, "u8") || (word.size == 1 && strchr("uUL", *word.at));
}

static bool is_triple(const char *at)
{
	return at[0] == '"' && at[1] == '"' && at[2] == '"';
}

/* `quote` follows the R of R"x(...)x". */
static struct lm_quoted scan_raw(const char *quote, const char *end)
{
	char closing[LONGEST_DELIMITER + 3] = ")";
	size_t size = 0;
	while (size < LONGEST_DELIMITER && !strchr("()\\ \n", quote[size + 1]))
		size++;
	if (quote[size + 1] != '(')
		return (struct lm_quoted){ quote + 1, LM_LEXEME_STRAY };
	memcpy(closing + 1, quote + 1, size);
	closing[size + 1] = '"';
	const char *hit = lm_span_find(lm_span_between(quote + size + 2, end), closing);
	return hit ? (struct lm_quoted){ hit + size + 2, LM_LEXEME_STRING }
		   : (struct lm_quoted){ end, LM_LEXEME_STRAY };
}

static struct lm_quoted scan(const char *at, const char *end, enum lm_language language,
			     unsigned depth);

/* `at` follows the "${". */
static const char *expression_end(const char *at, const char *end, unsigned depth)
{
	for (size_t braces = 1; at < end;) {
		if (*at == '"' || *at == '\'' || *at == '`') {
			at = scan(at, end, LM_KOTLIN, depth + 1).end;
		} else if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
			at = lm_comment_end(at, end, LM_KOTLIN);
		} else {
			braces += *at == '{';
			if (*at++ == '}' && !--braces)
				break;
		}
	}
	return at;
}

/* UTF-8 that opens with C2 or E2 is signs and punctuation, the currencies among them. */
static bool starts_name(unsigned char c)
{
	return isalpha(c) || c == '_' || (c > 0xc2 && c != 0xe2);
}

struct quoting {
	char mark;
	bool is_triple, has_escapes;
	size_t dollars; /* how many in a row open a template; 0 where there are none */
};

static struct lm_quoted scan_contents(const char *at, const char *end, struct quoting how,
				      unsigned depth)
{
	enum lm_lexeme_kind kind = how.mark == '"'    ? LM_LEXEME_STRING
				   : how.mark == '\'' ? LM_LEXEME_CHARACTER
						      : LM_LEXEME_WORD;
	while (at < end && (*at != '\n' || how.is_triple)) {
		if (*at == how.mark && !how.is_triple)
			return (struct lm_quoted){ at + 1, kind };
		if (*at == how.mark && is_triple(at))
			return (struct lm_quoted){ at + (how.has_escapes ? 3 : strspn(at, "\"")),
						   kind };
		if (*at != '$' || !how.dollars) {
			at += *at == '\\' && how.has_escapes && at + 1 < end ? 2 : 1;
			continue;
		}
		size_t dollars = strspn(at, "$");
		at += dollars;
		if (dollars >= how.dollars && (*at == '{' || starts_name((unsigned char)*at)))
			kind = LM_LEXEME_TEMPLATE;
		if (dollars >= how.dollars && *at == '{' && depth < DEEPEST_TEMPLATE)
			at = expression_end(at + 1, end, depth);
	}
	return (struct lm_quoted){ at, LM_LEXEME_STRAY };
}

static struct lm_quoted scan(const char *at, const char *end, enum lm_language language,
			     unsigned depth)
{
	const char *quote = at;
	while (*quote != '"' && *quote != '\'' && *quote != '`')
		quote++;
	if (quote > at && quote[-1] == 'R')
		return scan_raw(quote, end);
	struct quoting how = { .mark = *quote, .is_triple = language != LM_C && is_triple(quote) };
	how.has_escapes = *quote != '`' && !(how.is_triple && language == LM_KOTLIN);
	if (language == LM_KOTLIN && *quote == '"')
		how.dollars = LM_MAX((size_t)(quote - at), 1);
	return scan_contents(quote + (how.is_triple ? 3 : 1), end, how, depth);
}

struct lm_quoted lm_quoted_scan(const char *at, const char *end, enum lm_language language)
{
	return scan(at, end, language, 0);
}
