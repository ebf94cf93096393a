/* phrases.h - the few parts of SQLite's grammar that shortcuts must recognise among tokens.
 *
 * A position past the end is allowed everywhere, and holds nothing.
 */
#ifndef LM_SQL_PHRASES_H
#define LM_SQL_PHRASES_H

#include "sql/lexer.h"

/* Whether the token is one of these words or symbols, which spaces separate. */
bool lm_token_among(struct lm_tokens tokens, size_t at, const char *words);

/* Whether it is a name: quoted as one, or a word that is neither a number nor a keyword. */
bool lm_token_is_name(struct lm_tokens tokens, size_t at);

/* Without its quotes. A quote inside it stays doubled. */
struct lm_span lm_token_name(const struct lm_token *token);
bool lm_tokens_name_same(const struct lm_token *a, const struct lm_token *b);

/* The position after the token, or after all that it encloses if it is an opening parenthesis. */
size_t lm_tokens_skip(struct lm_tokens tokens, size_t at);

/* The first position from `at` on, outside parentheses, that has one of the words or closes the
 * parenthesis around `at`; or the end. */
size_t lm_tokens_seek(struct lm_tokens tokens, size_t at, const char *words);

/* The size of `name` or `table.name` at a position, or 0. */
size_t lm_tokens_column(struct lm_tokens tokens, size_t at);

/* The size of a comparison's operator, or 0. Gives its SQLITE_INDEX_CONSTRAINT_*. */
size_t lm_tokens_comparison(struct lm_tokens tokens, size_t at, int *ret);

/* The first position from `at` on where a WITH clause may define this name, or the end. */
size_t lm_tokens_find_with(struct lm_tokens tokens, size_t at, const struct lm_token *name);

/* What may follow a FROM clause, and a condition in or after one. */
#define LM_AFTER_FROM "WHERE GROUP HAVING WINDOW ORDER LIMIT UNION EXCEPT INTERSECT"
#define LM_AFTER_CONDITION "AND OR ) , JOIN LEFT RIGHT FULL INNER CROSS NATURAL " LM_AFTER_FROM

/* A table, a call or a subquery in a FROM clause. */
struct lm_from_item {
	size_t first, end;	      /* without its alias */
	const struct lm_token *label; /* what qualifies its columns; NULL for a bare subquery */
};

/* Reads the item after the FROM, JOIN or comma at *at, and moves *at to the next of those or to
 * the clause's end. False once it is there. */
bool lm_tokens_from_item(struct lm_tokens tokens, size_t *at, struct lm_from_item *ret);

/* NULL unless the token, which must exist, is the JOIN of a LEFT or OUTER join. Then the label of
 * the item on its right, or the JOIN itself if that has none. */
const struct lm_token *lm_tokens_outer_join(struct lm_tokens tokens, size_t at);

/* Whether `label.` stands at a position. */
bool lm_tokens_qualifies(struct lm_tokens tokens, size_t at, const struct lm_token *label);

#endif
