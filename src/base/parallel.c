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

struct pipeline {
	const struct lm_pipeline *stages;
	void *context;
	pthread_mutex_t take_lock; /* guards `taken` */
	size_t taken;
	pthread_mutex_t turn_lock; /* guards `committed` */
	pthread_cond_t turn_passed;
	size_t committed;
	atomic_bool is_stopped;
};

static void run_stages(void *context, size_t job, unsigned worker)
{
	(void)job;
	struct pipeline *line = context;
	for (;;) {
		pthread_mutex_lock(&line->take_lock);
		bool has_batch = !line->is_stopped && line->stages->take(line->context, worker);
		size_t turn = has_batch ? line->taken++ : 0;
		pthread_mutex_unlock(&line->take_lock);
		if (!has_batch)
			return;
		if (line->stages->work)
			line->stages->work(line->context, worker);

		pthread_mutex_lock(&line->turn_lock);
		while (line->committed != turn)
			pthread_cond_wait(&line->turn_passed, &line->turn_lock);
		if (!line->is_stopped && !line->stages->commit(line->context, worker))
			line->is_stopped = true;
		line->committed++;
		pthread_mutex_unlock(&line->turn_lock);
		pthread_cond_broadcast(&line->turn_passed);
	}
}

void lm_parallel_pipeline(const struct lm_pipeline *stages, unsigned workers, void *context)
{
	struct pipeline line = { .stages = stages, .context = context };
	pthread_mutex_init(&line.take_lock, NULL);
	pthread_mutex_init(&line.turn_lock, NULL);
	pthread_cond_init(&line.turn_passed, NULL);
	lm_parallel_for(lm_worker_count(workers), workers, run_stages, &line);
	pthread_cond_destroy(&line.turn_passed);
	pthread_mutex_destroy(&line.turn_lock);
	pthread_mutex_destroy(&line.take_lock);
}
