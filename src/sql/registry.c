/* registry.c - the names that a connection knows beside those in SQLite's schema. */
#include <stdlib.h>
#include <strings.h>

#include "base/nearest.h"
#include "sql/connection.h"

#define MOST_TABLES_SEARCHED 64

struct lm_entry *lm_catalog_find(struct lm_sql *sql, enum lm_entry_kind kind, const char *name)
{
	lm_vec_for_each(struct lm_entry, entry, &sql->catalog)
		if (entry->kind == kind && !strcasecmp(entry->name, name))
			return entry;
	return NULL;
}

struct lm_entry *lm_catalog_find_token(struct lm_sql *sql, const struct lm_token *token)
{
	lm_vec_for_each(struct lm_entry, entry, &sql->catalog) {
		struct lm_token name = { .text = lm_span_of(entry->name) };
		if (entry->kind == LM_ENTRY_TABLE && lm_tokens_name_same(&name, token))
			return entry;
	}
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

/* Appends the public names that a query gives. False when out of memory. */
static bool list_results(struct lm_sql *sql, const char *query, struct lm_arena *copies,
			 name_vec *out)
{
	sqlite3_stmt *listed = NULL;
	bool ok = query && !sqlite3_prepare_v2(sql->db, query, -1, &listed, NULL);
	while (ok && sqlite3_step(listed) == SQLITE_ROW) {
		const char *name = (const char *)sqlite3_column_text(listed, 0);
		name = name ? lm_arena_copy(copies, lm_span_of(name)) : NULL;
		ok = name && (name[0] == '_' || lm_vec_append(out, name));
	}
	sqlite3_finalize(listed);
	return ok;
}

/* The public tables or functions, ours and SQLite's, in order. */
static bool list_names(struct lm_sql *sql, enum lm_entry_kind kind, struct lm_arena *copies,
		       name_vec *out)
{
	const char *query =
		kind == LM_ENTRY_TABLE
			? "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')"
			: "SELECT name FROM pragma_function_list";
	bool ok = list_results(sql, query, copies, out);
	lm_vec_for_each(struct lm_entry, entry, &sql->catalog)
		if (entry->kind == kind && entry->name[0] != '_')
			ok = ok && lm_vec_append(out, entry->name);
	lm_vec_sort(out, lm_order_texts);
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

	if (!lm_modules_advise(name, out) && lm_nearest_is_close(&nearest) && nearest.distance)
		lm_buf_printf(out, "; did you mean %s?", nearest.best);
	lm_vec_deinit(&names);
	lm_arena_deinit(&copies);
}

void lm_catalog_suggest_column(struct lm_sql *sql, struct lm_tokens tokens, const char *name,
			       struct lm_buf *out)
{
	const char *dot = strrchr(name, '.');
	struct lm_token label = { .text = lm_span_between(name, dot ? dot : name) };
	struct lm_nearest nearest = { .typed = dot ? dot + 1 : name };
	struct lm_arena copies = { 0 };
	name_vec names = { 0 };
	struct lm_span table = { 0 };
	size_t tables = 0;
	for (size_t from = 0; from < tokens.count && tables < MOST_TABLES_SEARCHED; from++) {
		struct lm_from_item item;
		size_t at = lm_tokens_match(tokens, from, "FROM") ? from : tokens.count;
		while (lm_tokens_from_item(tokens, &at, &item)) {
			if (dot && !lm_tokens_name_same(&label, item.label))
				continue;
			table = lm_token_name(&tokens.at[item.first]);
			char *query = sqlite3_mprintf("SELECT name FROM pragma_table_info(%.*Q)",
						      LM_SPAN_ARG(table));
			list_results(sql, query, &copies, &names);
			sqlite3_free(query);
			tables++;
		}
	}
	size_t own = names.count;
	for (size_t at = 1; (!dot || !own) && at < tokens.count; at++) {
		if (!lm_tokens_match(tokens, at - 1, "AS") || !lm_token_is_name(tokens, at))
			continue;
		const char *alias = lm_arena_copy(&copies, lm_token_name(&tokens.at[at]));
		out->failed |= !alias || !lm_vec_append(&names, alias);
	}
	lm_vec_for_each(const char *, known, &names)
		lm_nearest_offer(&nearest, *known);

	if (lm_nearest_is_close(&nearest) && nearest.distance) {
		lm_buf_printf(out, "; did you mean %.*s%s?", (int)(nearest.typed - name), name,
			      nearest.best);
	} else if (tables == 1 && own) {
		lm_buf_printf(out, "; %.*s has ", LM_SPAN_ARG(table));
		for (size_t i = 0; i < own; i++)
			lm_buf_printf(out, "%s%s", i ? ", " : "", names.items[i]);
	}
	sql->failure.code = 0; /* of a table that the statement itself did not reach */
	lm_vec_deinit(&names);
	lm_arena_deinit(&copies);
}
