/* device_app.h - the app under test: finding it, putting it to rest, and launching it. */
#ifndef LM_DEVICE_APP_H
#define LM_DEVICE_APP_H

#include "config/config.h"
#include "record/android/adb.h"
#include "record/logger.h"

#define LM_NO_START_TIME (-1)

/* The caller sets the first three fields. */
struct lm_device_app {
	struct lm_adb *adb;
	const struct lm_settings *settings;
	const struct lm_logger *logger;
	const char *component; /* the activity to launch */
};

/* Checks that the config's package, if it has one, is installed. */
int lm_app_find(struct lm_device_app *app, struct lm_error *err);

/* Brings the device to where a repeat starts from. The app's data is never touched. */
int lm_app_reset(const struct lm_device_app *app, struct lm_error *err);

/* *ret is the start's TotalTime in milliseconds, or LM_NO_START_TIME. */
int lm_app_launch(const struct lm_device_app *app, struct lm_error *err, int64_t *ret);

#endif
