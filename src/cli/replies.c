#include "cli/replies.h"

#include <unistd.h>

#include "base/path.h"
#include "cli/console.h"
#include "cli/exporting.h"
#include "cli/prompt.h"
#include "cli/publishing.h"
#include "cli/round_keeping.h"
#include "page/html.h"

int lm_print_reply(const struct lm_call *call, const struct lm_reply *reply, struct lm_error *err)
{
	struct lm_buf text = { 0 };
	lm_reply_print(reply, lm_console_width(call), &text);
	return lm_console_print(&text, err);
}

int lm_print_document(const struct lm_call *call, json_t *document, lm_render_fn *render,
		      struct lm_error *err)
{
	struct lm_buf text = { .failed = !document };
	if (document && lm_call_has(call, "json"))
		lm_json_dump(document, &text);
	else if (document)
		render(document,
		       &(struct lm_page){ .out = &text, .width = lm_console_width(call) });
	int rc = lm_console_print(&text, err);
	json_decref(document);
	return rc;
}

struct page_file {
	struct lm_inputs inputs;
	const char *path;
	struct lm_output output;
};

static int open_page(void *context, const struct lm_settings *settings, struct lm_error *err)
{
	struct page_file *file = context;
	file->inputs.settings = settings;
	return lm_inputs_open_output(&file->inputs, file->path, err, &file->output);
}

int lm_run_view(const struct lm_call *call, const char *trace, const char *title, const char *page,
		struct lm_error *err)
{
	struct lm_call viewing = { &lm_command_view, .options.items = call->options.items,
				   .options.count = call->options.count };
	viewing.operands.items = &trace;
	viewing.operands.count = 1;
	struct page_file file = { { call, .also = trace }, page };
	const struct lm_engine_request request = { &viewing, .context = &file,
						   .on_settings = open_page };
	struct lm_reply *reply = NULL;
	int rc = lm_engine_run(&request, err, &reply);
	if (!rc)
		rc = lm_reply_write_page(reply, title, file.output.stream, err);
	lm_console_progress_end();
	if (!rc)
		rc = lm_output_commit(&file.output, err);
	lm_output_abandon(&file.output);
	lm_reply_destroy(reply);
	return rc;
}

/* Beside the trace and under its name. A pipe has neither. */
static void name_page(const char *trace, struct lm_buf *out)
{
	struct lm_span stem = lm_span_of(lm_path_is_file(trace) ? trace : "trace");
	const char *name = basename(stem.at), *dot = strrchr(name, '.');
	if (dot && (lm_span_ends(stem, ".gz") || lm_span_ends(stem, ".zst"))) {
		const char *inner = memrchr(name, '.', (size_t)(dot - name));
		dot = inner ? inner : dot;
	}
	if (dot && dot > name)
		stem = lm_span_between(stem.at, dot);
	lm_buf_printf(out, "%.*s.html", LM_SPAN_ARG(stem));
	if (lm_path_is_file(lm_buf_text(out)) && !lm_html_is_page(lm_buf_text(out))) {
		out->size = stem.size;
		lm_buf_puts(out, ".lagmap.html");
	}
}

static int view(const struct lm_call *call, struct lm_error *err)
{
	const char *trace = call->operands.items[0], *page = NULL;
	struct lm_buf named = { 0 };
	int rc = 0;
	if (lm_call_has(call, "output")) {
		rc = lm_exporting_path(call, err, &page);
	} else {
		name_page(trace, &named);
		page = lm_buf_text(&named);
	}
	if (named.failed)
		rc = lm_fail_memory(err);
	if (!rc)
		rc = lm_run_view(call, trace, NULL, page, err);
	if (!rc && strcmp(page, "-") != 0)
		lm_note("wrote %s; open it in a browser", page);
	lm_buf_deinit(&named);
	return rc;
}

static bool is_to_be_typed(const struct lm_call *call)
{
	return call->operands.count == 1 && !lm_call_has(call, "file") && isatty(STDIN_FILENO) &&
	       strcmp(call->operands.items[0], "-") != 0;
}

static int prompt(const struct lm_call *call, struct lm_error *err)
{
	int format = LM_RESULT_TABLE;
	struct lm_loaded *loaded = NULL;
	struct lm_sql *sql;
	int rc = lm_call_choice(call, "format", lm_result_formats, err, &format);
	if (!rc)
		rc = lm_loaded_open(&(struct lm_engine_request){ call }, err, &loaded);
	const struct lm_result_style style = { (enum lm_result_format)format,
					       lm_console_width(call), lm_console_stream };
	if (!rc && !(rc = lm_loaded_sql(loaded, 0, err, &sql)))
		rc = lm_prompt_run(sql, call, style, err);
	lm_loaded_close(loaded);
	return rc;
}

int lm_run_engine_command(const struct lm_call *call, struct lm_error *err)
{
	const struct lm_command *command = call->command;
	if (command == &lm_command_view)
		return view(call, err);
	if (command == &lm_command_query && is_to_be_typed(call))
		return prompt(call, err);

	/* A round's report is made from the trace that `why` has loaded. */
	bool is_why = command == &lm_command_why;
	const struct lm_engine_request request = { call,
						   .cache = is_why ? lm_cache_create(0) : NULL,
						   .write = lm_console_stream,
						   .width = lm_console_width(call) };
	struct lm_reply *reply;
	int rc = lm_engine_run(&request, err, &reply);
	if (rc) {
		lm_cache_destroy(request.cache);
		return rc;
	}
	rc = command == &lm_command_analyze   ? lm_publish(call, reply, "report", err)
	     : command == &lm_command_compare ? lm_publish(call, reply, "comparison", err)
					      : lm_print_reply(call, reply, err);
	if (!rc)
		rc = lm_call_has(call, "fail-on-regression")
			     ? lm_gate_status(lm_reply_document(reply), err)
			     : (int)lm_reply_status(reply);
	if (is_why || command == &lm_command_analyze)
		lm_keep_answered(&request, reply);
	lm_reply_destroy(reply);
	lm_cache_destroy(request.cache);
	return rc;
}
