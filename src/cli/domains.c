/* domains.c - lagmap domains: the sections that the checkout's own code opens. */
#include "cli/console.h"
#include "cli/indexing.h"
#include "cli/settings.h"
#include "report/domain_list.h"

#define DEFAULT_TOP 12

static int print(const struct lm_call *call, const struct lm_checkout *checkout, size_t top,
		 struct lm_error *err)
{
	struct lm_buf text = { 0 };
	if (lm_call_has(call, "json")) {
		json_t *list = lm_domain_list_json(checkout);
		if (!list)
			return lm_fail_memory(err);
		lm_json_dump(list, &text);
		json_decref(list);
	} else {
		lm_domain_list_put_yaml(checkout, top, &text);
	}
	int rc = lm_console_print(&text, err);
	lm_buf_deinit(&text);
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_settings settings;
	struct lm_checkout *checkout = NULL;
	int64_t top = DEFAULT_TOP;
	int rc = lm_settings_for_scenario(&settings, call, NULL, err);
	if (!rc)
		rc = lm_call_integer(call, "top", 1, INT32_MAX, err, &top);
	if (!rc)
		rc = lm_indexing_load(settings.root, err, &checkout);
	if (!rc)
		rc = print(call, checkout, (size_t)top, err);
	lm_checkout_destroy(checkout);
	lm_settings_deinit(&settings);
	return rc;
}

static const struct lm_option options[] = {
	{ "top", 0, "N", "modules to list if there is no instrumentation; default 12" },
	{ "json", 0, NULL, "print JSON" },
	{ 0 },
};

const struct lm_command lm_command_domains = {
	.name = "domains",
	.operands = "",
	.summary = "list the sections that a checkout's own code opens",
	.description = "Finds the tracing calls in Kotlin, Java, C and C++ sources and prints a\n"
		       "'domains:' section to paste into lagmap.yml. Reports then measure those\n"
		       "sections and give each its file and line. Writes nothing.\n",
	.examples = "lagmap domains\n"
		    "lagmap domains --root ../app --json\n",
	.options = { options, lm_checkout_options },
	.run = run,
};
