/* provider_cpu.c - no device at all: the worker does the work when it polls. */
#include <stdio.h>
#include <stdlib.h>

#include "provider.h"
#include "system.h"

struct cpu {
	struct provider base;
	const struct filter *filter;
};

static bool submit(struct provider *provider, int slot)
{
	(void)provider, (void)slot;
	return true;
}

static enum progress poll_slot(struct provider *provider, int slot, int64_t *device_ns)
{
	(void)device_ns;
	const struct job *job = &provider->jobs[slot];
	struct result *result = &provider->results[slot];
	for (int channel = 0; channel < CHANNELS; channel++)
		filter_apply(((struct cpu *)provider)->filter, job->windows[channel],
			     result->block.samples[channel]);
	result->stamp = job->stamp;
	return COMPLETE;
}

static void wait_for_slots(struct provider *provider)
{
	(void)provider;
}

static void destroy(struct provider *provider)
{
	free(provider);
}

struct provider *cpu_provider_create(const struct filter *filter)
{
	struct cpu *cpu = allocate(sizeof(*cpu));
	if (!cpu)
		return NULL;
	cpu->base =
		(struct provider){ "the CPU",	      LAGMAP_RT_PATH_CPU,     .submit = submit,
				   .poll = poll_slot, .wait = wait_for_slots, .destroy = destroy };
	cpu->filter = filter;
	return &cpu->base;
}
