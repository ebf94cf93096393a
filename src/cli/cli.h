/* cli.h - the commands of the command line, and their help. */
#ifndef LM_CLI_H
#define LM_CLI_H

#include "engine/call.h"

/* In the order of --help, ended by NULL. */
extern const struct lm_command *const lm_commands[];
extern const char *const lm_command_headings[]; /* for each: of the group that it opens, or "" */
extern const char lm_overview_examples[];	/* one command per line */

/* Runs it as its description says. Returns an exit status, or a negative code. */
int lm_command_run(const struct lm_call *call, struct lm_error *err);

void lm_help_overview(struct lm_buf *out);
void lm_help_command(const struct lm_command *command, struct lm_buf *out);

#endif
