/* edit.h - putting the lines of markers into sources, and taking them out again.
 *
 * An edit only adds or deletes whole lines and leaves every other byte alone, so removing undoes
 * applying exactly. Each file is replaced whole or not at all, and never through a link.
 */
#ifndef LM_MARK_EDIT_H
#define LM_MARK_EDIT_H

#include "mark/plan.h"

#define LM_MARK_TAG "// lagmap:mark"

enum lm_mark_line {
	LM_LINE_UNTAGGED,
	LM_LINE_BEGINS,
	LM_LINE_ENDS,
	LM_LINE_TAGGED, /* but not as lagmap wrote it */
};

enum lm_mark_line lm_mark_line_kind(struct lm_span line);

/* Appends a file's bytes to *out. Sets *refusal to why it must not be edited, or to NULL. */
int lm_marks_read(const char *path, struct lm_error *err, struct lm_buf *out, const char **refusal);

/* Applies the marks that can be, and sets their `was_applied`. */
int lm_marks_apply(struct lm_mark_plan *plan, struct lm_error *err);

struct lm_removed {
	const char *path;
	size_t lines;
};

struct lm_kept_text {
	const char *path, *reason;
	uint32_t line;
};

/* Its paths are the listing's. */
struct lm_removal {
	LM_VEC(struct lm_removed) removed;
	LM_VEC(struct lm_kept_text) kept; /* tagged lines that are still there */
};

/* Goes through all Kotlin and Java, or that of one module. A file that cannot be read becomes a gap
 * of the listing. *removal must be zeroed; deinit it whatever the result. */
int lm_marks_remove(struct lm_listing *listing, const char *module, struct lm_error *err,
		    struct lm_removal *removal);
void lm_removal_deinit(struct lm_removal *removal);

#endif
