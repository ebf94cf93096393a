/* settings.h - the flags that lie over lagmap.yml, for every command that obeys it. */
#ifndef LM_ENGINE_SETTINGS_H
#define LM_ENGINE_SETTINGS_H

#include "config/config.h"
#include "engine/call.h"

/* Option groups for lm_command.options; a command takes one of them. */
extern const struct lm_option lm_settings_options[]; /* all: for analyze, compare and calibrate */
extern const struct lm_option lm_window_options[];   /* all but those of detectors: why */
extern const struct lm_option lm_process_options[];  /* --process and --config: probe and names */
extern const struct lm_option lm_checkout_options[]; /* --root and --config */
extern const struct lm_option lm_config_options[];   /* --config alone */

/* For the option table of a command that retraces the frames of one build. */
/* clang-format off */
#define LM_MAPPING_OPTION \
	{ "mapping", 0, "FILE", "the mapping.txt of a minified build; default project.mapping" }
/* clang-format on */

/* Loads the config and lays the call's flags over it. Tells the host its warnings, and which
 * scenario it picked. Call lm_settings_deinit whatever the result. */
int lm_settings_from_call(struct lm_settings *settings, const struct lm_call *call,
			  struct lm_error *err);

/* The same in silence, with `scenario` (NULL for the first) in place of --scenario. */
int lm_settings_for_scenario(struct lm_settings *settings, const struct lm_call *call,
			     const char *scenario, struct lm_error *err);

/* Warns if there is no config and --root has one, whose mapping, thresholds and limits on marking
 * would be passed over unseen. lm_settings_from_call does so itself. */
int lm_settings_warn_of_unused(struct lm_settings *settings, struct lm_error *err);

#endif
