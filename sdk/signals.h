/* signals.h - saving the capture before a signal ends the process.
 *
 * The library stands in for a signal's default action: it saves, and then has the same signal kill
 * the process. A handler of the program's is left in place, unless the process may die behind it
 * with no further call; the library's then runs it.
 */
#ifndef LM_SDK_SIGNALS_H
#define LM_SDK_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

typedef int lm_sigaction_fn(int number, const struct sigaction *action, struct sigaction *old);

/* `set_action` is a sigaction that does not lead back to the library. */
void lm_signals_watch(lm_sigaction_fn *set_action);
void lm_signals_unwatch(void);

/* Around a call with which the program reads or sets a signal's action, so that it sees only its
 * own. The second is for when the first returned true. Both keep errno. */
bool lm_signals_step_aside(int number, sigset_t *mask);
void lm_signals_step_in(int number, const sigset_t *mask);

/* For a thread that would end the process while another has a fatal signal in hand: that came
 * first, and decides the exit status. */
void lm_signals_let_kill(void);

void lm_signals_after_fork_in_child(void);

/* A stack on which the calling thread can take a signal once its own has overflowed. NULL if
 * nothing is watched, or the thread has such a stack. Only that thread may destroy it. */
void *lm_signal_stack_create(void);
void lm_signal_stack_destroy(void *stack);

#endif
