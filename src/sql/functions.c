/* functions.c - the scalar functions that every connection has. */
#include "sql/functions.h"

#include <stdio.h>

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

void lm_sql_result_error(sqlite3_context *context, const char *format, ...)
{
	char message[512];
	va_list args;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	sqlite3_result_error(context, message, -1);
}

int lm_sql_add_functions(struct lm_sql *sql, struct lm_error *err)
{
	static const struct lm_scalar_function own[] = {
		{ "trace_start", 0, trace_start },
		{ "trace_end", 0, trace_end },
		{ "_contention", 2, contention },
		{ 0 },
	};
	const struct lm_scalar_function *const lists[] = { own, lm_text_functions,
							   lm_regexp_functions };
	int rc = lm_sql_add_operators(sql, err);
	if (!rc)
		rc = lm_sql_add_aggregates(sql, err);
	if (!rc)
		rc = lm_sql_add_pprof(sql, err);
	for (size_t i = 0; i < LM_COUNT(lists); i++)
		for (const struct lm_scalar_function *each = lists[i]; !rc && each->name; each++)
			rc = lm_sql_add_function(sql, each->name, each->argument_count, each->call,
						 err);
	return rc;
}
