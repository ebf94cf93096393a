/* count.c - SELECT count(*) FROM t, without reading t.
 *
 * SQLite has this shortcut for its own tables but cannot offer it to a virtual one. So the call is
 * replaced by the hidden column that holds the count. SQLite still decides what the name means:
 * if it is a view or a WITH clause there is no such column, and the statement stays as written.
 */
#include "sql/connection.h"

#define CALL_AT 1 /* the position of "count" after "SELECT" */

/* Where the parts of one such SELECT are. */
struct site {
	size_t call_end, table;
	bool has_alias;
};

static bool find_site(struct lm_tokens tokens, size_t select, struct site *ret)
{
	if (!lm_tokens_match(tokens, select, "SELECT count ("))
		return false;
	size_t at = select + CALL_AT + 2;
	at += lm_tokens_match(tokens, at, "*") || lm_tokens_match(tokens, at, "1");
	if (!lm_tokens_match(tokens, at++, ")"))
		return false;
	ret->call_end = at;
	ret->has_alias = !lm_tokens_match(tokens, at, "FROM");
	at += lm_tokens_match(tokens, at, "AS") + ret->has_alias;
	ret->table = at + 1;
	return lm_tokens_match(tokens, at, "FROM") && ret->table < tokens.count &&
	       (ret->table + 1 == tokens.count || lm_tokens_match(tokens, ret->table + 1, ")"));
}

static struct lm_tokens between(struct lm_tokens tokens, size_t first, size_t end)
{
	return (struct lm_tokens){ tokens.at + first, end - first };
}

/* Leaves *out empty if there is nothing to replace. */
static void rewrite(struct lm_tokens tokens, struct lm_buf *out)
{
	size_t written = 0;
	for (size_t i = 0; i < tokens.count; i++) {
		struct site site;
		if (!find_site(tokens, i, &site))
			continue;
		lm_tokens_write(between(tokens, written, i + CALL_AT), out);
		lm_buf_printf(out, " %.*s." LM_ROW_COUNT_COLUMN " ",
			      LM_SPAN_ARG(tokens.at[site.table].text));
		if (!site.has_alias) {
			lm_buf_puts(out, "AS \"");
			lm_tokens_write(between(tokens, i + CALL_AT, site.call_end), out);
			lm_buf_puts(out, "\" ");
		}
		written = site.call_end;
		i = site.table;
	}
	if (written)
		lm_tokens_write(between(tokens, written, tokens.count), out);
}

static bool have_same_columns(sqlite3_stmt *a, sqlite3_stmt *b)
{
	if (sqlite3_column_count(a) != sqlite3_column_count(b))
		return false;
	for (int i = 0; i < sqlite3_column_count(a); i++)
		if (!lm_span_equal(lm_span_of(sqlite3_column_name(a, i)),
				   lm_span_of(sqlite3_column_name(b, i))))
			return false;
	return true;
}

void lm_sql_speed_up_counts(struct lm_sql *sql, struct lm_tokens tokens, sqlite3_stmt **statement)
{
	struct lm_buf text = { 0 };
	sqlite3_stmt *faster = NULL;
	if (sqlite3_stmt_readonly(*statement))
		rewrite(tokens, &text);
	if (text.size && !text.failed)
		sqlite3_prepare_v2(sql->db, lm_buf_text(&text), -1, &faster, NULL);
	if (faster && have_same_columns(faster, *statement)) {
		sqlite3_finalize(*statement);
		*statement = faster;
	} else {
		sqlite3_finalize(faster);
	}
	lm_buf_deinit(&text);
}
