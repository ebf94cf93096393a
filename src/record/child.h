/* child.h - a program that is started, waited for, and if need be ended. Signals must be held. */
#ifndef LM_CHILD_H
#define LM_CHILD_H

#include <sys/types.h>

#include "base/error.h"
#include "record/signals.h"

/* Zero means this process's own, in every field but the first. */
struct lm_child_setup {
	const char *const *words; /* ended by NULL; the first is looked up in PATH */
	const char *directory;
	int input, output; /* descriptors; `output` takes standard error too */
	/* Ending it then ends its own children too, but it cannot read the terminal. */
	bool has_own_group;
	/* Runs in the child, and returns NULL or, with errno set, what it "cannot" do. */
	const char *(*prepare)(const void *context);
	const void *context;
	/* Runs in this process, while the child waits to become the program. */
	void (*watch)(void *watcher, pid_t pid);
	void *watcher;
};

/* A zeroed struct is one that was never started. */
struct lm_child {
	pid_t pid;
	bool is_running, has_own_group;
	int status; /* as a shell gives it: 128 plus the signal, if one killed it */
};

/* Fails with LM_EUSAGE. */
int lm_child_start(struct lm_child *child, const struct lm_child_setup *setup,
		   const struct lm_signals *signals, struct lm_error *err);

/* Updates `is_running`, without waiting. */
void lm_child_check(struct lm_child *child);

/* Returns when it has exited, at the deadline, or once a signal asks for the end. */
void lm_child_wait(struct lm_child *child, struct lm_signals *signals, int64_t deadline);

/* Sends a running child `number`, unless that is 0, and kills it if it is still there after five
 * seconds. Returns whether it had to. */
bool lm_child_end(struct lm_child *child, struct lm_signals *signals, int number);

#endif
