/* server.h - the engine as a Model Context Protocol server, over a pair of descriptors.
 *
 * The calling thread reads messages and answers all but tool calls at once. Those run in turn on a
 * second thread, which owns the loaded traces, so a cancellation is heard while one is at work.
 */
#ifndef LM_MCP_SERVER_H
#define LM_MCP_SERVER_H

#include "mcp/tools.h"

/* Serves until the input ends. Fails if it cannot start, or cannot read. */
int lm_mcp_serve(int input, int output, const struct lm_toolbox *toolbox, struct lm_error *err);

#endif
