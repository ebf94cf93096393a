/* recorder.h - the inside of a real-time recorder, shared by the files of this folder.
 *
 * The callback produces into one queue and the worker into two. Whoever holds `is_draining`
 * consumes all three. Release and recovery run while everyone else is stopped, so they may act as
 * the worker and as the drain.
 */
#ifndef LM_SDK_RT_RECORDER_H
#define LM_SDK_RT_RECORDER_H

#include "rt/queue.h"
#include "wire/gpu_audio.h"

enum lm_rt_lane {
	LM_RT_ADMISSIONS,
	LM_RT_WORKER,
	LM_RT_CALLBACK,
	LM_RT_LANES,
};

/* All there is to an admission, an eligible marker or a delivery. */
struct lm_rt_record {
	int64_t sequence;
	uint8_t event;	/* enum lm_audio_event */
	uint8_t result; /* a delivery's output, or a terminal's outcome */
	uint8_t reason;
};

struct lm_rt_worker_record {
	struct lm_rt_record head;
	union {
		struct lagmap_rt_stamps stamps; /* of a terminal */
		int64_t next_generation;	/* of a recovery */
	};
};

struct lm_rt_open_block {
	int64_t sequence, scheduled_ns;
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each thread has lines of its own
struct lagmap_rt {
	struct lagmap_rt_config config;
	struct lm_rt_record *admissions, *callback_records;
	struct lm_rt_worker_record *worker_records;
	struct lm_rt_open_block *open; /* room for pipeline_depth, in no order */
	struct lm_rt_drainer *drainer; /* or NULL */

	struct lm_rt_queue queues[LM_RT_LANES];
	struct {
		_Alignas(LM_RT_LINE) lm_rt_counter value;
	} totals[LAGMAP_RT_TOTALS];

	/* The worker's. */
	_Alignas(LM_RT_LINE) uint32_t open_count;

	/* The drain's. */
	_Alignas(LM_RT_LINE) atomic_bool is_draining;
	unsigned next_lane; /* outlasts a pass, so that no budget starves a queue */
};

/* publish.c, for a caller that acts as the worker. */

/* Closes one open admission as cancelled. False if there is none. */
bool lm_rt_cancel_one(struct lagmap_rt *rt);
void lm_rt_publish_recovery(struct lagmap_rt *rt, int64_t next_generation, int64_t first_sequence);

/* drain.c, for the holder of `is_draining`. A pass is the session, records, and the counters. */

void lm_rt_emit_session(const struct lagmap_rt *rt);
uint32_t lm_rt_emit_records(struct lagmap_rt *rt, uint32_t budget);
void lm_rt_emit_counters(const struct lagmap_rt *rt, bool is_final);

/* A pass that is not the last. Returns the number of records. */
uint32_t lm_rt_pass(struct lagmap_rt *rt, uint32_t budget);

/* drainer.c: the recorder's own thread, which holds `is_draining` for as long as it lives. */

/* Returns 0 or a negative errno value. */
int lm_rt_drainer_start(struct lagmap_rt *rt);

/* Joins the thread, if there is one, and passes `is_draining` on to the caller. */
void lm_rt_drainer_stop(struct lagmap_rt *rt);

#endif
