#include "sql/vtab.h"

#include <stdlib.h>

int lm_vtab_connect(sqlite3 *db, sqlite3_str *schema, void *context, sqlite3_vtab **ret)
{
	char *text = sqlite3_str_finish(schema);
	int status = text ? sqlite3_declare_vtab(db, text) : SQLITE_NOMEM;
	sqlite3_free(text);
	struct lm_vtab *vtab = status ? NULL : calloc(1, sizeof(*vtab));
	if (!vtab)
		return status ? status : SQLITE_NOMEM;
	vtab->context = context;
	*ret = &vtab->base;
	return SQLITE_OK;
}

int lm_vtab_disconnect(sqlite3_vtab *vtab)
{
	sqlite3_free(vtab->zErrMsg);
	free(vtab);
	return SQLITE_OK;
}

int lm_counted_advance(sqlite3_vtab_cursor *base)
{
	((struct lm_counted_cursor *)base)->at++;
	return SQLITE_OK;
}

int lm_counted_is_at_end(sqlite3_vtab_cursor *base)
{
	const struct lm_counted_cursor *cursor = (const struct lm_counted_cursor *)base;
	return cursor->at >= cursor->count;
}

int lm_counted_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *ret)
{
	*ret = (sqlite3_int64)((struct lm_counted_cursor *)base)->at;
	return SQLITE_OK;
}
