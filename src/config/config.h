/* config.h - what a run was asked to do: lagmap.yml, then local.yml, one scenario and the flags,
 * each laid over the one before.
 *
 * Loading checks every key and type. It cannot know the detectors, so each value that names one
 * carries the place it came from, and whoever holds the catalog checks it. Loaded settings do not
 * change; any thread may read them.
 */
#ifndef LM_CONFIG_H
#define LM_CONFIG_H

#include "base/arena.h"
#include "base/vec.h"
#include "config/runner.h"

#define LM_CONFIG_NAME "lagmap.yml"
#define LM_DEFAULT_TEMP_PREFIX "AGENTTMP_"

/* The command line's part. Zero means "not given", in every field. */
struct lm_config_flags {
	const char *config; /* the file; by default ./lagmap.yml, if there is one */
	const char *process, *scenario, *start, *end;
	const char *root, *mapping;
	const char *const *set; /* "DETECTOR.PARAM=VALUE" */
	size_t set_count;
	bool defaults;
};

/* One thing said about a detector: that it is on or off, or the value of a parameter. An origin,
 * such as "lagmap.yml:12" or "--set gc_pressure.max_events=3", is fit to open an error message. */
struct lm_override {
	const char *detector, *detector_origin;
	const char *parameter, *value, *parameter_origin; /* NULL in an on-or-off entry */
	bool is_off;
	/* False if it belongs to another scenario, was replaced, or was dropped by --defaults. Such
	 * an entry is only there to be checked. */
	bool applies;
};

struct lm_domain {
	const char *slice;	   /* a glob */
	const char *module, *hint; /* may be NULL */
};

/* Text is NULL where nothing was said. Paths are ready to open from the working directory. */
struct lm_settings {
	const char *process; /* a glob: --process, project.process or project.package */
	const char *scenario;
	const char *start, *end; /* globs */
	bool process_is_from_flag;
	bool scenario_was_guessed; /* the first of several, for want of --scenario */
	bool window_is_launch;	   /* never together with an anchor */
	struct lm_runner runner;

	const char *package; /* the application id */
	const char *mapping; /* R8's or ProGuard's; NULL also if the file is missing */
	const char *root;    /* the checkout: --root, else `directory` */
	bool is_root_given;

	const char *temp_prefix; /* never NULL or empty */
	/* instrumentation.allowed, as written: directories or globs, relative to the checkout */
	LM_VEC(const char *) allowed;
	bool limits_marking; /* `allowed` was given, if only as an empty list */
	LM_VEC(struct lm_domain) domains;

	/* Of the entries that apply, no two are about the same thing. */
	LM_VEC(struct lm_override) overrides;
	bool defaults;		  /* --defaults */
	LM_VEC(const char *) set; /* each --set, as typed */

	const char *path, *sha;	     /* of the config; NULL without one */
	const char *directory;	     /* the config's, else "." */
	const char *state_directory; /* .lagmap in it; need not exist */
	const char *out_directory;   /* where this scenario's report goes by default */

	LM_VEC(const char *) warnings;
	struct lm_arena arena; /* owns all the text */
};

/* Fails with LM_EUSAGE, or with LM_EINPUT for a missing --mapping. Call deinit whatever the result.
 */
int lm_settings_init(struct lm_settings *settings, const struct lm_config_flags *flags,
		     struct lm_error *err);

/* The step of lm_settings_init that sets `root`, from the flag or with NULL from `directory`. */
int lm_settings_take_root(struct lm_settings *settings, const char *root, struct lm_error *err);

/* Accepts a zeroed struct. */
void lm_settings_deinit(struct lm_settings *settings);

#endif
