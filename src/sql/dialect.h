/* dialect.h - PerfettoSQL as text: where it came from, its macros, and its statements.
 *
 * Nothing here runs SQL. Texts are kept for as long as the dialect, so that an error in a macro or
 * function can show its line long after the script that defined it has ended.
 */
#ifndef LM_SQL_DIALECT_H
#define LM_SQL_DIALECT_H

#include "base/arena.h"
#include "sql/lexer.h"

/* How deeply macros, functions and tables that are computed from others may nest. */
#define LM_SQL_MOST_NESTING 100

struct lm_sql_text {
	const char *name;
	struct lm_span bytes;
	bool is_built_in;
};

enum lm_sql_type {
	LM_SQL_INTEGER,
	LM_SQL_REAL,
	LM_SQL_TEXT,
	LM_SQL_OTHER,
};

/* A name as a statement gives it. */
struct lm_sql_name {
	const char *text; /* without quotes; NULL where the statement has none */
	const struct lm_token *token;
	enum lm_sql_type type; /* where one is declared */
};

struct lm_sql_names {
	struct lm_sql_name *at;
	size_t count;
};

struct lm_macro {
	const char *name;
	struct lm_sql_names parameters;
	struct lm_tokens body;
};

/* A zeroed struct is ready for use. */
struct lm_dialect {
	struct lm_arena arena;
	LM_VEC(struct lm_sql_text) texts;
	LM_VEC(struct lm_macro) macros;
};

enum lm_statement_kind {
	LM_STATEMENT_SQLITE,	    /* all of it is SQLite's */
	LM_STATEMENT_SQLITE_CREATE, /* the same, making a table or view `name` */
	LM_STATEMENT_DROP,	    /* of the table or view `name`, which may be SQLite's */
	LM_STATEMENT_INCLUDE,
	LM_STATEMENT_TABLE,
	LM_STATEMENT_VIEW,
	LM_STATEMENT_FUNCTION,
	LM_STATEMENT_TABLE_FUNCTION,
	LM_STATEMENT_MACRO,
	LM_STATEMENT_INDEX, /* of `columns`, on the first input; without columns, its DROP */
	LM_STATEMENT_SPANS,
};

enum lm_span_operation {
	LM_SPAN_JOIN,
	LM_SPAN_LEFT_JOIN,
	LM_SPAN_OUTER_JOIN,
	LM_SPAN_FLATTEN, /* of one input; for the standard library */
};

struct lm_sql_input {
	struct lm_sql_name table, partition;
};

/* Unless it is SQLite's or a DROP, all that a statement points to lasts as long as the dialect. */
struct lm_statement {
	enum lm_statement_kind kind;
	struct lm_tokens tokens, body;
	struct lm_sql_name name;
	struct lm_sql_names parameters, columns;
	bool may_replace;    /* OR REPLACE */
	bool is_conditional; /* IF NOT EXISTS */
	enum lm_span_operation operation;
	struct lm_sql_input inputs[2];
};

void lm_dialect_deinit(struct lm_dialect *dialect);

/* Remembers a text, copying it unless it is built in, and gives the bytes to read. */
int lm_dialect_add_text(struct lm_dialect *dialect, struct lm_sql_text text, struct lm_error *err,
			struct lm_span *ret);

/* Reads the statement that *rest, a part of such a text, begins with, and expands its macros. The
 * statement may point into *tokens, which is overwritten. */
int lm_dialect_read(struct lm_dialect *dialect, struct lm_span *rest, lm_token_vec *tokens,
		    struct lm_error *err, struct lm_statement *ret);

/* Carries out a CREATE PERFETTO MACRO. */
int lm_dialect_define_macro(struct lm_dialect *dialect, const struct lm_statement *statement,
			    struct lm_error *err);

/* Replaces every name!(...) in *tokens. */
int lm_dialect_expand_macros(const struct lm_dialect *dialect, lm_token_vec *tokens,
			     struct lm_error *err);

void lm_dialect_set_error(const struct lm_dialect *dialect, const struct lm_token *at,
			  struct lm_error *err, const char *format, ...) LM_PRINTF(4);

/* Like lm_fail with LM_EUSAGE, adding the token's place and its line with a caret. */
#define lm_dialect_fail(dialect, at, err, ...) \
	(lm_dialect_set_error(dialect, at, err, __VA_ARGS__), LM_EUSAGE)

/* Adds a line to an error: the phrase, then the token's place. */
void lm_dialect_add_context(const struct lm_dialect *dialect, const char *phrase, const char *at,
			    struct lm_error *err);

/* The position of a name in a list, whatever its case; the list's count if it is not there. */
size_t lm_sql_names_find(struct lm_sql_names names, struct lm_span name);

#endif
