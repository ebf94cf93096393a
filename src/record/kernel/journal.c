#include "record/kernel/journal.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "record/signals.h"

#define PREFIX "lagmap-undo-"
#define HEADING_SIZE (LM_SETTING_SIZE + PATH_MAX)

static const char *place_for(const char *tracefs)
{
	if (!lm_tracefs_is_live(tracefs))
		return tracefs;
	return access("/run", W_OK) == 0 ? "/run" : lm_path_temporary();
}

/* With its NUL. */
static struct lm_span heading_for(const char *tracefs, char ret[HEADING_SIZE])
{
	char boot[LM_SETTING_SIZE];
	snprintf(ret, HEADING_SIZE, "%s %s",
		 lm_tracefs_line("/proc/sys/kernel/random", "boot_id", boot), tracefs);
	return (struct lm_span){ ret, strlen(ret) + 1 };
}

/* Until it has its heading nobody takes it for theirs to clear, so the lock comes in time. */
bool lm_journal_create(struct lm_journal *journal, const char *tracefs)
{
	char name[64], heading[HEADING_SIZE];
	snprintf(name, sizeof(name), PREFIX "%020" PRId64 "-XXXXXX", lm_now());
	lm_tracefs_path(place_for(tracefs), name, journal->path);
	journal->fd = mkostemp(journal->path, O_CLOEXEC | O_APPEND);
	journal->is_open = journal->fd >= 0;
	return journal->is_open && flock(journal->fd, LOCK_EX) == 0 &&
	       lm_journal_append(journal, heading_for(tracefs, heading));
}

bool lm_journal_append(struct lm_journal *journal, struct lm_span texts)
{
	journal->size += texts.size;
	return lm_write_all(journal->fd, texts);
}

void lm_journal_shorten(struct lm_journal *journal, size_t size)
{
	if (journal->is_open && ftruncate(journal->fd, (off_t)size) != 0)
		lm_journal_close(journal, true);
	journal->size = size;
}

void lm_journal_close(struct lm_journal *journal, bool removes)
{
	if (journal->is_open && removes)
		unlink(journal->path);
	if (journal->is_open)
		close(journal->fd);
	journal->is_open = false;
	lm_buf_deinit(&journal->texts);
}

/* It says what to write where, so it counts only if nobody else can have written it. */
static bool is_ours(int fd, const char *tracefs, struct stat *st)
{
	char wanted[HEADING_SIZE], found[HEADING_SIZE];
	struct lm_span heading = heading_for(tracefs, wanted);
	return fstat(fd, st) == 0 && S_ISREG(st->st_mode) && st->st_uid == geteuid() &&
	       !(st->st_mode & 077) && read(fd, found, heading.size) == (ssize_t)heading.size &&
	       memcmp(found, wanted, heading.size) == 0;
}

/* False when out of memory. */
static bool consider(struct lm_journals *all, const char *tracefs, const char *name)
{
	struct lm_journal journal = { 0 };
	journal.fd = open(lm_tracefs_path(place_for(tracefs), name, journal.path),
			  O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	journal.is_open = journal.fd >= 0;
	struct stat st;
	bool counts = journal.is_open && is_ours(journal.fd, tracefs, &st);
	bool is_dead = counts && flock(journal.fd, LOCK_EX | LOCK_NB) == 0;
	all->has_live |= counts && !is_dead;
	/* Its writer may have finished in the meantime. */
	if (!is_dead || fstat(journal.fd, &st) != 0 || st.st_nlink != 1) {
		lm_journal_close(&journal, false);
		return true;
	}
	char *room = lm_buf_room(&journal.texts, (size_t)st.st_size);
	ssize_t size = room ? read(journal.fd, room, (size_t)st.st_size) : 0;
	journal.texts.size = (size_t)LM_MAX(size, 0);
	if (room && lm_vec_append(&all->dead, journal))
		return true;
	lm_journal_close(&journal, false);
	return false;
}

static int is_named_so(const struct dirent *entry)
{
	return lm_span_starts(lm_span_of(entry->d_name), PREFIX);
}

int lm_journals_init(struct lm_journals *all, const char *tracefs, struct lm_error *err)
{
	*all = (struct lm_journals){ 0 };
	struct dirent **entries = NULL;
	bool ok = true;
	for (int left = scandir(place_for(tracefs), &entries, is_named_so, alphasort);
	     left-- > 0;) {
		ok = ok && consider(all, tracefs, entries[left]->d_name);
		free(entries[left]);
	}
	free(entries);
	return ok ? 0 : lm_fail_memory(err);
}

void lm_journals_deinit(struct lm_journals *all)
{
	lm_vec_for_each(struct lm_journal, journal, &all->dead)
		lm_journal_close(journal, false);
	lm_vec_deinit(&all->dead);
}
