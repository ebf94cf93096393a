/* inputs.h - the files that a command was given, and what its outputs owe them: none is replaced,
 * and nobody may read an output who may not read them all.
 *
 * They are found from the command's description, so a new command or flag is covered: each operand,
 * with its files if it is a directory, and each file given to a flag that takes a FILE or PATH. An
 * input counts whether or not this run reads it.
 */
#ifndef LM_CLI_INPUTS_H
#define LM_CLI_INPUTS_H

#include "base/file.h"
#include "cli/cli.h"

struct lm_settings;

struct lm_inputs {
	const struct lm_call *call;
	const struct lm_settings *settings; /* for the config, mapping and detectors; or NULL */
	const char *also;		    /* one that the command found for itself; or NULL */
	bool may_replace_operand;	    /* the output loses nothing of it */
};

/* Fails with LM_EUSAGE if `output` is one of the inputs. If the user typed the output's name, it
 * must be the call's own pointer. */
int lm_inputs_spare(const struct lm_inputs *inputs, const char *output, struct lm_error *err,
		    struct lm_output_terms *ret);

/* That, then lm_output_open_as. A terminal gets no controls. Abandon the output whatever the
 * result. */
int lm_inputs_open_output(const struct lm_inputs *inputs, const char *path, struct lm_error *err,
			  struct lm_output *output);

#endif
