#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/host.h"
#include "wire/span.h"

struct team {
	lm_job_fn *run;
	void *context;
	const struct lm_host *host;
	size_t count;
	atomic_size_t next_job;
	atomic_uint next_worker;
};

unsigned lm_worker_count(unsigned wanted)
{
	cpu_set_t allowed;
	if (!wanted && sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		wanted = (unsigned)CPU_COUNT(&allowed);
	return wanted ? LM_MIN(wanted, LM_MOST_WORKERS) : 1;
}

static void work(struct team *team, unsigned worker)
{
	for (size_t job; (job = atomic_fetch_add(&team->next_job, 1)) < team->count;)
		team->run(team->context, job, worker);
}

static void *start_worker(void *argument)
{
	struct team *team = argument;
	lm_host_enter(team->host);
	work(team, atomic_fetch_add(&team->next_worker, 1));
	return NULL;
}

void lm_parallel_for(size_t count, unsigned workers, lm_job_fn *run, void *context)
{
	struct team team = { .run = run,
			     .context = context,
			     .host = lm_host_current(),
			     .count = count,
			     .next_worker = 1 };
	pthread_t threads[LM_MOST_WORKERS];
	size_t started = 0, wanted = LM_MIN(count, lm_worker_count(workers));
	while (started + 1 < wanted &&
	       !pthread_create(&threads[started], NULL, start_worker, &team))
		started++;
	work(&team, 0);
	while (started)
		pthread_join(threads[--started], NULL);
}
