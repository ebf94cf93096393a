#include "record/child.h"

#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE (5 * LM_SECOND)

static int add_actions(posix_spawn_file_actions_t *actions, const struct lm_child_setup *setup)
{
	int cause = 0;
	if (setup->directory)
		cause = posix_spawn_file_actions_addchdir_np(actions, setup->directory);
	if (!cause && setup->input)
		cause = posix_spawn_file_actions_adddup2(actions, setup->input, STDIN_FILENO);
	for (int fd = STDOUT_FILENO; !cause && setup->output && fd <= STDERR_FILENO; fd++)
		cause = posix_spawn_file_actions_adddup2(actions, setup->output, fd);
	return cause;
}

int lm_child_start(struct lm_child *child, const struct lm_child_setup *setup,
		   const struct lm_signals *signals, struct lm_error *err)
{
	*child = (struct lm_child){ .has_own_group = setup->has_own_group };
	posix_spawnattr_t attributes;
	posix_spawn_file_actions_t actions;
	posix_spawnattr_init(&attributes);
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_setsigmask(&attributes, &signals->before);
	posix_spawnattr_setflags(&attributes,
				 POSIX_SPAWN_SETSIGMASK |
					 (setup->has_own_group ? POSIX_SPAWN_SETPGROUP : 0));
	int cause = add_actions(&actions, setup);
	if (!cause)
		cause = posix_spawnp(&child->pid, setup->words[0], &actions, &attributes,
				     (char *const *)setup->words, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	child->is_running = !cause;
	if (cause)
		return lm_fail(err, LM_EUSAGE, "%s: cannot run: %s", setup->words[0],
			       strerror(cause));
	return 0;
}

static void reap(struct lm_child *child, int options)
{
	int status = 0;
	if (!child->is_running || waitpid(child->pid, &status, options) == 0)
		return;
	child->is_running = false;
	child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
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
