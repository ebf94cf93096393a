/* convolver - a real-time FIR convolution whose blocks are traced with <lagmap/rt.h>.
 *
 * Start at engine.h. callback.c and worker.c hold the calls that a plug-in would make; this file
 * holds the order of start, recovery, release and stop.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include <lagmap/lagmap.h>

#include "planted.h"
#include "receipts.h"

static struct lagmap_rt_config config_of(const struct engine *engine)
{
	const struct options *options = engine->options;
	struct lagmap_rt_config config = LAGMAP_RT_CONFIG_INIT;
	config.engine_id = 1;
	config.path = engine->provider->path;
	config.block_size = FRAMES;
	config.sample_rate = SAMPLE_RATE;
	config.channels = CHANNELS;
	config.lead_blocks = LEAD;
	config.pipeline_depth = DEPTH;
	config.provider_slots = SLOTS;
	config.capture_admissions = true;
	config.success_stride = (uint32_t)options->stride;
	config.queue_capacity = (uint32_t)options->queue;
	if (options->driver != DRIVER_LOCKSTEP)
		config.drain_interval_ms = (uint32_t)options->drain_ms;
	return config;
}

/* Sets the engine up for the blocks from `first` on. Returns whether a recovery ends them. */
static bool begin_generation(struct engine *engine, int64_t first)
{
	const struct options *options = engine->options;
	engine->generation++;
	engine->first = engine->next_callback = first;
	engine->is_over = engine->has_lost_device = false;
	for (int slot = 0; slot < SLOTS; slot++)
		engine->provider->jobs[slot].stamp = -1;
	for (int channel = 0; channel < CHANNELS; channel++)
		for (int64_t i = 0, count = COUNT(engine->history[0]); i < count; i++)
			engine->history[channel][i] =
				signal_at(channel, first * FRAMES - count + i);

	/* The last block falls due LEAD callbacks later, unless teardown comes first. */
	for (engine->end = first + 1;; engine->end++) {
		bool is_torn_down = has_fault(options, FAULT_TEARDOWN, engine->end - 1);
		engine->last = engine->end - 1 + LEAD - is_torn_down;
		if (is_torn_down || engine->end == options->blocks)
			return false;
		if (has_fault(options, FAULT_RECOVER, engine->end))
			return true;
	}
}

static bool succeeds(int status)
{
	return !status || fail("%s", lagmap_error());
}

/* When a driver returns, the callback and the worker have stopped, as both endings require. */
static bool play(struct engine *engine)
{
	static bool (*const drivers[])(struct engine *) = {
		[DRIVER_TIMER] = drive_with_timer,
		[DRIVER_JACK] = drive_with_jack,
		[DRIVER_LOCKSTEP] = drive_in_lockstep,
	};
	struct lagmap_rt_config config = config_of(engine);
	bool ok = succeeds(lagmap_rt_create(&config, &engine->recorder));
	for (bool recovers = true; ok && recovers;) {
		recovers = begin_generation(engine, engine->end);
		ok = drivers[engine->options->driver](engine);
		engine->provider->wait(engine->provider);
		if (ok && recovers)
			ok = succeeds(lagmap_rt_recover(&engine->recorder, engine->generation + 1,
							engine->end));
	}
	ok = succeeds(lagmap_rt_release(engine->recorder)) && ok;
	if (ok && engine->options->control == CONTROL_NEGATIVE)
		ok = plant_violations(config) || fail("cannot plant the violations");
	return ok;
}

/* Under LAGMAP_OUTPUT or `lagmap record`, a capture is already running, and lasts until exit. */
static bool play_traced(struct engine *engine)
{
	const char *path = engine->options->trace;
	struct lagmap_config config = { sizeof(config), path ? path : "convolver.pftrace" };
	int status = lagmap_start(&config);
	if (status == -EBUSY && !path)
		return play(engine);
	if (!succeeds(status))
		return false;
	bool ok = play(engine);
	return succeeds(lagmap_stop()) && ok;
}

static bool run(struct engine *engine)
{
	filter_init(&engine->filter);
	engine->receipts = allocate((size_t)engine->options->blocks * sizeof(*engine->receipts));
	if (!engine->receipts)
		return false;
	engine->provider = engine->options->provider == PROVIDER_OPENCL
				   ? opencl_provider_create(&engine->filter)
				   : cpu_provider_create(&engine->filter);
	bool ok = engine->provider;
	if (ok) {
		printf("Provider: %s\n", engine->provider->description);
		ok = play_traced(engine) && save_receipts(engine) && summarise_receipts(engine);
		engine->provider->destroy(engine->provider);
	}
	free(engine->receipts);
	return ok;
}

int main(int argc, char **argv)
{
	struct options options;
	if (!options_parse(&options, argc, argv))
		return 2;
	if (options.wants_help)
		return fputs(usage, stdout) == EOF;
	struct engine *engine = allocate(sizeof(*engine));
	if (!engine)
		return 1;
	engine->options = &options;
	bool ok = run(engine);
	free(engine);
	return !ok;
}
