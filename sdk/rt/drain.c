/* drain.c - turning queued records into the events of the wire contract. */
#include "emit.h"
#include "rt/recorder.h"

#define MOST_ANNOTATIONS 24

struct event {
	struct lagmap_arg_ args[MOST_ANNOTATIONS];
	size_t count;
};

static void put_int(struct event *event, enum lm_audio_field field, int64_t value)
{
	event->args[event->count++] = LAGMAP_INT(lm_audio_fields[field], value);
}

static void put_flag(struct event *event, enum lm_audio_field field, bool value)
{
	event->args[event->count++] = LAGMAP_BOOL(lm_audio_fields[field], value);
}

static void put_label(struct event *event, enum lm_audio_field field, const char *label)
{
	event->args[event->count++] = LAGMAP_STRING(lm_audio_fields[field], label);
}

static void begin(struct event *event, const struct lagmap_rt *rt)
{
	event->count = 0;
	put_int(event, LM_AUDIO_SCHEMA, LM_AUDIO_SCHEMA_VERSION);
	put_int(event, LM_AUDIO_ENGINE_ID, rt->config.engine_id);
	put_int(event, LM_AUDIO_GENERATION, rt->config.generation);
}

/* While nothing is being recorded, a record is drained all the same. The counters then exceed the
 * events of a later capture, which is how `lifecycle` knows that it began late. */
static void emit(const struct event *event, enum lm_audio_event kind)
{
	static struct lagmap_site_ site = { LM_AUDIO_CATEGORY };
	if (lagmap_is_on_(&site))
		lm_emit_instant(&site, lm_audio_events[kind], event->args, event->count);
}

void lm_rt_emit_session(const struct lagmap_rt *rt)
{
	const struct lagmap_rt_config *config = &rt->config;
	struct event event;
	begin(&event, rt);
	put_int(&event, LM_AUDIO_PATH, config->path);
	put_int(&event, LM_AUDIO_BLOCK_SIZE, config->block_size);
	put_int(&event, LM_AUDIO_SAMPLE_RATE, config->sample_rate);
	put_int(&event, LM_AUDIO_CHANNELS, config->channels);
	put_int(&event, LM_AUDIO_LEAD_BLOCKS, config->lead_blocks);
	put_int(&event, LM_AUDIO_PIPELINE_DEPTH, config->pipeline_depth);
	put_int(&event, LM_AUDIO_PROVIDER_SLOTS, config->provider_slots);
	put_int(&event, LM_AUDIO_SUCCESS_STRIDE, config->success_stride);
	put_flag(&event, LM_AUDIO_CAPTURE_ADMISSIONS, config->capture_admissions);
	put_label(&event, LM_AUDIO_CPU_CLOCK, LM_AUDIO_WORKER_CLOCK);
	put_label(&event, LM_AUDIO_EVENT_TIME, LM_AUDIO_DRAIN_TIME);
	put_flag(&event, LM_AUDIO_GPU_CLOCK_MAPPED, false);
	emit(&event, LM_AUDIO_EVENT_SESSION);
}

static void put_timings(struct event *event, const struct lagmap_rt_stamps *stamps)
{
	enum {
		CLOCK_ZERO = LAGMAP_RT_STAGES
	};
	static const struct {
		uint8_t field, from, to;
	} timings[] = {
		{ LM_AUDIO_SCHEDULED_NS, CLOCK_ZERO, LAGMAP_RT_SCHEDULED },
		{ LM_AUDIO_WORKER_ENTRY_NS, CLOCK_ZERO, LAGMAP_RT_WORKER_ENTRY },
		{ LM_AUDIO_COMPLETION_OBSERVED_NS, CLOCK_ZERO, LAGMAP_RT_COMPLETION_OBSERVED },
		{ LM_AUDIO_ADMISSION_NS, LAGMAP_RT_SCHEDULED, LAGMAP_RT_WORKER_ENTRY },
		{ LM_AUDIO_ENCODE_NS, LAGMAP_RT_PACK_BEGIN, LAGMAP_RT_PACK_END },
		{ LM_AUDIO_PRE_SUBMIT_NS, LAGMAP_RT_SCHEDULED, LAGMAP_RT_SUBMIT_BEGIN },
		{ LM_AUDIO_SUBMIT_CALL_NS, LAGMAP_RT_SUBMIT_BEGIN, LAGMAP_RT_SUBMIT_END },
		{ LM_AUDIO_SUBMIT_TO_OBSERVED_NS, LAGMAP_RT_SUBMIT_BEGIN,
		  LAGMAP_RT_COMPLETION_OBSERVED },
		{ LM_AUDIO_SCHEDULED_TO_OBSERVED_NS, LAGMAP_RT_SCHEDULED,
		  LAGMAP_RT_COMPLETION_OBSERVED },
	};
	unsigned known = stamps->valid_stages | 1u << CLOCK_ZERO;
	for (size_t i = 0; i < LM_COUNT(timings); i++) {
		unsigned from = timings[i].from, to = timings[i].to;
		int64_t value = LM_AUDIO_UNOBSERVED;
		if (known >> from & known >> to & 1)
			value = stamps->ns[to] - (from == CLOCK_ZERO ? 0 : stamps->ns[from]);
		put_int(event, timings[i].field, value);
	}
	put_int(event, LM_AUDIO_VALID_STAGES, stamps->valid_stages);
	put_flag(event, LM_AUDIO_GPU_ELAPSED_AVAILABLE, stamps->gpu_elapsed_available);
	put_int(event, LM_AUDIO_GPU_ELAPSED_NS,
		stamps->gpu_elapsed_available ? stamps->gpu_elapsed_ns : LM_AUDIO_UNOBSERVED);
}

static void put_worker_record(struct event *event, const struct lm_rt_worker_record *record)
{
	if (record->head.event == LM_AUDIO_EVENT_RECOVERY) {
		put_int(event, LM_AUDIO_NEXT_GENERATION, record->next_generation);
		put_flag(event, LM_AUDIO_QUIESCENT, true);
		return;
	}
	put_label(event, LM_AUDIO_GPU_TERMINAL,
		  lm_audio_dispositions[lm_audio_pairings[record->head.result]]);
	put_label(event, LM_AUDIO_OUTCOME, lm_audio_outcomes[record->head.result]);
	put_label(event, LM_AUDIO_GPU_REASON, lm_audio_reasons[record->head.reason]);
	put_label(event, LM_AUDIO_REASON, lm_audio_reasons[record->head.reason]);
	put_label(event, LM_AUDIO_DELIVERY, LM_AUDIO_NONE);
	put_label(event, LM_AUDIO_DELIVERY_REASON, LM_AUDIO_NONE);
	put_flag(event, LM_AUDIO_GPU_WORK_ADMITTED, true);
	put_flag(event, LM_AUDIO_OUTPUT_ELIGIBLE, false);
	put_timings(event, &record->stamps);
}

/* False if the lane's queue is empty. */
static bool emit_record(struct lagmap_rt *rt, enum lm_rt_lane lane)
{
	uint32_t slot;
	if (!lm_rt_queue_peek(&rt->queues[lane], &slot))
		return false;
	struct lm_rt_record head = lane == LM_RT_WORKER	    ? rt->worker_records[slot].head
				   : lane == LM_RT_CALLBACK ? rt->callback_records[slot]
							    : rt->admissions[slot];
	struct event event;
	begin(&event, rt);
	put_int(&event, LM_AUDIO_SEQUENCE, head.sequence);
	if (lane == LM_RT_WORKER) {
		put_worker_record(&event, &rt->worker_records[slot]);
	} else if (head.event == LM_AUDIO_EVENT_DELIVERY) {
		put_flag(&event, LM_AUDIO_OUTPUT_ELIGIBLE, true);
		put_label(&event, LM_AUDIO_DELIVERY, lm_audio_outputs[head.result]);
		put_label(&event, LM_AUDIO_DELIVERY_REASON, lm_audio_reasons[head.reason]);
	}
	lm_rt_count(&rt->queues[lane].drained, 1);
	emit(&event, head.event);
	return true;
}

uint32_t lm_rt_emit_records(struct lagmap_rt *rt, uint32_t budget)
{
	uint32_t emitted = 0;
	for (unsigned empty_lanes = 0; emitted < budget && empty_lanes < LM_RT_LANES;) {
		bool had_record = emit_record(rt, rt->next_lane);
		rt->next_lane = (rt->next_lane + 1) % LM_RT_LANES;
		emitted += had_record;
		empty_lanes = had_record ? 0 : empty_lanes + 1;
	}
	return emitted;
}

struct snapshot {
	int64_t enqueued, dropped, invalid, sampled_out, drained;
};

static void add_queue(struct snapshot *sum, const struct lm_rt_queue *queue)
{
	sum->enqueued += (int64_t)lm_rt_read(&queue->enqueued);
	sum->dropped += (int64_t)lm_rt_read(&queue->dropped);
	sum->invalid += (int64_t)lm_rt_read(&queue->invalid);
	sum->sampled_out += (int64_t)lm_rt_read(&queue->sampled_out);
	sum->drained += (int64_t)lm_rt_read(&queue->drained);
}

/* Attempts are the sum of their ends, so a snapshot adds up even while a producer is at work. */
static int64_t attempts(const struct snapshot *sum)
{
	return sum->enqueued + sum->dropped + sum->invalid + sum->sampled_out;
}

void lm_rt_emit_counters(const struct lagmap_rt *rt, bool is_final)
{
	struct snapshot admissions = { 0 }, records = { 0 };
	add_queue(&admissions, &rt->queues[LM_RT_ADMISSIONS]);
	add_queue(&records, &rt->queues[LM_RT_WORKER]);
	add_queue(&records, &rt->queues[LM_RT_CALLBACK]);

	struct event event;
	begin(&event, rt);
	put_flag(&event, LM_AUDIO_CAPTURE_ADMISSIONS, rt->config.capture_admissions);
	put_int(&event, LM_AUDIO_ADMISSIONS_ATTEMPTED, attempts(&admissions));
	put_int(&event, LM_AUDIO_ADMISSIONS_ENQUEUED, admissions.enqueued);
	put_int(&event, LM_AUDIO_ADMISSIONS_DROPPED, admissions.dropped);
	put_int(&event, LM_AUDIO_ADMISSIONS_DRAINED, admissions.drained);
	put_int(&event, LM_AUDIO_ATTEMPTED, attempts(&records));
	put_int(&event, LM_AUDIO_SAMPLED_OUT, records.sampled_out);
	put_int(&event, LM_AUDIO_INVALID, records.invalid);
	put_int(&event, LM_AUDIO_ENQUEUED, records.enqueued);
	put_int(&event, LM_AUDIO_DROPPED, records.dropped);
	put_int(&event, LM_AUDIO_DRAINED, records.drained);
	for (unsigned total = 0; total < LAGMAP_RT_TOTALS; total++)
		put_int(&event, LM_AUDIO_CALLBACK_BLOCKS + total,
			(int64_t)lm_rt_read(&rt->totals[total].value));
	put_flag(&event, LM_AUDIO_LAGMAP_FINAL, is_final);
	emit(&event, LM_AUDIO_EVENT_COUNTERS);
}

uint32_t lm_rt_pass(struct lagmap_rt *rt, uint32_t budget)
{
	lm_rt_emit_session(rt);
	uint32_t emitted = lm_rt_emit_records(rt, budget);
	lm_rt_emit_counters(rt, false);
	return emitted;
}
