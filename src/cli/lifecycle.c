/* lifecycle.c - lagmap lifecycle: whether every real-time block was closed exactly once. */
#include "cli/console.h"
#include "cli/reading.h"
#include "realtime/statement.h"

static int print_verdict(const struct lm_call *call, const struct lm_rt_ledger *ledger,
			 struct lm_error *err)
{
	static const enum lm_exit statuses[] = {
		[LM_RT_PROVED] = LM_EXIT_DONE,
		[LM_RT_UNAVAILABLE] = LM_EXIT_NO_ANSWER,
		[LM_RT_VIOLATED] = LM_EXIT_GATE_FAILED,
	};
	struct lm_buf text = { 0 };
	if (lm_call_has(call, "json"))
		lm_rt_write_json(ledger, &text);
	else
		lm_rt_write_text(ledger, &text);
	int rc = lm_console_print(&text, err);
	lm_buf_deinit(&text);
	return rc ? rc : (int)statuses[ledger->verdict];
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_reading reading;
	struct lm_trace *trace = NULL;
	struct lm_rt_ledger *ledger = NULL;
	int rc = lm_reading_load(&reading, call, call->operands.items[0], err, &trace);
	if (!rc)
		rc = lm_rt_ledger_create(trace, err, &ledger);
	if (!rc)
		rc = print_verdict(call, ledger, err);
	lm_rt_ledger_destroy(ledger);
	lm_trace_destroy(trace);
	return rc;
}

static const struct lm_option options[] = {
	{ "json", 0, NULL, "print JSON, with every violation and miss" },
	{ 0 },
};

const struct lm_command lm_command_lifecycle = {
	.name = "lifecycle",
	.operands = "TRACE",
	.fewest = 1,
	.most = 1,
	.summary = "prove that each real-time audio block was closed exactly once",
	.description =
		"Checks the gpu.audio.* events that <lagmap/rt.h> records: each admission needs\n"
		"one terminal, and each block that fell due one delivery. It gives each missed\n"
		"deadline a cause, and percentiles of the worker's timings.\n"
		"\n"
		"The exit status is 0 for proved, 1 for violated, and 4 for unavailable: the\n"
		"evidence is incomplete. A proof is of exact accounting, and allows misses.\n",
	.examples = "lagmap lifecycle audio.pftrace\n"
		    "lagmap lifecycle audio.pftrace --json\n",
	.options = { options, lm_reading_options },
	.run = run,
};
