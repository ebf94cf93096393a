/* cmd_status.c - lagmap status: where the work stands, and the one next step. */
#include "engine/reply.h"
#include "hunt/status.h"

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	reply->render = lm_status_render;
	struct lm_error fault;
	int rc = lm_settings_from_call(&reply->settings, reply->call, &fault);
	/* A fault of the project's own config is a part of its status; one of a flag is not. */
	if (rc && (rc != LM_EUSAGE || reply->settings.temp_prefix ||
		   lm_call_has(reply->call, "config") || lm_call_has(reply->call, "scenario"))) {
		*err = fault;
		return rc;
	}
	return lm_status_create(&reply->settings, lm_call_value(reply->call, "config"),
				rc ? fault.message : NULL, err, &reply->document);
}

static const struct lm_option options[] = {
	{ "scenario", 0, "NAME", "whose last report to show; default the first" },
	{ "json", 0, NULL, "print JSON, with every trace and marker" },
	{ 0 },
};

const struct lm_command lm_command_status = {
	.name = "status",
	.operands = "",
	.summary = "show where the work stands, and the next step",
	.description = "Shows the config, the open hunt, the traces, the temporary markers that "
		       "are still\n"
		       "in the sources, the last report, and the one next step. Opens no trace.",
	.examples = "lagmap status",
	.options = { options, lm_checkout_options },
	.answer = answer,
};
