/* process_rank.h - the processes, by how likely each is the one that the user cared about. */
#ifndef LM_PROCESS_RANK_H
#define LM_PROCESS_RANK_H

#include "analysis/subject.h"

struct lm_ranked {
	const struct lm_process_load *process;
	enum lm_chosen_by by;
	int64_t weight;	     /* settles ties between reasons of one kind */
	bool is_far_fetched; /* not worth naming beside the best */
};

struct lm_ranking {
	LM_VEC(struct lm_ranked) list; /* the best first; idle processes have none */
};

/* The subject must have its launches and frames. Call deinit whatever the result. */
int lm_ranking_init(struct lm_ranking *ranks, const struct lm_subject *subject,
		    struct lm_error *err);
void lm_ranking_deinit(struct lm_ranking *ranks);

#endif
