/* quoted.h - comments and literals: where one ends, and what a string stands for.
 *
 * The text must have a NUL after its `end`. One that is never closed stops at the end of its line,
 * or of the text if it may span lines.
 */
#ifndef LM_SYNTAX_QUOTED_H
#define LM_SYNTAX_QUOTED_H

#include "source/syntax/unit.h"

struct lm_quoted {
	const char *end;
	enum lm_lexeme_kind kind;
};

/* `at` is on the "//" or the slash and star. A line's end is not part of its comment. */
const char *lm_comment_end(const char *at, const char *end, enum lm_language language);

/* Whether a word directly before a double quote belongs to the string: `u8R`, Kotlin's `$$`. */
bool lm_is_string_prefix(struct lm_span word, enum lm_language language);

/* `at` is on a prefix, a quote of either kind or a backtick. */
struct lm_quoted lm_quoted_scan(const char *at, const char *end, enum lm_language language);

/* Appends the value of the LM_LEXEME_STRING at `t`, with those that C joins to it, and returns the
 * lexeme after them. */
const struct lm_lexeme *lm_string_decode(const struct lm_lexeme *t, enum lm_language language,
					 struct lm_buf *out);

#endif
