/* app_module.h - which module of a checkout is the app. */
#ifndef LM_APP_MODULE_H
#define LM_APP_MODULE_H

#include "mark/manifest.h"
#include "mark/planner.h"

/* The manifests that have a launcher. */
struct lm_apps {
	LM_VEC(struct lm_manifest) manifests;
	const struct lm_manifest *chosen; /* NULL if there is none, and after a failure */
};

/* Chooses by `module`, else by project.package. Notes a broken manifest, unless it may have been
 * the app's, which fails the planner. Call deinit whatever happens. */
void lm_apps_init(struct lm_apps *apps, struct lm_planner *planner, const char *module);
void lm_apps_deinit(struct lm_apps *apps);

/* Whether a file belongs to an app that was not chosen. */
bool lm_apps_exclude(const struct lm_apps *apps, const struct lm_listed *file);

#endif
