/* main.c - picks the command, runs it and turns its result into an exit status. */
#include <fcntl.h>
#include <unistd.h>

#include "base/nearest.h"
#include "base/version.h"
#include "cli/console.h"
#include "cli/run_log.h"
#include "cli/trace_processor.h"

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
	return lm_console_print(&text, err);
}

static int print_version(struct lm_error *err)
{
	struct lm_buf text = { 0 };
	lm_buf_puts(&text, "lagmap " LM_VERSION "\n");
	return lm_console_print(&text, err);
}

static int conclude(int rc, const struct lm_error *err)
{
	lm_console_progress_end();
	if (rc < 0)
		lm_console_error(err);
	return exit_status(rc);
}

static int run_command(const struct lm_command *command, int argc, char **argv,
		       struct lm_error *err)
{
	struct lm_run_start start = lm_run_log_start();
	struct lm_call call;
	int rc = lm_call_init(&call, command, argc, argv, err);
	bool wants_help = !rc && lm_call_has(&call, "help");
	if (!rc)
		rc = wants_help ? print_help(command, err) : lm_command_run(&call, err);
	int status = conclude(rc, err);
	if (!wants_help)
		lm_run_log_append(&start, &call, status, status ? err->message : NULL);
	lm_call_deinit(&call);
	return status;
}

static bool is_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
}

/* A file that took the number of a closed stream would receive what is printed. */
static void plug_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv)
{
	plug_closed_streams();
	lm_host_enter(&lm_console_host);
	struct lm_error err = { 0 };
	const struct lm_command *command = NULL;
	int rc = 0;
	struct lm_translation words;
	if (argc && !strcmp(basename(argv[0]), LM_TRACE_PROCESSOR)) {
		if ((rc = lm_trace_processor_translate(argc, argv, &err, &words)))
			return conclude(rc, &err);
		argc = words.argc;
		argv = words.argv;
	}
	if (argc < 2) {
		rc = lm_fail(&err, LM_EUSAGE,
			     "no command given; try 'lagmap why TRACE' or 'lagmap --help'");
	} else if (strcmp(argv[1], "--version") == 0) {
		rc = print_version(&err);
	} else if (is_help(argv[1])) {
		if (argc == 2 || !(rc = find_command(argv[2], &err, &command)))
			rc = print_help(command, &err);
	} else if (!(rc = find_command(argv[1], &err, &command))) {
		return run_command(command, argc, argv, &err);
	}
	return conclude(rc, &err);
}
