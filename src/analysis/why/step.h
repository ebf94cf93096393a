/* step.h - the rules of the walk: what one thread was doing from one moment on. */
#ifndef LM_WHY_STEP_H
#define LM_WHY_STEP_H

#include "analysis/why/walk.h"

struct lm_step {
	/* The question. */
	uint32_t utid;
	int64_t ts;
	bool is_awaited;	 /* by another thread, and so not the one that was asked about */
	bool may_idle;		 /* see lm_leg.awaits_work */
	int16_t waiter_priority; /* the most urgent of those who wait for the thread */

	int64_t end; /* given as the latest, and lowered to how long the answer holds */
	struct lm_attribution
		verdict; /* if the walk stops here, or `other` is on the way already */
	uint32_t other;	 /* the thread behind the wait, or LM_NONE */
	enum lm_link link;
	uint32_t section; /* that shows the link, or LM_NONE */
	int16_t priority; /* the thread's own, where `other` is set */
	bool is_culprit;  /* `other` is to blame as it is, and the walk does not go on in it */
	/* A kernel thread that sleeps until an interrupt only passes that on to whoever waits. The
	 * verdict then holds nothing but the handler. */
	bool is_relay;
};

/* One of the thread's states, as the rules for each kind of state get it. */
struct lm_step_state {
	struct lm_row_cursor cursor;
	uint32_t row;	  /* LM_NONE before the first */
	const char *name; /* such as "S" or "R+" */
	int64_t ts, end;
};

void lm_step_take(const struct lm_path_clues *clues, struct lm_step *step);

/* For lm_step_take. */
void lm_step_runnable(const struct lm_path_clues *clues, const struct lm_step_state *state,
		      struct lm_step *step);
void lm_step_blocked(const struct lm_path_clues *clues, const struct lm_step_state *state,
		     struct lm_step *step);

/* Looks for `other` by binder flows, lock owners and other flows, where no wakeup names it. */
void lm_step_by_sections(const struct lm_path_clues *clues, bool is_blocked, struct lm_step *step);

/* Sets the link and its section, for a thread that `other` set going at `ts`. */
void lm_step_link(const struct lm_path_clues *clues, int64_t ts, struct lm_step *step);

/* What a sleep comes to that an interrupt with this handler ends. The name may be LM_STR_NULL. */
struct lm_attribution lm_verdict_of_interrupt(const struct lm_path_clues *clues,
					      struct lm_attribution sleep, lm_str handler);

/* For a wakeup without flags: whether the waker was only the thread that an interrupt landed on. */
bool lm_is_bystander(const struct lm_path_clues *clues, uint32_t utid, uint32_t waker,
		     int64_t slept);

/* For a wakeup in an interrupt: whether the thread that it landed on had set that timer to go off
 * at once, which is how a message loop on a timerfd is handed work. */
bool lm_set_the_timer(const struct lm_path_clues *clues, uint32_t utid, uint32_t waker);

static inline void lm_step_ends(struct lm_step *step, enum lm_cause_kind kind,
				enum lm_cause_reason reason)
{
	step->verdict.kind = (uint8_t)kind;
	step->verdict.reason = (uint8_t)reason;
}

/* The nearest Running state before (-1) or after (1) the cursor's, if only a wait lies between. */
uint32_t lm_nearest_run(const struct lm_path_clues *clues, struct lm_row_cursor cursor,
			int direction);

#endif
