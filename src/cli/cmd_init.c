/* cmd_init.c - `lagmap init`: a first config, from a trace. */
#include <ctype.h>

#include "base/escape.h"
#include "base/path.h"
#include "cli/agent_setup.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "config/files.h"
#include "config/starter.h"
#include "engine/indexing.h"
#include "engine/loaded.h"
#include "report/survey/domain_list.h"

/* Half of what a config may hold. */
#define LONGEST_DOMAINS (512u << 10)

/* An app's process bears its package's name, perhaps followed by ":service". */
static const char *guess_package(const char *process, struct lm_arena *arena)
{
	struct lm_span name = lm_span_of(process);
	struct lm_span package = lm_span_split(&name, ':');
	size_t dots = 0;
	for (size_t i = 0; i < package.size; i++) {
		if (!isalnum((unsigned char)package.at[i]) && !strchr("._", package.at[i]))
			return NULL;
		dots += package.at[i] == '.';
	}
	return dots >= 2 ? lm_arena_copy(arena, package) : NULL;
}

/* Leaves *out empty if the checkout opens no section, or too many. */
static int find_domains(const char *root, struct lm_error *err, struct lm_buf *out)
{
	struct lm_checkout *checkout;
	int rc = lm_indexing_load(root, err, &checkout);
	if (rc)
		return rc;
	if (!lm_domain_list_is_empty(checkout))
		lm_domain_list_put_yaml(checkout, 0, out);
	lm_checkout_destroy(checkout);
	if (out->size > LONGEST_DOMAINS) {
		lm_warn("the checkout opens too many sections for one config; pick some "
			"from 'lagmap domains'");
		out->size = 0;
	}
	return out->failed ? lm_fail_memory(err) : 0;
}

static int make_config(const struct lm_subject *subject, struct lm_settings *settings,
		       struct lm_error *err, struct lm_buf *out)
{
	if (!subject->process)
		return lm_fail(
			err, LM_ENOANSWER,
			"%s holds no process to write a config for; record one with scheduler "
			"events or markers",
			subject->trace->source->name);
	struct lm_anchor_candidates anchors;
	int rc = lm_anchor_candidates(subject, settings, err, &anchors);
	if (rc)
		return rc;
	struct lm_starter_slice slices[LM_COUNT(anchors.items)];
	for (size_t i = 0; i < anchors.count; i++)
		slices[i] = (struct lm_starter_slice){ anchors.items[i].name,
						       (double)anchors.items[i].dur / 1e6 };

	struct lm_buf domains = { 0 };
	rc = find_domains(settings->root, err, &domains);
	const struct lm_launch *launch = lm_subject_launch(subject, INT64_MIN, INT64_MAX);
	const struct lm_starter starter = {
		.package = launch ? launch->package
				  : guess_package(subject->process->name, &settings->arena),
		.process = subject->process->name,
		.has_launch = launch != NULL,
		.candidates = slices,
		.candidate_count = anchors.count,
		.domains = domains.size ? lm_buf_text(&domains) : NULL,
	};
	lm_starter_put(&starter, out);
	lm_buf_deinit(&domains);
	return !rc && out->failed ? lm_fail_memory(err) : rc;
}

static int write_config(struct lm_settings *settings, const struct lm_call *call, const char *path,
			const char *state_directory, struct lm_error *err)
{
	struct lm_output_terms terms;
	struct lm_buf text = { 0 };
	struct lm_loaded *loaded = NULL;
	const struct lm_subject *subject = NULL;
	int rc = lm_inputs_spare(&(struct lm_inputs){ call }, path, err, &terms);
	if (!rc && !(rc = lm_loaded_open(&(struct lm_engine_request){ call }, err, &loaded)))
		rc = lm_loaded_subject(loaded, settings, err, &subject);
	if (!rc && subject->choice.size)
		lm_note("%.*s", LM_SPAN_ARG(lm_buf_span(&subject->choice)));
	if (!rc && !(rc = make_config(subject, settings, err, &text)) &&
	    !(rc = lm_make_directories(state_directory, err)))
		rc = lm_file_write_as(path, &terms, lm_buf_span(&text), err);
	lm_buf_deinit(&text);
	lm_loaded_close(loaded);
	return rc;
}

static int initialise(struct lm_settings *settings, const struct lm_call *call,
		      struct lm_error *err)
{
	const char *named = lm_call_value(call, "config"), *path = named ? named : LM_CONFIG_NAME;
	if (lm_path_is_file(path) && !lm_call_has(call, "force"))
		return lm_fail(err, LM_EUSAGE, "%s exists; --force replaces it", path);
	struct lm_arena *arena = &settings->arena;
	const char *directory = lm_path_directory(path, arena);
	const char *state = directory ? lm_path_from(directory, LM_STATE_DIRECTORY, arena) : NULL;
	settings->directory = directory;
	int rc = state ? lm_settings_take_root(settings, lm_call_value(call, "root"), err)
		       : lm_fail_memory(err);
	if (rc || (rc = write_config(settings, call, path, state, err)))
		return rc;

	if (!named && lm_path_is_file(LM_ECHOLOT_NAME))
		lm_warn(LM_ECHOLOT_NAME " is not read while there is a " LM_CONFIG_NAME);
	struct lm_buf text = { 0 };
	lm_buf_puts(&text, "Wrote ");
	lm_escape_terminal(&text, lm_span_of(path));
	lm_buf_puts(&text, ". Read it over, then run 'lagmap analyze' on your traces.\n");
	return lm_console_print(&text, err);
}

static int add_agent(const struct lm_call *call, struct lm_arena *arena, struct lm_error *err)
{
	const char *named = lm_call_value(call, "config");
	const char *directory = lm_path_directory(named ? named : LM_CONFIG_NAME, arena);
	struct lm_buf text = { 0 };
	int rc = directory ? lm_agent_set_up(directory, arena, err, &text) : lm_fail_memory(err);
	struct lm_error outweighed;
	int printed = lm_console_print(&text, rc ? &outweighed : err);
	return rc ? rc : printed;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	if (!call->operands.count && !lm_call_has(call, "agent"))
		return lm_fail(err, LM_EUSAGE,
			       "init needs TRACE or --agent; see 'lagmap init --help'");
	/* The config that is to be replaced has no say, and may be broken. */
	struct lm_settings settings = { .process = lm_call_value(call, "process"),
					.process_is_from_flag = true,
					.temp_prefix = LM_DEFAULT_TEMP_PREFIX };
	int rc = call->operands.count ? initialise(&settings, call, err) : 0;
	if (!rc && lm_call_has(call, "agent"))
		rc = add_agent(call, &settings.arena, err);
	lm_settings_deinit(&settings);
	return rc;
}

static const struct lm_option options[] = {
	{ "process", 0, "GLOB", "the process; default the likeliest app" },
	{ "config", 'c', "FILE", "the file to write; default ./lagmap.yml" },
	{ "root", 0, "DIR", "the checkout whose sections to list; default the config's directory" },
	{ "force", 0, NULL, "replace the config if it exists" },
	{ "agent", 0, NULL, "add a skill file and the MCP entry, for a coding agent" },
	{ 0 },
};

const struct lm_command lm_command_init = {
	.name = "init",
	.operands = "[TRACE]",
	.most = 1,
	.summary = "write a first lagmap.yml from a trace, or set up a coding agent",
	.description =
		"Writes a short, commented lagmap.yml that names the trace's process, takes its\n"
		"launch as the window if it has one, and lists slices that could be anchors.\n"
		"Its domains are the sections that the checkout's own code opens.\n"
		"Also writes .lagmap/.gitignore. Asks nothing.\n"
		"\n"
		"--agent needs no trace. It writes .claude/skills/lagmap/SKILL.md, and adds\n"
		"'lagmap mcp' to .mcp.json. A skill or an entry that was edited is left alone.",
	.examples = "lagmap init start.perfetto-trace\n"
		    "lagmap init trace.txt --process 'my_server*' --force\n"
		    "lagmap init --agent",
	.options = { options, lm_reading_options },
	.run = run,
};
