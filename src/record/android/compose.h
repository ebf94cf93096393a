/* compose.h - making an app name its composables in a trace, up to Compose 1.12.
 *
 * An app with androidx's runtime-tracing has a receiver that turns Perfetto's SDK on for its next
 * starts. Unless it bundles the SDK's library, it must be given the one of its own version.
 */
#ifndef LM_COMPOSE_H
#define LM_COMPOSE_H

#include "record/android/adb.h"
#include "record/logger.h"
#include "record/scratch.h"

/* The caller sets the first two fields, and zeroes the rest. */
struct lm_compose {
	struct lm_adb *adb;
	const char *package;

	const char *receiver; /* once it may have been turned on, unless the app has none */
	const char *library;  /* on the device, once it may be there */
};

/* Leaves the app stopped. Call disable whatever the result. */
int lm_compose_enable(struct lm_compose *compose, struct lm_scratch *scratch, struct lm_error *err);

void lm_compose_disable(struct lm_compose *compose, const struct lm_logger *logger);

#endif
