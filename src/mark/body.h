/* body.h - whether two whole lines can open and close a section around a body.
 *
 * They can only if every way through the body passes both, on one thread. A refusal is a reason
 * for people; NULL is none.
 */
#ifndef LM_MARK_BODY_H
#define LM_MARK_BODY_H

#include "source/syntax/unit.h"

#define LM_CONSTRUCTOR_REFUSAL "it is a constructor"

/* What the declaration itself rules out. If nothing, the function has a block for its body. */
const char *lm_function_refusal(const struct lm_unit *unit, const struct lm_declaration *function);

const char *lm_body_refusal(const struct lm_unit *unit, const struct lm_lexeme *brace);

/* Appends the blanks that the lines of a body start with. */
void lm_body_put_indent(const struct lm_unit *unit, const struct lm_lexeme *brace,
			struct lm_buf *out);

#endif
