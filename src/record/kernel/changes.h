/* changes.h - what a recording has changed in the kernel, so that all of it can be undone.
 *
 * The way back is noted before each change is made, in memory and in a journal. A zeroed struct has
 * no changes. Folders are borrowed until the changes are undone.
 */
#ifndef LM_CHANGES_H
#define LM_CHANGES_H

#include <sys/types.h>

#include "record/kernel/journal.h"
#include "record/logger.h"

struct lm_change {
	enum lm_change_kind {
		LM_CHANGE_SETTING = 's', /* `undo` is the old value */
		LM_CHANGE_SHARED = 'g',	 /* a setting that all recordings have in common */
		LM_CHANGE_LINE = 'l',	 /* the line that takes the new one back */
		LM_CHANGE_FOLDER = 'f',
		LM_CHANGE_OWNER = 'o', /* the old uid */
		LM_CHANGE_SEAL = '=',  /* no change, but what the file reads after them all */
	} kind;
	const char *folder, *name, *undo;
	size_t place; /* in the journal */
};

struct lm_changes {
	const char *tracefs; /* from init until the changes are undone */
	LM_VEC(struct lm_change) list;
	struct lm_journal journal;
	struct lm_arena arena;
};

/* Undoes what this user's killed recordings have left, and starts a journal. While another one is
 * live, which may rely on their settings, only their instances go. */
int lm_changes_init(struct lm_changes *changes, const char *tracefs, const struct lm_logger *logger,
		    struct lm_error *err);

/* Whether the top level is as one of those left it, and init would undo that. Changes nothing. */
bool lm_changes_are_left(const char *tracefs);

/* A setting as it must be written, which is not always as it reads: "local" for "[local] global".
 * Empty if the file cannot be read. */
const char *lm_setting_get(const char *folder, const char *name, char ret[LM_SETTING_SIZE]);

int lm_changes_set(struct lm_changes *changes, const char *folder, const char *name,
		   const char *value, struct lm_error *err);

/* The same, but a setting that this kernel lacks is passed over. */
int lm_changes_set_if_present(struct lm_changes *changes, const char *folder, const char *name,
			      const char *value, struct lm_error *err);

/* The same again, for a setting of the whole kernel. It is put back by the last recording to end.
 */
int lm_changes_share(struct lm_changes *changes, const char *folder, const char *name,
		     const char *value, struct lm_error *err);

/* For a file that takes back all that it shows, which is `old`. A NULL value empties it. */
int lm_changes_replace(struct lm_changes *changes, const char *folder, const char *name,
		       struct lm_span old, const char *value, struct lm_error *err);

int lm_changes_lend(struct lm_changes *changes, const char *folder, const char *name, uid_t owner,
		    struct lm_error *err);

/* Notes which events and tracer the folder has now. If this recording is killed and the next finds
 * others there, someone else has the buffer, and its settings are left alone. */
int lm_changes_seal(struct lm_changes *changes, const char *folder, struct lm_error *err);

/* Appends `line` to a file, and will append `undo`. */
int lm_changes_append(struct lm_changes *changes, const char *folder, const char *name,
		      const char *line, const char *undo, struct lm_error *err);

int lm_changes_make_folder(struct lm_changes *changes, const char *folder, const char *name,
			   struct lm_error *err);

/* Undoes all, newest first, and frees the list. What cannot be undone is warned of, with the
 * command that would do it. Then clears what others have left, as init does. */
void lm_changes_undo(struct lm_changes *changes, const struct lm_logger *logger);

#endif
