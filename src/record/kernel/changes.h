/* changes.h - what a recording has changed in the kernel, so that all of it can be undone.
 *
 * The way back is noted before each change is made. A zeroed struct has no changes. Folders are
 * borrowed until the changes are undone.
 */
#ifndef LM_CHANGES_H
#define LM_CHANGES_H

#include "base/vec.h"
#include "record/kernel/tracefs.h"
#include "record/voice.h"

struct lm_change {
	enum {
		LM_CHANGE_SETTING,
		LM_CHANGE_LINE,
		LM_CHANGE_FOLDER
	} kind;
	const char *folder, *name;
	const char *undo; /* the setting's old value, or the line that takes the new one back */
};

struct lm_changes {
	LM_VEC(struct lm_change) list;
	struct lm_arena arena;
};

/* A setting as it must be written, which is not always as it reads: "local" for "[local] global".
 * Empty if the file cannot be read. */
const char *lm_setting_get(const char *folder, const char *name, char ret[LM_SETTING_SIZE]);

int lm_changes_set(struct lm_changes *changes, const char *folder, const char *name,
		   const char *value, struct lm_error *err);

/* The same, but a setting that this kernel lacks is passed over. */
int lm_changes_set_if_present(struct lm_changes *changes, const char *folder, const char *name,
			      const char *value, struct lm_error *err);

/* Appends `line` to a file, and will append `undo`. */
int lm_changes_append(struct lm_changes *changes, const char *folder, const char *name,
		      const char *line, const char *undo, struct lm_error *err);

int lm_changes_make_folder(struct lm_changes *changes, const char *folder, const char *name,
			   struct lm_error *err);

/* Undoes all, newest first, and frees the list. What cannot be undone is warned of, with the
 * command that would do it. Allocates nothing. */
void lm_changes_undo(struct lm_changes *changes, const struct lm_voice *voice);

#endif
