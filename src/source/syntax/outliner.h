/* outliner.h - what the three languages' outlines are built with.
 *
 * An outliner goes through the lexemes once and knows which declarations are open where it stands.
 * It is no parser: it knows a declaration by the few lexemes around its name.
 */
#ifndef LM_SYNTAX_OUTLINER_H
#define LM_SYNTAX_OUTLINER_H

#include "source/syntax/unit.h"

/* How far a name is looked for past its keyword, which keeps the work linear on any input. */
#define LM_LONGEST_HEAD 128

struct lm_outliner {
	struct lm_unit *unit;
	uint32_t current; /* the innermost declaration that is open, or LM_NONE */
	unsigned nesting;
	bool failed;
};

/* As in struct lm_declaration; `body` may be NULL. */
struct lm_lexeme_range {
	const struct lm_lexeme *first, *head, *body, *last;
};

/* Closes what ends before `t` and returns the declaration that is then innermost, or NULL. */
const struct lm_declaration *lm_outliner_move(struct lm_outliner *outliner,
					      const struct lm_lexeme *t);

/* Whether `t`, where the outliner stands, lies directly within the file or a type. */
bool lm_outliner_is_member(const struct lm_outliner *outliner, const struct lm_lexeme *t);

/* Opens a declaration named by its head. NULL if it is nested too deeply or memory ran out. */
struct lm_declaration *lm_outliner_add(struct lm_outliner *outliner, enum lm_declaration_kind kind,
				       struct lm_lexeme_range extent);

/* The `@` of an annotation that ends with `t`, or NULL. */
const struct lm_lexeme *lm_annotation_start(const struct lm_lexeme *t);

/* The first of the annotations and `modifiers` that precede `t`, else `t`. */
const struct lm_lexeme *lm_modifiers_start(const struct lm_lexeme *t, const char *const *modifiers);

/* Whether a word stands among the lexemes from `first` up to `end`, at their depth. */
bool lm_lexemes_hold(const struct lm_lexeme *first, const struct lm_lexeme *end, const char *word);

void lm_outline_kotlin(struct lm_outliner *outliner);
void lm_outline_java(struct lm_outliner *outliner);
void lm_outline_c(struct lm_outliner *outliner);

#endif
