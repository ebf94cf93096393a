/* recorder.c - the life of a recorder, from creation to release or recovery. */
#include "rt/recorder.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool is_valid(const struct lagmap_rt_config *config)
{
	return config && config->size == sizeof(*config) && config->engine_id > 0 &&
	       config->generation > 0 && (unsigned)config->path <= LAGMAP_RT_PATH_SHARED_MEMORY &&
	       config->block_size && config->sample_rate && config->channels &&
	       config->provider_slots && config->success_stride && config->lead_blocks &&
	       config->pipeline_depth > config->lead_blocks &&
	       config->pipeline_depth <= LAGMAP_RT_MAX_CAPACITY && config->queue_capacity &&
	       config->queue_capacity <= LAGMAP_RT_MAX_CAPACITY;
}

/* Written to, so that no real-time thread is the first to touch a page. NULL when out of memory. */
static void *allocate(size_t size)
{
	void *memory;
	return posix_memalign(&memory, LM_RT_LINE, size) ? NULL : memset(memory, 0, size);
}

static void destroy(struct lagmap_rt *rt)
{
	free(rt->admissions);
	free(rt->callback_records);
	free(rt->worker_records);
	free(rt->open);
	free(rt);
}

/* NULL when out of memory. */
static struct lagmap_rt *create(const struct lagmap_rt_config *config)
{
	struct lagmap_rt *rt = allocate(sizeof(*rt));
	if (!rt)
		return NULL;
	rt->config = *config;
	uint32_t slots = 1;
	while (slots < config->queue_capacity)
		slots *= 2;
	for (size_t lane = 0; lane < LM_RT_LANES; lane++) {
		rt->queues[lane].capacity = config->queue_capacity;
		rt->queues[lane].mask = slots - 1;
	}
	rt->admissions = allocate(slots * sizeof(*rt->admissions));
	rt->callback_records = allocate(slots * sizeof(*rt->callback_records));
	rt->worker_records = allocate(slots * sizeof(*rt->worker_records));
	rt->open = allocate(config->pipeline_depth * sizeof(*rt->open));
	if (rt->admissions && rt->callback_records && rt->worker_records && rt->open)
		return rt;
	destroy(rt);
	return NULL;
}

int lagmap_rt_create(const struct lagmap_rt_config *config, struct lagmap_rt **ret)
{
	if (!is_valid(config))
		return -EINVAL;
	struct lagmap_rt *rt = create(config);
	if (!rt)
		return -ENOMEM;
	int rc = config->drain_interval_ms ? lm_rt_drainer_start(rt) : 0;
	if (rc)
		destroy(rt);
	else
		*ret = rt;
	return rc;
}

static bool begin_draining(struct lagmap_rt *rt)
{
	return !atomic_exchange_explicit(&rt->is_draining, true, memory_order_acquire);
}

static void end_draining(struct lagmap_rt *rt)
{
	atomic_store_explicit(&rt->is_draining, false, memory_order_release);
}

int lagmap_rt_drain(struct lagmap_rt *rt, uint32_t budget)
{
	if (!rt)
		return 0;
	if (!begin_draining(rt))
		return -EBUSY;
	budget = budget ? budget : LAGMAP_RT_DEFAULT_BUDGET;
	uint32_t emitted = lm_rt_pass(rt, budget < INT_MAX ? budget : INT_MAX);
	end_draining(rt);
	return (int)emitted;
}

/* Whether the caller may make the last pass. The recorder's own thread can be told to stop. */
static bool begin_last_pass(struct lagmap_rt *rt)
{
	return rt->drainer || begin_draining(rt);
}

/* The queues are emptied before each record that is added here, so that none is dropped. With a
 * `next_generation` of 0 there is no recovery. */
static void finish(struct lagmap_rt *rt, int64_t next_generation, int64_t first_sequence)
{
	lm_rt_drainer_stop(rt);
	lm_rt_emit_session(rt);
	do
		lm_rt_emit_records(rt, UINT32_MAX);
	while (lm_rt_cancel_one(rt));
	if (next_generation) {
		lm_rt_publish_recovery(rt, next_generation, first_sequence);
		lm_rt_emit_records(rt, UINT32_MAX);
	}
	lm_rt_emit_counters(rt, true);
	destroy(rt);
}

int lagmap_rt_release(struct lagmap_rt *rt)
{
	if (!rt)
		return 0;
	if (!begin_last_pass(rt))
		return -EBUSY;
	finish(rt, 0, 0);
	return 0;
}

int lagmap_rt_recover(struct lagmap_rt **rt, int64_t next_generation, int64_t first_sequence)
{
	struct lagmap_rt *old = *rt;
	if (!old)
		return 0;
	if (next_generation <= old->config.generation || first_sequence < 0)
		return -EINVAL;
	if (!begin_last_pass(old))
		return -EBUSY;
	struct lagmap_rt_config config = old->config;
	config.generation = next_generation;
	int rc = lagmap_rt_create(&config, rt);
	if (!rc)
		finish(old, next_generation, first_sequence);
	else if (!old->drainer)
		end_draining(old);
	return rc;
}
