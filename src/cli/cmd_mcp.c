/* cmd_mcp.c - lagmap mcp: the commands that read, as tools for a coding agent. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "mcp/server.h"

#define DEFAULT_MEMORY ((uint64_t)1 << 30)
#define DEFAULT_QUERY_SECONDS 30

/* A client may start a server anywhere. Relative paths, and the config, must be within reach. */
static int take_roots(const struct lm_call *call, struct lm_roots *roots, struct lm_error *err)
{
	int rc = 0;
	size_t cursor = 0;
	for (const char *folder; !rc && (folder = lm_call_next(call, "root", &cursor));)
		rc = lm_roots_add(roots, folder, err);
	if (!rc && !roots->folders.count && !(rc = lm_roots_add(roots, ".", err)) &&
	    lm_roots_admit(roots, "/"))
		return lm_fail(err, LM_EUSAGE,
			       "the working directory is /, which would open every file to the "
			       "client; name the project with --root");
	if (!rc && !lm_roots_admit(roots, ".") && chdir(roots->folders.items[0]) != 0)
		return lm_fail(err, LM_EUSAGE, "--root %s: %s", roots->folders.items[0],
			       strerror(errno));
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_toolbox toolbox = { .query_seconds = DEFAULT_QUERY_SECONDS };
	uint64_t memory = DEFAULT_MEMORY;
	signal(SIGPIPE, SIG_IGN);
	/* The server writes no file, not even the run log. */
	int rc = setenv("LAGMAP_NO_LOG", "1", true) ? lm_fail_memory(err) : 0;
	if (!rc && !(rc = lm_call_number(call, "timeout", 0.001, err, &toolbox.query_seconds)) &&
	    !(rc = lm_call_size(call, "memory", err, &memory)) &&
	    !(rc = take_roots(call, &toolbox.roots, err)) &&
	    !(toolbox.cache = lm_cache_create((size_t)LM_MIN(memory, SIZE_MAX))))
		rc = lm_fail_memory(err);
	if (!rc && isatty(STDIN_FILENO))
		lm_note("waiting for an MCP client; 'lagmap init --agent' sets one up, and Ctrl-D "
			"ends this");
	if (!rc)
		rc = lm_mcp_serve(STDIN_FILENO, STDOUT_FILENO, &toolbox, err);
	lm_cache_destroy(toolbox.cache);
	lm_roots_deinit(&toolbox.roots);
	return rc;
}

static const struct lm_option options[] = {
	{ "root", 0, "DIR", "a folder that may be read; may be repeated; default the working one",
	  LM_REPEATED },
	{ "memory", 0, "SIZE", "how much to spend on keeping traces loaded; default 1G" },
	{ "timeout", 0, "SECONDS", "the time limit of a query; default 30" },
	{ 0 },
};

const struct lm_command lm_command_mcp = {
	.name = "mcp",
	.operands = "",
	.summary = "serve the commands that read to a coding agent",
	.description =
		"Speaks the Model Context Protocol on standard input and output. Its tools are\n"
		"why, analyze, probe, names, query, compare, anr, domains and explain, with their\n"
		"flags as arguments. Traces stay loaded from one call to the next.\n"
		"\n"
		"It writes no file, runs no command, and reads nothing outside its roots.",
	.examples = "lagmap mcp\n"
		    "lagmap mcp --root ~/src/app --root ~/traces --timeout 10",
	.options = { options },
	.run = run,
};
