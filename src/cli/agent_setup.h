/* agent_setup.h - `lagmap init --agent`: the files from which a coding agent learns of lagmap. */
#ifndef LM_CLI_AGENT_SETUP_H
#define LM_CLI_AGENT_SETUP_H

#include "base/arena.h"
#include "wire/buf.h"

/* Adds the skill and the MCP entry to a project, and appends a line on each to *out. What someone
 * has edited stays as it is. */
int lm_agent_set_up(const char *directory, struct lm_arena *arena, struct lm_error *err,
		    struct lm_buf *out);

#endif
