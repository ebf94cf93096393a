/* exporting.h - what convert and cut share: one trace in, one out, and word of what was left out.
 */
#ifndef LM_CLI_EXPORTING_H
#define LM_CLI_EXPORTING_H

#include "cli/cli.h"
#include "export/export.h"

struct lm_exporting {
	enum lm_export_format format;
	int (*write)(struct lm_exporting *exporting, struct lm_source *source,
		     struct lm_export *export, struct lm_error *err);
};

/* The value of --output, which is required. */
int lm_exporting_path(const struct lm_call *call, struct lm_error *err, const char **ret);

/* Fails if a binary format would go to a terminal. */
int lm_exporting_spare_terminal(const char *output, enum lm_export_format format,
				struct lm_error *err);

/* Opens the command's operand and its --output, and calls `write`. */
int lm_exporting_run(struct lm_exporting *exporting, const struct lm_call *call,
		     struct lm_error *err);

#endif
