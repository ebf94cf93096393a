/* callback.c - the real-time side: hand over this block, and play the one that falls due. */
#include <string.h>

#include "engine.h"

/* The history ends with the newest block, and begins with the window of the one that is due. */
static void take_input(struct engine *engine, int64_t sequence)
{
	for (int channel = 0; channel < CHANNELS; channel++) {
		float *history = engine->history[channel];
		const size_t kept = COUNT(engine->history[0]) - FRAMES;
		memmove(history, history + FRAMES, kept * sizeof(*history));
		for (int frame = 0; frame < FRAMES; frame++)
			history[kept + frame] = signal_at(channel, sequence * FRAMES + frame);
	}
}

static void hand_over(struct engine *engine, int64_t sequence)
{
	struct ticket *ticket = &engine->tickets[sequence % DEPTH];
	engine->receipts[sequence].generation = engine->generation;
	if (ticket->state != TICKET_FREE) {
		lagmap_rt_add(engine->recorder, LAGMAP_RT_INPUT_DROPS, 1);
		return;
	}
	ticket->job.stamp = sequence;
	for (int channel = 0; channel < CHANNELS; channel++)
		memcpy(ticket->job.windows[channel], engine->history[channel] + LEAD * FRAMES,
		       sizeof(ticket->job.windows[channel]));
	ticket->state = TICKET_QUEUED;
	engine->queue[engine->queued % DEPTH] = ticket;
	engine->queued++;
}

/* Copies the block's result, or gives the reason that there is none. */
static enum lagmap_rt_reason collect(struct engine *engine, int64_t sequence, struct block *audio)
{
	struct ticket *ticket = &engine->tickets[sequence % DEPTH];
	enum ticket_state expected = TICKET_QUEUED;
	if (ticket->job.stamp != sequence)
		return LAGMAP_RT_REASON_INPUT_SATURATED;
	if (atomic_compare_exchange_strong(&ticket->state, &expected, TICKET_ABANDONED))
		return LAGMAP_RT_REASON_DEADLINE_EXCEEDED;
	enum lagmap_rt_reason failure = ticket->failure;
	if (!failure)
		*audio = ticket->result;
	ticket->state = TICKET_FREE;
	return failure;
}

/* The filter has no state but the history, which every callback keeps up to date. */
static enum lagmap_rt_output fall_back(struct engine *engine, struct block *audio)
{
	lagmap_rt_add(engine->recorder, LAGMAP_RT_DEADLINE_MISSES, 1);
	if (engine->options->on_miss == MISS_SILENCE)
		return LAGMAP_RT_SILENCE_DELIVERED;
	bool convolves = engine->options->on_miss == MISS_CPU;
	for (int channel = 0; channel < CHANNELS; channel++) {
		const float *window = engine->history[channel];
		if (convolves)
			filter_apply(&engine->filter, window, audio->samples[channel]);
		else
			memcpy(audio->samples[channel], window + TAPS - 1, sizeof(float[FRAMES]));
	}
	lagmap_rt_add(engine->recorder, LAGMAP_RT_FALLBACK_BLOCKS, 1);
	return convolves ? LAGMAP_RT_CPU_FALLBACK_DELIVERED : LAGMAP_RT_PASSTHROUGH_DELIVERED;
}

static void deliver(struct engine *engine, int64_t sequence, float *const out[CHANNELS],
		    uint32_t frames)
{
	struct receipt *receipt = &engine->receipts[sequence];
	lagmap_rt_eligible(engine->recorder, engine->generation, sequence);
	enum lagmap_rt_reason reason = collect(engine, sequence, &receipt->audio);
	if (frames == FRAMES) {
		receipt->output =
			reason ? fall_back(engine, &receipt->audio) : LAGMAP_RT_GPU_DELIVERED;
		for (int channel = 0; channel < CHANNELS; channel++)
			memcpy(out[channel], receipt->audio.samples[channel],
			       sizeof(float[FRAMES]));
	} else {
		receipt->output = LAGMAP_RT_INVALID_REJECTED;
		receipt->audio = (struct block){ 0 };
	}
	receipt->is_due = true;
	lagmap_rt_delivery(engine->recorder, engine->generation, sequence, receipt->output, reason);
}

void engine_callback(struct engine *engine, float *const out[CHANNELS], uint32_t frames)
{
	for (int channel = 0; channel < CHANNELS; channel++)
		memset(out[channel], 0, frames * sizeof(float));
	if (engine->is_over)
		return;
	int64_t sequence = engine->next_callback++;
	lagmap_rt_add(engine->recorder, LAGMAP_RT_CALLBACK_BLOCKS, 1);
	take_input(engine, sequence);
	if (sequence < engine->end)
		hand_over(engine, sequence);
	if (sequence - LEAD >= engine->first)
		deliver(engine, sequence - LEAD, out, frames);
	if (sequence == engine->last)
		engine->is_over = true;
}
