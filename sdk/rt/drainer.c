/* drainer.c - a thread that drains one recorder at intervals. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "rt/recorder.h"
#include "system.h"

struct lm_rt_drainer {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t told_to_stop;
	bool must_stop;
};

/* False once the thread must stop. */
static bool pause_for(struct lm_rt_drainer *drainer, uint32_t ms)
{
	struct timespec until;
	clock_gettime(CLOCK_MONOTONIC, &until);
	long ns = until.tv_nsec + (long)(ms % 1000) * 1000000;
	until.tv_sec += (time_t)(ms / 1000) + ns / 1000000000;
	until.tv_nsec = ns % 1000000000;

	pthread_mutex_lock(&drainer->lock);
	for (int rc = 0; !drainer->must_stop && !rc;)
		rc = pthread_cond_timedwait(&drainer->told_to_stop, &drainer->lock, &until);
	bool goes_on = !drainer->must_stop;
	pthread_mutex_unlock(&drainer->lock);
	return goes_on;
}

static void *run(void *context)
{
	struct lagmap_rt *rt = context;
	/* It must not keep the priority of a real-time thread that made it. */
	pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){ 0 });
	pthread_setname_np(pthread_self(), "lagmap-rt");
	while (pause_for(rt->drainer, rt->config.drain_interval_ms))
		while (lm_rt_pass(rt, LAGMAP_RT_DEFAULT_BUDGET) == LAGMAP_RT_DEFAULT_BUDGET)
			continue;
	return NULL;
}

static void destroy(struct lagmap_rt *rt)
{
	pthread_cond_destroy(&rt->drainer->told_to_stop);
	pthread_mutex_destroy(&rt->drainer->lock);
	free(rt->drainer);
	rt->drainer = NULL;
}

int lm_rt_drainer_start(struct lagmap_rt *rt)
{
	struct lm_rt_drainer *drainer = rt->drainer = calloc(1, sizeof(*drainer));
	if (!drainer)
		return -ENOMEM;
	pthread_condattr_t monotonic;
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&drainer->told_to_stop, &monotonic);
	pthread_condattr_destroy(&monotonic);
	pthread_mutex_init(&drainer->lock, NULL);
	atomic_store(&rt->is_draining, true);

	/* The program's signals are for its own threads. */
	sigset_t previous;
	lm_block_signals(&previous);
	int rc = pthread_create(&drainer->thread, NULL, run, rt);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	if (rc)
		destroy(rt);
	return -rc;
}

void lm_rt_drainer_stop(struct lagmap_rt *rt)
{
	struct lm_rt_drainer *drainer = rt->drainer;
	if (!drainer)
		return;
	pthread_mutex_lock(&drainer->lock);
	drainer->must_stop = true;
	pthread_cond_signal(&drainer->told_to_stop);
	pthread_mutex_unlock(&drainer->lock);
	pthread_join(drainer->thread, NULL);
	destroy(rt);
}
