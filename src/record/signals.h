/* signals.h - signals as something to wait for.
 *
 * While they are held, the signals that would end this process stay pending until it asks, so there
 * is no handler and no moment at which it can die with the kernel or a phone half set up. The
 * process must have one thread when it holds them.
 */
#ifndef LM_SIGNALS_H
#define LM_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#define LM_MILLISECOND ((int64_t)1000000)
#define LM_SECOND (1000 * LM_MILLISECOND)

struct lm_signals {
	sigset_t held, before;
	int ending;	       /* the first signal that asked for the end, or 0 */
	bool is_from_terminal; /* then the children in this process group got it too */
};

/* CLOCK_BOOTTIME in nanoseconds. */
int64_t lm_now(void);

void lm_signals_hold(struct lm_signals *signals);

/* Forgets those that are still pending. */
void lm_signals_release(struct lm_signals *signals);

/* The next signal, or 0 once lm_now() reaches the deadline. Any but SIGCHLD and SIGUSR1 is an
 * ending. */
int lm_signals_wait(struct lm_signals *signals, int64_t deadline);

#endif
