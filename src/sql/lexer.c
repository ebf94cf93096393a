#include "sql/lexer.h"

#include <strings.h>

#include "base/text.h"

/* Text copied from a web page or a chat has these for spaces. */
#define NO_BREAK_SPACE "\xc2\xa0"

static bool is_word_byte(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_' || c == '$' || (c & 0x80);
}

static void skip_past(struct lm_span *rest, const char *end)
{
	const char *hit = lm_span_find(*rest, end);
	*rest = lm_span_after(*rest, hit ? (size_t)(hit - rest->at) + strlen(end) : rest->size);
}

static void skip_gap(struct lm_span *rest)
{
	while (rest->size) {
		if (rest->at[0] == ' ' || (rest->at[0] >= '\t' && rest->at[0] <= '\r'))
			*rest = lm_span_after(*rest, 1);
		else if (lm_span_skip(rest, "--"))
			skip_past(rest, "\n");
		else if (lm_span_skip(rest, "/*"))
			skip_past(rest, "*/");
		else if (!lm_span_skip(rest, LM_UTF8_BOM) && !lm_span_skip(rest, NO_BREAK_SPACE))
			return;
	}
}

static size_t quoted_size(struct lm_span text)
{
	char close = text.at[0] == '[' ? ']' : text.at[0];
	for (size_t at = 1; at < text.size; at++) {
		if (text.at[at] != close)
			continue;
		bool is_doubled = close != ']' && at + 1 < text.size && text.at[at + 1] == close;
		if (!is_doubled)
			return at + 1;
		at++;
	}
	return text.size;
}

bool lm_lex_token(struct lm_span *rest, struct lm_token *ret)
{
	const char *gap = rest->at;
	skip_gap(rest);
	if (!rest->size)
		return false;

	char first = rest->at[0];
	enum lm_token_kind kind = LM_TOKEN_SYMBOL;
	size_t size = 1;
	if (first == '\'' || first == '"' || first == '`' || first == '[') {
		kind = LM_TOKEN_QUOTED;
		size = quoted_size(*rest);
	} else if (is_word_byte(first)) {
		kind = first == '$' ? LM_TOKEN_VARIABLE : LM_TOKEN_WORD;
		while (size < rest->size && is_word_byte(rest->at[size]) &&
		       !lm_span_starts(lm_span_after(*rest, size), NO_BREAK_SPACE))
			size++;
	}
	*ret = (struct lm_token){ .text = { rest->at, size }, .gap = gap, .kind = kind };
	*rest = lm_span_after(*rest, size);
	return true;
}

bool lm_lex_has_statement(struct lm_span *rest)
{
	do
		skip_gap(rest);
	while (lm_span_skip(rest, ";"));
	return rest->size;
}

/* A trigger holds statements of its own, up to "; END". */
static bool is_open_trigger(struct lm_tokens tokens)
{
	bool is_trigger = lm_tokens_match(tokens, 0, "CREATE TRIGGER") ||
			  lm_tokens_match(tokens, 0, "CREATE TEMP TRIGGER") ||
			  lm_tokens_match(tokens, 0, "CREATE TEMPORARY TRIGGER");
	return is_trigger && !lm_tokens_match(tokens, tokens.count - 2, "; END");
}

bool lm_lex_statement(struct lm_span *rest, lm_token_vec *out)
{
	out->count = 0;
	for (struct lm_token token; lm_lex_token(rest, &token);) {
		if (lm_token_is(&token, ";") && !is_open_trigger(lm_tokens_of(out)))
			break;
		if (!lm_vec_append(out, token))
			return false;
	}
	return true;
}

static bool spells(const struct lm_token *token, struct lm_span text)
{
	return token->text.size == text.size && !strncasecmp(token->text.at, text.at, text.size);
}

bool lm_token_is(const struct lm_token *token, const char *text)
{
	return spells(token, lm_span_of(text));
}

size_t lm_tokens_match(struct lm_tokens tokens, size_t from, const char *words)
{
	size_t at = from;
	for (struct lm_span rest = lm_span_of(words); rest.at; at++)
		if (at >= tokens.count || !spells(&tokens.at[at], lm_span_split(&rest, ' ')))
			return 0;
	return at - from;
}

/* SQLite names a result column by its text, so the author's spacing is kept where there is one. */
static struct lm_span gap_before(struct lm_tokens tokens, size_t position)
{
	if (!position)
		return lm_span_of("");
	const struct lm_token *token = &tokens.at[position], *before = token - 1;
	struct lm_span gap = lm_span_between(token->gap, token->text.at);
	if (gap.at == lm_span_end(before->text) && !lm_span_find(gap, NO_BREAK_SPACE))
		return gap;
	bool is_tight =
		lm_token_is(before, "(") || lm_token_is(token, ")") || lm_token_is(token, ",");
	return lm_span_of(is_tight ? "" : " ");
}

void lm_tokens_write(struct lm_tokens tokens, struct lm_buf *out)
{
	for (size_t i = 0; i < tokens.count; i++) {
		lm_buf_append(out, gap_before(tokens, i));
		lm_buf_append(out, tokens.at[i].text);
	}
}

const struct lm_token *lm_tokens_locate(struct lm_tokens tokens, size_t offset)
{
	size_t position = 0;
	for (size_t end = 0; position + 1 < tokens.count; position++) {
		end += gap_before(tokens, position).size + tokens.at[position].text.size;
		if (offset < end)
			break;
	}
	return &tokens.at[position];
}
