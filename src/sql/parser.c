/* parser.c - the statements that PerfettoSQL adds to SQLite's. Their bodies stay tokens. */
#include "sql/dialect.h"

/* SQLite's own limit on the columns of a table. */
#define MOST_NAMES 2000

/* Failure is sticky: after the first, every step does nothing. */
struct parser {
	struct lm_dialect *dialect;
	struct lm_tokens tokens;
	size_t next;
	struct lm_error *err;
	int rc;
};

typedef void read_type_fn(struct parser *parser, struct lm_sql_name *name);

static bool is_done(const struct parser *parser)
{
	return parser->rc || parser->next == parser->tokens.count;
}

static void fail_expecting(struct parser *parser, const char *what)
{
	if (parser->rc)
		return;
	struct lm_token at = parser->tokens.at[parser->next - is_done(parser)];
	if (is_done(parser))
		at.text = lm_span_after(at.text, at.text.size);
	parser->rc = lm_dialect_fail(parser->dialect, &at, parser->err, "expected %s", what);
}

static void *allocate(struct parser *parser, size_t size)
{
	void *memory = parser->rc ? NULL : lm_arena_alloc(&parser->dialect->arena, size);
	if (!memory && !parser->rc)
		parser->rc = lm_fail_memory(parser->err);
	return memory;
}

static bool accept(struct parser *parser, const char *words)
{
	size_t count = parser->rc ? 0 : lm_tokens_match(parser->tokens, parser->next, words);
	parser->next += count;
	return count;
}

static void expect(struct parser *parser, const char *words)
{
	if (!accept(parser, words))
		fail_expecting(parser, words);
}

static void expect_end(struct parser *parser)
{
	if (!is_done(parser))
		fail_expecting(parser, "the end of the statement; is a semicolon missing?");
}

/* Moves the tokens to the arena, since what the statement defines will refer to them. */
static void keep_tokens(struct parser *parser)
{
	size_t size = parser->tokens.count * sizeof(*parser->tokens.at);
	struct lm_token *copy = allocate(parser, size);
	if (copy)
		parser->tokens.at = memcpy(copy, parser->tokens.at, size);
}

static bool is_at_name(const struct parser *parser)
{
	if (is_done(parser))
		return false;
	enum lm_token_kind kind = parser->tokens.at[parser->next].kind;
	return kind == LM_TOKEN_WORD || kind == LM_TOKEN_QUOTED;
}

static struct lm_sql_name read_name(struct parser *parser, const char *what)
{
	if (!is_at_name(parser)) {
		fail_expecting(parser, what);
		return (struct lm_sql_name){ 0 };
	}
	const struct lm_token *token = &parser->tokens.at[parser->next++];
	struct lm_span text = token->text;
	char *copy = allocate(parser, text.size + 1);
	size_t quote = token->kind == LM_TOKEN_QUOTED, size = 0;
	for (size_t i = quote; copy && i + quote < text.size; i++) {
		copy[size++] = text.at[i];
		i += quote && text.at[i] == text.at[0] && text.at[0] != '[';
	}
	return (struct lm_sql_name){ copy, token, LM_SQL_OTHER };
}

static void read_value_type(struct parser *parser, struct lm_sql_name *name)
{
	static const struct {
		const char *word;
		enum lm_sql_type type;
	} types[] = {
		{ "LONG", LM_SQL_INTEGER },	 { "INT", LM_SQL_INTEGER },
		{ "UINT", LM_SQL_INTEGER },	 { "BOOL", LM_SQL_INTEGER },
		{ "TIMESTAMP", LM_SQL_INTEGER }, { "DURATION", LM_SQL_INTEGER },
		{ "ARGSETID", LM_SQL_INTEGER },	 { "ID", LM_SQL_INTEGER },
		{ "JOINID", LM_SQL_INTEGER },	 { "DOUBLE", LM_SQL_REAL },
		{ "FLOAT", LM_SQL_REAL },	 { "STRING", LM_SQL_TEXT },
		{ "BYTES", LM_SQL_OTHER },	 { "PROTO", LM_SQL_OTHER },
		{ "ANY", LM_SQL_OTHER },
	};
	for (size_t i = 0; i < LM_COUNT(types); i++) {
		if (!accept(parser, types[i].word))
			continue;
		name->type = types[i].type;
		if (accept(parser, "(")) {
			read_name(parser, "a table's name");
			expect(parser, ".");
			read_name(parser, "a column's name");
			expect(parser, ")");
		}
		return;
	}
	fail_expecting(parser, "a type: LONG, DOUBLE, STRING, BOOL, BYTES, TIMESTAMP, DURATION, "
			       "ID, JOINID or ARGSETID");
}

static void read_macro_type(struct parser *parser, struct lm_sql_name *name)
{
	(void)name;
	read_name(parser, "a type, such as Expr, TableOrSubquery or ColumnName");
}

/* A list in parentheses. `read_type` is NULL for bare names. */
static struct lm_sql_names read_names(struct parser *parser, read_type_fn *read_type)
{
	expect(parser, "(");
	size_t most = LM_MIN(MOST_NAMES, (parser->tokens.count - parser->next) / 2 + 1);
	struct lm_sql_names names = { allocate(parser, most * sizeof(*names.at)), 0 };
	if (accept(parser, ")"))
		return names;
	do {
		struct lm_sql_name name = read_name(parser, "a name");
		if (read_type)
			read_type(parser, &name);
		if (parser->rc || !name.text || !names.at)
			break;
		if (lm_sql_names_find(names, lm_span_of(name.text)) < names.count)
			parser->rc = lm_dialect_fail(parser->dialect, name.token, parser->err,
						     "%s is named twice", name.text);
		names.at[names.count++] = name;
	} while (names.count < most && accept(parser, ","));
	if (!accept(parser, ")"))
		fail_expecting(parser, "a comma or a closing parenthesis");
	return names;
}

static struct lm_tokens read_body(struct parser *parser)
{
	expect(parser, "AS");
	if (is_done(parser))
		fail_expecting(parser, "a definition after AS");
	return (struct lm_tokens){ parser->tokens.at + parser->next,
				   parser->tokens.count - parser->next };
}

static void parse_table(struct parser *parser, struct lm_statement *statement)
{
	statement->name = read_name(parser, "a name");
	if (lm_tokens_match(parser->tokens, parser->next, "("))
		statement->columns = read_names(parser, read_value_type);
	statement->body = read_body(parser);
}

static void parse_function(struct parser *parser, struct lm_statement *statement)
{
	statement->name = read_name(parser, "the function's name");
	statement->parameters = read_names(parser, read_value_type);
	expect(parser, "RETURNS");
	if (accept(parser, "TABLE")) {
		statement->kind = LM_STATEMENT_TABLE_FUNCTION;
		if (lm_tokens_match(parser->tokens, parser->next, "( )"))
			fail_expecting(parser, "at least one column");
		statement->columns = read_names(parser, read_value_type);
	} else {
		read_value_type(parser, &statement->name);
	}
	statement->body = read_body(parser);
}

static void parse_macro(struct parser *parser, struct lm_statement *statement)
{
	statement->name = read_name(parser, "the macro's name");
	statement->parameters = read_names(parser, read_macro_type);
	expect(parser, "RETURNS");
	read_macro_type(parser, &statement->name);
	statement->body = read_body(parser);
}

static void parse_index(struct parser *parser, struct lm_statement *statement)
{
	statement->name = read_name(parser, "the index's name");
	expect(parser, "ON");
	statement->inputs[0].table = read_name(parser, "a table's name");
	if (lm_token_is(parser->tokens.at, "CREATE"))
		statement->columns = read_names(parser, NULL);
	expect_end(parser);
}

static void parse_definition(struct parser *parser, struct lm_statement *statement)
{
	static const struct {
		const char *word;
		enum lm_statement_kind kind;
		void (*parse)(struct parser *parser, struct lm_statement *statement);
	} forms[] = {
		{ "TABLE", LM_STATEMENT_TABLE, parse_table },
		{ "VIEW", LM_STATEMENT_VIEW, parse_table },
		{ "FUNCTION", LM_STATEMENT_FUNCTION, parse_function },
		{ "MACRO", LM_STATEMENT_MACRO, parse_macro },
		{ "INDEX", LM_STATEMENT_INDEX, parse_index },
	};
	keep_tokens(parser);
	for (size_t i = 0; i < LM_COUNT(forms); i++) {
		if (accept(parser, forms[i].word)) {
			statement->kind = forms[i].kind;
			forms[i].parse(parser, statement);
			return;
		}
	}
	fail_expecting(parser, "TABLE, VIEW, FUNCTION, MACRO or INDEX");
}

static void parse_include(struct parser *parser, struct lm_statement *statement)
{
	statement->kind = LM_STATEMENT_INCLUDE;
	keep_tokens(parser);
	expect(parser, "PERFETTO MODULE");
	size_t first = parser->next;
	while (!accept(parser, "*")) {
		read_name(parser, "a module's name, such as android.binder");
		if (!accept(parser, "."))
			break;
	}
	expect_end(parser);
	if (parser->rc)
		return;

	struct lm_buf name = { 0 };
	for (size_t i = first; i < parser->next; i++)
		lm_buf_append(&name, parser->tokens.at[i].text);
	statement->name.token = &parser->tokens.at[first];
	statement->name.text = lm_arena_copy(&parser->dialect->arena, lm_buf_span(&name));
	if (name.failed || !statement->name.text)
		parser->rc = lm_fail_memory(parser->err);
	lm_buf_deinit(&name);
}

static struct lm_sql_input read_input(struct parser *parser)
{
	struct lm_sql_input input = { .table = read_name(parser, "a table's name") };
	if (accept(parser, "PARTITIONED"))
		input.partition = read_name(parser, "the column to partition by");
	return input;
}

/* What follows "CREATE VIRTUAL TABLE name", if that is one of ours. */
static void parse_spans(struct parser *parser, struct lm_statement *statement)
{
	static const char *const operations[] = {
		[LM_SPAN_JOIN] = "USING SPAN_JOIN",
		[LM_SPAN_LEFT_JOIN] = "USING SPAN_LEFT_JOIN",
		[LM_SPAN_OUTER_JOIN] = "USING SPAN_OUTER_JOIN",
		[LM_SPAN_FLATTEN] = "USING _SPAN_FLATTEN",
	};
	size_t operation = 0;
	while (operation < LM_COUNT(operations) && !accept(parser, operations[operation]))
		operation++;
	if (operation == LM_COUNT(operations))
		return;

	statement->kind = LM_STATEMENT_SPANS;
	statement->operation = (enum lm_span_operation)operation;
	expect(parser, "(");
	statement->inputs[0] = read_input(parser);
	if (operation != LM_SPAN_FLATTEN) {
		if (!accept(parser, ","))
			fail_expecting(parser, "PARTITIONED, or a comma and the second table");
		statement->inputs[1] = read_input(parser);
	}
	expect(parser, ")");
	expect_end(parser);
}

/* SQLite cannot see that a name is taken by one of our tables, nor drop one. Whatever is odd about
 * such a statement is left for it to judge. */
static void parse_sqlite_create(struct parser *parser, struct lm_statement *statement)
{
	if (!accept(parser, "TEMP"))
		accept(parser, "TEMPORARY");
	bool is_virtual = accept(parser, "VIRTUAL");
	if (!accept(parser, "TABLE") && !accept(parser, "VIEW"))
		return;
	statement->is_conditional = accept(parser, "IF NOT EXISTS");
	accept(parser, "main .");
	if (!is_at_name(parser))
		return;
	if (is_virtual)
		keep_tokens(parser);
	statement->kind = LM_STATEMENT_SQLITE_CREATE;
	statement->name = read_name(parser, "a name");
	if (is_virtual)
		parse_spans(parser, statement);
}

static void parse_drop(struct parser *parser, struct lm_statement *statement)
{
	accept(parser, "IF EXISTS");
	accept(parser, "main .");
	if (is_at_name(parser) && parser->next + 1 == parser->tokens.count) {
		statement->kind = LM_STATEMENT_DROP;
		statement->name = read_name(parser, "a name");
	}
}

static void parse_statement(struct parser *parser, struct lm_statement *statement)
{
	statement->may_replace = accept(parser, "CREATE OR REPLACE PERFETTO");
	if (statement->may_replace || accept(parser, "CREATE PERFETTO")) {
		parse_definition(parser, statement);
	} else if (accept(parser, "INCLUDE")) {
		parse_include(parser, statement);
	} else if (accept(parser, "CREATE")) {
		parse_sqlite_create(parser, statement);
	} else if (accept(parser, "DROP PERFETTO")) {
		statement->kind = LM_STATEMENT_INDEX;
		keep_tokens(parser);
		expect(parser, "INDEX");
		parse_index(parser, statement);
	} else if (accept(parser, "DROP TABLE") || accept(parser, "DROP VIEW")) {
		parse_drop(parser, statement);
	}
}

int lm_dialect_read(struct lm_dialect *dialect, struct lm_span *rest, lm_token_vec *tokens,
		    struct lm_error *err, struct lm_statement *ret)
{
	if (!lm_lex_statement(rest, tokens))
		return lm_fail_memory(err);

	/* The calls in a macro's body are expanded each time it is used. */
	struct lm_tokens written = lm_tokens_of(tokens);
	bool is_macro = lm_tokens_match(written, 0, "CREATE PERFETTO MACRO") ||
			lm_tokens_match(written, 0, "CREATE OR REPLACE PERFETTO MACRO");
	int rc = is_macro ? 0 : lm_dialect_expand_macros(dialect, tokens, err);
	if (rc)
		return rc;

	struct parser parser = { .dialect = dialect, .tokens = lm_tokens_of(tokens), .err = err };
	*ret = (struct lm_statement){ .kind = LM_STATEMENT_SQLITE };
	parse_statement(&parser, ret);
	ret->tokens = parser.tokens;
	return parser.rc;
}
