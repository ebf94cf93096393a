#include "sql/phrases.h"

#include <ctype.h>
#include <sqlite3.h>
#include <strings.h>

static bool is_same(struct lm_span a, struct lm_span b)
{
	return a.size == b.size && !strncasecmp(a.at, b.at, a.size);
}

bool lm_token_among(struct lm_tokens tokens, size_t at, const char *words)
{
	for (struct lm_span rest = lm_span_of(words); at < tokens.count && rest.at;)
		if (is_same(tokens.at[at].text, lm_span_split(&rest, ' ')))
			return true;
	return false;
}

bool lm_token_is_name(struct lm_tokens tokens, size_t at)
{
	if (at >= tokens.count)
		return false;
	struct lm_span text = tokens.at[at].text;
	if (tokens.at[at].kind == LM_TOKEN_QUOTED)
		return text.at[0] != '\'';
	return tokens.at[at].kind == LM_TOKEN_WORD && !isdigit((unsigned char)*text.at) &&
	       !sqlite3_keyword_check(text.at, (int)text.size);
}

struct lm_span lm_token_name(const struct lm_token *token)
{
	struct lm_span text = token->text;
	bool is_quoted = token->kind == LM_TOKEN_QUOTED && text.size > 1;
	return is_quoted ? (struct lm_span){ text.at + 1, text.size - 2 } : text;
}

bool lm_tokens_name_same(const struct lm_token *a, const struct lm_token *b)
{
	return a && b && is_same(lm_token_name(a), lm_token_name(b));
}

size_t lm_tokens_skip(struct lm_tokens tokens, size_t at)
{
	for (ptrdiff_t depth = 0; at < tokens.count;) {
		char first = tokens.at[at++].text.at[0];
		depth += (first == '(') - (first == ')');
		if (depth <= 0)
			break;
	}
	return at;
}

size_t lm_tokens_seek(struct lm_tokens tokens, size_t at, const char *words)
{
	while (at < tokens.count && !lm_token_is(&tokens.at[at], ")") &&
	       !lm_token_among(tokens, at, words))
		at = lm_tokens_skip(tokens, at);
	return LM_MIN(at, tokens.count);
}

size_t lm_tokens_column(struct lm_tokens tokens, size_t at)
{
	size_t size = lm_tokens_match(tokens, at + 1, ".") ? 3 : 1;
	bool is_column = lm_token_is_name(tokens, at) && lm_token_is_name(tokens, at + size - 1) &&
			 !lm_token_among(tokens, at + size, "( .");
	return is_column ? size : 0;
}

size_t lm_tokens_comparison(struct lm_tokens tokens, size_t at, int *ret)
{
	static const struct {
		const char *symbols;
		int operation;
	} operators[] = {
		{ "< =", SQLITE_INDEX_CONSTRAINT_LE }, { "> =", SQLITE_INDEX_CONSTRAINT_GE },
		{ "< >", SQLITE_INDEX_CONSTRAINT_NE }, { "! =", SQLITE_INDEX_CONSTRAINT_NE },
		{ "= =", SQLITE_INDEX_CONSTRAINT_EQ }, { "=", SQLITE_INDEX_CONSTRAINT_EQ },
		{ "<", SQLITE_INDEX_CONSTRAINT_LT },   { ">", SQLITE_INDEX_CONSTRAINT_GT },
	};
	for (size_t i = 0; i < LM_COUNT(operators); i++) {
		size_t size = lm_tokens_match(tokens, at, operators[i].symbols);
		if (size && !lm_token_among(tokens, at + size, "< >")) {
			*ret = operators[i].operation;
			return size;
		}
	}
	return 0;
}

size_t lm_tokens_find_with(struct lm_tokens tokens, size_t at, const struct lm_token *name)
{
	while (at < tokens.count && !(lm_tokens_name_same(&tokens.at[at], name) &&
				      (lm_tokens_match(tokens, at + 1, "(") ||
				       (lm_tokens_match(tokens, at + 1, "AS") &&
					lm_token_among(tokens, at + 2, "( NOT MATERIALIZED")))))
		at++;
	return at;
}

bool lm_tokens_from_item(struct lm_tokens tokens, size_t *at, struct lm_from_item *ret)
{
	if (!lm_token_among(tokens, *at, "FROM JOIN ,") || *at + 1 == tokens.count)
		return false;
	size_t first = *at + 1, end = first;
	const struct lm_token *label = NULL;
	if (!lm_tokens_match(tokens, first, "(")) {
		end += lm_tokens_match(tokens, first + 1, ".") && first + 2 < tokens.count ? 3 : 1;
		label = &tokens.at[end - 1];
	}
	if (lm_tokens_match(tokens, end, "("))
		end = lm_tokens_skip(tokens, end);
	size_t alias = end + lm_tokens_match(tokens, end, "AS");
	if (alias < tokens.count && (alias > end || lm_token_is_name(tokens, alias)))
		label = &tokens.at[alias];
	*ret = (struct lm_from_item){ first, end, label };
	*at = lm_tokens_seek(tokens, end, "JOIN , " LM_AFTER_FROM);
	return true;
}

const struct lm_token *lm_tokens_outer_join(struct lm_tokens tokens, size_t at)
{
	const struct lm_token *join = &tokens.at[at];
	struct lm_from_item item;
	if (!lm_token_is(join, "JOIN") || !lm_token_among(tokens, at - 1, "LEFT OUTER") ||
	    !lm_tokens_from_item(tokens, &at, &item))
		return NULL;
	return item.label ? item.label : join;
}

bool lm_tokens_qualifies(struct lm_tokens tokens, size_t at, const struct lm_token *label)
{
	return lm_tokens_match(tokens, at + 1, ".") && lm_tokens_name_same(&tokens.at[at], label);
}
