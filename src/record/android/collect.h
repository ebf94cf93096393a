/* collect.h - one run of `lagmap collect`: a scenario's repeats, recorded over adb.
 *
 * Signals are held throughout, so whatever was set up on the device is undone on every way out.
 */
#ifndef LM_COLLECT_H
#define LM_COLLECT_H

#include "config/config.h"
#include "record/logger.h"
#include "wire/buf.h"

/* Zero means "as the config says", in the last three fields. */
struct lm_collect_request {
	const struct lm_settings *settings;
	const struct lm_logger *logger;
	int64_t iterations;
	const char *device, *folder;
};

/* Appends a line to *results for each trace, also if it then fails. Returns 0, a negative lm_code,
 * or 128 plus the signal that interrupted it. Changes the environment. */
int lm_collect(const struct lm_collect_request *request, struct lm_buf *results,
	       struct lm_error *err);

#endif
