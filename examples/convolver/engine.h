/* engine.h - a callback and a worker, and what passes between them.
 *
 * Block N travels in ticket N % DEPTH. The callback fills a free ticket and queues it. From then on
 * the two race to settle it, with one compare-and-swap each: the worker when it has a result or has
 * failed, the callback when the block falls due. The loser frees the ticket. So a result is either
 * accepted and played, or late and not played, and each side can report its own part truthfully.
 */
#ifndef CONVOLVER_ENGINE_H
#define CONVOLVER_ENGINE_H

#include <stdatomic.h>

#include "options.h"
#include "provider.h"
#include "system.h"

#define LEAD 2
#define DEPTH 8

/* The time that so many blocks take to play. */
#define BLOCKS_NS(count) ((int64_t)(count)*FRAMES * NS_PER_SECOND / SAMPLE_RATE)

enum ticket_state {
	TICKET_FREE,
	TICKET_QUEUED,
	TICKET_SETTLED,	  /* by the worker */
	TICKET_ABANDONED, /* by the callback */
};

struct ticket {
	_Atomic enum ticket_state state;
	struct job job; /* its stamp is the block's sequence */
	struct block result;
	enum lagmap_rt_reason failure; /* why there is no result */
};

/* What became of one block, kept apart from the trace. */
struct receipt {
	int64_t generation;
	bool is_admitted, is_due;
	enum lagmap_rt_disposition disposition; /* if admitted */
	enum lagmap_rt_output output;		/* if due */
	struct block audio;			/* likewise */
};

/* A block in a slot of the provider. */
struct flight {
	enum {
		FLIGHT_NONE,
		FLIGHT_ADMITTED,
		FLIGHT_PACKED,
		FLIGHT_SUBMITTED
	} phase;
	struct ticket *ticket;
	int64_t sequence;
	int64_t held_until; /* by a fault */
	struct lagmap_rt_stamps stamps;
};

struct engine {
	const struct options *options;
	struct filter filter;
	struct provider *provider;
	struct lagmap_rt *recorder;
	struct receipt *receipts; /* by sequence */

	/* The generation takes the blocks from `first` up to `end`, in callbacks up to `last`. */
	int64_t generation, first, end, last;

	struct ticket tickets[DEPTH];
	struct ticket *queue[DEPTH]; /* cannot overflow, since there are no more tickets */
	_Atomic uint64_t queued;
	atomic_bool is_over; /* the generation's last callback has run */

	/* The callback's. */
	int64_t next_callback;
	float history[CHANNELS][WINDOW + LEAD * FRAMES];

	/* The worker's. */
	uint64_t taken;
	struct flight flights[SLOTS];
	bool has_lost_device;
	int64_t simulated_ns; /* the clock, in lockstep */
};

/* callback.c. Fills `frames` samples of each channel, and does nothing that could wait. */
void engine_callback(struct engine *engine, float *const out[CHANNELS], uint32_t frames);

/* worker.c */

/* Does what can be done now. False if that was nothing. */
bool worker_step(struct engine *engine);

/* Whether any block is queued or in flight, other than one that teardown is to cancel. */
bool worker_is_busy(const struct engine *engine);

/* drivers.c and driver_jack.c. Each runs one generation and stops the threads that it started. */
bool drive_with_timer(struct engine *engine);
bool drive_with_jack(struct engine *engine);
bool drive_in_lockstep(struct engine *engine);

/* Is the worker, on the calling thread, until the generation is over. */
void work_until_over(struct engine *engine);

#endif
