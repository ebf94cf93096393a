#include "cli/cli.h"

#define LM_COMMAND(name) extern const struct lm_command lm_command_##name;
#include "cli/commands.def"
#undef LM_COMMAND

const struct lm_command *const lm_commands[] = {
#define LM_COMMAND(name) &lm_command_##name,
#include "cli/commands.def"
#undef LM_COMMAND
	NULL,
};

const char lm_overview_examples[] =
	"sudo lagmap record -- ./app\n"
	"lagmap analyze start.perfetto-trace\n"
	"lagmap query start.perfetto-trace \"SELECT name, dur FROM slice LIMIT 5\"";
