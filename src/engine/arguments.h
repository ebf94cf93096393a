/* arguments.h - a call as a JSON object, for the fronts that have no command line.
 *
 * An operand goes by its word in the usage line, in lower case: "trace", "sql", "before". A flag
 * goes by its name, with '-' or '_'. A switch is a boolean, what may be repeated is a value or an
 * array of them, and null is as good as absent. LM_CLI_ONLY flags are left out.
 */
#ifndef LM_ENGINE_ARGUMENTS_H
#define LM_ENGINE_ARGUMENTS_H

#include <jansson.h>

#include "base/arena.h"
#include "engine/call.h"

/* The JSON Schema of such an object, with each flag's help. NULL when out of memory. */
json_t *lm_command_schema(const struct lm_command *command);

/* The call's text goes into the arena. Call lm_call_deinit whatever the result. */
int lm_call_init_json(struct lm_call *call, const struct lm_command *command, json_t *arguments,
		      struct lm_arena *arena, struct lm_error *err);

#endif
