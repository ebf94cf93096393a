/* tools.h - the engine's commands as tools: described from their flags, and run within limits. */
#ifndef LM_MCP_TOOLS_H
#define LM_MCP_TOOLS_H

#include "engine/engine.h"
#include "mcp/roots.h"

/* What all calls share. They run one at a time. */
struct lm_toolbox {
	struct lm_roots roots;
	struct lm_cache *cache;
	double query_seconds;
};

/* The caller's side of one call. Of `engine`, it touches only `is_cancelled`. */
struct lm_tool_host {
	struct lm_host engine;
	void *context;
	void (*progress)(void *context, const char *task, double share); /* may be NULL */
};

/* NULL if no tool has that name. */
const struct lm_command *lm_tool_find(const char *name);

/* The array of tools/list. NULL when out of memory. */
json_t *lm_tools_describe(void);

/* Puts one JSON object in *out: the answer, or the error if it returns false. */
bool lm_tool_run(const struct lm_toolbox *toolbox, const struct lm_command *tool, json_t *arguments,
		 struct lm_tool_host *host, struct lm_buf *out);

#endif
