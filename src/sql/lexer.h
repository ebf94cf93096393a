/* lexer.h - SQL text cut into statements and tokens.
 *
 * Tokens are only as fine as the dialect needs: a number or an operator may be several of them.
 * That is harmless, because neighbours are written out again exactly as they stood.
 */
#ifndef LM_SQL_LEXER_H
#define LM_SQL_LEXER_H

#include "base/vec.h"
#include "wire/buf.h"

enum lm_token_kind {
	LM_TOKEN_WORD,
	LM_TOKEN_QUOTED,   /* a name or a string, with its quotes */
	LM_TOKEN_VARIABLE, /* $name */
	LM_TOKEN_SYMBOL,   /* one character */
};

/* A token points into the text where it was written, which is how errors find their place. */
struct lm_token {
	struct lm_span text;
	const char *gap;  /* where the spaces and comments before it begin */
	const char *call; /* the outermost macro call that brought it here, or NULL */
	enum lm_token_kind kind;
};

/* Borrowed. */
struct lm_tokens {
	const struct lm_token *at;
	size_t count;
};

typedef LM_VEC(struct lm_token) lm_token_vec;

static inline struct lm_tokens lm_tokens_of(const lm_token_vec *vec)
{
	return (struct lm_tokens){ vec->items, vec->count };
}

static inline struct lm_tokens lm_tokens_between(struct lm_tokens tokens, size_t first, size_t end)
{
	return (struct lm_tokens){ tokens.at + first, end - first };
}

/* Takes one token from *rest; false at its end. An unclosed quote runs to the end. */
bool lm_lex_token(struct lm_span *rest, struct lm_token *ret);

/* Skips spaces, comments and semicolons, and tells whether a statement follows. */
bool lm_lex_has_statement(struct lm_span *rest);

/* Replaces *out with the next statement, without its semicolon. False when out of memory. */
bool lm_lex_statement(struct lm_span *rest, lm_token_vec *out);

/* Whether the token is this word, in any case, or this symbol. */
bool lm_token_is(const struct lm_token *token, const char *text);

/* Whether the tokens from position `from` on begin with these, which spaces separate. Returns how
 * many that is, or 0. */
size_t lm_tokens_match(struct lm_tokens tokens, size_t from, const char *words);

/* Appends the tokens as SQL. */
void lm_tokens_write(struct lm_tokens tokens, struct lm_buf *out);

/* The token at a byte offset in what lm_tokens_write() gives, or the last. There must be one. */
const struct lm_token *lm_tokens_locate(struct lm_tokens tokens, size_t offset);

#endif
