/* session.h - the one capture that a process can have: its start, its thread and its end.
 *
 * The public calls, the environment and the control socket all come here. Failures are negative
 * errno values, with the reason in *err.
 */
#ifndef LM_SDK_SESSION_H
#define LM_SDK_SESSION_H

#include "destination.h"

/* A file that someone else opened. */
struct lm_given_file {
	int file;
	const struct lm_format *format;
	int64_t since; /* of a dump: nothing earlier is wanted */
};

/* Every field of `config` is settled. The file is `given`, which the caller still owns, or else
 * the config's path, or none. */
int lm_session_start(const struct lagmap_config *config, enum lm_claim claim,
		     const struct lm_given_file *given, struct lm_error *err);

/* In flight mode only. */
int lm_session_dump(const struct lm_given_file *given, struct lm_error *err);

/* As lm_watch_init, for a flight capture. */
int lm_session_watch(int file, const char *rule, struct lm_error *err);

/* Has a recorder that watches the capture save a file. Returns whether there is one. */
bool lm_session_trigger(void);

/* In stream mode only. */
int lm_session_flush(struct lm_error *err);

/* Stops the capture of that epoch, or with 0 whichever is running. */
int lm_session_stop(uint32_t epoch, struct lm_error *err);

/* Likewise, at the process's exit. */
int lm_session_exit(struct lm_error *err);

/* Completes the capture's file, if it has one, because the process is about to end. The capture's
 * thread does the writing, so this is safe in a signal handler and on a small stack. It gives up if
 * the file takes nothing for seconds. The file then rests, so that no write is cut in half, until
 * the second call says that the process goes on, or for a second. Both keep errno. */
void lm_session_save(void);
void lm_session_carry_on(void);

/* A forked child has no file and no thread until its first event, which calls this: most children
 * only exec. */
void lm_session_resume(void);

/* Has `resumed` called then. Returns false, and does nothing, if this is not such a child. */
bool lm_session_defer(void (*resumed)(void));

/* For pthread_atfork. */
void lm_session_before_fork(void);
void lm_session_after_fork_in_parent(void);
void lm_session_after_fork_in_child(void);

#endif
