/* reading.h - what every command that reads a trace shares: its flags and its warnings. */
#ifndef LM_CLI_READING_H
#define LM_CLI_READING_H

#include "cli/cli.h"
#include "model/trace.h"

/* An option group for lm_command.options. */
extern const struct lm_option lm_reading_options[];

#define LM_MOST_COUNTER_FLAGS 64

/* Must outlive the sources opened with it, and must not move. */
struct lm_reading {
	struct lm_read_options options;
	const char *counters[LM_MOST_COUNTER_FLAGS];
};

int lm_reading_init(struct lm_reading *reading, const struct lm_call *call, struct lm_error *err);

/* Tells, on standard error, what a source that has been read has lost. */
void lm_reading_warn(const struct lm_source *source);

/* All of the above around lm_trace_load. */
int lm_reading_load(struct lm_reading *reading, const struct lm_call *call, const char *path,
		    struct lm_error *err, struct lm_trace **ret);

#endif
