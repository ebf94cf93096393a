/* question.h - which stretches of a trace somebody asks about. */
#ifndef LM_WHY_QUESTION_H
#define LM_WHY_QUESTION_H

#include "analysis/why/episodes.h"
#include "model/moment.h"

/* A zeroed struct is no time. */
/* With nothing set, it asks for the process's episodes in the settings' window. */
struct lm_question {
	size_t top;		    /* how many answers at most */
	const char *slice, *thread; /* globs; the second may be a tid */
	bool has_frame, is_launch;
	int64_t frame;
	struct lm_moment from, to;
};

/* A zeroed struct has none. */
struct lm_asked {
	struct lm_episodes episodes; /* all that answer the question, the worst first */
	/* Where none was an episode, one stretch stands in. */
	bool stands_in;
	bool follows_choice; /* the answer rests on the subject's choice of process */
	struct lm_buf note;  /* a sentence for standard error; empty if nothing was guessed */
};

void lm_asked_deinit(struct lm_asked *asked);

/* Fails with LM_ENOANSWER if the trace has no such stretch, and says what it has. */
int lm_ask(struct lm_why *why, const struct lm_settings *settings,
	   const struct lm_question *question, struct lm_error *err, struct lm_asked *asked);

/* What lm_ask makes of one slice that its name picks, and of a range on a thread, for those who
 * know the ids. False when out of memory. */
bool lm_episode_of_slice(struct lm_why *why, uint32_t slice, struct lm_episode *ret);
struct lm_episode lm_episode_of_stretch(struct lm_why *why, uint32_t utid, int64_t from,
					int64_t to);

#endif
