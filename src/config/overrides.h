/* overrides.h - what the config and --set say about detectors, as one list. */
#ifndef LM_CONFIG_OVERRIDES_H
#define LM_CONFIG_OVERRIDES_H

#include "config/config.h"
#include "config/tree.h"

/* Adds a checked `detectors` section, which may be NULL. False when out of memory. */
bool lm_overrides_add_section(struct lm_settings *settings, const struct lm_node *detectors,
			      bool applies);

/* Adds one --set, in place of whatever it contradicts. */
int lm_overrides_add_flag(struct lm_settings *settings, const char *assignment,
			  struct lm_error *err);

#endif
