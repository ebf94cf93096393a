#include "record/signals.h"

#include <errno.h>
#include <time.h>

#include "wire/span.h"

int64_t lm_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * LM_SECOND + now.tv_nsec;
}

void lm_signals_hold(struct lm_signals *signals)
{
	static const int numbers[] = { SIGINT,	SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2,
				       SIGALRM, SIGCHLD, SIGPIPE, SIGXFSZ, SIGXCPU };
	*signals = (struct lm_signals){ 0 };
	sigemptyset(&signals->held);
	for (size_t i = 0; i < LM_COUNT(numbers); i++)
		sigaddset(&signals->held, numbers[i]);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) != 0 || hangup.sa_handler != SIG_IGN)
		sigaddset(&signals->held, SIGHUP);
	/* If a parent left it ignored, children would vanish with their status. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals->held, &signals->before);
}

void lm_signals_release(struct lm_signals *signals)
{
	while (lm_signals_wait(signals, 0))
		;
	sigprocmask(SIG_SETMASK, &signals->before, NULL);
}

int lm_signals_wait(struct lm_signals *signals, int64_t deadline)
{
	siginfo_t info;
	int number;
	do {
		int64_t left = deadline - lm_now();
		left = LM_MIN(LM_MAX(left, 0), INT32_MAX * LM_SECOND);
		struct timespec timeout = { left / LM_SECOND, left % LM_SECOND };
		number = sigtimedwait(&signals->held, &info, &timeout);
	} while (number < 0 && errno == EINTR);
	if (number < 0)
		return 0;
	if (number != SIGCHLD && number != SIGUSR1 && !signals->ending) {
		signals->ending = number;
		signals->is_from_terminal = info.si_code == SI_KERNEL && number != SIGHUP;
	}
	return number;
}
