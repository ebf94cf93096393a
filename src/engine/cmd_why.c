/* cmd_why.c - lagmap why: who took the time. */
#include "analysis/why/question.h"
#include "engine/reply.h"
#include "engine/times.h"
#include "report/why_json.h"
#include "report/why_view.h"

#define DEFAULT_TOP 3

static int parse_question(const struct lm_call *call, struct lm_error *err, struct lm_question *ret)
{
	*ret = (struct lm_question){ .slice = lm_call_value(call, "slice"),
				     .thread = lm_call_value(call, "thread"),
				     .has_frame = lm_call_has(call, "frame"),
				     .is_launch = lm_call_has(call, "launch") };
	if (!!ret->slice + ret->has_frame + ret->is_launch > 1)
		return lm_fail(err, LM_EUSAGE, "give only one of --slice, --frame and --launch");
	int64_t top = DEFAULT_TOP;
	int rc = lm_call_integer(call, "top", 1, INT32_MAX, err, &top);
	ret->top = (size_t)top;
	if (!rc)
		rc = lm_call_integer(call, "frame", 0, INT64_MAX, err, &ret->frame);
	if (!rc)
		rc = lm_call_moment(call, "from", err, &ret->from);
	return rc ? rc : lm_call_moment(call, "to", err, &ret->to);
}

static int explain(struct lm_reply *reply, struct lm_why *why, const struct lm_question *question,
		   struct lm_error *err)
{
	const struct lm_subject *subject = why->subject;
	struct lm_asked asked = { 0 };
	struct lm_explanation explanation = { 0 };
	int rc = lm_ask(why, &reply->settings, question, err, &asked);
	if (asked.follows_choice && subject->choice.size)
		lm_note("%.*s", LM_SPAN_ARG(lm_buf_span(&subject->choice)));
	if (asked.note.size)
		lm_note("%s", lm_buf_text(&asked.note));
	if (!rc)
		rc = lm_explain(why, &asked.episodes, question->top, err, &explanation);
	if (!rc)
		rc = lm_why_document(subject, &reply->catalog, &explanation, asked.stands_in,
				     !lm_call_has(reply->call, "json"), err, &reply->document);
	const json_t *warnings = json_object_get(reply->document, "warnings");
	for (size_t i = 0; i < json_array_size(warnings); i++)
		lm_warn("%s", lm_json_text_at(json_array_get(warnings, i), "text"));
	const json_t *worst = json_array_get(json_object_get(reply->document, "answers"), 0);
	const char *kind =
		lm_json_text_at(json_array_get(json_object_get(worst, "causes"), 0), "kind");
	if (kind && !lm_call_has(reply->call, "json"))
		lm_note("'lagmap explain %s' says what usually mends the first cause", kind);
	lm_explanation_deinit(&explanation);
	lm_asked_deinit(&asked);
	return rc;
}

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	reply->render = lm_why_render;
	struct lm_question question;
	struct lm_why *why;
	int rc = parse_question(reply->call, err, &question);
	if (rc || (rc = lm_reply_load(reply, NULL, NULL, err)) ||
	    (rc = lm_loaded_why(reply->loaded, &reply->settings, err, &why)))
		return rc;
	return explain(reply, why, &question, err);
}

static const struct lm_option options[] = {
	{ "top", 0, "N", "how many answers; default 3" },
	{ "slice", 0, "GLOB", "explain the slowest sections with such a name" },
	{ "frame", 0, "ID", "explain the frame with this vsync id" },
	{ "launch", 0, NULL, "explain the app's launch" },
	{ "thread", 0, "TID|GLOB", "look only at this thread" },
	{ "from", 0, "TIME",
	  "explain the stretch from here: 1.5s after the trace's start, or a ts" },
	{ "to", 0, "TIME", "and up to here" },
	{ "json", 0, NULL, "print JSON, with every cause" },
	LM_MAPPING_OPTION,
	{ 0 },
};

const struct lm_command lm_command_why = {
	.name = "why",
	.operands = "TRACE",
	.fewest = 1,
	.most = 1,
	.summary = "say who took the time, across threads and processes",
	.description =
		"Finds what somebody waited for: launches, freezes, late frames, slow sections,\n"
		"late cycles and missed audio blocks. For the worst, it follows each wait to the\n"
		"thread, the CPU or the device at its end, and accounts for all of the time once.\n"
		"\n"
		"The process is chosen as for analyze. Where nothing was slow, it explains the\n"
		"main thread's longest section.\n",
	.examples = "lagmap why app.pftrace\n"
		    "lagmap why app.pftrace --slice 'bindApplication' --root ~/src/app\n"
		    "lagmap why app.pftrace --thread RenderThread --from 1.5s --to 1.6s --json\n",
	.options = { options, lm_window_options, lm_reading_options },
	.needs = LM_NEEDS_CATALOG,
	.answer = answer,
};
