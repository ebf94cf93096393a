#include "record/kernel/changes.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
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
	change.place = changes->journal.size;
	struct lm_buf texts = { 0 };
	if (change.name && change.undo)
		lm_buf_printf(&texts, "%c%s%c%s%c%s%c", change.kind, change.folder, 0, change.name,
			      0, change.undo, 0);
	bool ok = texts.size && !texts.failed && lm_vec_append(&changes->list, change);
	/* Half a journal would put back half of the settings. */
	if (ok && changes->journal.is_open &&
	    !lm_journal_append(&changes->journal, lm_buf_span(&texts)))
		lm_journal_close(&changes->journal, true);
	lm_buf_deinit(&texts);
	return ok ? 0 : lm_fail_memory(err);
}

static void release(struct lm_changes *changes, bool removes_journal)
{
	lm_journal_close(&changes->journal, removes_journal);
	lm_vec_deinit(&changes->list);
	lm_arena_deinit(&changes->arena);
}

static void forget_last(struct lm_changes *changes)
{
	int cause = errno;
	lm_journal_shorten(&changes->journal, changes->list.items[--changes->list.count].place);
	errno = cause;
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

/* The way back goes into a journal that nobody holds, as if a killed recording had left it. */
int lm_changes_share(struct lm_changes *changes, const char *folder, const char *name,
		     const char *value, struct lm_error *err)
{
	char old[LM_SETTING_SIZE];
	if (!*lm_setting_get(folder, name, old) || strcmp(old, value) == 0)
		return 0;
	struct lm_changes shared = { 0 };
	int rc = lm_journal_create(&shared.journal, changes->tracefs)
			 ? note(&shared, (struct lm_change){ LM_CHANGE_SHARED, folder, name, old },
				err)
			 : 0;
	bool is_noted = shared.list.count && shared.journal.is_open;
	release(&shared, !is_noted);
	return rc	  ? rc
	       : is_noted ? bring_to(folder, name, value, err)
			  : lm_changes_set(changes, folder, name, value, err);
}

static int note_text(struct lm_changes *changes, struct lm_change change, struct lm_span undo,
		     struct lm_error *err)
{
	change.undo = lm_arena_copy(&changes->arena, undo);
	return change.undo ? note(changes, change, err) : lm_fail_memory(err);
}

int lm_changes_replace(struct lm_changes *changes, const char *folder, const char *name,
		       struct lm_span old, const char *value, struct lm_error *err)
{
	int rc =
		note_text(changes, (struct lm_change){ LM_CHANGE_SETTING, folder, name }, old, err);
	return rc ? rc : lm_tracefs_write(folder, name, value, err);
}

int lm_changes_lend(struct lm_changes *changes, const char *folder, const char *name, uid_t owner,
		    struct lm_error *err)
{
	char path[PATH_MAX], old[16];
	struct stat st;
	if (stat(lm_tracefs_path(folder, name, path), &st) != 0)
		return lm_tracefs_fail(path, "find", err);
	if (st.st_mode & S_IWOTH)
		return 0;
	snprintf(old, sizeof(old), "%u", (unsigned)st.st_uid);
	int rc = note(changes, (struct lm_change){ LM_CHANGE_OWNER, folder, name, old }, err);
	return rc || chown(path, owner, (gid_t)-1) == 0 ? rc : lm_tracefs_fail(path, "lend", err);
}

static struct lm_span read_whole(const char *folder, const char *name, struct lm_buf *text)
{
	struct lm_error absent;
	lm_tracefs_read(folder, name, &absent, text);
	return lm_buf_span(text);
}

int lm_changes_seal(struct lm_changes *changes, const char *folder, struct lm_error *err)
{
	static const char *const names[] = { "set_event", "current_tracer" };
	struct lm_buf text = { 0 };
	int rc = 0;
	for (size_t i = 0; !rc && i < LM_COUNT(names); i++)
		rc = note_text(changes, (struct lm_change){ LM_CHANGE_SEAL, folder, names[i] },
			       read_whole(folder, names[i], &text), err);
	lm_buf_deinit(&text);
	return rc;
}

int lm_changes_append(struct lm_changes *changes, const char *folder, const char *name,
		      const char *line, const char *undo, struct lm_error *err)
{
	int rc = note(changes, (struct lm_change){ LM_CHANGE_LINE, folder, name, undo }, err);
	if (!rc && (rc = lm_tracefs_append(folder, name, line, err)))
		forget_last(changes);
	return rc;
}

int lm_changes_make_folder(struct lm_changes *changes, const char *folder, const char *name,
			   struct lm_error *err)
{
	char path[PATH_MAX];
	int rc = note(changes, (struct lm_change){ LM_CHANGE_FOLDER, folder, name, "" }, err);
	if (rc || mkdir(lm_tracefs_path(folder, name, path), 0750) == 0)
		return rc;
	forget_last(changes);
	return lm_tracefs_fail(path, "create", err);
}

static void undo(const struct lm_change *change, const struct lm_logger *logger)
{
	char path[PATH_MAX];
	struct lm_error err;
	lm_tracefs_path(change->folder, change->name, path);
	if (change->kind == LM_CHANGE_SEAL)
		return;
	if (change->kind == LM_CHANGE_OWNER) {
		if (chown(path, (uid_t)strtoul(change->undo, NULL, 10), (gid_t)-1) != 0 &&
		    errno != ENOENT)
			logger->warn("%s could not be taken back: %s; try: chown %s %s", path,
				     strerror(errno), change->undo, path);
		return;
	}
	if (change->kind == LM_CHANGE_FOLDER) {
		if (rmdir(path) != 0 && errno != ENOENT)
			logger->warn("%s could not be removed: %s; once no program has its files "
				     "open, run: rmdir %s",
				     path, strerror(errno), path);
		return;
	}
	bool is_line = change->kind == LM_CHANGE_LINE;
	int rc = (is_line ? lm_tracefs_append : bring_to)(change->folder, change->name,
							  change->undo, &err);
	/* An event goes with its module. */
	if (rc && errno != ENOENT)
		logger->warn("%s could not be restored: %s; try: echo '%s' %s%s", path,
			     strerror(errno), change->undo, is_line ? ">>" : ">", path);
}

/* A last change that is cut short was not made. False when out of memory. */
static bool read_changes(const struct lm_journal *journal, struct lm_changes *ret)
{
	for (struct lm_span rest = lm_buf_span(&journal->texts); rest.size;) {
		struct lm_change change = { (enum lm_change_kind)rest.at[0], rest.at + 1 };
		lm_span_split(&rest, '\0');
		change.name = lm_span_split(&rest, '\0').at;
		change.undo = lm_span_split(&rest, '\0').at;
		if (rest.at && !lm_vec_append(&ret->list, change))
			return false;
	}
	return true;
}

static bool is_taken_over(const struct lm_changes *left)
{
	struct lm_buf text = { 0 };
	bool differs = false;
	lm_vec_for_each(const struct lm_change, change, &left->list)
		if (change->kind == LM_CHANGE_SEAL &&
		    read_whole(change->folder, change->name, &text).size)
			differs |= !lm_span_is(lm_buf_span(&text), change->undo);
	lm_buf_deinit(&text);
	return differs;
}

static int clear(struct lm_journal *journal, bool is_alone, const struct lm_logger *logger,
		 struct lm_error *err)
{
	struct lm_changes left = { 0 };
	bool ok = read_changes(journal, &left), is_free = !is_taken_over(&left);
	for (size_t i = left.list.count; ok && i--;) {
		const struct lm_change *change = &left.list.items[i];
		if (change->kind == LM_CHANGE_FOLDER ||
		    (is_alone && (is_free || change->kind != LM_CHANGE_SETTING)))
			undo(change, logger);
	}
	if (ok && is_alone && left.list.count && left.list.items->kind != LM_CHANGE_SHARED)
		logger->note("cleared what a killed recording had left");
	lm_journal_close(journal, ok && is_alone);
	lm_vec_deinit(&left.list);
	return ok ? 0 : lm_fail_memory(err);
}

static int clear_all(const char *tracefs, const struct lm_logger *logger, struct lm_error *err)
{
	struct lm_journals journals;
	int rc = lm_journals_init(&journals, tracefs, err);
	for (size_t i = 0; !rc && i < journals.dead.count; i++)
		rc = clear(&journals.dead.items[i], !journals.has_live, logger, err);
	lm_journals_deinit(&journals);
	return rc;
}

void lm_changes_undo(struct lm_changes *changes, const struct lm_logger *logger)
{
	for (; changes->list.count; forget_last(changes))
		undo(lm_vec_last(&changes->list), logger);
	release(changes, true);
	struct lm_error err;
	if (changes->tracefs && clear_all(changes->tracefs, logger, &err))
		logger->warn("%s; the next recording puts the remaining settings back",
			     err.message);
	changes->tracefs = NULL;
}

int lm_changes_init(struct lm_changes *changes, const char *tracefs, const struct lm_logger *logger,
		    struct lm_error *err)
{
	changes->tracefs = tracefs;
	int rc = clear_all(tracefs, logger, err);
	if (!rc && !lm_journal_create(&changes->journal, tracefs)) {
		logger->note("%s: cannot write: %s; if this recording is killed, its settings stay",
			     changes->journal.path, strerror(errno));
		lm_journal_close(&changes->journal, true);
	}
	return rc;
}

bool lm_changes_are_left(const char *tracefs)
{
	struct lm_journals journals;
	struct lm_changes left = { 0 };
	struct lm_error err;
	bool are_left = false,
	     is_alone = !lm_journals_init(&journals, tracefs, &err) && !journals.has_live;
	for (size_t i = 0; is_alone && !are_left && i < journals.dead.count; i++) {
		left.list.count = 0;
		if (read_changes(&journals.dead.items[i], &left) && !is_taken_over(&left))
			lm_vec_for_each(const struct lm_change, change, &left.list)
				are_left |= change->kind == LM_CHANGE_SEAL;
	}
	lm_vec_deinit(&left.list);
	lm_journals_deinit(&journals);
	return are_left;
}
