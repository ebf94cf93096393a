/* publish.c - what the callback and the worker call. It uses nothing else of the library. */
#include "rt/recorder.h"

static bool is_own(const struct lagmap_rt *rt, int64_t generation, int64_t sequence)
{
	return generation == rt->config.generation && sequence >= 0;
}

/* Whether a valid record is to be kept; if not, it is counted. */
static bool passes_sampling(struct lagmap_rt *rt, enum lm_rt_lane lane, bool is_plain_success,
			    int64_t sequence)
{
	uint32_t stride = rt->config.success_stride;
	if (stride == 1 || !is_plain_success || (uint64_t)sequence % stride == 0)
		return true;
	lm_rt_count(&rt->queues[lane].sampled_out, 1);
	return false;
}

static inline void enqueue(struct lm_rt_queue *queue, struct lm_rt_record *records,
			   struct lm_rt_record record)
{
	uint32_t slot;
	if (!lm_rt_queue_claim(queue, &slot))
		return;
	records[slot] = record;
	lm_rt_count(&queue->enqueued, 1);
}

static void enqueue_for_worker(struct lagmap_rt *rt, const struct lm_rt_worker_record *record)
{
	struct lm_rt_queue *queue = &rt->queues[LM_RT_WORKER];
	uint32_t slot;
	if (!lm_rt_queue_claim(queue, &slot))
		return;
	rt->worker_records[slot] = *record;
	lm_rt_count(&queue->enqueued, 1);
}

void lagmap_rt_eligible(struct lagmap_rt *rt, int64_t generation, int64_t sequence)
{
	if (!rt)
		return;
	struct lm_rt_queue *queue = &rt->queues[LM_RT_CALLBACK];
	if (is_own(rt, generation, sequence))
		enqueue(queue, rt->callback_records,
			(struct lm_rt_record){ sequence, LM_AUDIO_EVENT_ELIGIBLE });
	else
		lm_rt_count(&queue->invalid, 1);
}

void lagmap_rt_delivery(struct lagmap_rt *rt, int64_t generation, int64_t sequence,
			enum lagmap_rt_output output, enum lagmap_rt_reason reason)
{
	if (!rt)
		return;
	struct lm_rt_queue *queue = &rt->queues[LM_RT_CALLBACK];
	bool is_plain = output == LAGMAP_RT_GPU_DELIVERED && reason == LAGMAP_RT_REASON_NONE;
	if (!is_own(rt, generation, sequence) || (unsigned)output >= LM_AUDIO_OUTPUTS ||
	    (unsigned)reason >= LM_AUDIO_REASONS)
		lm_rt_count(&queue->invalid, 1);
	else if (passes_sampling(rt, LM_RT_CALLBACK, is_plain, sequence))
		enqueue(queue, rt->callback_records,
			(struct lm_rt_record){ sequence, LM_AUDIO_EVENT_DELIVERY, output, reason });
}

/* An admission beyond pipeline_depth is recorded but not remembered: only the worker can close it.
 * The wire has no count of invalid admissions, so they count as dropped. */
void lagmap_rt_admit(struct lagmap_rt *rt, int64_t generation, int64_t sequence,
		     int64_t scheduled_ns)
{
	if (!rt)
		return;
	bool is_valid = is_own(rt, generation, sequence) && scheduled_ns >= 0;
	if (is_valid && rt->open_count < rt->config.pipeline_depth)
		rt->open[rt->open_count++] = (struct lm_rt_open_block){ sequence, scheduled_ns };
	if (!rt->config.capture_admissions)
		return;
	struct lm_rt_queue *queue = &rt->queues[LM_RT_ADMISSIONS];
	if (is_valid)
		enqueue(queue, rt->admissions,
			(struct lm_rt_record){ sequence, LM_AUDIO_EVENT_ADMISSION });
	else
		lm_rt_count(&queue->dropped, 1);
}

static bool are_valid_stamps(const struct lagmap_rt_stamps *stamps)
{
	if (!stamps || !stamps->valid_stages || stamps->valid_stages >> LAGMAP_RT_STAGES)
		return false;
	int64_t latest = 0;
	for (unsigned stage = 0; stage < LAGMAP_RT_STAGES; stage++) {
		if (!(stamps->valid_stages >> stage & 1))
			continue;
		if (stamps->ns[stage] < latest)
			return false;
		latest = stamps->ns[stage];
	}
	return !stamps->gpu_elapsed_available || stamps->gpu_elapsed_ns >= 0;
}

static void forget_open(struct lagmap_rt *rt, int64_t sequence)
{
	for (uint32_t i = rt->open_count; i--;) {
		if (rt->open[i].sequence == sequence) {
			rt->open[i] = rt->open[--rt->open_count];
			return;
		}
	}
}

void lagmap_rt_terminal(struct lagmap_rt *rt, int64_t generation, int64_t sequence,
			enum lagmap_rt_disposition disposition, enum lagmap_rt_outcome outcome,
			enum lagmap_rt_reason reason, const struct lagmap_rt_stamps *stamps)
{
	if (!rt)
		return;
	/* Even a refused terminal ends the block, or release would report a teardown that never
	 * happened. */
	bool is_known = is_own(rt, generation, sequence);
	if (is_known)
		forget_open(rt, sequence);
	if (!is_known || (unsigned)outcome >= LM_AUDIO_OUTCOMES ||
	    lm_audio_pairings[outcome] != disposition || (unsigned)reason >= LM_AUDIO_REASONS ||
	    !are_valid_stamps(stamps)) {
		lm_rt_count(&rt->queues[LM_RT_WORKER].invalid, 1);
		return;
	}
	bool is_plain = outcome == LAGMAP_RT_OUTCOME_SUCCESS && reason == LAGMAP_RT_REASON_NONE;
	if (passes_sampling(rt, LM_RT_WORKER, is_plain, sequence))
		enqueue_for_worker(rt,
				   &(struct lm_rt_worker_record){
					   { sequence, LM_AUDIO_EVENT_TERMINAL, outcome, reason },
					   .stamps = *stamps });
}

void lagmap_rt_add(struct lagmap_rt *rt, enum lagmap_rt_total total, uint64_t amount)
{
	if (rt && (unsigned)total < LAGMAP_RT_TOTALS)
		lm_rt_count(&rt->totals[total].value, amount);
}

bool lm_rt_cancel_one(struct lagmap_rt *rt)
{
	if (!rt->open_count)
		return false;
	const struct lm_rt_open_block *block = &rt->open[--rt->open_count];
	struct lm_rt_worker_record record = { { block->sequence, LM_AUDIO_EVENT_TERMINAL,
						LAGMAP_RT_OUTCOME_CANCELLED,
						LAGMAP_RT_REASON_TEARDOWN } };
	lagmap_rt_stamp(&record.stamps, LAGMAP_RT_SCHEDULED, block->scheduled_ns);
	enqueue_for_worker(rt, &record);
	return true;
}

void lm_rt_publish_recovery(struct lagmap_rt *rt, int64_t next_generation, int64_t first_sequence)
{
	enqueue_for_worker(
		rt, &(struct lm_rt_worker_record){ { first_sequence, LM_AUDIO_EVENT_RECOVERY },
						   .next_generation = next_generation });
}
