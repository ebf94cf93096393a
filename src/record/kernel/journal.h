/* journal.h - a recording's changes to the kernel, in a file that outlives SIGKILL.
 *
 * Its writer holds a lock on it, so one that can be locked is a dead recording's. It is a list of
 * texts, each ended by a NUL, of which the first says which boot and which tracefs it is for.
 */
#ifndef LM_JOURNAL_H
#define LM_JOURNAL_H

#include "base/vec.h"
#include "record/kernel/tracefs.h"

/* A zeroed struct is closed. */
struct lm_journal {
	bool is_open;
	int fd;
	size_t size;
	char path[PATH_MAX];
	struct lm_buf texts; /* of a dead recording, without the first */
};

/* These two return false, with errno set, on failure. */
bool lm_journal_create(struct lm_journal *journal, const char *tracefs);
bool lm_journal_append(struct lm_journal *journal, struct lm_span texts);

/* Forgets what was appended since it had that size. */
void lm_journal_shorten(struct lm_journal *journal, size_t size);

void lm_journal_close(struct lm_journal *journal, bool removes);

struct lm_journals {
	LM_VEC(struct lm_journal) dead; /* open and locked, newest first */
	bool has_live;
};

/* Those of this user and this tracefs. Call deinit whatever the result; it removes none. */
int lm_journals_init(struct lm_journals *all, const char *tracefs, struct lm_error *err);
void lm_journals_deinit(struct lm_journals *all);

#endif
