/* edits.h - changes to a statement that leave its meaning. */
#ifndef LM_SQL_EDITS_H
#define LM_SQL_EDITS_H

#include "base/sort.h"
#include "sql/phrases.h"

struct lm_edit {
	size_t first, end;
	size_t text; /* where it begins among the texts; it ends where the next begins */
};

/* Zeroed but for `tokens`, it changes nothing. Failure is sticky, and is that of `texts`. */
struct lm_edits {
	struct lm_tokens tokens;
	LM_VEC(struct lm_edit) list;
	struct lm_buf texts;
};

void lm_edits_deinit(struct lm_edits *edits);

/* Replaces the tokens from `first` up to `end`, which may be none, with what the caller then
 * appends to the buffer. Edits may come in any order, but must not overlap. */
struct lm_buf *lm_edits_add(struct lm_edits *edits, size_t first, size_t end);

/* Appends the edited statement, once, with result columns named as they were. False if there are
 * no edits, or no memory. */
bool lm_edits_write(struct lm_edits *edits, struct lm_buf *out);

/* outer_joins.c: the edits without which our tables would lose rows in a LEFT JOIN. */
void lm_sql_edit_outer_joins(struct lm_edits *edits);

#endif
