/* placement.h - when a generation's blocks ran.
 *
 * A block's events carry the time they were drained at, long after it ran. Its own stamp is on the
 * worker's clock, which is used where it can be the trace's. Otherwise blocks are spread evenly.
 */
#ifndef LM_REALTIME_PLACEMENT_H
#define LM_REALTIME_PLACEMENT_H

#include "realtime/ledger.h"

struct lm_rt_placement {
	bool is_on_time;      /* the stamps are on the trace's clock */
	int64_t sequence, ts; /* of a block whose time is known */
	double period;
};

struct lm_rt_placement lm_rt_place(const struct lm_trace *trace,
				   const struct lm_rt_generation *generation);

/* LM_NULL_I64 without a stamp. */
static inline int64_t lm_rt_scheduled_ts(const struct lm_rt_block *block)
{
	return block->terminal ? block->terminal->scheduled_ns : LM_NULL_I64;
}

#endif
