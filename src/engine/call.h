/* call.h - what a command is, and the words it was given.
 *
 * A command describes its flags as data. Parsing, --help, the man page, shell completion, the
 * other fronts' arguments and the check of the public surface all read that one description.
 */
#ifndef LM_ENGINE_CALL_H
#define LM_ENGINE_CALL_H

#include "base/error.h"
#include "base/vec.h"
#include "wire/buf.h"

enum lm_option_traits {
	LM_REPEATED = 1, /* each value counts, and not only the last */
	/* It is about files that are written, the terminal or the exit status, so only the command
	 * line takes it. */
	LM_CLI_ONLY = 2,
};

/* Lists of options end with a zeroed entry. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that the lists read best
struct lm_option {
	const char *name;  /* without the dashes */
	char letter;	   /* 0 for none */
	const char *value; /* its placeholder, such as "FILE"; NULL for a switch */
	const char *help;
	unsigned traits;
};

struct lm_given_option {
	const struct lm_option *option;
	const char *value;
};

struct lm_call {
	const struct lm_command *command;
	LM_VEC(const char *) operands;
	size_t dashes; /* how many operands preceded "--"; SIZE_MAX without one */
	LM_VEC(struct lm_given_option) options;
	int argc; /* the whole command line */
	char **argv;
};

#define LM_OPTION_GROUPS 4

/* What the engine has loaded by the time a command answers. Each includes the one before. */
enum lm_command_needs {
	LM_NEEDS_NOTHING,
	LM_NEEDS_SETTINGS,
	LM_NEEDS_CATALOG,
};

struct lm_reply;

struct lm_command {
	const char *name;
	const char *operands;	 /* as in the usage line: "TRACE [SQL]" */
	size_t fewest, most;	 /* operands */
	const char *summary;	 /* one line, without a full stop */
	const char *description; /* paragraphs, wrapped at 80 columns */
	const char *examples;	 /* one command per line */
	/* Its own list of options, then any that it shares with other commands. */
	const struct lm_option *options[LM_OPTION_GROUPS];
	/* A command that only reads is the engine's, and fills a reply. */
	enum lm_command_needs needs;
	int (*answer)(struct lm_reply *reply, struct lm_error *err);
	/* Any other is the command line's. Returns an exit status, or a negative code. */
	int (*run)(const struct lm_call *call, struct lm_error *err);
};

enum lm_exit {
	LM_EXIT_DONE,
	LM_EXIT_GATE_FAILED,
	LM_EXIT_USAGE,
	LM_EXIT_INPUT,
	LM_EXIT_NO_ANSWER,
};

/* The command's options, counted across its groups; NULL past the last. */
const struct lm_option *lm_command_option(const struct lm_command *command, size_t position);

/* NULL if it has none of that name. */
const struct lm_option *lm_command_find_option(const struct lm_command *command, const char *name);

/* Parses what follows the command's name. Call deinit whatever the result. */
int lm_call_init(struct lm_call *call, const struct lm_command *command, int argc, char **argv,
		 struct lm_error *err);
void lm_call_deinit(struct lm_call *call);

/* Adds a flag, with a NULL value for a switch. The value is not copied. */
int lm_call_add(struct lm_call *call, const char *name, const char *value, struct lm_error *err);

/* Whether it has as many operands as its command takes. */
int lm_call_check(const struct lm_call *call, struct lm_error *err);

bool lm_call_has(const struct lm_call *call, const char *name);

/* The last value given, or NULL. */
const char *lm_call_value(const struct lm_call *call, const char *name);

/* Each value of a repeated option in turn, then NULL. *cursor starts at 0. */
const char *lm_call_next(const struct lm_call *call, const char *name, size_t *cursor);

/* These leave *ret alone if the option was not given. */
int lm_call_integer(const struct lm_call *call, const char *name, int64_t least, int64_t most,
		    struct lm_error *err, int64_t *ret);
int lm_call_number(const struct lm_call *call, const char *name, double least, struct lm_error *err,
		   double *ret);
int lm_call_size(const struct lm_call *call, const char *name, struct lm_error *err, uint64_t *ret);

/* Which of the NULL-terminated `choices` was given. */
int lm_call_choice(const struct lm_call *call, const char *name, const char *const *choices,
		   struct lm_error *err, int *ret);

/* A number with a unit of time, such as 1.5ms, in nanoseconds. */
bool lm_call_parse_length(const char *text, int64_t *ret);

/* Whether a value of --counter, for reading or for recording, has the right form. */
int lm_call_check_counter(const char *value, struct lm_error *err);

#endif
