/* drivers.c - calling the callback: from a timer, or in lockstep with the worker. */
#include <pthread.h>
#include <string.h>

#include "engine.h"

#define POLL_NS 100000

static void call_back(struct engine *engine)
{
	struct block speaker;
	engine_callback(engine, (float *[]){ speaker.samples[0], speaker.samples[1] }, FRAMES);
}

void work_until_over(struct engine *engine)
{
	while (!engine->is_over || worker_is_busy(engine))
		if (!worker_step(engine))
			sleep_until(monotonic_ns() + POLL_NS);
}

static void *run_timer(void *context)
{
	struct engine *engine = context;
	/* Without the right to a real-time priority it runs all the same, and misses more. */
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	int64_t start = monotonic_ns();
	for (int64_t count = 1; !engine->is_over; count++) {
		sleep_until(start + BLOCKS_NS(count));
		call_back(engine);
	}
	return NULL;
}

bool drive_with_timer(struct engine *engine)
{
	pthread_t timer;
	int error = pthread_create(&timer, NULL, run_timer, engine);
	if (error)
		return fail("cannot start the callback's thread: %s", strerror(error));
	work_until_over(engine);
	pthread_join(timer, NULL);
	return true;
}

/* One thread plays all three parts on a simulated clock, so that every run is the same. */
bool drive_in_lockstep(struct engine *engine)
{
	int64_t interval = engine->options->drain_ms * 1000000;
	int64_t start = engine->simulated_ns, drained_at = start;
	for (int64_t count = 1; !engine->is_over || worker_is_busy(engine); count++) {
		engine->simulated_ns = start + BLOCKS_NS(count);
		call_back(engine);
		while (worker_step(engine))
			engine->provider->wait(engine->provider);
		if (!interval || engine->simulated_ns - drained_at < interval)
			continue;
		drained_at = engine->simulated_ns;
		while (lagmap_rt_drain(engine->recorder, LAGMAP_RT_DEFAULT_BUDGET) ==
		       LAGMAP_RT_DEFAULT_BUDGET)
			continue;
	}
	return true;
}
