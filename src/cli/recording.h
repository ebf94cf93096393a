/* recording.h - what the commands that record share. All but the tools are in a board's build. */
#ifndef LM_CLI_RECORDING_H
#define LM_CLI_RECORDING_H

#include "cli/cli.h"
#include "record/recording.h"

extern const struct lm_option lm_tracefs_options[]; /* --tracefs alone */

/* Speaks through the console. */
extern const struct lm_logger lm_console_logger;

/* Their context is the call. cli/record_tools.c has them, and a board's build has none. */
extern const struct lm_record_tools lm_record_tools;

#endif
