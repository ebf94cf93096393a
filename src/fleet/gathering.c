/* gathering.c - the long rows of --sql, turned back into the query's columns and printed. */
#include "fleet/fleet.h"

static void make_view(struct lm_store *store)
{
	sqlite3_str *view = sqlite3_str_new(store->db);
	sqlite3_str_appendall(view, "DROP VIEW IF EXISTS result;"
				    "CREATE VIEW result AS SELECT trace");
	sqlite3_stmt *row = lm_store_ask(store,
					 "SELECT metric FROM long_row WHERE source = 'sql_columns' "
					 "GROUP BY metric ORDER BY min(identity), metric",
					 "");
	while (lm_store_next(store, row))
		sqlite3_str_appendf(view, ", max(iif(metric = %Q, value, NULL)) AS \"%w\"",
				    lm_store_text(row, 0), lm_store_text(row, 0));
	sqlite3_str_appendall(view, " FROM long_row WHERE source = 'sql' GROUP BY long_row.trace, "
				    "long_row.identity ORDER BY long_row.trace, long_row.identity");
	char *sql = sqlite3_str_finish(view);
	lm_store_script(store, sql);
	sqlite3_free(sql);
	lm_store_save(store, NULL);
}

static void write_text(struct lm_store *store, const struct lm_result_style *style,
		       const struct lm_buf *text)
{
	if (!store->rc)
		store->rc = style->write(text, false, store->err);
}

void lm_fleet_print_rows(struct lm_fleet *fleet)
{
	struct lm_store *store = &fleet->store;
	const struct lm_reply *reply = fleet->reply;
	bool is_document = lm_call_has(reply->call, "json");
	const struct lm_result_style style = { is_document ? LM_RESULT_JSON : fleet->format,
					       reply->request.width, reply->request.write };
	make_view(store);
	const char *by = lm_call_value(reply->call, "by");
	char *sql = by ? sqlite3_mprintf("SELECT (SELECT label FROM member JOIN reading USING (id) "
					 "WHERE name = r.trace AND settings = (SELECT id FROM "
					 "settings WHERE is_current)) AS \"%w\", * FROM result r",
					 by)
		       : sqlite3_mprintf("SELECT * FROM result");
	const char *kept = sql ? lm_arena_copy(&fleet->arena, lm_span_of(sql)) : NULL;
	sqlite3_free(sql);
	sqlite3_stmt *rows = lm_store_has_room(store, kept) ? lm_store_ask(store, kept, "") : NULL;

	/* The rows are the document's last key, and may be more than memory holds. */
	struct lm_buf text = { 0 };
	if (is_document) {
		lm_json_dump(reply->document, &text);
		text.size -= LM_MIN(text.size, strlen("\n}\n"));
		lm_buf_puts(&text, ",\n  \"rows\": ");
		write_text(store, &style, &text);
	}
	if (!store->rc)
		store->rc = lm_statement_print(rows, &style, store->err);
	text.size = 0;
	lm_buf_puts(&text, "}\n");
	if (is_document)
		write_text(store, &style, &text);
	lm_buf_deinit(&text);
}
