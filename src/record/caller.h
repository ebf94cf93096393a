/* caller.h - the user who ran lagmap through sudo, doas or pkexec, and running a command as them.
 */
#ifndef LM_CALLER_H
#define LM_CALLER_H

#include <sys/types.h>

#include "base/arena.h"

/* A uid of 0 means that there is none: a command then runs as lagmap does. */
struct lm_caller {
	uid_t uid;
	gid_t gid, *groups;
	int group_count;
	const char *name, *home, *shell;
	/* If the command is to write markers: the kernel's file, and the top of its tracefs. */
	const char *marker, *tracefs;
};

/* Fails with LM_EUSAGE if the environment names one who cannot be found. */
int lm_caller_find(struct lm_arena *arena, struct lm_error *err, struct lm_caller *ret);

/* An lm_child_setup.prepare, whose context is the caller. */
const char *lm_caller_become(const void *context);

#endif
