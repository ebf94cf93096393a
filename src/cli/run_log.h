/* run_log.h - one line in .lagmap/log/runs.jsonl for each command run in a project. */
#ifndef LM_CLI_RUN_LOG_H
#define LM_CLI_RUN_LOG_H

#include <time.h>

#include "cli/cli.h"

struct lm_run_start {
	time_t wall;
	double steady; /* in seconds */
};

struct lm_run_start lm_run_log_start(void);

/* `error` is NULL on success. Does nothing outside a project or under LAGMAP_NO_LOG, and keeps
 * quiet if it fails: the log never changes a result. */
void lm_run_log_append(const struct lm_run_start *start, const struct lm_call *call, int status,
		       const char *error);

#endif
