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

int lm_command_run(const struct lm_call *call, struct lm_error *err)
{
	lm_sql_tune_process();
	lm_engine_take_sigbus();
	return (call->command->answer ? lm_answering_run : call->command->run)(call, err);
}

const char lm_overview_examples[] =
	"sudo lagmap record -- ./app\n"
	"lagmap analyze start.perfetto-trace\n"
	"lagmap query start.perfetto-trace \"SELECT name, dur FROM slice LIMIT 5\"";
