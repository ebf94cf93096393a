#include "signals.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "session.h"
#include "system.h"

#define BIT(number) (1u << (number))
#define FAULTS \
	(BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGILL) | BIT(SIGFPE) | BIT(SIGTRAP) | BIT(SIGSYS) | \
	 BIT(SIGABRT))
/* Not SIGPIPE: a library that is loaded later may ignore it only if it finds the default action. */
#define REQUESTS \
	(BIT(SIGHUP) | BIT(SIGINT) | BIT(SIGQUIT) | BIT(SIGTERM) | BIT(SIGALRM) | BIT(SIGUSR1) | \
	 BIT(SIGUSR2) | BIT(SIGXCPU) | BIT(SIGXFSZ))
#define NUMBERS 32

/* abort() kills once a handler returns. Android gives every process a crash reporter, which
 * restores the default action by a call that the library cannot see. */
#ifdef __ANDROID__
#define FATAL_BEHIND_HANDLERS FAULTS
#else
#define FATAL_BEHIND_HANDLERS BIT(SIGABRT)
#endif

/* The program's own handlers may run there too. The guard is a whole page on any machine. */
#define STACK_SIZE (192 << 10)
#define GUARD_SIZE (64 << 10)

static struct {
	atomic_int holder; /* a thread id, or 0; guards `theirs`, with every signal blocked */
	/* Process ids, or 0. A child of vfork shares this memory, but not the actions. */
	atomic_int watched, dying;
	lm_sigaction_fn *set_action;
	struct sigaction theirs[NUMBERS];
} signals;

static bool is_among(uint32_t set, int number)
{
	return (unsigned)number < NUMBERS && set & BIT(number);
}

/* False if the thread holds it, as when a program's own signal() calls sigaction. */
static bool lock(sigset_t *mask)
{
	int own = lm_own_tid();
	if (signals.holder == own)
		return false;
	lm_block_signals(mask);
	for (int none = 0; !atomic_compare_exchange_strong(&signals.holder, &none, own); none = 0)
		lm_sleep(LM_MILLISECOND / 10);
	return true;
}

static void unlock(const sigset_t *mask)
{
	signals.holder = 0;
	pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static void on_signal(int number, siginfo_t *info, void *context);

static struct sigaction action_of(int number)
{
	struct sigaction action = { .sa_handler = SIG_IGN };
	signals.set_action(number, NULL, &action);
	return action;
}

static void withdraw(int number)
{
	if (action_of(number).sa_sigaction == on_signal)
		signals.set_action(number, &signals.theirs[number], NULL);
}

/* A namespace's first process ignores requests for which it has no handler. A plug-in takes none
 * either, since a later handler may go on calling the one that it found after the unloading. Nor
 * does it stand in front of a handler, which may be another plug-in's, and be unloaded first. */
static void stand_in(int number)
{
	struct sigaction action = action_of(number), theirs = action;
	if (!signals.watched || action.sa_handler == SIG_IGN || action.sa_sigaction == on_signal ||
	    ((signals.watched == 1 || lm_is_plug_in()) && is_among(REQUESTS, number)))
		return;
	if (action.sa_handler == SIG_DFL) {
		sigfillset(&action.sa_mask);
		action.sa_flags = SA_ONSTACK | SA_RESTART;
	} else if (lm_is_plug_in() ||
		   !(action.sa_flags & SA_RESETHAND || is_among(FATAL_BEHIND_HANDLERS, number))) {
		return;
	}
	action.sa_flags = (int)((unsigned)action.sa_flags & ~(unsigned)SA_RESETHAND) | SA_SIGINFO;
	action.sa_sigaction = on_signal;
	signals.theirs[number] = theirs;
	signals.set_action(number, &action, NULL);
}

/* The signal is sent again as it came, and strikes as the handler returns, so that a core dump has
 * the fault's own address and registers. */
static void save_and_kill(int number, siginfo_t *info, ucontext_t *context)
{
	if (signals.watched == getpid()) {
		lm_signals_let_kill();
		signals.dying = getpid();
		lm_session_save();
	}
	signals.set_action(number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	if (context)
		sigdelset(&context->uc_sigmask, number); /* sigsuspend would block it again */
	if (!info || syscall(SYS_rt_tgsigqueueinfo, getpid(), lm_own_tid(), number, info) != 0)
		raise(number);
}

static void run_theirs(const struct sigaction *theirs, int number, siginfo_t *info, void *context)
{
	if (theirs->sa_flags & SA_SIGINFO)
		theirs->sa_sigaction(number, info, context);
	else
		theirs->sa_handler(number);
	int kept = errno;
	if (number == SIGABRT || (is_among(FAULTS, number) && !action_of(number).sa_handler))
		lm_session_save();
	errno = kept;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	int kept = errno;
	sigset_t mask;
	/* A child that no fork handler has seen may have inherited the lock, held for good. */
	bool is_locked = signals.watched == getpid() && lock(&mask);
	struct sigaction theirs = signals.theirs[number], current = action_of(number);
	/* A later handler may call the one that it found, with any arguments. Whether a request
	 * is fatal is then that handler's to decide. */
	bool is_chained = current.sa_sigaction != on_signal && current.sa_handler != SIG_DFL;
	if (!is_chained && theirs.sa_flags & SA_RESETHAND) {
		signals.set_action(number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
		if (is_locked)
			stand_in(number);
	}
	if (is_locked)
		unlock(&mask);
	errno = kept;
	if (theirs.sa_handler != SIG_DFL)
		run_theirs(&theirs, number, info, context);
	else if (current.sa_sigaction == on_signal)
		save_and_kill(number, info, context);
	else if (!is_chained || is_among(FAULTS, number))
		save_and_kill(number, NULL, NULL);
}

static void change_all(int watched, void (*change)(int number))
{
	sigset_t mask;
	if (!lock(&mask))
		return;
	signals.watched = watched;
	for (int number = 1; number < NUMBERS; number++)
		if (is_among(FAULTS | REQUESTS, number))
			change(number);
	unlock(&mask);
}

void lm_signals_watch(lm_sigaction_fn *set_action)
{
	signals.set_action = set_action;
	change_all(getpid(), stand_in);
}

void lm_signals_unwatch(void)
{
	if (signals.watched)
		change_all(0, withdraw);
}

bool lm_signals_step_aside(int number, sigset_t *mask)
{
	if (!is_among(FAULTS | REQUESTS, number) || signals.watched != getpid() || !lock(mask))
		return false;
	int kept = errno;
	withdraw(number);
	errno = kept;
	return true;
}

void lm_signals_step_in(int number, const sigset_t *mask)
{
	int kept = errno;
	stand_in(number);
	unlock(mask);
	errno = kept;
}

/* Not for ever: a debugger may swallow the signal. */
void lm_signals_let_kill(void)
{
	if (signals.dying != getpid())
		return;
	lm_session_save();
	for (int waited = 0; waited < 1000; waited++)
		lm_sleep(LM_MILLISECOND);
	signals.dying = 0;
}

void lm_signals_after_fork_in_child(void)
{
	signals.holder = 0;
	if (signals.watched)
		signals.watched = getpid();
	if (signals.watched == 1) {
		change_all(0, withdraw);
		change_all(1, stand_in);
	}
}

/* A plug-in could not take its stacks back from other threads when it is unloaded. */
void *lm_signal_stack_create(void)
{
	stack_t stack;
	if (!signals.watched || lm_is_plug_in() || sigaltstack(NULL, &stack) != 0 ||
	    !(stack.ss_flags & SS_DISABLE))
		return NULL;
	char *start =
		mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		return NULL;
	stack = (stack_t){ .ss_sp = start + GUARD_SIZE, .ss_size = STACK_SIZE };
	if (mprotect(stack.ss_sp, STACK_SIZE, PROT_READ | PROT_WRITE) == 0 &&
	    sigaltstack(&stack, NULL) == 0)
		return start;
	munmap(start, GUARD_SIZE + STACK_SIZE);
	return NULL;
}

void lm_signal_stack_destroy(void *stack)
{
	stack_t current;
	if (stack && sigaltstack(NULL, &current) == 0 &&
	    (current.ss_sp != (char *)stack + GUARD_SIZE ||
	     sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE, .ss_size = STACK_SIZE }, NULL) == 0))
		munmap(stack, GUARD_SIZE + STACK_SIZE);
}
