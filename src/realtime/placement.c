#include "realtime/placement.h"

/* How long before a trace's first event its blocks may have run. */
#define MOST_LEAD_NS ((int64_t)1000 * 1000 * 1000)

/* For want of two blocks to measure it between. */
#define DEFAULT_PERIOD_NS 1e6

static bool is_on_trace_clock(const struct lm_trace *trace,
			      const struct lm_rt_generation *generation)
{
	bool has_stamps = false;
	lm_vec_for_each(const struct lm_rt_block, block, &generation->blocks) {
		int64_t ts = lm_rt_scheduled_ts(block);
		if (ts == LM_NULL_I64)
			continue;
		if (ts < 0 || ts < LM_MAX(trace->start_ts, 0) - MOST_LEAD_NS || ts > trace->end_ts)
			return false;
		has_stamps = true;
	}
	return has_stamps;
}

struct lm_rt_placement lm_rt_place(const struct lm_trace *trace,
				   const struct lm_rt_generation *generation)
{
	struct lm_rt_placement placement = { is_on_trace_clock(trace, generation), 0, LM_NULL_I64,
					     DEFAULT_PERIOD_NS };
	lm_vec_for_each(const struct lm_rt_block, block, &generation->blocks) {
		int64_t ts = placement.is_on_time ? lm_rt_scheduled_ts(block) : block->ts;
		if (placement.ts == LM_NULL_I64) {
			placement.sequence = block->sequence;
			placement.ts = ts;
		} else if (ts > placement.ts) {
			placement.period = ((double)ts - (double)placement.ts) /
					   ((double)block->sequence - (double)placement.sequence);
		}
	}
	if (placement.ts == LM_NULL_I64)
		placement.ts = trace->start_ts;
	return placement;
}
