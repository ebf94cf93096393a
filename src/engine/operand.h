/* operand.h - a word on the command line that stands for a report: a saved one, Macrobenchmark's
 * results, a trace, or a directory of traces. Which it is depends on its content, not its name.
 */
#ifndef LM_ENGINE_OPERAND_H
#define LM_ENGINE_OPERAND_H

#include "base/path.h"
#include "engine/analyzing.h"

struct lm_operand {
	const char *path;
	json_t *report;		/* NULL while it is yet to be analysed */
	struct lm_input *piped; /* a trace that cannot be opened a second time */
	struct lm_suite suite;	/* the traces, otherwise */
	struct lm_reading reading;
	const char *mapping; /* NULL for the config's */
};

/* Loads it if it is a saved report, and else finds its traces. `side` is 0 or 1: of a flag that is
 * given twice, which value is this one's. The operand must be zeroed and must not move; close it
 * whatever the result. */
int lm_operand_open(struct lm_operand *operand, const char *path, size_t side,
		    const struct lm_call *call, struct lm_error *err);
void lm_operand_close(struct lm_operand *operand);

/* Makes its report, unless it has one. */
int lm_operand_analyse(struct lm_operand *operand, struct lm_reply *reply, struct lm_error *err);

/* Where each side chose a process for itself and they differ, analyses the one with the lesser
 * claim again, for the other's. A saved report cannot give way, nor can traces that lack the
 * process. */
int lm_operands_agree(struct lm_operand operands[2], struct lm_reply *reply, struct lm_error *err);

/* The path of the report that `analyze` left in a directory. Fails with LM_EINPUT without one. */
int lm_saved_report_in(const char *directory, struct lm_arena *arena, struct lm_error *err,
		       const char **ret);

#endif
