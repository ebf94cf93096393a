/* cmd_view.c - lagmap view: a trace as a page for a browser. */
#include "base/parallel.h"
#include "engine/analyzing.h"
#include "report/report_markdown.h"

/* A project's config must not keep anyone from looking at a trace of something else. */
static int choose_any_process(struct lm_reply *reply, struct lm_error *err)
{
	struct lm_settings *settings = &reply->settings;
	struct lm_why **why = &reply->catalog.page_why;
	int rc = lm_loaded_why(reply->loaded, settings, err, why);
	if (rc != LM_EUSAGE || !settings->process || settings->process_is_from_flag)
		return rc;
	const char *wanted = settings->process;
	settings->process = NULL;
	rc = lm_loaded_why(reply->loaded, settings, err, why);
	if (!rc)
		lm_warn("the trace lacks '%s', the process that %s names", wanted, settings->path);
	return rc;
}

static int analyse(struct lm_reply *reply, struct lm_error *err)
{
	/* An analysis leaves its tables on the subject's connection, so it needs a new one. */
	lm_loaded_forget(reply->loaded);
	int rc = choose_any_process(reply, err);
	if (!rc)
		rc = lm_analyzing_loaded(reply, &reply->catalog, err);
	return rc ? rc : lm_analyzing_merge(reply, err, &reply->document);
}

/* The analysis, and beside it the encoding of the events. */
struct view_work {
	struct lm_reply *reply;
	int rc[2];
	struct lm_error err[2];
};

static void do_part(void *context, size_t part, unsigned worker)
{
	(void)worker;
	struct view_work *work = context;
	struct lm_reply *reply = work->reply;
	struct lm_error *err = &work->err[part];
	work->rc[part] =
		part ? lm_timeline_body_create(reply->loaded->trace, err, &reply->page_body)
		     : analyse(reply, err);
}

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	reply->render = lm_report_render;
	reply->write_page = lm_analyzing_write_page;
	int rc = lm_reply_load(reply, NULL, NULL, err);
	if (rc || (rc = lm_timeline_check(reply->loaded->trace, err)))
		return rc;
	struct view_work work = { reply };
	lm_parallel_for(2, lm_worker_count(reply->reading.options.threads), do_part, &work);
	size_t part = work.rc[0] ? 0 : 1;
	if (work.rc[part])
		*err = work.err[part];
	return work.rc[part];
}

static const struct lm_option options[] = {
	{ "output", 'o', "FILE.html", "where to write; default TRACE's name with .html",
	  LM_CLI_ONLY },
	LM_MAPPING_OPTION,
	{ 0 },
};

const struct lm_command lm_command_view = {
	.name = "view",
	.operands = "TRACE",
	.fewest = 1,
	.most = 1,
	.summary = "write a timeline page that opens in any browser, offline",
	.description =
		"Writes the trace and its findings as one HTML file, which needs no server or\n"
		"network and can be mailed. The findings are those of 'lagmap analyze', under the\n"
		"same flags. Press ? in the page for its keys.",
	.examples = "lagmap view app.perfetto-trace\n"
		    "lagmap view trace.txt --process convolver -o timeline.html",
	.options = { options, lm_settings_options, lm_reading_options },
	.needs = LM_NEEDS_CATALOG,
	.answer = answer,
};
