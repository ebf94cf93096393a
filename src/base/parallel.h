/* parallel.h - independent jobs spread over threads. */
#ifndef LM_PARALLEL_H
#define LM_PARALLEL_H

#include <stddef.h>

#define LM_MOST_WORKERS 16

/* How many threads to use: `wanted`, or for 0 the cores that this process may run on; at most
 * LM_MOST_WORKERS. */
unsigned lm_worker_count(unsigned wanted);

/* `worker` is below the number of workers, and no two jobs run with the same one at once. */
typedef void lm_job_fn(void *context, size_t job, unsigned worker);

/* Starts jobs 0..count-1 in order and returns when all are done. The calling thread is worker 0;
 * if no other thread can be started it does all the work. */
void lm_parallel_for(size_t count, unsigned workers, lm_job_fn *run, void *context);

#endif
