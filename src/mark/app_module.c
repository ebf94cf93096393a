#include "mark/app_module.h"

/* Returns the message of the first broken manifest of `module` or of any, or NULL. */
static const char *read_manifests(struct lm_apps *apps, struct lm_planner *planner,
				  const char *module)
{
	const struct lm_listing *listing = &planner->plan->checkout->listing;
	const char *broken = NULL;
	lm_vec_for_each(const struct lm_listed, file, &listing->manifests) {
		struct lm_manifest manifest;
		struct lm_error err;
		int rc = lm_manifest_init(&manifest, listing, file, &planner->plan->arena, &err);
		if (!rc && manifest.launchers.count &&
		    lm_planner_check(planner, lm_vec_append(&apps->manifests, manifest)))
			continue;
		lm_manifest_deinit(&manifest);
		if (rc && lm_planner_check(planner, rc != LM_ENOMEM) && !broken &&
		    (!module || lm_module_is(file->module, module)))
			broken = lm_planner_text(planner, "%s", err.message);
	}
	return broken;
}

/* How well an id fits: its length if the package is it, or it with a variant's suffix. */
static size_t fit_of(const char *id, const char *package)
{
	struct lm_span rest = lm_span_of(package);
	return id && lm_span_skip(&rest, id) && (!rest.size || *rest.at == '.') ? strlen(id) : 0;
}

static size_t rank(const struct lm_manifest *manifest, const char *module, const char *package)
{
	if (module)
		return lm_module_is(manifest->file->module, module);
	return 1 + LM_MAX(2 * fit_of(manifest->application_id, package),
			  fit_of(manifest->package, package));
}

static void fail_choice(const struct lm_apps *apps, struct lm_planner *planner, const char *module)
{
	struct lm_buf names = { 0 };
	lm_vec_for_each(const struct lm_manifest, manifest, &apps->manifests)
		lm_buf_printf(&names, "%s%s", names.size ? ", " : "", manifest->file->module);
	if (module)
		planner->rc =
			lm_fail(planner->err, LM_EUSAGE,
				"--module %s has no launcher activity; the modules with one are %s",
				module, lm_buf_text(&names));
	else
		planner->rc = lm_fail(planner->err, LM_EUSAGE,
				      "several modules have a launcher activity: %s; choose one "
				      "with --module, or with project.package in %s",
				      lm_buf_text(&names), LM_CONFIG_NAME);
	lm_buf_deinit(&names);
}

void lm_apps_init(struct lm_apps *apps, struct lm_planner *planner, const char *module)
{
	*apps = (struct lm_apps){ 0 };
	const char *broken = read_manifests(apps, planner, module);
	const struct lm_manifest *best = NULL;
	size_t highest = 0, ties = 0;
	lm_vec_for_each(const struct lm_manifest, manifest, &apps->manifests) {
		size_t own = rank(manifest, module, planner->plan->settings->package);
		ties = own > highest ? 0 : ties + (own == highest);
		best = own > highest ? manifest : best;
		highest = LM_MAX(highest, own);
	}
	if (planner->rc)
		return;
	if (broken && !best)
		planner->rc = lm_fail(planner->err, LM_EINPUT, "%s; mend it and run again", broken);
	else if (ties)
		fail_choice(apps, planner, module);
	else if (broken)
		lm_planner_note(planner, lm_planner_text(planner, "Left out %s.", broken));
	apps->chosen = planner->rc ? NULL : best;
}

void lm_apps_deinit(struct lm_apps *apps)
{
	lm_vec_for_each(struct lm_manifest, manifest, &apps->manifests)
		lm_manifest_deinit(manifest);
	lm_vec_deinit(&apps->manifests);
}

bool lm_apps_exclude(const struct lm_apps *apps, const struct lm_listed *file)
{
	lm_vec_for_each(const struct lm_manifest, manifest, &apps->manifests)
		if (strcmp(manifest->file->module, file->module) == 0)
			return strcmp(apps->chosen->file->module, file->module) != 0;
	return false;
}
