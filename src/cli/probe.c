/* probe.c - lagmap probe: what is in a trace. */
#include "report/probe.h"
#include "cli/analyzing.h"
#include "cli/settings.h"

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_opened opened = { 0 };
	json_t *probe = NULL;
	int rc = lm_settings_from_call(&opened.settings, call, err);
	if (!rc)
		rc = lm_opened_load(&opened, call, err);
	if (!rc)
		rc = lm_probe_create(&opened.subject, &opened.settings, err, &probe);
	if (!rc)
		rc = lm_print_document(call, probe, lm_probe_render, err);
	json_decref(probe);
	lm_opened_deinit(&opened);
	return rc;
}

static const struct lm_option options[] = {
	{ "json", 0, NULL, "print JSON, with every process and thread" },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal" },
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
	.run = run,
};
