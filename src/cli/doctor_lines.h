/* doctor_lines.h - the lines that `lagmap doctor` prints, in the full program and on a board. */
#ifndef LM_DOCTOR_LINES_H
#define LM_DOCTOR_LINES_H

#include "cli/cli.h"

struct lm_doctor {
	bool is_quiet;
	struct lm_buf out;
	unsigned passed, failed;
	struct lm_error first_failure;
};

/* --quiet and --record. */
extern const struct lm_option lm_doctor_options[];

/* A line that is no check, and is left out under --quiet. */
void lm_doctor_inform(struct lm_doctor *doctor, const char *name, const char *text);

/* A check that fails says why in *err; one that passes says `good`. */
void lm_doctor_conclude(struct lm_doctor *doctor, const char *name, int rc,
			const struct lm_error *err, const char *good);

/* The checks of --record. */
void lm_doctor_check_recording(struct lm_doctor *doctor, const struct lm_call *call);

/* Prints all, frees the lines and returns the command's result. */
int lm_doctor_finish(struct lm_doctor *doctor, struct lm_error *err);

#endif
