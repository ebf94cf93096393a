/* cmd_hunt.c - lagmap hunt: opening, showing and closing investigations. */
#include "cli/replies.h"
#include "engine/settings.h"
#include "hunt/hunt_view.h"

static int open_hunt(const struct lm_call *call, struct lm_hunts *hunts, struct lm_error *err,
		     json_t **ret)
{
	const json_t *earlier = lm_hunts_open_one(hunts);
	int rc = lm_hunts_add(hunts, call->operands.items[0], err, ret);
	if (!rc && earlier)
		lm_note("hunt %d stays open, and takes rounds again once this one is done",
			lm_hunt_number(earlier));
	if (!rc)
		lm_note("each trace that is recorded or analysed from here on is kept as a round");
	return rc;
}

/* The one whose number is the first operand, else the latest. *used counts that operand. */
static int pick_hunt(const struct lm_call *call, const struct lm_hunts *hunts, size_t *used,
		     struct lm_error *err, json_t **ret)
{
	int64_t number;
	*used = call->operands.count &&
		lm_span_to_int(lm_span_of(call->operands.items[0]), &number);
	if (call->operands.count > *used + lm_call_has(call, "done"))
		return lm_fail(err, LM_EUSAGE, "'%s' is not the number of a hunt",
			       call->operands.items[*used && !lm_call_has(call, "done")]);
	if (!*used)
		return (*ret = lm_hunts_latest(hunts))
			       ? 0
			       : lm_fail(err, LM_EUSAGE,
					 "there is no hunt; 'lagmap hunt \"QUESTION\"' opens one");
	for (size_t i = 0; (*ret = json_array_get(hunts->all, i)); i++)
		if (lm_hunt_number(*ret) == number)
			return 0;
	return lm_fail(err, LM_EUSAGE, "there is no hunt %s; see 'lagmap hunt --list'",
		       call->operands.items[0]);
}

static int find_or_close(const struct lm_call *call, struct lm_hunts *hunts, struct lm_error *err,
			 json_t **ret)
{
	size_t used;
	int rc = pick_hunt(call, hunts, &used, err, ret);
	if (rc || !lm_call_has(call, "done"))
		return rc;
	if (lm_json_text_at(*ret, "closed"))
		return lm_fail(err, LM_EUSAGE, "hunt %d is done already", lm_hunt_number(*ret));
	rc = lm_hunts_close(hunts, *ret,
			    used < call->operands.count ? call->operands.items[used] : NULL, err);
	if (!rc)
		lm_note("'lagmap status' tells whether temporary markers are left in the sources");
	return rc;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	bool closes = lm_call_has(call, "done"), shows = lm_call_has(call, "show");
	size_t count = call->operands.count;
	if (closes + shows + lm_call_has(call, "list") > 1 || (count && lm_call_has(call, "list")))
		return lm_fail(err, LM_EUSAGE, "give one of a question, --list, --show and --done");
	bool opens = count && !closes && !shows;
	if (opens && (count > 1 || !lm_span_trim(lm_span_of(call->operands.items[0])).size))
		return lm_fail(err, LM_EUSAGE, "give the question as one word, in quotes");

	struct lm_hunts hunts;
	json_t *hunt = NULL;
	int rc = lm_hunts_init(&hunts, lm_call_value(call, "config"),
			       opens	? LM_HUNTS_CREATE
			       : closes ? LM_HUNTS_CHANGE
					: LM_HUNTS_READ,
			       err);
	if (!rc && (opens || closes || shows))
		rc = (opens ? open_hunt : find_or_close)(call, &hunts, err, &hunt);
	if (!rc)
		rc = hunt ? lm_print_document(call, lm_hunt_describe(&hunts, hunt), lm_hunt_render,
					      err)
			  : lm_print_document(call, json_pack("{sO}", "hunts", hunts.all),
					      lm_hunt_list_render, err);
	lm_hunts_deinit(&hunts);
	return rc;
}

static const struct lm_option options[] = {
	{ "list", 0, NULL, "list the hunts; the default without a question" },
	{ "show", 0, NULL, "show the rounds of hunt N; default the open one" },
	{ "done", 0, NULL, "close hunt N, or the open one; a conclusion may follow" },
	{ "json", 0, NULL, "print JSON" },
	{ 0 },
};

const struct lm_command lm_command_hunt = {
	.name = "hunt",
	.operands = "[QUESTION|N] [CONCLUSION]",
	.most = 2,
	.summary = "open an investigation, which keeps each round's traces and report",
	.description =
		"Opens a numbered investigation in .lagmap/hunts. While it is open, the traces "
		"that\n"
		"record and collect write, or that why and analyze read, are copied there as a\n"
		"round, with their report. compare with no arguments takes the last two rounds.\n"
		"Nothing that a round holds is ever replaced or deleted.",
	.examples = "lagmap hunt \"why does the feed take a second to open?\"\n"
		    "lagmap hunt --show 2\n"
		    "lagmap hunt --done \"the cover was blurred at full size\"",
	.options = { options, lm_config_options },
	.run = run,
};
