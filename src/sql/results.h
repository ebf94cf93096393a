/* results.h - the rows of a query as text, handed over in parts so that any number of them fit. */
#ifndef LM_SQL_RESULTS_H
#define LM_SQL_RESULTS_H

#include "sql/sql.h"

enum lm_result_format {
	LM_RESULT_TABLE,
	LM_RESULT_CSV,
	LM_RESULT_JSON,
	LM_RESULT_PERFETTO, /* the CSV of trace_processor_shell, of every statement with columns */
};

/* In the order of the enum, ended by NULL. */
extern const char *const lm_result_formats[];

struct lm_result_style {
	enum lm_result_format format;
	size_t width; /* to fit a table to; 0 cuts nothing */
	/* Must fail for a buffer that has. A short result comes in one part, or not at all if the
	 * query fails. `is_raw` is for CSV, which has no way to escape a control character. */
	int (*write)(const struct lm_buf *part, bool is_raw, struct lm_error *err);
	struct lm_buf *whole; /* gathers the parts, if `write` is NULL */
};

/* Runs a script and writes the rows of its last statement. */
int lm_sql_print(struct lm_sql *sql, const char *name, struct lm_span script,
		 const struct lm_result_style *style, struct lm_error *err);

/* Writes the rows of a plain SQLite statement. */
int lm_statement_print(sqlite3_stmt *rows, const struct lm_result_style *style,
		       struct lm_error *err);

#endif
