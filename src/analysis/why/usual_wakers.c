/* usual_wakers.c - who usually wakes a thread, for the wakeups that do not say all by themselves.
 *
 * An interrupt's wakeup is recorded as made by whichever thread it landed on. Where it lands is
 * chance, so over a thread's life such wakers are the idle task and strangers.
 */
#include "analysis/why/step.h"

/* Timeouts are chosen in these steps, and a timer is seldom later than this. */
#define ROUND_TIMEOUT_NS 10000000
#define TIMER_SLACK_NS 400000

#define SHORTEST_TIMEOUT_NS 1000000
#define FEWEST_FOR_A_HABIT 16

struct wakeups {
	int64_t all, in_interrupts;
};

static void count_wakeup(struct lm_tally *habits, uint32_t utid, uint32_t waker, bool is_interrupt)
{
	struct lm_tally_sum *sum = lm_tally_at(habits, lm_pair(utid, waker));
	sum->dur++;
	sum->until += is_interrupt;
}

/* Those of a thread by one waker, or with LM_NONE by any. Its states are read at the first call. */
static struct wakeups wakeups_of(const struct lm_path_clues *clues, uint32_t utid, uint32_t waker)
{
	const struct lm_thread_states *states = &clues->trace->thread_states;
	struct lm_tally *habits = clues->habits;
	if (lm_map_get(&habits->places, lm_pair(utid, LM_NONE), 0) == LM_NONE && !habits->failed) {
		lm_tally_at(habits, lm_pair(utid, LM_NONE));
		struct lm_row_cursor life =
			lm_row_index_seek(&clues->timelines->states, utid, INT64_MIN);
		for (const uint32_t *row = life.first; row < life.end; row++) {
			uint32_t by = states->waker_utid[*row];
			if (by == LM_NONE)
				continue;
			count_wakeup(habits, utid, by, lm_is_interrupt_wakeup(states, *row));
			count_wakeup(habits, utid, LM_NONE, lm_is_interrupt_wakeup(states, *row));
		}
	}
	const struct lm_tally_sum *sum = lm_tally_at(habits, lm_pair(utid, waker));
	return (struct wakeups){ sum->dur, sum->until };
}

bool lm_is_bystander(const struct lm_path_clues *clues, uint32_t utid, uint32_t waker,
		     int64_t slept)
{
	if (slept < SHORTEST_TIMEOUT_NS || lm_are_siblings(clues->trace, utid, waker))
		return false;
	int64_t all = wakeups_of(clues, utid, LM_NONE).all,
		own = wakeups_of(clues, utid, waker).all;
	bool keeps_time = wakeups_of(clues, utid, 0).all > all / 4;
	bool is_round = slept >= ROUND_TIMEOUT_NS && slept % ROUND_TIMEOUT_NS < TIMER_SLACK_NS;
	return (own == 1 ? keeps_time || is_round : keeps_time && own * 10 < all) &&
	       !wakeups_of(clues, waker, utid).all;
}

/* A thread that mostly runs is where most interrupts land anyway. */
static bool mostly_runs(const struct lm_path_clues *clues, uint32_t utid)
{
	const struct lm_thread_states *states = &clues->trace->thread_states;
	struct lm_tally_sum *running = lm_tally_at(clues->habits, lm_pair(LM_NONE, utid));
	if (!running->until) {
		struct lm_row_cursor life =
			lm_row_index_seek(&clues->timelines->states, utid, INT64_MIN);
		for (const uint32_t *row = life.first; row + 1 < life.end; row++) {
			int64_t dur = states->ts[row[1]] - states->ts[*row];
			running->dur += states->state[*row] == clues->running ? dur : -dur;
		}
		/* With so few states, the interrupts all fell into a few long runs. */
		running->until = life.end - life.first > FEWEST_FOR_A_HABIT ? 1 : -1;
	}
	return running->until < 0 || running->dur > 0;
}

bool lm_set_the_timer(const struct lm_path_clues *clues, uint32_t utid, uint32_t waker)
{
	if (!waker || !lm_are_siblings(clues->trace, utid, waker))
		return false;
	int64_t own = wakeups_of(clues, utid, waker).in_interrupts;
	return own >= FEWEST_FOR_A_HABIT &&
	       own * 4 >= wakeups_of(clues, utid, LM_NONE).in_interrupts * 3 &&
	       !mostly_runs(clues, waker);
}
