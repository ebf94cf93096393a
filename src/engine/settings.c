#include "engine/settings.h"

#include "base/host.h"
#include "base/path.h"

/* clang-format off */
#define CONFIG_OPTION { "config", 'c', "FILE", "the config; default ./lagmap.yml, if there is one" }
#define PROCESS_OPTION \
	{ "process", 0, "GLOB", \
	  "the process to look at; default the config's, else the likeliest app" }
#define ROOT_OPTION \
	{ "root", 0, "DIR", "the checkout; default the config's directory, else the working one" }
#define WINDOW_OPTIONS \
	{ "scenario", 0, "NAME", "which of the config's scenarios; default the first" }, \
	{ "start", 0, "GLOB", "open the window where the first such slice begins" }, \
	{ "end", 0, "GLOB", "close the window where the next such slice ends" }
/* clang-format on */

const struct lm_option lm_config_options[] = { CONFIG_OPTION, { 0 } };

const struct lm_option lm_process_options[] = { PROCESS_OPTION, CONFIG_OPTION, { 0 } };

const struct lm_option lm_checkout_options[] = { ROOT_OPTION, CONFIG_OPTION, { 0 } };

const struct lm_option lm_window_options[] = {
	PROCESS_OPTION, CONFIG_OPTION, ROOT_OPTION, WINDOW_OPTIONS, { 0 }
};

const struct lm_option lm_settings_options[] = {
	PROCESS_OPTION,
	CONFIG_OPTION,
	ROOT_OPTION,
	WINDOW_OPTIONS,
	{ "set", 0, "DETECTOR.PARAM=VALUE", "change a detector's parameter; may be repeated",
	  LM_REPEATED },
	{ "defaults", 0, NULL, "ignore the parameters that the config gives to detectors" },
	{ 0 },
};

int lm_settings_for_scenario(struct lm_settings *settings, const struct lm_call *call,
			     const char *scenario, struct lm_error *err)
{
	*settings = (struct lm_settings){ 0 };
	LM_VEC(const char *) set = { 0 };
	size_t cursor = 0;
	int rc = 0;
	for (const char *value; !rc && (value = lm_call_next(call, "set", &cursor));)
		rc = lm_vec_append(&set, value) ? 0 : lm_fail_memory(err);

	const struct lm_config_flags flags = { .config = lm_call_value(call, "config"),
					       .process = lm_call_value(call, "process"),
					       .scenario = scenario,
					       .root = lm_call_value(call, "root"),
					       .mapping = lm_call_value(call, "mapping"),
					       .start = lm_call_value(call, "start"),
					       .end = lm_call_value(call, "end"),
					       .set = set.items,
					       .set_count = set.count,
					       .defaults = lm_call_has(call, "defaults") };
	if (!rc)
		rc = lm_settings_init(settings, &flags, err);
	lm_vec_deinit(&set);
	return rc;
}

int lm_settings_warn_of_unused(struct lm_settings *settings, struct lm_error *err)
{
	if (settings->path || !settings->is_root_given)
		return 0;
	const char *own = lm_path_from(settings->root, LM_CONFIG_NAME, &settings->arena);
	if (own && lm_path_is_file(own))
		lm_warn("%s is not in use; name it with --config", own);
	return own ? 0 : lm_fail_memory(err);
}

int lm_settings_from_call(struct lm_settings *settings, const struct lm_call *call,
			  struct lm_error *err)
{
	int rc = lm_settings_for_scenario(settings, call, lm_call_value(call, "scenario"), err);
	if (rc)
		return rc;
	lm_vec_for_each(const char *, warning, &settings->warnings)
		lm_warn("%s", *warning);
	if (settings->scenario_was_guessed)
		lm_note("scenario: %s, the first in %s%s", settings->scenario, settings->path,
			lm_command_find_option(call->command, "scenario")
				? "; --scenario picks another"
				: "");
	return lm_settings_warn_of_unused(settings, err);
}
