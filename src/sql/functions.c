/* functions.c - the scalar functions that every connection has. */
#include "sql/operators.h"
#include "wire/contention.h"

static const struct lm_trace *trace_of(sqlite3_context *context)
{
	return ((struct lm_sql *)sqlite3_user_data(context))->trace;
}

static void trace_start(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count, (void)arguments;
	sqlite3_result_int64(context, trace_of(context)->start_ts);
}

static void trace_end(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count, (void)arguments;
	sqlite3_result_int64(context, trace_of(context)->end_ts);
}

static void str_split(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	const char *text = (const char *)sqlite3_value_text(arguments[0]);
	const char *separator = (const char *)sqlite3_value_text(arguments[1]);
	int64_t piece = sqlite3_value_int64(arguments[2]);
	if (!separator || !*separator) {
		sqlite3_result_error(context, "the separator is empty or NULL in: str_split", -1);
		return;
	}
	if (sqlite3_value_type(arguments[2]) != SQLITE_INTEGER || piece < 0) {
		sqlite3_result_error(context,
				     "the piece must be an integer from 0 up in: str_split", -1);
		return;
	}
	for (; text && piece; piece--) {
		text = strstr(text, separator);
		text = text ? text + strlen(separator) : NULL;
	}
	if (!text)
		return;
	const char *end = strstr(text, separator);
	sqlite3_result_text(context, text, end ? (int)(end - text) : -1, SQLITE_TRANSIENT);
}

/* Perfetto's, which gives a number, and not that of newer SQLite, which gives bytes. */
static void unhex(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct lm_span text = lm_span_of((const char *)sqlite3_value_text(arguments[0]));
	uint64_t value;
	if (text.at && lm_span_to_hex(lm_span_trim(text), &value))
		sqlite3_result_int64(context, (int64_t)value);
}

/* _contention(name, field): a field of struct lm_contention, or NULL if the name lacks it. */
static void contention(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct lm_contention wait =
		lm_contention_parse(lm_span_of((const char *)sqlite3_value_text(arguments[0])));
	struct lm_span field = lm_span_of((const char *)sqlite3_value_text(arguments[1]));
	const struct lm_call_site *site =
		lm_span_skip(&field, "blocked.") ? &wait.blocked : &wait.owner;
	lm_span_skip(&field, "owner.");
	struct lm_span text = lm_span_is(field, "owner_name") ? wait.owner_name
			      : lm_span_is(field, "method")   ? site->method
			      : lm_span_is(field, "symbol")   ? site->symbol
			      : lm_span_is(field, "position") ? site->position
							      : (struct lm_span){ 0 };
	if (text.at)
		sqlite3_result_text(context, text.at, (int)text.size, SQLITE_TRANSIENT);
	else if (lm_span_is(field, "owner_tid") && wait.owner_tid)
		sqlite3_result_int(context, wait.owner_tid);
	else if (lm_span_is(field, "waiters") && wait.is_wait && wait.waiters >= 0)
		sqlite3_result_int(context, wait.waiters);
}

int lm_sql_add_function(struct lm_sql *sql, const char *name, int argument_count,
			lm_sql_function_fn *call, struct lm_error *err)
{
	if (sqlite3_create_function(sql->db, name, argument_count,
				    SQLITE_UTF8 | SQLITE_DETERMINISTIC, sql, call, NULL, NULL))
		return lm_fail_memory(err);
	return 0;
}

int lm_sql_add_functions(struct lm_sql *sql, struct lm_error *err)
{
	static const struct {
		const char *name;
		int argument_count;
		lm_sql_function_fn *call;
	} functions[] = {
		{ "trace_start", 0, trace_start }, { "trace_end", 0, trace_end },
		{ "str_split", 3, str_split },	   { "unhex", 1, unhex },
		{ "_contention", 2, contention },
	};
	int rc = lm_sql_add_operators(sql, err);
	for (size_t i = 0; !rc && i < LM_COUNT(functions); i++)
		rc = lm_sql_add_function(sql, functions[i].name, functions[i].argument_count,
					 functions[i].call, err);
	return rc;
}
