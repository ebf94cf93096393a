/* host.h - the program that the work is done for: what it is told, and what it allows.
 *
 * The layers neither print nor decide what may be read. They ask the host of the calling thread,
 * which lm_parallel_for hands on to its workers. A thread without one tells nobody, may open
 * anything and is never cancelled.
 */
#ifndef LM_HOST_H
#define LM_HOST_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"

enum lm_message_kind {
	LM_NOTE,
	LM_WARNING,
};

/* Any callback may be NULL. They are called from any thread, and from several at once. */
struct lm_host {
	void *context;
	/* One line, which may hold a trace's names as they are. */
	void (*message)(void *context, enum lm_message_kind kind, const char *text);
	/* `task` is a word such as "reading"; `share` runs from 0 to 1. */
	void (*progress)(void *context, const char *task, double share);
	/* Asked before a file or directory is opened for reading. The path is as it will be opened,
	 * with its links unresolved; "-" and "/dev/stdin" are standard input. */
	bool (*may_read)(void *context, const char *path);
	/* Any thread, or a signal's handler, may set this. Work then fails with LM_ECANCELLED. */
	atomic_bool is_cancelled;
};

/* Makes it the calling thread's, and returns the one to put back afterwards. Accepts NULL. */
const struct lm_host *lm_host_enter(const struct lm_host *host);
const struct lm_host *lm_host_current(void);

void lm_note(const char *format, ...) LM_PRINTF(1);
void lm_warn(const char *format, ...) LM_PRINTF(1);

/* `task` is a C string; the type suits the layers' progress callbacks. */
void lm_progress(void *task, double share);

/* Fails with LM_ECANCELLED once the host has given up. Accepts NULL. */
int lm_host_check(const struct lm_host *host, struct lm_error *err);

/* That for the thread's host; and fails with LM_EINPUT if it refuses the path. */
int lm_host_admit(const char *path, struct lm_error *err);

#endif
