/* cmd_lifecycle.c - lagmap lifecycle: whether every real-time block was closed exactly once. */
#include "engine/reply.h"
#include "realtime/statement.h"

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	static const enum lm_exit statuses[] = {
		[LM_RT_PROVED] = LM_EXIT_DONE,
		[LM_RT_UNAVAILABLE] = LM_EXIT_NO_ANSWER,
		[LM_RT_VIOLATED] = LM_EXIT_GATE_FAILED,
	};
	struct lm_rt_ledger *ledger;
	int rc = lm_reply_load(reply, NULL, NULL, err);
	if (rc || (rc = lm_rt_ledger_create(reply->loaded->trace, err, &ledger)))
		return rc;
	reply->status = statuses[ledger->verdict];
	(lm_call_has(reply->call, "json") ? lm_rt_write_json : lm_rt_write_text)(ledger,
										 &reply->text);
	lm_rt_ledger_destroy(ledger);
	return 0;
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
	.answer = answer,
};
