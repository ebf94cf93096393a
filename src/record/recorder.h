/* recorder.h - one run of `lagmap record`: the kernel, a command or a process, and one output.
 *
 * The output is opened before the kernel is touched, and the kernel is restored before the output
 * is written. Signals are held throughout, so every way out but SIGKILL passes through both.
 */
#ifndef LM_RECORDER_H
#define LM_RECORDER_H

#include "record/recording.h"
#include "record/triggers.h"

/* Zero means "not given", except in `output`, `tools` and `logger`. */
struct lm_record_request {
	const char *output;
	bool is_output_typed; /* see lm_output_terms */
	const char *tracefs;
	struct lm_tracing_request kernel;
	double seconds;
	const char *const *command; /* ended by NULL */
	bool as_root;		    /* and not as whoever called sudo */
	int32_t pid;
	const char *categories;
	int64_t sample_rate, stack_kb; /* a rate of 0 takes no stacks */
	struct lm_watch_rule when;
	int64_t most_saves;

	const struct lm_record_tools *tools;
	const void *context; /* for the tools */
	const struct lm_logger *logger;
};

/* Returns the command's exit status, which is 0 if there is none or if it was this that ended it,
 * or a negative lm_code. Changes the environment. */
int lm_record(const struct lm_record_request *request, struct lm_error *err);

#endif
