/* cmd_query.c - lagmap query: SQL over a trace. */
#include <unistd.h>

#include "base/text.h"
#include "engine/reply.h"
#include "sql/lexer.h"

#define LARGEST_SCRIPT ((size_t)64 << 20)

struct script {
	const char *name;
	struct lm_buf text;
};

typedef LM_VEC(struct script) script_vec;

static int add_file(script_vec *scripts, const char *path, const char *trace, struct lm_error *err)
{
	bool is_piped = !strcmp(path, "-");
	if (is_piped && !strcmp(trace, "-"))
		return lm_fail(err, LM_EUSAGE,
			       "the trace is on standard input, so give the SQL as an argument or "
			       "with -f FILE");
	struct script *script = lm_vec_push(scripts);
	if (!script)
		return lm_fail_memory(err);
	script->name = is_piped ? "standard input" : path;
	return lm_file_read_text(is_piped ? "/dev/stdin" : path, LARGEST_SCRIPT, err,
				 &script->text);
}

static int add_argument(script_vec *scripts, const char *text, struct lm_error *err)
{
	if (lm_span_ends(lm_span_of(text), ".sql") && !lm_host_admit(text, err) &&
	    !access(text, R_OK))
		return lm_fail(err, LM_EUSAGE, "'%s' is a file, not SQL; give it with -f", text);
	struct script *script = lm_vec_push(scripts);
	if (!script)
		return lm_fail_memory(err);
	script->name = "query";
	lm_buf_puts(&script->text, text);
	return script->text.failed ? lm_fail_memory(err) : 0;
}

static int gather_scripts(const struct lm_call *call, script_vec *scripts, struct lm_error *err)
{
	const char *trace = call->operands.items[0], *path;
	int rc = 0;
	for (size_t cursor = 0; !rc && (path = lm_call_next(call, "file", &cursor));)
		rc = add_file(scripts, path, trace, err);
	if (!rc && call->operands.count > 1)
		rc = add_argument(scripts, call->operands.items[1], err);
	/* Only a command line implies a standard input. */
	if (!rc && !scripts->count)
		rc = call->argv ? add_file(scripts, "-", trace, err)
				: lm_fail(err, LM_EUSAGE, "query needs sql or file");
	if (rc)
		return rc;

	const struct script *last = lm_vec_last(scripts);
	struct lm_span text = lm_buf_span(&last->text);
	if (!lm_lex_has_statement(&text))
		return lm_fail(err, LM_EUSAGE,
			       "%s: no SQL; give it as an argument, with -f FILE or through a pipe",
			       last->name);
	return 0;
}

static int run_scripts(struct lm_reply *reply, const script_vec *scripts,
		       enum lm_result_format format, struct lm_error *err)
{
	const struct lm_engine_request *request = &reply->request;
	const struct lm_result_style style = { format, request->width, request->write,
					       &reply->text };
	const struct script *last = lm_vec_last(scripts);
	struct lm_sql *sql;
	int rc = lm_loaded_sql(reply->loaded, request->query_seconds, err, &sql);
	for (const struct script *script = scripts->items; !rc && script < last; script++)
		rc = lm_sql_run(sql, script->name, lm_buf_span(&script->text), NULL, NULL, err);
	if (rc)
		return rc;
	return request->on_row
		       ? lm_sql_run(sql, last->name, lm_buf_span(&last->text), request->on_row,
				    request->context, err)
		       : lm_sql_print(sql, last->name, lm_buf_span(&last->text), &style, err);
}

static int answer(struct lm_reply *reply, struct lm_error *err)
{
	int format = LM_RESULT_TABLE;
	script_vec scripts = { 0 };
	int rc = lm_call_choice(reply->call, "format", lm_result_formats, err, &format);
	if (!rc)
		rc = gather_scripts(reply->call, &scripts, err);
	if (!rc)
		rc = lm_reply_load(reply, NULL, NULL, err);
	if (!rc)
		rc = run_scripts(reply, &scripts, (enum lm_result_format)format, err);
	lm_vec_for_each(struct script, script, &scripts)
		lm_buf_deinit(&script->text);
	lm_vec_deinit(&scripts);
	return rc;
}

static const struct lm_option options[] = {
	{ "file", 'f', "FILE", "run this SQL file first; may be repeated", LM_REPEATED },
	{ "format", 0, "table|csv|json|perfetto",
	  "how to print the rows; default table, and json for an MCP client" },
	{ "wide", 0, NULL, "do not cut cells to fit the terminal", LM_CLI_ONLY },
	{ 0 },
};

const struct lm_command lm_command_query = {
	.name = "query",
	.operands = "TRACE [SQL]",
	.fewest = 1,
	.most = 2,
	.summary = "run SQL over a trace, with Perfetto's tables and dialect",
	.description =
		"Runs the statements of each file and then those of the SQL argument, and gives\n"
		"the rows of the last. The main tables are slice, thread, process, sched,\n"
		"thread_state and counter; explain gives their columns. Times are in nanoseconds.\n"
		"\n"
		"With neither, the SQL is read from standard input: at a terminal that is a\n"
		"prompt with history.\n"
		"\n"
		"--format perfetto prints the CSV of trace_processor_shell, for every statement.\n"
		"So does lagmap-trace-processor, which takes that shell's -q FILE and -Q SQL.",
	.examples = "lagmap query app.pftrace 'SELECT name, dur FROM slice ORDER BY dur DESC "
		    "LIMIT 5'\n"
		    "lagmap query app.pftrace -f startup.sql --format csv\n"
		    "lagmap query app.pftrace",
	.options = { options, lm_reading_options },
	.answer = answer,
};
