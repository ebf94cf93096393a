/* store.h - the SQLite file that holds a fleet's long rows; docs/fleet.md describes its tables.
 *
 * Whatever grows with the number of traces lives here and not in memory, their list included.
 * Failure is sticky: once a statement has failed, later ones do nothing and give no rows, so a
 * caller checks `rc` once, at the end.
 */
#ifndef LM_FLEET_STORE_H
#define LM_FLEET_STORE_H

#include <sqlite3.h>

#include "base/file.h"
#include "base/vec.h"

#define LM_STORE_VERSION 1

struct lm_store_statement {
	const char *sql;
	sqlite3_stmt *prepared;
};

struct lm_store {
	const char *path;
	sqlite3 *db;
	int fd; /* for its permissions; closing it early would drop SQLite's lock */
	LM_VEC(struct lm_store_statement) statements;
	struct lm_output_terms terms; /* of all that it was made from */
	int rc;
	struct lm_error *err;
};

/* Opens or makes the file, waits until no other run has it, and begins a transaction. A NULL path
 * is a store that is gone when closed. Call close whatever the result. */
int lm_store_open(struct lm_store *store, const char *path, bool is_typed, struct lm_error *err);

/* Drops what was not saved. Accepts a zeroed struct. */
void lm_store_close(struct lm_store *store);

/* Fails unless the database of that name is a fleet's, in a version that can be read. */
int lm_store_check(struct lm_store *store, const char *database, const char *path);

/* Commits, runs `between` unless it is NULL, and begins the next transaction. */
int lm_store_save(struct lm_store *store, const char *between);

/* Makes these the settings of the traces that are listed from now on, and lists none. */
void lm_store_choose(struct lm_store *store, const char *settings);

/* One statement, whose text must stay unchanged while the store is open. `types` has a letter for
 * each parameter: `t` for a string or NULL, `i` for an int64_t. NULL after a failure. */
sqlite3_stmt *lm_store_ask(struct lm_store *store, const char *sql, const char *types, ...);

/* Whether there is another row. Accepts NULL. */
bool lm_store_next(struct lm_store *store, sqlite3_stmt *rows);

/* The first value of a statement from lm_store_ask, or 0. This also runs one without rows. */
int64_t lm_store_finish(struct lm_store *store, sqlite3_stmt *rows);

#define lm_store_do(store, ...) lm_store_finish(store, lm_store_ask(store, __VA_ARGS__))

/* Any number of statements, with no parameters. NULL is text that there was no memory for. */
void lm_store_script(struct lm_store *store, const char *sql);

/* Fails the store for lack of memory unless `has_room`, which it returns. */
bool lm_store_has_room(struct lm_store *store, bool has_room);

static inline const char *lm_store_text(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, column);
}

#endif
