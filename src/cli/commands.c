#include "cli/cli.h"
#include "cli/replies.h"

#define LM_COMMAND(name) extern const struct lm_command lm_command_##name;
#include "cli/commands.def"
#undef LM_COMMAND

const struct lm_command *const lm_commands[] = {
#define LM_COMMAND(name) &lm_command_##name,
#include "cli/commands.def"
#undef LM_COMMAND
	NULL,
};

/* A heading and the empty string after it join into one. */
const char *const lm_command_headings[] = {
#define LM_GROUP(heading) heading
#define LM_COMMAND(name) "",
#include "cli/commands.def"
#undef LM_COMMAND
};

int lm_command_run(const struct lm_call *call, struct lm_error *err)
{
	lm_sql_tune_process();
	lm_engine_take_sigbus();
	return (call->command->answer ? lm_run_engine_command : call->command->run)(call, err);
}

const char lm_overview_examples[] = "sudo lagmap record -- ./app\n"
				    "lagmap why trace.pftrace\n"
				    "lagmap view trace.pftrace";
