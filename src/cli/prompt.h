/* prompt.h - SQL typed at a terminal, with editing, history and completion of table names. */
#ifndef LM_CLI_PROMPT_H
#define LM_CLI_PROMPT_H

#include "cli/cli.h"
#include "sql/results.h"

/* Returns when the user leaves. Errors in what is typed are shown and are no failure. */
int lm_prompt_run(struct lm_sql *sql, const struct lm_call *call, struct lm_result_style style,
		  struct lm_error *err);

#endif
