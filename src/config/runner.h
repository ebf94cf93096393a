/* runner.h - the config's `runner` section: how `collect` records a scenario. */
#ifndef LM_CONFIG_RUNNER_H
#define LM_CONFIG_RUNNER_H

#include "config/tree.h"

enum lm_runner_mode {
	LM_RUNNER_LAUNCH,
	LM_RUNNER_COMMAND,
	LM_RUNNER_GRADLE,
};

/* Defaults are filled in; text without one is NULL. All of it lives in the config's arena. */
struct lm_runner {
	enum lm_runner_mode mode;
	int64_t iterations, duration_ms, buffer_kb, timeout_s;
	int64_t sampling_hz; /* 0 for none */
	bool force_stops, environment, compose_names;
	const char *const *atrace_categories; /* ended by NULL */
	const char *activity, *device, *command;

	const char *gradle, *gradle_task;
	const char *project_root;	/* ready to open from the working directory */
	const char *const *gradle_args; /* ended by NULL, if they were a list */
	const char *gradle_line;	/* if they were text, for the shell to split */

	const char *recording_key; /* the first key given that a benchmark decides for itself */
};

/* `section` has been checked, and may be NULL. False when out of memory. */
bool lm_runner_take(const struct lm_node *section, const char *directory, struct lm_arena *arena,
		    struct lm_runner *ret);

#endif
