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

void lm_sql_rewrite_counts(struct lm_tokens tokens, struct lm_buf *out)
{
	size_t written = 0;
	for (size_t i = 0; i < tokens.count; i++) {
		struct site site;
		if (!find_site(tokens, i, &site))
			continue;
		lm_tokens_write(lm_tokens_between(tokens, written, i + CALL_AT), out);
		lm_buf_printf(out, " %.*s." LM_ROW_COUNT_COLUMN " ",
			      LM_SPAN_ARG(tokens.at[site.table].text));
		if (!site.has_alias) {
			lm_buf_puts(out, "AS \"");
			lm_tokens_write(lm_tokens_between(tokens, i + CALL_AT, site.call_end), out);
			lm_buf_puts(out, "\" ");
		}
		written = site.call_end;
		i = site.table;
	}
	if (written)
		lm_tokens_write(lm_tokens_between(tokens, written, tokens.count), out);
}
