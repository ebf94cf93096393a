/* timings.h - the spread of each duration over a generation's terminals. */
#ifndef LM_REALTIME_TIMINGS_H
#define LM_REALTIME_TIMINGS_H

#include "realtime/ledger.h"

#define LM_RT_RANKS 5

/* From the median to the maximum. */
extern const struct lm_rt_rank {
	const char *title, *key;
	unsigned per_mille;
} lm_rt_ranks[LM_RT_RANKS];

/* With no observed value, the percentiles and the sequence are LM_NULL_I64. */
struct lm_rt_timing {
	size_t observed, missing;
	int64_t at_rank[LM_RT_RANKS]; /* nearest-rank, so each is a value that occurred */
	int64_t worst_sequence;	      /* the first with the maximum */
};

/* In the order of the durations. False when out of memory. */
bool lm_rt_timings(const struct lm_rt_generation *generation,
		   struct lm_rt_timing ret[LM_RT_DURATIONS]);

#endif
