#include "mcp/tools.h"

#include <pthread.h>

#include "base/path.h"
#include "engine/arguments.h"
#include "mcp/fitting.h"
#include "render/document.h"

#define DEFAULT_BYTES 16000
#define FEWEST_BYTES 2000
#define MOST_BYTES 1000000
#define ENVELOPE_BYTES 320 /* what the protocol puts around an answer */
#define MOST_MESSAGES 1000

static const struct lm_command *const tools[] = {
	&lm_command_why,   &lm_command_analyze, &lm_command_probe,
	&lm_command_names, &lm_command_query,	&lm_command_compare,
	&lm_command_anr,   &lm_command_domains, &lm_command_explain,
};

/* The one argument that the commands lack. */
static const struct lm_option size_option = { "max-bytes", 0, "N",
					      "the size of the answer; default 16000" };

struct tool_run {
	const struct lm_toolbox *toolbox;
	struct lm_tool_host *host;
	pthread_mutex_t lock;
	json_t *messages;
	atomic_bool has_refused;
	int64_t bytes;
	struct lm_buf text;
	bool is_stopped; /* a query was, with rows still to come */
};

const struct lm_command *lm_tool_find(const char *name)
{
	for (size_t i = 0; i < LM_COUNT(tools); i++)
		if (!strcmp(tools[i]->name, name))
			return tools[i];
	return NULL;
}

/* What holds only for the command line comes after a description's first paragraph. */
static json_t *describe_tool(const struct lm_command *tool)
{
	const char *end = strstr(tool->description, "\n\n");
	struct lm_buf text = { 0 };
	lm_buf_append(&text, lm_span_trim(end ? lm_span_between(tool->description, end)
					      : lm_span_of(tool->description)));
	for (size_t i = 0; i < text.size; i++)
		if (text.data[i] == '\n')
			text.data[i] = ' ';
	json_t *schema = lm_command_schema(tool);
	bool has_size = !json_object_set_new(
		json_object_get(schema, "properties"), size_option.name,
		json_pack("{ss si si ss}", "type", "integer", "minimum", FEWEST_BYTES, "maximum",
			  MOST_BYTES, "description", size_option.help));
	json_t *described =
		json_pack("{ss ss so sO s{sb sb sb}}", "name", tool->name, "title", tool->summary,
			  "description", lm_json_buf(&text), "inputSchema",
			  has_size ? schema : NULL, "annotations", "readOnlyHint", true,
			  "idempotentHint", true, "openWorldHint", false);
	json_decref(schema);
	lm_buf_deinit(&text);
	return described;
}

json_t *lm_tools_describe(void)
{
	json_t *list = json_array();
	for (size_t i = 0; i < LM_COUNT(tools); i++)
		lm_json_push(&list, describe_tool(tools[i]));
	return list;
}

static void hear(void *context, enum lm_message_kind kind, const char *text)
{
	struct tool_run *run = context;
	pthread_mutex_lock(&run->lock);
	if (json_array_size(run->messages) < MOST_MESSAGES)
		lm_json_push(&run->messages, json_pack("{so}", kind == LM_NOTE ? "note" : "warning",
						       lm_json_text(text)));
	pthread_mutex_unlock(&run->lock);
}

static void pass_progress(void *context, const char *task, double share)
{
	const struct lm_tool_host *host = ((struct tool_run *)context)->host;
	if (host->progress)
		host->progress(host->context, task, share);
}

static bool may_read(void *context, const char *path)
{
	struct tool_run *run = context;
	bool may = lm_roots_admit(&run->toolbox->roots, path);
	run->has_refused |= !may;
	return may;
}

/* Rows past the first part that cannot be sent are not computed. */
static int gather_rows(const struct lm_buf *part, bool is_raw, struct lm_error *err)
{
	(void)is_raw;
	struct tool_run *run = lm_host_current()->context;
	if ((run->is_stopped = run->text.size > (size_t)run->bytes && part->size > strlen("\n]\n")))
		return lm_fail(err, LM_EOUTPUT, "the answer is full");
	lm_buf_append(&run->text, lm_buf_span(part));
	return part->failed || run->text.failed ? lm_fail_memory(err) : 0;
}

static int take_arguments(struct tool_run *run, struct lm_call *call, const struct lm_command *tool,
			  json_t *arguments, struct lm_arena *arena, struct lm_error *err)
{
	struct lm_command sized = *tool;
	const struct lm_option sizes[] = { size_option, { 0 } };
	sized.options[LM_OPTION_GROUPS - 1] = sizes;
	int rc = lm_call_init_json(call, &sized, arguments, arena, err);
	if (!rc)
		rc = lm_call_integer(call, size_option.name, FEWEST_BYTES, MOST_BYTES, err,
				     &run->bytes);
	call->command = tool;
	size_t kept = 0;
	lm_vec_for_each(const struct lm_given_option, given, &call->options) {
		/* The engine passes over some files that it may not read, as it would over a
		 * folder of the checkout; one that was asked for by name is an error. */
		const char *kind = given->value ? given->option->value : "";
		if (!rc && (!strcmp(kind, "FILE") || !strcmp(kind, "DIR") || !strcmp(kind, "PATH")))
			rc = lm_host_admit(given->value, err);
		if (given->option != sizes)
			call->options.items[kept++] = *given;
	}
	call->options.count = kept;
	if (!rc && tool == &lm_command_query && !lm_call_has(call, "format"))
		rc = lm_call_add(call, "format", "json", err);
	/* Only a checkout that is named is searched for every section, and a server has one. */
	if (!rc && lm_command_find_option(tool, "root") && !lm_call_has(call, "root")) {
		const char *config = lm_call_value(call, "config");
		const char *root = config ? lm_path_directory(config, arena) : ".";
		rc = root ? lm_call_add(call, "root", root, err) : lm_fail_memory(err);
	}
	return rc;
}

/* JSON rows come one a line, between lines with the brackets. One that jansson refuses, as it does
 * an infinite number, stays text. */
static json_t *split_lines(struct lm_span text, bool are_rows)
{
	json_t *lines = json_array();
	while (text.size) {
		struct lm_span line = lm_span_split(&text, '\n');
		line.size -= lm_span_ends(line, are_rows ? "," : "\r");
		if (are_rows && !lm_span_starts(line, "{"))
			continue;
		json_t *row =
			are_rows ? json_loadb(line.at, line.size, JSON_ALLOW_NUL, NULL) : NULL;
		lm_json_push(&lines,
			     row ? row : json_stringn_nocheck(line.size ? line.at : "", line.size));
	}
	return lines;
}

static int fill_answer(struct tool_run *run, const struct lm_call *call, json_t **answer,
		       struct lm_error *err)
{
	const struct lm_engine_request request = { call, .cache = run->toolbox->cache,
						   .write = gather_rows,
						   .query_seconds = run->toolbox->query_seconds };
	struct lm_reply *reply = NULL;
	int rc = lm_engine_run(&request, err, &reply);
	if (rc && !(rc == LM_EOUTPUT && run->is_stopped))
		return rc;
	if (run->is_stopped)
		lm_note("the query was stopped with rows still to come, beyond those that `cut` "
			"counts");
	if (reply && lm_call_has(call, "json")) {
		json_t *document = lm_reply_document(reply);
		if (json_is_array(document))
			lm_json_set(answer, "items", json_incref(document));
		else
			run->text.failed |= json_object_update(*answer, document) != 0;
	} else {
		bool are_rows = lm_span_is(lm_span_of(lm_call_value(call, "format")), "json");
		if (reply)
			lm_reply_print(reply, 0, &run->text);
		lm_json_set(answer, are_rows ? "rows" : "lines",
			    split_lines(lm_buf_span(&run->text), are_rows));
	}
	lm_reply_destroy(reply);
	return run->text.failed ? lm_fail_memory(err) : 0;
}

static void note_roots(const struct lm_roots *roots)
{
	lm_vec_for_each(const char *const, folder, &roots->folders)
		lm_note("a root: %s", *folder);
	lm_note("what is outside the roots, or is no regular file, is not read; 'lagmap mcp --root "
		"DIR' starts a server with other roots");
}

static void advise(const struct lm_call *call, struct lm_buf *out)
{
	if (call->command == &lm_command_query)
		lm_buf_puts(out, "Aggregate, pick columns, or page with LIMIT and OFFSET. ");
	else if (lm_call_has(call, "json"))
		lm_buf_puts(out, "Leave out json, for the shorter text. ");
	lm_buf_printf(out, "Raise %s, up to %d.", size_option.name, MOST_BYTES);
	static const char *const narrowing[] = {
		"top", "slice", "thread", "grep", "start", "test"
	};
	const char *before = " Or narrow the question with ";
	for (size_t i = 0; i < LM_COUNT(narrowing); i++)
		if (lm_command_find_option(call->command, narrowing[i])) {
			lm_buf_printf(out, "%s%s", before, narrowing[i]);
			before = ", ";
		}
}

bool lm_tool_run(const struct lm_toolbox *toolbox, const struct lm_command *tool, json_t *arguments,
		 struct lm_tool_host *host, struct lm_buf *out)
{
	struct tool_run run = { toolbox, host, PTHREAD_MUTEX_INITIALIZER, json_array(),
				.bytes = DEFAULT_BYTES };
	host->engine.context = &run;
	host->engine.message = hear;
	host->engine.progress = pass_progress;
	host->engine.may_read = may_read;
	const struct lm_host *earlier = lm_host_enter(&host->engine);

	json_t *answer = json_pack("{sO}", "messages", run.messages);
	struct lm_arena arena = { 0 };
	struct lm_buf advice = { 0 };
	struct lm_call call;
	struct lm_error err;
	int rc = take_arguments(&run, &call, tool, arguments, &arena, &err);
	if (rc || (rc = fill_answer(&run, &call, &answer, &err))) {
		lm_json_set(&answer, "error", lm_json_text(err.message));
		if (run.has_refused)
			note_roots(&toolbox->roots);
	}
	if (!json_array_size(run.messages))
		json_object_del(answer, "messages");
	advise(&call, &advice);
	out->failed |= !answer || !run.messages || advice.failed;
	if (!out->failed)
		lm_json_fit(answer, (size_t)run.bytes - ENVELOPE_BYTES, lm_buf_text(&advice), out);

	lm_host_enter(earlier);
	json_decref(answer);
	json_decref(run.messages);
	lm_buf_deinit(&advice);
	lm_buf_deinit(&run.text);
	lm_call_deinit(&call);
	lm_arena_deinit(&arena);
	return !rc;
}
