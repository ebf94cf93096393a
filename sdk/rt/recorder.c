/* recorder.c - the life of a recorder, from creation to release or recovery. */
#include "rt/recorder.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "emit.h"

static int refuse(int rc, const char *reason)
{
	struct lm_error err;
	return lm_note_outcome(lm_fail(&err, rc, "real-time recorder: %s", reason), &err);
}

/* The first rule that the config breaks, or NULL. */
static const char *find_flaw(const struct lagmap_rt_config *config)
{
	if (!config || config->size != sizeof(*config))
		return "the config must begin as LAGMAP_RT_CONFIG_INIT";
	const struct {
		bool holds;
		const char *text;
	} rules[] = {
		{ config->engine_id > 0, "engine_id must be above 0" },
		{ config->generation > 0, "generation must be above 0" },
		{ (unsigned)config->path <= LAGMAP_RT_PATH_SHARED_MEMORY,
		  "path must be a LAGMAP_RT_PATH_ value" },
		{ config->block_size > 0, "block_size must be above 0" },
		{ config->sample_rate > 0, "sample_rate must be above 0" },
		{ config->channels > 0, "channels must be above 0" },
		{ config->lead_blocks > 0, "lead_blocks must be above 0" },
		{ config->pipeline_depth > config->lead_blocks &&
			  config->pipeline_depth <= LAGMAP_RT_MAX_CAPACITY,
		  "pipeline_depth must be above lead_blocks, and at most LAGMAP_RT_MAX_CAPACITY" },
		{ config->provider_slots > 0, "provider_slots must be above 0" },
		{ config->success_stride > 0, "success_stride must be above 0" },
		{ config->queue_capacity > 0 && config->queue_capacity <= LAGMAP_RT_MAX_CAPACITY,
		  "queue_capacity must be from 1 to LAGMAP_RT_MAX_CAPACITY" },
	};
	for (size_t i = 0; i < LM_COUNT(rules); i++)
		if (!rules[i].holds)
			return rules[i].text;
	return NULL;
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
	const char *flaw = find_flaw(config);
	if (flaw)
		return refuse(-EINVAL, flaw);
	struct lagmap_rt *rt = create(config);
	if (!rt)
		return refuse(-ENOMEM, "out of memory");
	int rc = config->drain_interval_ms ? lm_rt_drainer_start(rt) : 0;
	if (rc) {
		destroy(rt);
		return refuse(rc, "cannot start the drain thread");
	}
	*ret = rt;
	return 0;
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

/* 0 if the caller may make the last pass. The recorder's own thread can be told to stop. */
static int begin_last_pass(struct lagmap_rt *rt)
{
	if (rt->drainer || begin_draining(rt))
		return 0;
	return refuse(-EBUSY, "a drain is in progress; join its thread first");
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
	int rc = begin_last_pass(rt);
	if (!rc)
		finish(rt, 0, 0);
	return rc;
}

int lagmap_rt_recover(struct lagmap_rt **rt, int64_t next_generation, int64_t first_sequence)
{
	struct lagmap_rt *old = *rt;
	if (!old)
		return 0;
	if (next_generation <= old->config.generation || first_sequence < 0)
		return refuse(-EINVAL,
			      "a recovery needs a higher generation, and a sequence from 0");
	int rc = begin_last_pass(old);
	if (rc)
		return rc;
	struct lagmap_rt_config config = old->config;
	config.generation = next_generation;
	rc = lagmap_rt_create(&config, rt);
	if (!rc)
		finish(old, next_generation, first_sequence);
	else if (!old->drainer)
		end_draining(old);
	return rc;
}
