/* prepare.c - tokens handed to SQLite, and its errors brought back to where they were written. */
#include <stdlib.h>
#include <strings.h>

#include "sql/connection.h"

static const struct lm_token *find_name(struct lm_tokens tokens, const char *name)
{
	const char *dot = strrchr(name, '.');
	struct lm_span last = lm_span_of(dot ? dot + 1 : name);
	for (size_t i = 0; i < tokens.count; i++) {
		struct lm_span text = tokens.at[i].text;
		size_t quote = tokens.at[i].kind == LM_TOKEN_QUOTED;
		if (text.size == last.size + 2 * quote &&
		    !strncasecmp(text.at + quote, last.at, last.size))
			return &tokens.at[i];
	}
	return tokens.at;
}

/* SQLite knows the offset of some errors, and ends the message of most others with a name. */
static struct lm_token locate(struct lm_tokens tokens, int offset, const char *message)
{
	if (offset >= 0)
		return *lm_tokens_locate(tokens, (size_t)offset);
	if (!strcmp(message, "incomplete input")) {
		struct lm_token end = tokens.at[tokens.count - 1];
		end.text = lm_span_after(end.text, end.text.size);
		return end;
	}
	const char *colon = strstr(message, ": ");
	return colon ? *find_name(tokens, colon + 2) : *tokens.at;
}

/* The outermost statement adds its own place to what went wrong further in. */
static int pass_on_failure(struct lm_sql *sql, struct lm_tokens tokens, struct lm_error *err)
{
	if (err == &sql->failure)
		return err->code;
	*err = sql->failure;
	sql->failure.code = 0;
	const struct lm_token *first = tokens.at;
	if (err->code == LM_EUSAGE && !sql->depth)
		lm_dialect_add_context(&sql->dialect, "in the statement at",
				       first->call ? first->call : first->text.at, err);
	return err->code;
}

static int explain(struct lm_sql *sql, struct lm_tokens tokens, int offset, struct lm_error *err)
{
	if (sql->failure.code)
		return pass_on_failure(sql, tokens, err);
	if (lm_sql_check(sql, err))
		return err->code;
	if (sqlite3_errcode(sql->db) == SQLITE_NOMEM)
		return lm_fail_memory(err);

	/* Looking for a suggestion runs statements, which overwrite SQLite's message. */
	char original[512];
	sqlite3_snprintf(sizeof(original), original, "%s", sqlite3_errmsg(sql->db));
	struct lm_span name = lm_span_of(original);
	struct lm_buf advice = { 0 };
	if (sqlite3_errcode(sql->db) == SQLITE_AUTH) {
		lm_buf_puts(&advice, "; this connection can open no file and change no setting");
	} else if (lm_span_skip(&name, "no such column: ")) {
		lm_catalog_suggest_column(sql, tokens, name.at, &advice);
	} else if (lm_span_skip(&name, "no such table: ")) {
		lm_span_skip(&name, "main.");
		lm_catalog_suggest(sql, LM_ENTRY_TABLE, name.at, &advice);
	} else if (lm_span_skip(&name, "no such function: ")) {
		lm_catalog_suggest(sql, LM_ENTRY_FUNCTION, name.at, &advice);
	}
	struct lm_token at = locate(tokens, offset, original);
	int rc = lm_dialect_fail(&sql->dialect, &at, err, "%.*s%s", (int)strcspn(original, "\n"),
				 original, lm_buf_text(&advice));
	lm_buf_deinit(&advice);
	return rc;
}

/* A view or trigger of plain tables may be saved, for programs that lack the hints' functions. */
static bool may_hint(struct lm_sql *sql, struct lm_tokens tokens)
{
	bool may = !lm_tokens_match(tokens, 0, "CREATE");
	for (size_t at = 1; !may && at < tokens.count; at++)
		may = lm_token_among(tokens, at - 1, "FROM JOIN") &&
		      lm_catalog_find_token(sql, &tokens.at[at]);
	return may;
}

/* Adds the edits that all statements get, and takes all. NULL if there are none, or if SQLite
 * refuses them. */
static sqlite3_stmt *prepare_edited(struct lm_sql *sql, struct lm_edits *edits)
{
	struct lm_buf text = { 0 };
	sqlite3_stmt *statement = NULL;
	lm_sql_edit_outer_joins(edits);
	if (may_hint(sql, edits->tokens))
		lm_sql_edit_hints(sql, edits, lm_tokens_match(edits->tokens, 0, "CREATE"));
	if (lm_edits_write(edits, &text))
		sqlite3_prepare_v2(sql->db, lm_buf_text(&text), -1, &statement, NULL);
	lm_edits_deinit(edits);
	lm_buf_deinit(&text);
	return statement;
}

/* Errors are explained from the statement as it was written. */
int lm_sql_prepare(struct lm_sql *sql, struct lm_tokens tokens, struct lm_error *err,
		   sqlite3_stmt **ret)
{
	if ((*ret = prepare_edited(sql, &(struct lm_edits){ tokens })))
		return 0;
	if (sql->failure.code)
		return pass_on_failure(sql, tokens, err);
	struct lm_buf text = { 0 };
	lm_tokens_write(tokens, &text);
	int rc = text.failed ? lm_fail_memory(err) : 0;
	if (!rc && sqlite3_prepare_v2(sql->db, lm_buf_text(&text), -1, ret, NULL))
		rc = explain(sql, tokens, sqlite3_error_offset(sql->db), err);
	lm_buf_deinit(&text);
	return rc;
}

int lm_sql_prepare_for(struct lm_sql *sql, const struct lm_token *at, struct lm_error *err,
		       sqlite3_stmt **ret, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *text = sqlite3_vmprintf(format, args);
	va_end(args);
	int rc = text ? 0 : lm_fail_memory(err);
	if (!rc && sqlite3_prepare_v2(sql->db, text, -1, ret, NULL))
		rc = explain(sql, (struct lm_tokens){ at, 1 }, -1, err);
	sqlite3_free(text);
	return rc;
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

/* Frees the rows that were lent to statements that are gone. Their modules stay, since dropping one
 * would abort any statement that is running. */
static void settle_loans(struct lm_sql *sql, sqlite3_stmt *newest)
{
	size_t kept = 0;
	lm_vec_for_each(struct lm_loan, loan, &sql->loans) {
		sqlite3_stmt *alive = sqlite3_next_stmt(sql->db, NULL);
		loan->borrower = loan->borrower ? loan->borrower : newest;
		while (alive && alive != loan->borrower)
			alive = sqlite3_next_stmt(sql->db, alive);
		if (alive)
			sql->loans.items[kept++] = *loan;
		else
			lm_relation_deinit(&loan->table->relation);
	}
	sql->loans.count = kept;
}

void lm_sql_take_shortcut(struct lm_sql *sql, struct lm_tokens tokens, sqlite3_stmt **statement)
{
	struct lm_edits edits = { tokens };
	settle_loans(sql, NULL);
	if (sqlite3_stmt_readonly(*statement))
		lm_sql_edit_groups(sql, &edits);
	sqlite3_stmt *faster = edits.list.count ? prepare_edited(sql, &edits) : NULL;
	if (faster && have_same_columns(faster, *statement)) {
		sqlite3_finalize(*statement);
		*statement = faster;
		settle_loans(sql, faster);
	} else {
		sqlite3_finalize(faster);
	}
	lm_edits_deinit(&edits);
}

int lm_sql_step(struct lm_sql *sql, sqlite3_stmt *statement, struct lm_tokens tokens,
		struct lm_error *err)
{
	int status = sqlite3_step(statement);
	if (sql->has_read_input && !sql->failure.code && lm_source_check(sql->trace->source, err))
		return err->code;
	sql->has_read_input = false;
	if (status == SQLITE_ROW || status == SQLITE_DONE)
		return status == SQLITE_ROW;
	return explain(sql, tokens, -1, err);
}

int lm_sql_finish(struct lm_sql *sql, sqlite3_stmt *statement, struct lm_tokens tokens,
		  struct lm_error *err)
{
	int rc;
	do
		rc = lm_sql_step(sql, statement, tokens, err);
	while (rc > 0);
	sqlite3_finalize(statement);
	return rc;
}

int lm_sql_descend(struct lm_sql *sql, const struct lm_token *at, struct lm_error *err)
{
	if (sql->depth >= LM_SQL_MOST_NESTING)
		return lm_dialect_fail(&sql->dialect, at, err,
				       "functions and span joins nest more than %d deep",
				       LM_SQL_MOST_NESTING);
	sql->depth++;
	return 0;
}

int lm_sql_result_column(sqlite3_stmt *statement, const char *name)
{
	int position = sqlite3_column_count(statement) - 1;
	for (; position >= 0; position--) {
		const char *found = sqlite3_column_name(statement, position);
		if (found && !strcasecmp(found, name))
			break;
	}
	return position;
}

struct lm_cell lm_sql_cell(struct lm_sql *sql, sqlite3_value *value, bool *failed)
{
	int type = sqlite3_value_type(value);
	switch (type) {
	case SQLITE_NULL:
		return LM_NULL_CELL;
	case SQLITE_INTEGER:
		return lm_cell_of_integer(sqlite3_value_int64(value));
	case SQLITE_FLOAT:
		return lm_cell_of_real(sqlite3_value_double(value));
	default:
		break;
	}
	/* Asking for a blob saves SQLite from copying a text in order to end it with a NUL. */
	const char *bytes = sqlite3_value_blob(value);
	struct lm_span span = { bytes ? bytes : "", (size_t)sqlite3_value_bytes(value) };
	if (!sql->interner && (sql->interner = malloc(sizeof(*sql->interner))))
		lm_interner_init(sql->interner, sql->trace->strings);
	*failed |= !sql->interner || (!bytes && span.size);
	return (struct lm_cell){ type,
				 *failed ? LM_STR_NULL : lm_interner_get(sql->interner, span) };
}

int lm_sql_store(struct lm_sql *sql, sqlite3_stmt *statement, struct lm_tokens tokens,
		 struct lm_error *err, struct lm_relation *relation)
{
	int count = sqlite3_column_count(statement), rc = 0;
	for (int i = 0; i < count; i++)
		lm_relation_add_stored(relation, sqlite3_column_name(statement, i));
	while (!relation->failed && (rc = lm_sql_step(sql, statement, tokens, err)) > 0)
		for (int i = 0; i < count; i++)
			lm_relation_put(relation, (size_t)i,
					lm_sql_cell(sql, sqlite3_column_value(statement, i),
						    &relation->failed));
	return relation->failed ? lm_fail_memory(err) : rc;
}
