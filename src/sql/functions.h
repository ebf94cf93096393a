/* functions.h - what the files that define SQL functions in C share. */
#ifndef LM_SQL_FUNCTIONS_H
#define LM_SQL_FUNCTIONS_H

#include "sql/connection.h"

struct lm_scalar_function {
	const char *name;
	int argument_count;
	lm_sql_function_fn *call;
};

/* Each is ended by one without a name. */
extern const struct lm_scalar_function lm_regexp_functions[], lm_text_functions[];

int lm_sql_add_aggregates(struct lm_sql *sql, struct lm_error *err);
int lm_sql_add_pprof(struct lm_sql *sql, struct lm_error *err);

/* Absent for NULL. */
static inline struct lm_span lm_sql_value_span(sqlite3_value *value)
{
	const char *text = (const char *)sqlite3_value_text(value);
	return (struct lm_span){ text, text ? (size_t)sqlite3_value_bytes(value) : 0 };
}

/* A message that ends in ": NAME" is shown where the statement has that name. */
void lm_sql_result_error(sqlite3_context *context, const char *format, ...) LM_PRINTF(2);

#endif
