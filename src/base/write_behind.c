#include "base/write_behind.h"

#include <errno.h>

static void write_out(struct lm_write_behind *behind, struct lm_buf *bytes)
{
	if (!behind->error && bytes->size &&
	    fwrite(bytes->data, 1, bytes->size, behind->stream) != bytes->size)
		behind->error = errno ? errno : EIO;
	bytes->size = 0;
}

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore) != 0)
		;
}

/* Being given no bytes ends it. */
static void *write_given(void *argument)
{
	struct lm_write_behind *behind = argument;
	for (await(&behind->given); behind->bytes.size; await(&behind->given)) {
		write_out(behind, &behind->bytes);
		sem_post(&behind->written);
	}
	return NULL;
}

int lm_write_behind_put(struct lm_write_behind *behind, struct lm_buf *bytes)
{
	if (!behind->has_thread && bytes->size >= LM_WRITE_BEHIND_SIZE)
		behind->has_thread = !sem_init(&behind->given, false, 0) &&
				     !sem_init(&behind->written, false, 1) &&
				     !pthread_create(&behind->thread, NULL, write_given, behind);
	if (!behind->has_thread) {
		write_out(behind, bytes);
		return behind->error;
	}
	await(&behind->written);
	int error = behind->error;
	struct lm_buf emptied = behind->bytes;
	behind->bytes = *bytes;
	*bytes = emptied;
	sem_post(behind->bytes.size ? &behind->given : &behind->written);
	return error;
}

int lm_write_behind_finish(struct lm_write_behind *behind)
{
	if (behind->has_thread) {
		await(&behind->written);
		sem_post(&behind->given);
		pthread_join(behind->thread, NULL);
		sem_destroy(&behind->given);
		sem_destroy(&behind->written);
	}
	behind->has_thread = false;
	lm_buf_deinit(&behind->bytes);
	return behind->error;
}
