/* worker.c - the other side: admit a block, pack it, submit it, and close it exactly once.
 *
 * The worker never waits. A fault that stalls a stage holds its block in its slot, and the other
 * slot goes on working.
 */
#include "engine.h"

#define FOR_EVER INT64_MAX

/* In lockstep, each look at the clock takes a microsecond. */
static int64_t now(struct engine *engine)
{
	if (engine->options->driver != DRIVER_LOCKSTEP)
		return monotonic_ns();
	return engine->simulated_ns += 1000;
}

static bool is_spoiled(const struct engine *engine, const struct flight *flight,
		       enum fault_kind kind)
{
	return has_fault(engine->options, kind, flight->sequence);
}

static void stall_if(struct engine *engine, struct flight *flight, enum fault_kind kind)
{
	if (is_spoiled(engine, flight, kind))
		flight->held_until = now(engine) + 2 * BLOCKS_NS(LEAD);
}

/* False if the callback has given up on the block. */
static bool settle(struct ticket *ticket, enum lagmap_rt_reason failure)
{
	enum ticket_state expected = TICKET_QUEUED;
	ticket->failure = failure;
	if (atomic_compare_exchange_strong(&ticket->state, &expected, TICKET_SETTLED))
		return true;
	ticket->state = TICKET_FREE;
	return false;
}

/* The one place where an admitted block ends. */
static void close_flight(struct engine *engine, struct flight *flight,
			 enum lagmap_rt_disposition disposition, enum lagmap_rt_outcome outcome,
			 enum lagmap_rt_reason reason)
{
	if (!settle(flight->ticket, reason) && disposition == LAGMAP_RT_COMPLETED_ACCEPTED) {
		disposition = LAGMAP_RT_LATE_REJECTED;
		outcome = LAGMAP_RT_OUTCOME_LATE_REJECTED;
		reason = LAGMAP_RT_REASON_DEADLINE_EXCEEDED;
		lagmap_rt_add(engine->recorder, LAGMAP_RT_LATE_COMPLETIONS, 1);
	}
	lagmap_rt_terminal(engine->recorder, engine->generation, flight->sequence, disposition,
			   outcome, reason, &flight->stamps);
	engine->receipts[flight->sequence].disposition = disposition;
	flight->phase = FLIGHT_NONE;
}

static bool admit(struct engine *engine, struct flight *flight)
{
	if (engine->taken == engine->queued)
		return false;
	struct ticket *ticket = engine->queue[engine->taken++ % DEPTH];
	if (engine->has_lost_device) {
		settle(ticket, LAGMAP_RT_REASON_DEVICE_LOST);
		return true;
	}
	if (ticket->state == TICKET_ABANDONED) {
		ticket->state = TICKET_FREE;
		lagmap_rt_add(engine->recorder, LAGMAP_RT_RESYNC_DROPS, 1);
		return true;
	}
	*flight = (struct flight){ FLIGHT_ADMITTED, ticket, ticket->job.stamp };
	lagmap_rt_stamp(&flight->stamps, LAGMAP_RT_SCHEDULED, now(engine));
	lagmap_rt_admit(engine->recorder, engine->generation, flight->sequence,
			flight->stamps.ns[LAGMAP_RT_SCHEDULED]);
	struct receipt *receipt = &engine->receipts[flight->sequence];
	receipt->is_admitted = true;
	receipt->disposition = LAGMAP_RT_CANCELLED_TEARDOWN; /* unless it is closed first */
	stall_if(engine, flight, FAULT_LATE_ADMIT);
	return true;
}

static void pack(struct engine *engine, struct flight *flight, int slot)
{
	lagmap_rt_stamp(&flight->stamps, LAGMAP_RT_WORKER_ENTRY, now(engine));
	lagmap_rt_stamp(&flight->stamps, LAGMAP_RT_PACK_BEGIN, now(engine));
	/* Without this copy the provider works on whatever the slot held before. */
	if (!is_spoiled(engine, flight, FAULT_STALE))
		engine->provider->jobs[slot] = flight->ticket->job;
	lagmap_rt_stamp(&flight->stamps, LAGMAP_RT_PACK_END, now(engine));
	lagmap_rt_add(engine->recorder, LAGMAP_RT_PAYLOAD_BYTES_COPIED, sizeof(struct job));
	lagmap_rt_stamp(&flight->stamps, LAGMAP_RT_SUBMIT_BEGIN, now(engine));
	flight->phase = FLIGHT_PACKED;
	stall_if(engine, flight, FAULT_LATE_SUBMIT);
}

static void submit(struct engine *engine, struct flight *flight, int slot)
{
	bool is_taken = !is_spoiled(engine, flight, FAULT_SUBMIT_FAIL) &&
			engine->provider->submit(engine->provider, slot);
	lagmap_rt_stamp(&flight->stamps, LAGMAP_RT_SUBMIT_END, now(engine));
	if (!is_taken) {
		close_flight(engine, flight, LAGMAP_RT_PROVIDER_FAILED,
			     LAGMAP_RT_OUTCOME_SUBMISSION_REJECTED,
			     LAGMAP_RT_REASON_SUBMISSION_REJECTED);
		return;
	}
	lagmap_rt_add(engine->recorder, LAGMAP_RT_SUBMITTED_BLOCKS, 1);
	flight->phase = FLIGHT_SUBMITTED;
	stall_if(engine, flight, FAULT_LATE_COMPLETE);
	if (is_spoiled(engine, flight, FAULT_TEARDOWN))
		flight->held_until = FOR_EVER;
}

static void lose_device(struct engine *engine)
{
	engine->has_lost_device = true;
	for (struct flight *flight = engine->flights; flight < engine->flights + SLOTS; flight++)
		if (flight->phase != FLIGHT_NONE)
			close_flight(engine, flight, LAGMAP_RT_DEVICE_LOST,
				     LAGMAP_RT_OUTCOME_DEVICE_LOST, LAGMAP_RT_REASON_DEVICE_LOST);
}

static bool observe(struct engine *engine, struct flight *flight, int slot)
{
	int64_t device_ns = -1;
	enum progress progress = engine->provider->poll(engine->provider, slot, &device_ns);
	if (progress == DEVICE_LOST || is_spoiled(engine, flight, FAULT_DEVICE_LOST)) {
		lose_device(engine);
		return true;
	}
	if (progress == RUNNING)
		return false;
	lagmap_rt_stamp(&flight->stamps, LAGMAP_RT_COMPLETION_OBSERVED, now(engine));
	flight->stamps.gpu_elapsed_ns = device_ns;
	flight->stamps.gpu_elapsed_available = device_ns >= 0;

	const struct result *result = &engine->provider->results[slot];
	if (progress == FAILED || is_spoiled(engine, flight, FAULT_COMPLETE_FAIL)) {
		close_flight(engine, flight, LAGMAP_RT_PROVIDER_FAILED,
			     LAGMAP_RT_OUTCOME_COMPLETION_FAILED,
			     LAGMAP_RT_REASON_COMPLETION_FAILED);
	} else if (result->stamp != flight->sequence) {
		close_flight(engine, flight, LAGMAP_RT_STALE_REJECTED,
			     LAGMAP_RT_OUTCOME_STALE_REJECTED, LAGMAP_RT_REASON_SEQUENCE_GAP);
	} else {
		flight->ticket->result = result->block;
		close_flight(engine, flight, LAGMAP_RT_COMPLETED_ACCEPTED,
			     LAGMAP_RT_OUTCOME_SUCCESS, LAGMAP_RT_REASON_NONE);
	}
	return true;
}

static bool advance(struct engine *engine, int slot)
{
	struct flight *flight = &engine->flights[slot];
	if (flight->phase == FLIGHT_NONE)
		return admit(engine, flight);
	if (flight->held_until && now(engine) < flight->held_until)
		return false;
	if (flight->phase == FLIGHT_SUBMITTED)
		return observe(engine, flight, slot);
	if (flight->phase == FLIGHT_ADMITTED)
		pack(engine, flight, slot);
	else
		submit(engine, flight, slot);
	return true;
}

bool worker_step(struct engine *engine)
{
	bool has_moved = false;
	for (int slot = 0; slot < SLOTS; slot++)
		has_moved |= advance(engine, slot);
	return has_moved;
}

bool worker_is_busy(const struct engine *engine)
{
	for (int slot = 0; slot < SLOTS; slot++)
		if (engine->flights[slot].phase != FLIGHT_NONE &&
		    engine->flights[slot].held_until != FOR_EVER)
			return true;
	return engine->taken != engine->queued;
}
