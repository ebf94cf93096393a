#include "record/android/device_app.h"

#define STOP_SECONDS 5
#define POLL (100 * LM_MILLISECOND)

static int ask(const struct lm_device_app *app, const char *const *words, struct lm_error *err)
{
	return lm_adb_ask(app->adb, words, (struct lm_span){ 0 }, err);
}

/* The reply's last line is "PACKAGE/ACTIVITY", or "No activity found". */
static int find_launcher(struct lm_device_app *app, struct lm_error *err)
{
	const char *package = app->settings->package;
	int rc = ask(app,
		     LM_WORDS("cmd", "package", "resolve-activity", "--brief", "-a",
			      "android.intent.action.MAIN", "-c",
			      "android.intent.category.LAUNCHER", package),
		     err);
	if (rc)
		return rc;
	const char *line_end = strrchr(app->adb->reply, '\n');
	struct lm_span component = lm_span_trim(lm_span_of(line_end ? line_end : app->adb->reply));
	struct lm_span activity = component;
	/* With several to choose from, the system answers with its own chooser. */
	if (!lm_span_is(lm_span_split(&activity, '/'), package) || !activity.size)
		return lm_fail(err, LM_EUSAGE,
			       "%s has no single launcher activity; name one in runner.activity",
			       package);
	app->component = lm_arena_copy(&app->adb->arena, component);
	return app->component ? 0 : lm_fail_memory(err);
}

int lm_app_find(struct lm_device_app *app, struct lm_error *err)
{
	const char *package = app->settings->package, *activity = app->settings->runner.activity;
	int rc = package ? ask(app, LM_WORDS("pm", "path", package), err) : 0;
	if (rc || !package)
		return rc;
	if (!lm_adb_value(app->adb, "package:").at)
		return lm_fail(
			err, LM_EUSAGE,
			"%s is not installed on %s; install it, or correct project.package%s%s",
			package, app->adb->serial, *app->adb->reply ? ": " : "", app->adb->reply);
	if (app->settings->runner.mode != LM_RUNNER_LAUNCH)
		return 0;
	if (!activity)
		return find_launcher(app, err);
	app->component = strchr(activity, '/')
				 ? activity
				 : lm_arena_printf(&app->adb->arena, "%s/%s%s", package,
						   strchr(activity, '.') ? "" : ".", activity);
	return app->component ? 0 : lm_fail_memory(err);
}

static int stop(const struct lm_device_app *app, struct lm_error *err)
{
	const char *package = app->settings->package;
	int rc = lm_adb_shell(app->adb, LM_WORDS("am", "force-stop", package), err);
	for (int64_t deadline = lm_now() + STOP_SECONDS * LM_SECOND;
	     !rc && !(rc = ask(app, LM_WORDS("pidof", package), err)) && !app->adb->status &&
	     *app->adb->reply;
	     rc = lm_adb_pause(app->adb, lm_now() + POLL, err)) {
		if (lm_now() > deadline) {
			app->logger->warn("%s is still running %d s after it was stopped", package,
					  STOP_SECONDS);
			break;
		}
	}
	return rc;
}

/* A command that drives an app that is left running needs it in front. */
int lm_app_reset(const struct lm_device_app *app, struct lm_error *err)
{
	const struct lm_runner *runner = &app->settings->runner;
	bool stops = runner->force_stops && app->settings->package;
	int rc = ask(app, LM_WORDS("input", "keyevent", "KEYCODE_WAKEUP"), err);
	if (!rc && (stops || runner->mode == LM_RUNNER_LAUNCH))
		rc = ask(app, LM_WORDS("input", "keyevent", "KEYCODE_HOME"), err);
	return rc || !stops ? rc : stop(app, err);
}

int lm_app_launch(const struct lm_device_app *app, struct lm_error *err, int64_t *ret)
{
	struct lm_adb *adb = app->adb;
	int rc = ask(app,
		     LM_WORDS("am", "start", "-W", "-a", "android.intent.action.MAIN", "-c",
			      "android.intent.category.LAUNCHER", "-n", app->component),
		     err);
	if (rc)
		return rc;
	/* am exits 0 after most of its errors. */
	if (adb->status || lm_adb_value(adb, "Error").at)
		return lm_fail(err, LM_EUSAGE,
			       "%s did not start; check runner.activity. am said:\n%s",
			       app->component, adb->reply);
	struct lm_span state = lm_adb_value(adb, "LaunchState:");
	if (state.at && !lm_span_is(state, "COLD"))
		app->logger->warn("this start was not cold, but %.*s", LM_SPAN_ARG(state));
	if (lm_span_is(lm_adb_value(adb, "Status:"), "timeout"))
		app->logger->warn(
			"the system gave up waiting for the first frame; is the screen locked?");
	*ret = LM_NO_START_TIME;
	lm_span_to_int(lm_adb_value(adb, "TotalTime:"), ret);
	return 0;
}
