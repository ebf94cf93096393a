/* cmd_probe.c - lagmap probe: what is in a trace. */
#include "engine/reply.h"
#include "report/survey/probe.h"

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	reply->render = lm_probe_render;
	const struct lm_subject *subject;
	int rc = lm_reply_subject(reply, err, &subject);
	return rc ? rc : lm_probe_create(subject, &reply->settings, err, &reply->document);
}

static const struct lm_option options[] = {
	{ "json", 0, NULL, "print JSON, with every process and thread" },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal", LM_CLI_ONLY },
	{ 0 },
};

const struct lm_command lm_command_probe = {
	.name = "probe",
	.operands = "TRACE",
	.fewest = 1,
	.most = 1,
	.summary = "show what a trace holds",
	.description =
		"Shows the format, the duration, lost data, what was and was not recorded, the\n"
		"launches and the processes. For the chosen process it lists the threads by CPU\n"
		"time, and the longest slices, which may serve as anchors of a window.\n",
	.examples = "lagmap probe app.perfetto-trace\n"
		    "lagmap probe app.perfetto-trace --process system_server --json\n",
	.options = { options, lm_process_options, lm_reading_options },
	.needs = LM_NEEDS_SETTINGS,
	.answer = answer,
};
