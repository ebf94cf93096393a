/* anr.c - lagmap anr: what an ANR's thread dump says. */
#include "cli/anr.h"

#include "cli/analyzing.h"
#include "cli/console.h"
#include "cli/indexing.h"
#include "cli/settings.h"
#include "report/anr_report.h"

int lm_anr_from_call(struct lm_anr *anr, const char *path, const struct lm_call *call,
		     const struct lm_settings *settings, struct lm_lazy_checkout *checkout,
		     struct lm_error *err)
{
	*anr = (struct lm_anr){ 0 };
	struct lm_anr_project project = { checkout,
					  settings->mapping,
					  settings->package,
					  { settings->process, settings->process_is_from_flag } };
	int rc = lm_call_integer(call, "entry", 1, INT32_MAX, err, &project.request.entry);
	if (!rc)
		rc = lm_anr_init(anr, path, &project, err);
	lm_console_progress_end();
	lm_vec_for_each(const struct lm_warning, warning, &anr->warnings)
		lm_console_warn("%s", warning->text);
	return rc;
}

static int explain(const struct lm_call *call, const struct lm_settings *settings,
		   struct lm_lazy_checkout *checkout, struct lm_error *err)
{
	struct lm_anr anr;
	json_t *report = NULL;
	int rc = lm_anr_from_call(&anr, call->operands.items[0], call, settings, checkout, err);
	if (!rc)
		rc = lm_anr_report_create(&anr, err, &report);
	if (!rc)
		rc = lm_print_document(call, report, lm_anr_report_render, err);
	json_decref(report);
	lm_anr_deinit(&anr);
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_settings settings;
	int rc = lm_settings_from_call(&settings, call, err);
	if (!rc) {
		struct lm_lazy_checkout checkout;
		lm_lazy_checkout_init(&checkout, settings.root);
		checkout.progress = lm_indexing_progress;
		rc = explain(call, &settings, &checkout, err);
		lm_lazy_checkout_deinit(&checkout);
	}
	lm_settings_deinit(&settings);
	return rc;
}

static const struct lm_option options[] = {
	{ "json", 0, NULL, "print JSON, with every stack whole" },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal" },
	LM_ANR_OPTIONS,
	LM_MAPPING_OPTION,
	{ 0 },
};

const struct lm_command lm_command_anr = {
	.name = "anr",
	.operands = "FILE",
	.fewest = 1,
	.most = 1,
	.summary = "explain an ANR's thread dump",
	.description =
		"Reads a thread dump from a bug report, the drop box, Crashlytics or the Play\n"
		"Console; of several, the app's newest. Follows each lock to the thread that "
		"holds\n"
		"it, finds deadlocks, sets idle threads aside, and places the project's own "
		"frames\n"
		"in the checkout, through --mapping or project.mapping if the build is minified.\n",
	.examples = "lagmap anr anr.txt --root ~/src/app\n"
		    "lagmap anr bugreport.zip --process com.example.app\n"
		    "adb shell dumpsys dropbox --print data_app_anr | lagmap anr -\n",
	.options = { options, lm_checkout_options },
	.run = run,
};
