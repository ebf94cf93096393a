/* app_tracer.h - the trace that androidx.tracing 2 keeps inside an app.
 *
 * It does not go through the system's recorder. A receiver in the app turns it on until further
 * notice, and on request copies its files to where the shell can read them. Their packets stand
 * alone, so they can be appended to the system's trace.
 */
#ifndef LM_APP_TRACER_H
#define LM_APP_TRACER_H

#include "record/android/adb.h"
#include "record/logger.h"
#include "record/scratch.h"

/* The caller sets the first three fields, and zeroes the rest. */
struct lm_app_tracer {
	struct lm_adb *adb;
	const char *package;
	const struct lm_logger *logger;

	const char *receiver; /* once it may have been turned on, unless the app has none */
};

/* Turns it on, if the app has it, and has the app delete its earlier files. That starts the app's
 * process. Call stop whatever the result. */
int lm_app_tracer_start(struct lm_app_tracer *tracer, struct lm_error *err);

/* Appends to the system's trace at `path` what the app recorded in that trace's time. The app must
 * not have been stopped since. */
int lm_app_tracer_fetch(struct lm_app_tracer *tracer, const char *path, int64_t duration_ms,
			struct lm_scratch *scratch, struct lm_error *err);

void lm_app_tracer_stop(struct lm_app_tracer *tracer);

#endif
