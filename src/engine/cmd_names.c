/* cmd_names.c - lagmap names: which slice names the detectors' masks will see. */
#include "engine/reply.h"
#include "report/survey/name_list.h"

#define DEFAULT_TOP 15
#define DEFAULT_MIN_MS 1

/* If filter->pattern is set afterwards, it is `compiled`, which the caller frees. */
static int read_filter(const struct lm_call *call, regex_t *compiled, struct lm_error *err,
		       struct lm_name_filter *filter)
{
	const char *pattern = lm_call_value(call, "grep");
	int64_t top = pattern || lm_call_has(call, "json") ? INT32_MAX : DEFAULT_TOP;
	filter->least_ms = pattern ? 0 : DEFAULT_MIN_MS;
	int rc = lm_call_integer(call, "top", 1, INT32_MAX, err, &top);
	if (!rc)
		rc = lm_call_number(call, "min-ms", 0, err, &filter->least_ms);
	filter->most = (size_t)top;
	if (rc || !pattern)
		return rc;

	int fault = regcomp(compiled, pattern, REG_EXTENDED | REG_NOSUB);
	if (fault) {
		char cause[128];
		regerror(fault, compiled, cause, sizeof(cause));
		return lm_fail(err, LM_EUSAGE, "--grep: '%s' is not a regular expression: %s",
			       pattern, cause);
	}
	filter->pattern = compiled;
	return 0;
}

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	reply->render = lm_name_list_render;
	struct lm_name_filter filter = { 0 };
	regex_t compiled;
	const struct lm_subject *subject;
	int rc = read_filter(reply->call, &compiled, err, &filter);
	if (!rc && !(rc = lm_reply_subject(reply, err, &subject)))
		rc = lm_name_list_create(subject, &reply->catalog, &filter, err, &reply->document);
	if (filter.pattern)
		regfree(&compiled);
	return rc;
}

static const struct lm_option options[] = {
	{ "grep", 0, "REGEX", "only families that match; lifts the defaults of the next two" },
	{ "top", 0, "N", "families in each section; default 15, or all with --json" },
	{ "min-ms", 0, "MS", "hide families with a smaller total; default 1" },
	{ "json", 0, NULL, "print JSON" },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal", LM_CLI_ONLY },
	{ 0 },
};

const struct lm_command lm_command_names = {
	.name = "names",
	.operands = "TRACE",
	.fewest = 1,
	.most = 1,
	.summary = "list slice names, and the detectors' masks that take them",
	.description =
		"Folds the chosen process's slice names into families and shows which detector\n"
		"takes each. The last section lists what looks like garbage collection, a lock\n"
		"or a binder call and is taken by none: there a mask may need changing.\n",
	.examples = "lagmap names app.perfetto-trace\n"
		    "lagmap names app.perfetto-trace --grep 'contention|GC'\n",
	.options = { options, lm_process_options, lm_reading_options },
	.needs = LM_NEEDS_CATALOG,
	.answer = answer,
};
