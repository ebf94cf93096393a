#include "planted.h"

static void accept_block(struct lagmap_rt *recorder, int64_t generation, int64_t sequence)
{
	struct lagmap_rt_stamps stamps = { 0 };
	lagmap_rt_stamp(&stamps, LAGMAP_RT_SCHEDULED, 1000);
	lagmap_rt_terminal(recorder, generation, sequence, LAGMAP_RT_COMPLETED_ACCEPTED,
			   LAGMAP_RT_OUTCOME_SUCCESS, LAGMAP_RT_REASON_NONE, &stamps);
}

bool plant_violations(struct lagmap_rt_config config)
{
	struct lagmap_rt *recorder = NULL;
	int64_t generation = config.generation;
	config.queue_capacity = 2;
	if (lagmap_rt_create(&config, &recorder))
		return false;

	/* Block 0 again; 46 admitted and 48 due, with no end; 47 and 49 ended, with no start. */
	lagmap_rt_admit(recorder, generation, 0, 1000);
	lagmap_rt_admit(recorder, generation, 46, 1000);
	lagmap_rt_delivery(recorder, generation, 0, LAGMAP_RT_GPU_DELIVERED, LAGMAP_RT_REASON_NONE);
	lagmap_rt_eligible(recorder, generation, 48);
	lagmap_rt_drain(recorder, LAGMAP_RT_DEFAULT_BUDGET);
	lagmap_rt_delivery(recorder, generation, 49, LAGMAP_RT_SILENCE_DELIVERED,
			   LAGMAP_RT_REASON_DEADLINE_EXCEEDED);
	accept_block(recorder, generation, 0);
	accept_block(recorder, generation, 47);

	/* The worker's queue is full, so this is lost: the gap of a bug, made by an overflow. */
	accept_block(recorder, generation, 46);
	return !lagmap_rt_release(recorder);
}
