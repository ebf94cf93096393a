/* cmd_domains.c - lagmap domains: the sections that the checkout's own code opens. */
#include "engine/indexing.h"
#include "engine/reply.h"
#include "report/survey/domain_list.h"

#define DEFAULT_TOP 12

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	struct lm_checkout *checkout;
	int64_t top = DEFAULT_TOP;
	int rc = lm_settings_for_scenario(&reply->settings, reply->call, NULL, err);
	if (rc || (rc = lm_call_integer(reply->call, "top", 1, INT32_MAX, err, &top)) ||
	    (rc = lm_indexing_load(reply->settings.root, err, &checkout)))
		return rc;
	if (!lm_call_has(reply->call, "json"))
		lm_domain_list_put_yaml(checkout, (size_t)top, &reply->text);
	else if (!(reply->document = lm_domain_list_json(checkout)))
		rc = lm_fail_memory(err);
	lm_checkout_destroy(checkout);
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
	.answer = answer,
};
