/* sql.h - SQLite over the columns of a trace, speaking Perfetto's dialect.
 *
 * A connection is cheap: tables, indexes and the tables of modules are all set up on first use.
 * It belongs to one thread at a time; connections over different traces are independent.
 *
 * Faults in SQL are LM_EUSAGE. Their message begins "NAME:LINE:COLUMN: ", with the name that the
 * caller gave the text, and goes on to show the line with a caret under the place.
 */
#ifndef LM_SQL_H
#define LM_SQL_H

#include <sqlite3.h>

#include "model/trace.h"
#include "sql/stop.h"

struct lm_sql;

/* For a program that owns its process, before anything uses SQLite: stops SQLite from counting its
 * allocations, for each of which it takes a process-wide lock. Connections work without this. */
void lm_sql_tune_process(void);

/* The trace must outlive the connection. */
int lm_sql_create(struct lm_trace *trace, struct lm_error *err, struct lm_sql **ret);

/* Destroy its queries first. Accepts NULL. */
void lm_sql_destroy(struct lm_sql *sql);

/* For adding functions. */
sqlite3 *lm_sql_database(struct lm_sql *sql);

/* Before any script: from now on no statement can open or write a file, or change a setting that
 * reaches beyond its own answers. Tables, views and functions can still be made, in memory. There
 * is no way back. */
void lm_sql_confine(struct lm_sql *sql);

/* Replaces the limits. They hold for all work from now on, together. Beside them, any thread can
 * end the work by cancelling its host: see base/host.h. */
void lm_sql_limit(struct lm_sql *sql, struct lm_sql_limits limits);

/* Fails with the reason if the work is cancelled or past its limits. */
int lm_sql_check(struct lm_sql *sql, struct lm_error *err);

/* As INCLUDE PERFETTO MODULE: "android.binder", or "android.*". */
int lm_sql_include(struct lm_sql *sql, const char *module, struct lm_error *err);

/* Appends the names of the public tables and views, in order, one a line. */
void lm_sql_list_tables(struct lm_sql *sql, struct lm_buf *out);

/* Computes a table's rows. It may run queries on the connection. One that takes long calls
 * lm_sql_check() as it goes. */
typedef int lm_sql_fill_fn(void *context, struct lm_error *err);

/* Offers a table to SQL, indexed like the built-in ones. Unless it has a column `id`, the row's
 * position is offered as one. Its strings are the trace's.
 *
 * The columns must be declared (lm_table_init) by now. `fill` may be NULL; otherwise it runs once,
 * when a query first names the table. From then on the rows must not change, and they must stay
 * for as long as queries run. The name is copied; adding a name again replaces the table. */
int lm_sql_add_table(struct lm_sql *sql, const char *name, const struct lm_table *table,
		     lm_sql_fill_fn *fill, void *context, struct lm_error *err);

#define LM_MOST_PARAMETERS 4

/* A table whose rows depend on integer arguments. A call with a NULL among them has no rows. */
struct lm_table_function {
	const char *name, *parameters[LM_MOST_PARAMETERS];
	const struct lm_column *columns;
	size_t column_count;
	size_t size; /* of the struct that the columns describe */
	/* Adds the rows to such a struct, which is empty. */
	int (*fill)(void *context, const int64_t *arguments, void *rows, struct lm_error *err);
};

/* The description must outlive the connection. */
int lm_sql_add_table_function(struct lm_sql *sql, const struct lm_table_function *function,
			      void *context, struct lm_error *err);

/* A statement that is ready to give its rows. */
struct lm_query;

/* Runs every statement of a script but the last, which it returns. A script that is empty or ends
 * in a statement without rows gives a query with no columns. */
int lm_query_create(struct lm_sql *sql, const char *name, struct lm_span script,
		    struct lm_error *err, struct lm_query **ret);

/* The same for a text that must change nothing: one SELECT, after any number of INCLUDEs. */
int lm_query_create_read_only(struct lm_sql *sql, const char *name, struct lm_span text,
			      struct lm_error *err, struct lm_query **ret);

/* Accepts NULL. */
void lm_query_destroy(struct lm_query *query);

/* For sqlite3_bind_*() of :name parameters, sqlite3_column_*() and sqlite3_reset(). NULL for a
 * query with no columns, which sqlite3_column_count() accepts. */
sqlite3_stmt *lm_query_statement(const struct lm_query *query);

/* 1 with a row to read, 0 after the last, or a negative code. */
int lm_query_step(struct lm_query *query, struct lm_error *err);

/* A negative result stops the query and is passed on. */
typedef int lm_sql_row_fn(void *context, sqlite3_stmt *row, struct lm_error *err);

/* Runs a script, and gives the rows of its last statement to `on_row`, which may be NULL. */
int lm_sql_run(struct lm_sql *sql, const char *name, struct lm_span script, lm_sql_row_fn *on_row,
	       void *context, struct lm_error *err);

#endif
