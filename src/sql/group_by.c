/* group_by.c - SELECT k, count(*), sum(x) FROM t GROUP BY k, without handing SQLite every row.
 *
 * The aggregates are worked out here, into a table with a row per group, and the statement is
 * rewritten to read them from it. SQLite still does the rest: expressions, HAVING, order and limit.
 * A statement that does nothing but count whole tables is answered from their sizes.
 *
 * Both forms are matched as whole statements, with no WITH clause and no enclosing FROM, so a name
 * has one scope. Whatever is not certain to mean the same afterwards stays as written.
 */
#include <ctype.h>
#include <inttypes.h>

#include "sql/connection.h"
#include "sql/groups.h"

#define CALL_TOKENS 4	/* sum ( dur ) */
#define SOURCE_TOKENS 5 /* FROM slice GROUP BY name */

struct rewriter {
	struct lm_sql *sql;
	struct lm_tokens tokens;
	size_t from;
	struct lm_grouping grouping;
	size_t calls[LM_MOST_AGGREGATES]; /* where each aggregate begins */
};

static bool is_name(struct lm_tokens tokens, size_t at)
{
	if (at >= tokens.count || tokens.at[at].kind != LM_TOKEN_WORD)
		return false;
	struct lm_span text = tokens.at[at].text;
	return !isdigit((unsigned char)*text.at) && !sqlite3_keyword_check(text.at, (int)text.size);
}

static const char *text_of(const struct rewriter *rewriter, size_t at)
{
	struct lm_strings *strings = rewriter->sql->trace->strings;
	const char *text = lm_str_text(strings, lm_intern(strings, rewriter->tokens.at[at].text));
	return text ? text : "";
}

static const struct lm_sql_column *column_at(const struct rewriter *rewriter, size_t at)
{
	return lm_relation_find(rewriter->grouping.relation, text_of(rewriter, at));
}

/* A column may be named 1, 'a' or NULL, after the value that it was made from. */
static const struct lm_sql_column *named_column_at(const struct rewriter *rewriter, size_t at)
{
	return is_name(rewriter->tokens, at) ? column_at(rewriter, at) : NULL;
}

static bool is_any(struct lm_tokens tokens, size_t at, const char *const *words)
{
	while (*words && !lm_tokens_match(tokens, at, *words))
		words++;
	return *words;
}

static const struct lm_relation *table_at(const struct rewriter *rewriter, size_t at)
{
	return is_name(rewriter->tokens, at)
		       ? lm_catalog_relation(rewriter->sql, text_of(rewriter, at))
		       : NULL;
}

/* A script may have defined a function of that name. */
static bool is_built_in(const struct rewriter *rewriter, size_t at)
{
	return !lm_catalog_find(rewriter->sql, LM_ENTRY_FUNCTION, text_of(rewriter, at));
}

/* FROM table GROUP BY column; the column may be given as 1. */
static bool find_source(struct rewriter *rewriter)
{
	struct lm_tokens tokens = rewriter->tokens;
	size_t from = 0;
	while (from < tokens.count && !lm_tokens_match(tokens, from, "FROM"))
		from++;
	size_t end = from + SOURCE_TOKENS;
	if (end > tokens.count || !lm_tokens_match(tokens, from + 2, "GROUP BY") ||
	    (end < tokens.count &&
	     !is_any(tokens, end, (const char *[]){ "HAVING", "ORDER", "LIMIT", NULL })))
		return false;
	if (!(rewriter->grouping.relation = table_at(rewriter, from + 1)))
		return false;
	bool is_first = lm_tokens_match(tokens, end - 1, "1") && lm_tokens_match(tokens, 2, ",");
	rewriter->from = from;
	rewriter->grouping.key = named_column_at(rewriter, is_first ? 1 : end - 1);
	return rewriter->grouping.key;
}

static bool take_aggregate(struct rewriter *rewriter, size_t at)
{
	static const char *const calls[LM_AGGREGATE_KINDS] = { "count (", "sum (", "min (", "max (",
							       "avg (" };
	struct lm_grouping *grouping = &rewriter->grouping;
	unsigned kind = 0;
	while (kind < LM_AGGREGATE_KINDS && !lm_tokens_match(rewriter->tokens, at, calls[kind]))
		kind++;
	if (kind == LM_AGGREGATE_KINDS || grouping->count == LM_MOST_AGGREGATES ||
	    !lm_tokens_match(rewriter->tokens, at + CALL_TOKENS - 1, ")") ||
	    !is_built_in(rewriter, at))
		return false;
	const struct lm_sql_column *column = lm_tokens_match(rewriter->tokens, at, "count ( *")
						     ? &lm_position_column
						     : named_column_at(rewriter, at + 2);
	if (!column)
		return false;
	rewriter->calls[grouping->count] = at;
	grouping->aggregates[grouping->count++] = (struct lm_aggregate){ kind, column };
	return true;
}

/* Whether a token outside the aggregates means the same once a group is one row. */
static bool is_harmless(const struct rewriter *rewriter, size_t at)
{
	struct lm_tokens tokens = rewriter->tokens;
	const struct lm_token *token = &tokens.at[at];
	if (at && lm_tokens_match(tokens, at - 1, "AS"))
		return true;
	if (lm_token_is(token, "*")) /* a product, or all columns */
		return !is_any(tokens, at - 1,
			       (const char *[]){ "SELECT", "DISTINCT", "ALL", ",", ".", NULL });
	if (token->kind != LM_TOKEN_WORD)
		return token->kind == LM_TOKEN_SYMBOL || token->text.at[0] == '\'';
	if (token->text.at[0] == '_' ||
	    (at && is_any(tokens, at,
			  (const char *[]){ "SELECT", "OVER", "FILTER", "rowid", "oid", NULL })))
		return false;
	if (lm_tokens_match(tokens, at + 1, "("))
		return is_any(tokens, at, (const char *[]){ "round", "CAST", NULL });
	const struct lm_sql_column *column = column_at(rewriter, at);
	return !column || column == rewriter->grouping.key;
}

static bool find_aggregates(struct rewriter *rewriter)
{
	for (size_t at = 0; at < rewriter->tokens.count; at++) {
		if (take_aggregate(rewriter, at))
			at += CALL_TOKENS - 1;
		else if (at != rewriter->from + 1 && !is_harmless(rewriter, at))
			return false;
	}
	return rewriter->grouping.count;
}

static const char *add_table(struct rewriter *rewriter)
{
	struct lm_sql *sql = rewriter->sql;
	struct lm_strings *strings = sql->trace->strings;
	struct lm_entry entry = { lm_str_text(
		strings, lm_intern_printf(strings, "_groups_%u", sql->groupings++)) };
	struct lm_sql_table table = { .relation.strings = strings, .is_built = true };
	struct lm_error err;
	bool is_added = entry.name && !lm_catalog_find(sql, LM_ENTRY_TABLE, entry.name) &&
			!lm_catalog_may_be_sqlites(sql, entry.name) &&
			lm_groups_make(&rewriter->grouping, &table.relation) &&
			!lm_sql_table_add(sql, entry, table, &err);
	return is_added ? entry.name : NULL;
}

static void write_body(const struct rewriter *rewriter, const char *table, struct lm_buf *out)
{
	struct lm_tokens tokens = rewriter->tokens;
	size_t written = 0, next = 0;
	for (size_t at = 0; at < tokens.count; at++) {
		bool is_call = next < rewriter->grouping.count && at == rewriter->calls[next];
		if (!is_call && at != rewriter->from + 1)
			continue;
		lm_tokens_write(lm_tokens_between(tokens, written, at), out);
		written = is_call ? at + CALL_TOKENS : at;
		/* The plus takes away the column's affinity, which an aggregate does not have. */
		if (is_call)
			lm_buf_printf(out, " (+_%zu) ", next++);
		else
			lm_buf_printf(out, " %s AS ", table);
	}
	lm_tokens_write(lm_tokens_between(tokens, written, tokens.count), out);
}

static bool write_grouped(struct rewriter *rewriter, struct lm_buf *out)
{
	const char *table =
		find_source(rewriter) && find_aggregates(rewriter) ? add_table(rewriter) : NULL;
	if (table)
		write_body(rewriter, table, out);
	return table;
}

/* The position after the name that a result column is given at `at`, if it is given one. */
static size_t skip_alias(struct lm_tokens tokens, size_t at)
{
	if (lm_tokens_match(tokens, at, "AS"))
		return at + 2;
	return at + is_name(tokens, at);
}

/* Appends the value of SELECT count(*) FROM table. Returns the position after it, or 0. */
static size_t write_count(const struct rewriter *rewriter, size_t at, struct lm_buf *out)
{
	struct lm_tokens tokens = rewriter->tokens;
	if ((!lm_tokens_match(tokens, at, "SELECT count ( * )") &&
	     !lm_tokens_match(tokens, at, "SELECT count ( 1 )")) ||
	    !is_built_in(rewriter, at + 1))
		return 0;
	size_t from = skip_alias(tokens, at + 1 + CALL_TOKENS);
	const struct lm_relation *table =
		lm_tokens_match(tokens, from, "FROM") ? table_at(rewriter, from + 1) : NULL;
	if (table)
		lm_buf_printf(out, "%" PRIu32, table->count);
	return table ? from + 2 : 0;
}

/* One such SELECT, or a row of them, each in parentheses. */
static bool write_counts(const struct rewriter *rewriter, struct lm_buf *out)
{
	struct lm_tokens tokens = rewriter->tokens;
	lm_buf_puts(out, "SELECT ");
	if (!lm_tokens_match(tokens, 0, "SELECT ("))
		return write_count(rewriter, 0, out) == tokens.count;
	for (size_t at = 0;; lm_buf_putc(out, ',')) {
		if (!(at = write_count(rewriter, at + 2, out)) || !lm_tokens_match(tokens, at, ")"))
			return false;
		at = skip_alias(tokens, at + 1);
		if (!lm_tokens_match(tokens, at, ", ("))
			return at == tokens.count;
	}
}

void lm_sql_rewrite_groups(struct lm_sql *sql, struct lm_tokens tokens, sqlite3_stmt *original,
			   struct lm_buf *out)
{
	if (!lm_tokens_match(tokens, 0, "SELECT"))
		return;
	struct rewriter rewriter = { sql, tokens };
	/* The clause gives the result's columns the names that they had. */
	lm_buf_puts(out, "WITH _grouped");
	for (int i = 0; i < sqlite3_column_count(original); i++) {
		char *name = sqlite3_mprintf("%c\"%w\"", i ? ',' : '(',
					     sqlite3_column_name(original, i));
		out->failed |= !name;
		lm_buf_append(out, lm_span_of(name));
		sqlite3_free(name);
	}
	lm_buf_puts(out, ") AS (");
	size_t body = out->size;
	bool is_written = write_counts(&rewriter, out);
	if (!is_written) {
		out->size = body;
		is_written = write_grouped(&rewriter, out);
	}
	lm_buf_puts(out, ") SELECT * FROM _grouped");
	if (!is_written)
		out->size = 0;
}
