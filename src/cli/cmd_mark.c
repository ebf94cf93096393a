/* cmd_mark.c - lagmap mark: where the first markers should go; adding and removing them. */
#include "cli/console.h"
#include "cli/replies.h"
#include "engine/cmd_anr.h"
#include "engine/indexing.h"
#include "mark/mark_list.h"

static int remove_marks(const struct lm_call *call, const char *root, struct lm_error *err)
{
	struct lm_listing listing;
	struct lm_removal removal = { 0 };
	const char *module = lm_call_value(call, "module"), *gaps = NULL;
	int rc = lm_listing_init(&listing, root, err);
	if (!rc)
		rc = lm_module_check(&listing, module, err);
	if (!rc)
		rc = lm_marks_remove(&listing, module, err, &removal);
	if (!rc && !lm_listing_describe_gaps(&listing, &gaps))
		rc = lm_fail_memory(err);
	if (gaps)
		lm_warn("%s", gaps);
	if (!rc)
		rc = lm_print_document(call, lm_mark_list_removal(&removal),
				       lm_mark_list_render_removal, err);
	lm_removal_deinit(&removal);
	lm_listing_deinit(&listing);
	return rc;
}

static int plan_from_anr(const struct lm_call *call, struct lm_lazy_checkout *checkout,
			 struct lm_mark_plan *plan, struct lm_error *err)
{
	struct lm_anr anr;
	int rc = lm_anr_from_call(&anr, lm_call_value(call, "from-anr"), call, plan->settings,
				  checkout, err);
	if (!rc)
		rc = lm_lazy_checkout_get(checkout, err, &plan->checkout);
	if (!rc)
		rc = lm_mark_plan_frames(plan, anr.suspects.items, anr.suspects.count,
					 lm_call_value(call, "module"), err);
	lm_anr_deinit(&anr);
	return rc;
}

static int plan_marks(const struct lm_call *call, const struct lm_settings *settings,
		      struct lm_error *err)
{
	struct lm_lazy_checkout checkout;
	lm_lazy_checkout_init(&checkout, settings->root);
	checkout.progress = lm_indexing_progress;
	struct lm_mark_plan plan = { .settings = settings };
	int rc;
	if (lm_call_has(call, "from-anr")) {
		rc = plan_from_anr(call, &checkout, &plan, err);
	} else if (!(rc = lm_indexing_load(settings->root, err, &checkout.checkout))) {
		plan.checkout = checkout.checkout;
		rc = lm_mark_plan_startup(&plan, lm_call_value(call, "module"), err);
	}
	bool applies = lm_call_has(call, "apply");
	if (!rc && applies && (rc = lm_marks_apply(&plan, err)))
		lm_note("other files may be marked already; 'lagmap mark --remove' restores them");
	if (!rc)
		rc = lm_print_document(call, lm_mark_list_plan(&plan, applies),
				       lm_mark_list_render_plan, err);
	lm_mark_plan_deinit(&plan);
	lm_lazy_checkout_deinit(&checkout);
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	bool removes = lm_call_has(call, "remove");
	if (removes && lm_call_has(call, "apply"))
		return lm_fail(err, LM_EUSAGE, "--apply and --remove undo each other; give one");
	struct lm_settings settings;
	int rc = lm_settings_for_scenario(&settings, call, NULL, err);
	if (!rc && lm_call_has(call, "from-anr"))
		lm_vec_for_each(const char *, warning, &settings.warnings)
			lm_warn("%s", *warning);
	if (!rc && removes)
		rc = remove_marks(call, settings.root, err);
	else if (!rc && !(rc = lm_settings_warn_of_unused(&settings, err)))
		rc = plan_marks(call, &settings, err);
	lm_settings_deinit(&settings);
	return rc;
}

static const struct lm_option options[] = {
	{ "module", 0, "MODULE", "only this Gradle module, such as :app" },
	{ "from-anr", 0, "FILE", "take the sites from the project's own frames in an ANR dump" },
	LM_ANR_OPTIONS,
	{ "apply", 0, NULL, "add the markers that are applicable" },
	{ "remove", 0, NULL, "delete the lines that --apply added" },
	{ "json", 0, NULL, "print JSON" },
	LM_MAPPING_OPTION,
	{ 0 },
};

const struct lm_command lm_command_mark = {
	.name = "mark",
	.operands = "",
	.summary = "propose, add and remove an Android app's first markers",
	.description =
		"Prints where the first trace sections of an app should go: the entry points that\n"
		"its manifest names, or the functions in an ANR dump. --apply adds them as whole\n"
		"lines tagged '// lagmap:mark', only under instrumentation.allowed, if set.\n"
		"--remove deletes those lines, restoring each file byte for byte.\n",
	.examples = "lagmap mark\n"
		    "lagmap mark --module :app --apply\n"
		    "lagmap mark --from-anr anr.txt --apply\n"
		    "lagmap mark --remove\n",
	.options = { options, lm_checkout_options },
	.run = run,
};
