/* catalog.c - the names that a connection knows beside those in SQLite's schema. */
#include <stdlib.h>
#include <strings.h>

#include "base/nearest.h"
#include "sql/connection.h"

struct lm_entry *lm_catalog_find(struct lm_sql *sql, enum lm_entry_kind kind, const char *name)
{
	lm_vec_for_each(struct lm_entry, entry, &sql->catalog)
		if (entry->kind == kind && !strcasecmp(entry->name, name))
			return entry;
	return NULL;
}

bool lm_catalog_may_be_sqlites(struct lm_sql *sql, const char *name)
{
	int status = SQLITE_DONE;
	const char *schema;
	for (int i = 0; status == SQLITE_DONE && (schema = sqlite3_db_name(sql->db, i)); i++) {
		char *text = sqlite3_mprintf(
			"SELECT 1 FROM \"%w\".sqlite_schema WHERE name = %Q COLLATE NOCASE", schema,
			name);
		sqlite3_stmt *statement = NULL;
		status = text && !sqlite3_prepare_v2(sql->db, text, -1, &statement, NULL)
				 ? sqlite3_step(statement)
				 : SQLITE_NOMEM;
		sqlite3_finalize(statement);
		sqlite3_free(text);
	}
	return status != SQLITE_DONE;
}

struct lm_relation *lm_catalog_relation(struct lm_sql *sql, const char *name)
{
	const struct lm_entry *entry = lm_catalog_find(sql, LM_ENTRY_TABLE, name);
	struct lm_sql_table *table = entry ? entry->table : NULL;
	return table && table->is_built && !table->select && !lm_catalog_may_be_sqlites(sql, name)
		       ? &table->relation
		       : NULL;
}

int lm_catalog_add(struct lm_sql *sql, struct lm_entry entry, struct lm_error *err)
{
	return lm_vec_append(&sql->catalog, entry) ? 0 : lm_fail_memory(err);
}

void lm_catalog_remove(struct lm_sql *sql, struct lm_entry *entry)
{
	lm_routines_forget(sql);
	if (entry->kind == LM_ENTRY_TABLE)
		sqlite3_create_module(sql->db, entry->name, NULL, NULL);
	else if (entry->kind == LM_ENTRY_FUNCTION)
		sqlite3_create_function(sql->db, entry->name,
					(int)entry->definition->parameters.count, SQLITE_UTF8, NULL,
					NULL, NULL, NULL);
	sql->has_dropped = true;
	memmove(entry, entry + 1, (size_t)(lm_vec_last(&sql->catalog) - entry) * sizeof(*entry));
	sql->catalog.count--;
}

int lm_catalog_add_module(struct lm_sql *sql, struct lm_entry entry, const sqlite3_module *module,
			  void *context, void (*destroy)(void *), struct lm_error *err)
{
	if (sqlite3_create_module_v2(sql->db, entry.name, module, context, destroy))
		return lm_fail_memory(err);
	struct lm_entry *old = lm_catalog_find(sql, LM_ENTRY_TABLE, entry.name);
	if (!old)
		return lm_catalog_add(sql, entry, err);
	lm_routines_forget(sql);
	*old = entry;
	return 0;
}

typedef LM_VEC(const char *) name_vec;

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The public tables or functions, ours and SQLite's, in order. False when out of memory. */
static bool list_names(struct lm_sql *sql, enum lm_entry_kind kind, struct lm_arena *copies,
		       name_vec *out)
{
	const char *query =
		kind == LM_ENTRY_TABLE
			? "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')"
			: "SELECT name FROM pragma_function_list";
	sqlite3_stmt *listed = NULL;
	bool ok = !sqlite3_prepare_v2(sql->db, query, -1, &listed, NULL);
	while (ok && sqlite3_step(listed) == SQLITE_ROW) {
		const char *name = (const char *)sqlite3_column_text(listed, 0);
		name = name ? lm_arena_copy(copies, lm_span_of(name)) : NULL;
		ok = name && (name[0] == '_' || lm_vec_append(out, name));
	}
	sqlite3_finalize(listed);
	lm_vec_for_each(struct lm_entry, entry, &sql->catalog)
		if (entry->kind == kind && entry->name[0] != '_')
			ok = ok && lm_vec_append(out, entry->name);
	if (out->items)
		qsort(out->items, out->count, sizeof(*out->items), compare_names);
	return ok;
}

void lm_sql_list_tables(struct lm_sql *sql, struct lm_buf *out)
{
	struct lm_arena copies = { 0 };
	name_vec names = { 0 };
	out->failed |= !list_names(sql, LM_ENTRY_TABLE, &copies, &names);
	lm_vec_for_each(const char *, name, &names)
		lm_buf_printf(out, "%s\n", *name);
	lm_vec_deinit(&names);
	lm_arena_deinit(&copies);
}

void lm_catalog_suggest(struct lm_sql *sql, enum lm_entry_kind kind, const char *name,
			struct lm_buf *out)
{
	struct lm_arena copies = { 0 };
	name_vec names = { 0 };
	struct lm_nearest nearest = { .typed = name };
	list_names(sql, kind, &copies, &names);
	lm_vec_for_each(const char *, known, &names)
		lm_nearest_offer(&nearest, *known);

	struct lm_buf module = { 0 };
	if (lm_modules_find_definition(name, &module))
		lm_buf_printf(out, "; it needs INCLUDE PERFETTO MODULE %s", lm_buf_text(&module));
	else if (lm_nearest_is_close(&nearest) && nearest.distance)
		lm_buf_printf(out, "; did you mean %s?", nearest.best);
	lm_buf_deinit(&module);
	lm_vec_deinit(&names);
	lm_arena_deinit(&copies);
}
