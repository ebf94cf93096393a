/* claims.h - each process's best claim to be the one that the user cared about. */
#ifndef LM_CLAIMS_H
#define LM_CLAIMS_H

#include "analysis/subject.h"

struct lm_claim {
	const struct lm_process_load *process;
	enum lm_chosen_by by;
	int64_t weight;	     /* settles ties between claims of one kind */
	bool is_far_fetched; /* not worth naming beside the best */
};

struct lm_claims {
	LM_VEC(struct lm_claim) list; /* the best first; idle processes have none */
};

/* The subject must have its launches and frames. Call deinit whatever the result. */
int lm_claims_init(struct lm_claims *claims, const struct lm_subject *subject,
		   struct lm_error *err);
void lm_claims_deinit(struct lm_claims *claims);

#endif
