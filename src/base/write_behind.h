/* write_behind.h - a stream that is written on another thread while the next bytes are made.
 *
 * A zeroed struct with a stream is ready. Small outputs start no thread, and if none can be started
 * the caller's does the writing.
 */
#ifndef LM_WRITE_BEHIND_H
#define LM_WRITE_BEHIND_H

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

#include "wire/buf.h"

/* How many bytes are worth handing over. */
#define LM_WRITE_BEHIND_SIZE ((size_t)256 << 10)

struct lm_write_behind {
	FILE *stream;
	struct lm_buf bytes; /* these two are the thread's between `given` and `written` */
	int error;
	bool has_thread;
	pthread_t thread;
	sem_t given, written;
};

/* Takes the bytes and leaves an empty buffer in their place. Returns the errno value of an earlier
 * write that failed, or 0. */
int lm_write_behind_put(struct lm_write_behind *behind, struct lm_buf *bytes);

/* Waits for all writes and frees everything. Returns as above. */
int lm_write_behind_finish(struct lm_write_behind *behind);

#endif
