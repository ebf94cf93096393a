/* settings.h - a capture's configuration, from the caller, the environment and the defaults. */
#ifndef LM_SDK_SETTINGS_H
#define LM_SDK_SETTINGS_H

#include <lagmap/lagmap.h>
#include <stdbool.h>

#include "base/error.h"

/* Checks `given`, which may be NULL or from another release, and fills in every default. The result
 * borrows its strings. `has_file` is for a file that has no path. Fails with -EINVAL. */
int lm_settings_settle(const struct lagmap_config *given, bool has_file, struct lm_error *err,
		       struct lagmap_config *ret);

/* Whether a variable of the environment is set to anything but 0. */
bool lm_settings_is_on(const char *name);

#endif
