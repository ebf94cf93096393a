/* parallel.h - independent jobs spread over threads. */
#ifndef LM_PARALLEL_H
#define LM_PARALLEL_H

#include <stdbool.h>
#include <stddef.h>

/* As many cores as the system can tell of. */
#define LM_MOST_WORKERS 1024

/* How many threads to use: `wanted`, or for 0 the cores that this process may run on; at most
 * LM_MOST_WORKERS. */
unsigned lm_worker_count(unsigned wanted);

/* `worker` is below the number of workers, and no two jobs run with the same one at once. */
typedef void lm_job_fn(void *context, size_t job, unsigned worker);

/* Starts jobs 0..count-1 in order and returns when all are done. The calling thread is worker 0;
 * if no other thread can be started it does all the work. */
void lm_parallel_for(size_t count, unsigned workers, lm_job_fn *run, void *context);

/* Work that comes in batches, of which only the middle stage is independent. One worker takes a
 * batch through all three, so that it stays in one cache. */
struct lm_pipeline {
	bool (*take)(void *context, unsigned worker); /* one at a time; false if none is left */
	void (*work)(void *context, unsigned worker); /* may be NULL */
	/* One at a time, in the order of taking. After false, later batches are dropped. */
	bool (*commit)(void *context, unsigned worker);
};

void lm_parallel_pipeline(const struct lm_pipeline *stages, unsigned workers, void *context);

#endif
