/* calls.h - the tracing calls and string constants of one file after another.
 *
 * A call that names its section by a constant is kept unresolved, because the constant may be in a
 * file that has not been read yet.
 */
#ifndef LM_CALLS_H
#define LM_CALLS_H

#include "base/strings.h"
#include "source/syntax/unit.h"

struct lm_tracing_call {
	lm_str name;	 /* if it is a literal */
	lm_str via, key; /* if it is an identifier: as written, and its last part */
	bool is_known;	 /* and not merely named like a wrapper */
	bool is_format;	 /* a `%` in its name is filled in at run time */
	uint32_t file, line, position;
	uint32_t within; /* the innermost declaration that has a name, or LM_NONE */
};

struct lm_constant {
	lm_str name, value;
	uint32_t file;
};

/* What one thread has found. Failure is sticky. */
struct lm_calls {
	struct lm_strings *strings;
	LM_VEC(struct lm_tracing_call) calls;
	LM_VEC(struct lm_constant) constants;
	bool failed;

	const struct lm_unit *unit; /* the file being read, and its number */
	uint32_t file;
	struct lm_buf text;
};

void lm_calls_deinit(struct lm_calls *found);

void lm_calls_find_jvm(struct lm_calls *found);
void lm_calls_find_c(struct lm_calls *found);

/* The rest is for those two. */

/* The first lexeme of the argument that follows the one at `t`, or NULL. */
const struct lm_lexeme *lm_argument_next(const struct lm_lexeme *t);

/* Reads an argument that is wholly a literal or a qualified identifier into the call. */
void lm_calls_read_argument(struct lm_calls *found, const struct lm_lexeme *t,
			    struct lm_tracing_call *call);

void lm_calls_add(struct lm_calls *found, const struct lm_lexeme *callee,
		  struct lm_tracing_call call);

/* `value` is a string. */
void lm_calls_add_constant(struct lm_calls *found, const struct lm_lexeme *name,
			   const struct lm_lexeme *value);

#endif
