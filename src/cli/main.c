/* main.c - picks the command, runs it and turns its result into an exit status. */
#include "base/nearest.h"
#include "base/version.h"
#include "cli/console.h"

static int exit_status(int rc)
{
	switch (rc) {
	case LM_EUSAGE:
	case LM_EOUTPUT:
		return LM_EXIT_USAGE;
	case LM_EINPUT:
	case LM_ENOMEM:
		return LM_EXIT_INPUT;
	case LM_ENOANSWER:
		return LM_EXIT_NO_ANSWER;
	default:
		return rc;
	}
}

static int find_command(const char *name, struct lm_error *err, const struct lm_command **ret)
{
	struct lm_nearest nearest = { .typed = name };
	for (const struct lm_command *const *command = lm_commands; *command; command++) {
		if (strcmp((*command)->name, name) == 0) {
			*ret = *command;
			return 0;
		}
		lm_nearest_offer(&nearest, (*command)->name);
	}
	if (lm_nearest_is_close(&nearest))
		return lm_fail(err, LM_EUSAGE, "no command '%s'; did you mean '%s'?", name,
			       nearest.best);
	return lm_fail(err, LM_EUSAGE, "no command '%s'; see 'lagmap --help'", name);
}

/* The overview if `command` is NULL. */
static int print_help(const struct lm_command *command, struct lm_error *err)
{
	struct lm_buf text = { 0 };
	if (command)
		lm_help_command(command, &text);
	else
		lm_help_overview(&text);
	int rc = lm_console_print(&text, err);
	lm_buf_deinit(&text);
	return rc;
}

static int print_version(struct lm_error *err)
{
	struct lm_buf text = { 0 };
	lm_buf_puts(&text, "lagmap " LM_VERSION "\n");
	int rc = lm_console_print(&text, err);
	lm_buf_deinit(&text);
	return rc;
}

static int run(int argc, char **argv, struct lm_error *err)
{
	if (argc < 2)
		return lm_fail(err, LM_EUSAGE,
			       "no command given; try 'lagmap analyze TRACE' or 'lagmap --help'");
	if (strcmp(argv[1], "--version") == 0)
		return print_version(err);

	const struct lm_command *command = NULL;
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		int rc = argc > 2 ? find_command(argv[2], err, &command) : 0;
		return rc ? rc : print_help(command, err);
	}
	int rc = find_command(argv[1], err, &command);
	if (rc)
		return rc;

	struct lm_call call;
	rc = lm_call_init(&call, command, argc, argv, err);
	if (!rc)
		rc = lm_call_has(&call, "help") ? print_help(command, err)
						: command->run(&call, err);
	lm_call_deinit(&call);
	return rc;
}

int main(int argc, char **argv)
{
	struct lm_error err = { 0 };
	int rc = run(argc, argv, &err);
	lm_console_progress_end();
	if (rc < 0)
		lm_console_error(&err);
	return exit_status(rc);
}
