/* error.h - a failure and the sentence that explains it.
 *
 * The caller owns the struct and its message buffer is fixed, so reporting never allocates.
 * Functions that can fail return 0 or a negative lm_code. Only the CLI prints or exits.
 */
#ifndef LM_ERROR_H
#define LM_ERROR_H

#define LM_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum lm_code {
	LM_ENOMEM = -1,
	LM_EUSAGE = -2,	    /* a wrong flag, config or SQL statement */
	LM_EINPUT = -3,	    /* an input that is missing, foreign, damaged or past a limit */
	LM_ENOANSWER = -4,  /* the trace lacks what the question needs */
	LM_EOUTPUT = -5,    /* a result could not be written */
	LM_ECANCELLED = -6, /* see host.h */
};

struct lm_error {
	int code;
	char message[2048];
};

/* What went less than well without stopping the work. The id is for programs. */
struct lm_warning {
	const char *id, *text;
};

void lm_error_set(struct lm_error *err, int code, const char *format, ...) LM_PRINTF(3);

/* Fills *err and evaluates to code. A macro, so that the analyzer sees the result. */
#define lm_fail(err, code, ...) (lm_error_set(err, code, __VA_ARGS__), code)

#define lm_fail_memory(err) lm_fail(err, LM_ENOMEM, "out of memory")

/* Puts context, such as a file name, in front of the message. */
void lm_error_prefix(struct lm_error *err, const char *format, ...) LM_PRINTF(2);

#endif
