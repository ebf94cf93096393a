/* ledger.h - the account of every real-time block in a trace, and the verdict on it.
 *
 * A block's identity is its generation (process, engine and generation number) and its sequence.
 * Each admission needs exactly one terminal, and each eligible marker exactly one delivery. A
 * missing event only counts against the program where the evidence is complete, since loss and
 * sampling leave the same gap; and nothing is proved unless it is complete.
 *
 * The work is linear in the events. Once made, a ledger does not change.
 */
#ifndef LM_REALTIME_LEDGER_H
#define LM_REALTIME_LEDGER_H

#include "realtime/events.h"

/* Of repeated events, the first stands for all. */
struct lm_rt_block {
	int64_t sequence;
	int64_t ts; /* when its delivery was drained, else its terminal; or LM_NULL_I64 */
	const struct lm_rt_terminal *terminal; /* NULL without one */
	const struct lm_rt_delivery *delivery; /* likewise */
	bool is_admitted, is_eligible;
	uint8_t cause; /* enum lm_rt_cause */
};

struct lm_rt_violation {
	int64_t sequence; /* LM_NULL_I64 where the event has none */
	enum lm_rt_violation_kind kind;
	uint32_t rows; /* of a duplicate: how many events share the identity */
};

enum lm_rt_release {
	LM_RT_RELEASE_UNATTESTED, /* the writer does not say */
	LM_RT_RELEASE_ATTESTED,
	LM_RT_RELEASE_PENDING,
};

/* Events that lack a part of the key form a generation too, with no blocks. */
struct lm_rt_generation {
	uint32_t upid; /* or LM_NONE */
	int64_t engine_id, generation;
	uint32_t counts[LM_AUDIO_EVENTS + 1];		     /* of each kind of event */
	const struct lm_rt_event *session, *latest_counters; /* NULL without one */
	int64_t budget_ns; /* lead_blocks x block_size / sample_rate, or LM_NULL_I64 */

	LM_VEC(struct lm_rt_block) blocks;	   /* by sequence */
	LM_VEC(struct lm_rt_violation) violations; /* by sequence, then kind */
	uint32_t violation_kinds;		   /* the set of those */
	uint32_t outputs, misses;		   /* blocks delivered, other than as priming */

	uint32_t issues;  /* its own */
	uint32_t reasons; /* those, and the capture issues of the whole trace */
	enum lm_rt_release release;
	bool is_complete; /* the evidence */
	bool is_biased;	  /* its timings rest on sampled or lossy data */
	enum lm_rt_verdict verdict;
};

struct lm_rt_ledger {
	struct lm_rt_events events;
	LM_VEC(struct lm_rt_generation) generations; /* by process, engine and number */
	uint32_t issues;			     /* of the trace, and of no one generation */
	uint32_t reasons;			     /* of all generations */
	enum lm_rt_verdict verdict;
};

/* The trace must outlive the ledger. One without real-time events gives no generations. */
int lm_rt_ledger_create(struct lm_trace *trace, struct lm_error *err, struct lm_rt_ledger **ret);

/* Accepts NULL. */
void lm_rt_ledger_destroy(struct lm_rt_ledger *ledger);

static inline bool lm_rt_is_confirmed(const struct lm_rt_generation *generation,
				      enum lm_rt_violation_kind kind)
{
	return generation->is_complete || lm_rt_violations[kind].evidence != LM_RT_BY_ABSENCE;
}

/* The three parts of the time from admission to completion, in their order. */
#define LM_RT_STAGES 3

/* Gives the time in each, of which the longest is the cause LM_RT_CAUSE_CPU_ADMISSION plus its
 * position. False if a duration that they need was not observed. */
bool lm_rt_stages(const struct lm_rt_terminal *terminal, int64_t ret[LM_RT_STAGES]);

/* For lm_rt_ledger_create. */

/* blocks.c: joins the events into each generation's blocks and violations. `owners` holds the
 * position of each event's generation. False when out of memory. */
bool lm_rt_join_blocks(struct lm_rt_ledger *ledger, const uint32_t *owners);

/* evidence_grade.c: sets the issues, causes and verdicts. */
int lm_rt_judge(struct lm_rt_ledger *ledger, struct lm_error *err);

#endif
