/* connection.h - the inside of a connection, shared by the files of this folder.
 *
 * Each of our tables is an SQLite module of its own name, which SQLite connects when a statement
 * first mentions it. So a table costs nothing until then, and can be computed at that moment, in
 * time for the planner to know its size. SQLite's schema does not list such tables; the catalog
 * here does.
 */
#ifndef LM_SQL_CONNECTION_H
#define LM_SQL_CONNECTION_H

#include "model/arg_keys.h"
#include "sql/dialect.h"
#include "sql/edits.h"
#include "sql/filter.h"
#include "sql/sql.h"

/* Tables and table functions share their names with SQLite's tables and views. */
enum lm_entry_kind {
	LM_ENTRY_TABLE,
	LM_ENTRY_FUNCTION,
	LM_ENTRY_MODULE,
};

struct lm_entry {
	const char *name;
	enum lm_entry_kind kind;
	bool is_fixed; /* part of every connection */
	bool yields;   /* to a script that makes a table of the same name */
	bool is_users_span_join;
	bool was_stopped; /* a module's statements were, after `done` bytes of them */
	size_t done;
	struct lm_sql_table *table;	       /* where it is one; SQLite frees it */
	const struct lm_statement *definition; /* where a statement made it */
};

#define LM_MET_SETS 8192

struct lm_decoded_set {
	uint32_t id;
	bool is_decoded;
	struct lm_arg_list args;
};

struct lm_loan {
	struct lm_sql_table *table; /* SQLite frees it */
	sqlite3_stmt *borrower;	    /* may be finalized; NULL until it is prepared */
};

struct lm_sql {
	sqlite3 *db;
	struct lm_trace *trace;
	struct lm_dialect dialect;
	LM_VEC(struct lm_entry) catalog;
	LM_VEC(struct lm_routine *) routines;
	LM_VEC(struct lm_loan) loans;
	LM_VEC(struct lm_table *) computed; /* the structs are in the dialect's arena */
	struct lm_match_memory *matches;
	struct lm_interner *interner; /* made on first use */
	struct lm_stop stop;
	uint64_t hints;	    /* that hints.c has written */
	unsigned groupings; /* tables that group_by.c has made */

	/* EXTRACT_ARG's. The array has LM_MET_SETS places, by id, and is made on first use. */
	struct lm_decoded_set last_set, *met_sets;
	struct lm_arg_keys arg_keys;
	bool has_read_input; /* since it was last checked to be unchanged */

	/* What a callback from SQLite failed with, until the statement that led to it reports it.
	 */
	struct lm_error failure;
	unsigned depth; /* of statements that run on behalf of others */

	/* To tell when the inputs of a span join may have changed. */
	int64_t seen_changes;
	bool has_dropped;
};

/* A table that was added. A function has no `rows`, and a table that came full no `computed`. */
struct lm_added_table {
	struct lm_sql *sql;
	const struct lm_table *rows;
	const struct lm_computed_table *computed;
	void *context;
	size_t place;
};

/* table_function.c */
int lm_computed_fill(const struct lm_added_table *added, const int64_t *arguments,
		     struct lm_table *rows, struct lm_error *err);
int lm_sql_add_table_function(struct lm_added_table *offer, struct lm_error *err);

/* A relation that SQL can read. */
struct lm_sql_table {
	struct lm_sql *sql;
	int (*build)(struct lm_sql_table *table, struct lm_error *err); /* fills `relation` */
	const void *definition;						/* for `build` */
	/* Set for a table function of one row's id: appends the rows that it gives, ascending. */
	bool (*select)(struct lm_relation *relation, uint32_t row, lm_row_vec *out);
	struct lm_relation relation;
	bool is_built;
};

/* catalog.c */

struct lm_entry *lm_catalog_find(struct lm_sql *sql, enum lm_entry_kind kind, const char *name);

/* The table of ours that a token names, or NULL. */
struct lm_entry *lm_catalog_find_token(struct lm_sql *sql, const struct lm_token *token);

/* Whether SQLite may have a table or view of this name, which would hide ours. */
bool lm_catalog_may_be_sqlites(struct lm_sql *sql, const char *name);

/* The rows that a table's name stands for outside any WITH clause, if they are ours and built. */
struct lm_relation *lm_catalog_relation(struct lm_sql *sql, const char *name);

/* The name must last as long as the connection. */
int lm_catalog_add(struct lm_sql *sql, struct lm_entry entry, struct lm_error *err);
void lm_catalog_remove(struct lm_sql *sql, struct lm_entry *entry);

/* Adds or replaces a table made by `module`, which gets `context` and must have no xCreate. The
 * context is destroyed even on failure. */
int lm_catalog_add_module(struct lm_sql *sql, struct lm_entry entry, const sqlite3_module *module,
			  void *context, void (*destroy)(void *), struct lm_error *err);

/* Appends advice on a name that SQLite does not know, if there is any. */
void lm_catalog_suggest(struct lm_sql *sql, enum lm_entry_kind kind, const char *name,
			struct lm_buf *out);

/* The same for a column, as `name` or `table.name`, from the tables that the statement reads. */
void lm_catalog_suggest_column(struct lm_sql *sql, struct lm_tokens tokens, const char *name,
			       struct lm_buf *out);

/* hints.c and group_by.c. The second is for a statement that was just prepared as written: it may
 * lend tables, which hold the rows of this moment. */
void lm_sql_edit_hints(struct lm_sql *sql, struct lm_edits *edits, bool is_kept);
void lm_sql_edit_groups(struct lm_sql *sql, struct lm_edits *edits);

/* sums.c: if the `table.name` at a position is surely the sum of two other columns of that table,
 * appends the name of each. */
bool lm_sql_trace_sum(struct lm_sql *sql, struct lm_tokens tokens, size_t at, bool may_read_views,
		      struct lm_buf out[2]);

/* prepare.c */

int lm_sql_prepare(struct lm_sql *sql, struct lm_tokens tokens, struct lm_error *err,
		   sqlite3_stmt **ret);

/* Prepares SQL that we wrote on behalf of the token `at`, where errors are shown. The format is
 * sqlite3_mprintf()'s. */
int lm_sql_prepare_for(struct lm_sql *sql, const struct lm_token *at, struct lm_error *err,
		       sqlite3_stmt **ret, const char *format, ...);

/* Swaps a statement for one that gives the same rows without reading them all, if there is one. */
void lm_sql_take_shortcut(struct lm_sql *sql, struct lm_tokens tokens, sqlite3_stmt **statement);

/* Like lm_query_step(). `tokens` are the statement's, or at least its first. */
int lm_sql_step(struct lm_sql *sql, sqlite3_stmt *statement, struct lm_tokens tokens,
		struct lm_error *err);

/* Steps to the end and finalizes. */
int lm_sql_finish(struct lm_sql *sql, sqlite3_stmt *statement, struct lm_tokens tokens,
		  struct lm_error *err);

/* Counts one more level of `depth`, or fails at the limit. The caller takes it off again. */
int lm_sql_descend(struct lm_sql *sql, const struct lm_token *at, struct lm_error *err);

/* Text is interned. Sets *failed when out of memory. */
struct lm_cell lm_sql_cell(struct lm_sql *sql, sqlite3_value *value, bool *failed);

/* Adds a stored column for each of the statement's, runs it, and puts its rows there. */
int lm_sql_store(struct lm_sql *sql, sqlite3_stmt *statement, struct lm_tokens tokens,
		 struct lm_error *err, struct lm_relation *relation);

/* The position of a result column, whatever its case, or -1. */
int lm_sql_result_column(sqlite3_stmt *statement, const char *name);

/* scan.c */

/* Adds or replaces a table. Takes the relation in `table`, even on failure. */
int lm_sql_table_add(struct lm_sql *sql, struct lm_entry entry, struct lm_sql_table table,
		     struct lm_error *err);

/* Offers rows, outside the catalog, to a statement that is about to be prepared. Takes them. */
bool lm_sql_table_lend(struct lm_sql *sql, const char *name, struct lm_relation relation);

/* Runs `build` unless that was done. */
int lm_sql_table_build(struct lm_sql_table *table, struct lm_error *err);

/* statements.c: carries out any statement, and drops its rows. Tables of built-in text are computed
 * on first use, the user's at once. */
int lm_sql_execute(struct lm_sql *sql, const struct lm_statement *statement, bool is_built_in,
		   struct lm_error *err);

/* Whether a prepared body is a SELECT with the columns that the statement declares, if any. */
int lm_sql_check_columns(struct lm_sql *sql, const struct lm_statement *statement,
			 sqlite3_stmt *body, struct lm_error *err);

/* Makes users' span joins compute their rows anew if their inputs may have changed. */
int lm_sql_refresh_spans(struct lm_sql *sql, struct lm_error *err);

/* routines.c: functions written in SQL. The statement must last as long as the connection. */

int lm_routine_add(struct lm_sql *sql, const struct lm_statement *statement, bool is_built_in,
		   struct lm_error *err);

/* Finalizes the statements that they keep between calls, which may refer to dropped tables. */
void lm_routines_forget(struct lm_sql *sql);

/* spans.c */

/* Whether the inputs have the columns that the operation needs. */
int lm_spans_check(struct lm_sql *sql, const struct lm_statement *statement, struct lm_error *err);

/* A `build` whose definition is the statement. */
int lm_spans_build(struct lm_sql_table *table, struct lm_error *err);

/* modules.c */

/* Errors in the name are shown at `at`, which may be NULL. */
int lm_modules_include(struct lm_sql *sql, const char *pattern, const struct lm_token *at,
		       struct lm_error *err);

/* Appends which module defines a name, or which part of Perfetto that is left out it belongs to.
 * False if neither is known. */
bool lm_modules_advise(const char *name, struct lm_buf *out);

/* query.c: carries out the definitions of a built-in text from byte *done on, which it moves past
 * each that succeeds. */
int lm_sql_run_built_in(struct lm_sql *sql, const char *name, struct lm_span text, size_t *done,
			struct lm_error *err);

/* Runs a script, and has `on_query` step each statement that has columns. */
int lm_sql_run_each(struct lm_sql *sql, const char *name, struct lm_span script,
		    int (*on_query)(void *context, struct lm_query *query, struct lm_error *err),
		    void *context, struct lm_error *err);

/* What every connection has: tables.c, args.c, functions.c and hints.c. */
int lm_sql_add_hints(struct lm_sql *sql, struct lm_error *err);
int lm_sql_add_trace_tables(struct lm_sql *sql, struct lm_error *err);
int lm_sql_add_args(struct lm_sql *sql, struct lm_error *err);
int lm_sql_add_functions(struct lm_sql *sql, struct lm_error *err);
int lm_sql_add_clocks(struct lm_sql *sql, struct lm_error *err);

typedef void lm_sql_function_fn(sqlite3_context *context, int count, sqlite3_value **arguments);

/* A deterministic function, whose user data is the connection. */
int lm_sql_add_function(struct lm_sql *sql, const char *name, int argument_count,
			lm_sql_function_fn *call, struct lm_error *err);

#endif
