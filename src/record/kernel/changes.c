#include "record/kernel/changes.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

const char *lm_setting_get(const char *folder, const char *name, char ret[LM_SETTING_SIZE])
{
	/* A choice is in brackets, a buffer that was never used reads "7 (expanded: 1408)", and an
	 * event that a trigger controls has a star. */
	static const char expanded[] = "(expanded: ";
	const char *value = lm_tracefs_line(folder, name, ret), *inner;
	if ((inner = strchr(value, '[')))
		value = inner + 1;
	else if ((inner = strstr(value, expanded)))
		value = inner + strlen(expanded);
	size_t size = strcspn(value, "])*");
	memmove(ret, value, size);
	ret[size] = '\0';
	return ret;
}

static int note(struct lm_changes *changes, struct lm_change change, struct lm_error *err)
{
	change.name = lm_arena_copy(&changes->arena, lm_span_of(change.name));
	change.undo = lm_arena_copy(&changes->arena, lm_span_of(change.undo));
	return change.name && change.undo && lm_vec_append(&changes->list, change)
		       ? 0
		       : lm_fail_memory(err);
}

/* Writing some settings empties the buffer, so one that is right is left alone. */
static int bring_to(const char *folder, const char *name, const char *value, struct lm_error *err)
{
	char now[LM_SETTING_SIZE];
	if (strcmp(lm_setting_get(folder, name, now), value) == 0)
		return 0;
	return lm_tracefs_write(folder, name, value, err);
}

int lm_changes_set(struct lm_changes *changes, const char *folder, const char *name,
		   const char *value, struct lm_error *err)
{
	char old[LM_SETTING_SIZE];
	lm_setting_get(folder, name, old);
	/* An X stands for parts that differ, which the caller must have noted one by one. */
	int rc = *old && strcmp(old, "X") != 0
			 ? note(changes, (struct lm_change){ LM_CHANGE_SETTING, folder, name, old },
				err)
			 : 0;
	return rc ? rc : bring_to(folder, name, value, err);
}

int lm_changes_set_if_present(struct lm_changes *changes, const char *folder, const char *name,
			      const char *value, struct lm_error *err)
{
	return lm_tracefs_has(folder, name) ? lm_changes_set(changes, folder, name, value, err) : 0;
}

int lm_changes_append(struct lm_changes *changes, const char *folder, const char *name,
		      const char *line, const char *undo, struct lm_error *err)
{
	int rc = note(changes, (struct lm_change){ LM_CHANGE_LINE, folder, name, undo }, err);
	if (!rc && (rc = lm_tracefs_append(folder, name, line, err)))
		changes->list.count--;
	return rc;
}

int lm_changes_make_folder(struct lm_changes *changes, const char *folder, const char *name,
			   struct lm_error *err)
{
	char path[PATH_MAX];
	int rc = note(changes, (struct lm_change){ LM_CHANGE_FOLDER, folder, name, "" }, err);
	if (rc || mkdir(lm_tracefs_path(folder, name, path), 0750) == 0)
		return rc;
	changes->list.count--;
	return lm_tracefs_fail(path, "create", err);
}

static void undo(const struct lm_change *change, const struct lm_voice *voice)
{
	char path[PATH_MAX];
	struct lm_error err;
	lm_tracefs_path(change->folder, change->name, path);
	if (change->kind == LM_CHANGE_FOLDER) {
		if (rmdir(path) != 0)
			voice->warn("%s could not be removed: %s; once no program has its files "
				    "open, run: rmdir %s",
				    path, strerror(errno), path);
		return;
	}
	bool is_line = change->kind == LM_CHANGE_LINE;
	int rc = (is_line ? lm_tracefs_append : bring_to)(change->folder, change->name,
							  change->undo, &err);
	/* An event goes with its module. */
	if (rc && errno != ENOENT)
		voice->warn("%s could not be restored: %s; try: echo '%s' %s%s", path,
			    strerror(errno), change->undo, is_line ? ">>" : ">", path);
}

void lm_changes_undo(struct lm_changes *changes, const struct lm_voice *voice)
{
	while (changes->list.count)
		undo(&changes->list.items[--changes->list.count], voice);
	lm_vec_deinit(&changes->list);
	lm_arena_deinit(&changes->arena);
}
