#include "record/child.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE (5 * LM_SECOND)

static void reap(struct lm_child *child, int options)
{
	int status = 0;
	if (!child->is_running || waitpid(child->pid, &status, options) == 0)
		return;
	child->is_running = false;
	child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* The child has the same constants at the same addresses. */
struct failure {
	const char *action;
	int cause;
};

static bool redirect(int from, int to)
{
	return !from || (dup2(from, to) >= 0 && fcntl(to, F_SETFD, 0) == 0);
}

/* Returns only if it fails. */
static const char *execute(const struct lm_child_setup *setup, const struct lm_signals *signals)
{
	if ((setup->has_own_group && setpgid(0, 0) != 0) ||
	    (setup->directory && chdir(setup->directory) != 0) ||
	    !redirect(setup->input, STDIN_FILENO) || !redirect(setup->output, STDOUT_FILENO) ||
	    !redirect(setup->output, STDERR_FILENO))
		return "run";
	const char *action = setup->prepare ? setup->prepare(setup->context) : NULL;
	if (action)
		return action;
	sigprocmask(SIG_SETMASK, &signals->before, NULL);
	execvp(setup->words[0], (char *const *)setup->words);
	return "run";
}

int lm_child_start(struct lm_child *child, const struct lm_child_setup *setup,
		   const struct lm_signals *signals, struct lm_error *err)
{
	*child = (struct lm_child){ .has_own_group = setup->has_own_group };
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return lm_fail(err, LM_EUSAGE, "%s: cannot run: %s", setup->words[0],
			       strerror(errno));
	child->pid = fork();
	char none;
	if (!child->pid &&
	    (close(ends[0]) != 0 || TEMP_FAILURE_RETRY(read(ends[1], &none, 1)) != 0))
		_exit(126);
	const char *action = child->pid ? "run" : execute(setup, signals);
	struct failure failure = { action, errno };
	if (!child->pid)
		_exit(write(ends[1], &failure, sizeof(failure)) < 0 ? 126 : 127);
	close(ends[1]);
	child->is_running = child->pid > 0;
	if (child->is_running && setup->watch)
		setup->watch(setup->watcher, child->pid);
	shutdown(ends[0], SHUT_WR);
	if (child->is_running && TEMP_FAILURE_RETRY(read(ends[0], &failure, sizeof(failure))) > 0)
		reap(child, 0);
	close(ends[0]);
	return child->is_running ? 0
				 : lm_fail(err, LM_EUSAGE, "%s: cannot %s: %s", setup->words[0],
					   failure.action, strerror(failure.cause));
}

void lm_child_check(struct lm_child *child)
{
	reap(child, WNOHANG);
}

void lm_child_wait(struct lm_child *child, struct lm_signals *signals, int64_t deadline)
{
	do
		lm_child_check(child);
	while (child->is_running && !signals->ending && lm_signals_wait(signals, deadline));
}

bool lm_child_end(struct lm_child *child, struct lm_signals *signals, int number)
{
	pid_t target = child->has_own_group ? -child->pid : child->pid;
	if (child->is_running && number)
		kill(target, number);
	int64_t deadline = lm_now() + GRACE;
	do
		lm_child_check(child);
	while (child->is_running && lm_signals_wait(signals, deadline));
	if (!child->is_running)
		return false;
	kill(target, SIGKILL);
	reap(child, 0);
	return true;
}
