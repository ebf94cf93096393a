/* publishing.h - a document saved in the output folder, and printed.
 *
 * NAME.json, NAME.md and NAME.html are one set. All are written whole before the first takes its
 * place, they take their places under a lock on the folder, and a page that an earlier run left is
 * removed. So the folder never keeps files of two runs under one name.
 */
#ifndef LM_CLI_PUBLISHING_H
#define LM_CLI_PUBLISHING_H

#include "cli/inputs.h"
#include "engine/engine.h"

/* Obeys --out, --html and --json. The document is printed even if it cannot be saved. A default
 * folder that cannot be used is only a warning, unless a page was asked for. */
int lm_publish(const struct lm_call *call, struct lm_reply *reply, const char *name,
	       struct lm_error *err);

#endif
