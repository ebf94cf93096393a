/* ranking.h - the long rows of many traces, summed by identity. */
#ifndef LM_FLEET_RANKING_H
#define LM_FLEET_RANKING_H

#include "fleet/fleet.h"

/* The rows of the traces in the table counted(id) that are in one of two groups. */
struct lm_fleet_ranking {
	const char *sources;   /* a glob */
	const char *groups[2]; /* NULLs for all */
	size_t traces;	       /* how many these groups have, for the share that is hit */
	size_t most;

	/* These come back, about what is not listed. */
	size_t other_count;
	double other_ms;
};

/* The largest first, each as a cause or a finding of fleet.schema.json, without its places. One
 * with an example has the name and the groups of its trace under "example". NULL after a failure.
 */
json_t *lm_rank(struct lm_fleet *fleet, struct lm_fleet_ranking *ranking);

/* Gives causes their places in the code, each by the mapping of its example's build. */
void lm_rank_place(struct lm_fleet *fleet, const json_t *causes);

#endif
