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

#include "base/rows.h"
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

/* Offers a table to SQL, indexed like the built-in ones. Unless it has a column `id`, the row's
 * position is offered as one. Its strings are the trace's. The rows must not change, and must stay
 * for as long as queries run. The name is copied; adding a name again replaces the table. */
int lm_sql_add_table(struct lm_sql *sql, const char *name, const struct lm_table *table,
		     struct lm_error *err);

struct lm_table_job {
	void *context;
	size_t place; /* of the table, among those that were added together */
	const int64_t *arguments;
	void *rows; /* the table's struct, empty */
	struct lm_error *err;
};

#define LM_MOST_PARAMETERS 4

/* A table whose rows C computes and the connection keeps. Without parameters it is filled when a
 * query first names it, and is then like one of the above. With them it is a function of integers,
 * filled anew for each call; one with a NULL among them has no rows. */
struct lm_computed_table {
	const char *name;
	const struct lm_column *columns;
	size_t column_count, size; /* the second of the struct that the columns describe */
	/* Adds the rows; a full table or string pool is noticed afterwards. It may run queries on
	 * the connection, and calls lm_sql_check() if it takes long. */
	int (*fill)(const struct lm_table_job *job);
	const char *parameters[LM_MOST_PARAMETERS];
};

/* The description of a table that LM_ROWS declared, from `fill` on. */
#define LM_COMPUTED(name, tag, ...) \
	{ \
		name, tag##_columns, LM_COUNT(tag##_columns), sizeof(struct tag), __VA_ARGS__ \
	}

/* The descriptions must outlive the connection. */
int lm_sql_add_computed(struct lm_sql *sql, const struct lm_computed_table *tables, size_t count,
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
