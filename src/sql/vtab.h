/* vtab.h - what our virtual tables have in common. */
#ifndef LM_SQL_VTAB_H
#define LM_SQL_VTAB_H

#include <sqlite3.h>
#include <stddef.h>

struct lm_vtab {
	sqlite3_vtab base;
	void *context; /* the module's */
};

static inline void *lm_vtab_context(const sqlite3_vtab *vtab)
{
	return ((const struct lm_vtab *)vtab)->context;
}

/* For an xConnect: declares the table that `schema` creates. Takes the schema. */
int lm_vtab_connect(sqlite3 *db, sqlite3_str *schema, void *context, sqlite3_vtab **ret);
int lm_vtab_disconnect(sqlite3_vtab *vtab);

/* The start of a cursor whose rows are numbered from 0, and its xNext, xEof and xRowid. */
struct lm_counted_cursor {
	sqlite3_vtab_cursor base;
	size_t at, count;
};

int lm_counted_advance(sqlite3_vtab_cursor *base);
int lm_counted_is_at_end(sqlite3_vtab_cursor *base);
int lm_counted_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *ret);

#endif
