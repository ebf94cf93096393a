/* explanation.h - episodes with their causes. It holds no reference to the trace. */
#ifndef LM_WHY_EXPLANATION_H
#define LM_WHY_EXPLANATION_H

#include "analysis/why/episodes.h"

/* One stretch, walked. */
struct lm_account {
	int64_t ts, dur;
	struct lm_causes causes;
};

struct lm_explained {
	enum lm_episode_kind kind;
	const char *name; /* may be NULL */
	struct lm_who who;
	uint32_t slice;	      /* or LM_NONE */
	int64_t id, lost;     /* as the episode's */
	int64_t full_display; /* of a launch, from its start; else 0 */
	bool is_unfinished;   /* the trace ended first */
	struct lm_beat beat;
	struct lm_account slow, usual; /* the second is all zero if nothing is usual */
};

/* A zeroed struct is empty. */
struct lm_explanation {
	LM_VEC(struct lm_explained) answers;
	size_t episode_count; /* of which the answers are the first */
	int64_t start_ts;     /* the trace's */
	bool is_android;
	bool lacks_wakeups; /* though it has scheduler events */
	bool has_unplaced_misses;
	const char *longer_name; /* these two are as in lm_episodes */
	int64_t longer_dur;
	struct lm_kept kept;
};

void lm_explanation_deinit(struct lm_explanation *explanation);

/* Explains the first `top` episodes. */
int lm_explain(struct lm_why *why, const struct lm_episodes *episodes, size_t top,
	       struct lm_error *err, struct lm_explanation *explanation);

#endif
