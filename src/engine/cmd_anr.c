/* cmd_anr.c - lagmap anr: what an ANR's thread dump says. */
#include "engine/cmd_anr.h"
#include "anr/anr_report.h"
#include "engine/indexing.h"
#include "engine/reply.h"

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
	lm_vec_for_each(const struct lm_warning, warning, &anr->warnings)
		lm_warn("%s", warning->text);
	return rc;
}

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	reply->render = lm_anr_report_render;
	struct lm_lazy_checkout checkout;
	lm_lazy_checkout_init(&checkout, reply->settings.root);
	checkout.progress = lm_indexing_progress;
	struct lm_anr anr;
	int rc = lm_anr_from_call(&anr, reply->call->operands.items[0], reply->call,
				  &reply->settings, &checkout, err);
	if (!rc)
		rc = lm_anr_report_create(&anr, err, &reply->document);
	lm_anr_deinit(&anr);
	lm_lazy_checkout_deinit(&checkout);
	return rc;
}

static const struct lm_option options[] = {
	{ "json", 0, NULL, "print JSON, with every stack whole" },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal", LM_CLI_ONLY },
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
	.needs = LM_NEEDS_SETTINGS,
	.answer = answer,
};
