/* macros.c - name!(...) replaced by the macro's body, token for token. */
#include <strings.h>

#include "base/nearest.h"
#include "sql/connection.h"

/* Bounds the work for one statement, which could otherwise double with every level. */
#define MOST_TOKENS 1000000

struct expansion {
	const struct lm_dialect *dialect;
	struct lm_error *err;
	lm_token_vec out;
	size_t substituted;
	unsigned depth;
};

typedef LM_VEC(struct lm_tokens) argument_vec;

size_t lm_sql_names_find(struct lm_sql_names names, struct lm_span name)
{
	size_t position = 0;
	for (; position < names.count; position++) {
		const char *text = names.at[position].text;
		if (strlen(text) == name.size && !strncasecmp(text, name.at, name.size))
			break;
	}
	return position;
}

static struct lm_macro *find_macro(const struct lm_dialect *dialect, const struct lm_token *name)
{
	lm_vec_for_each(struct lm_macro, macro, &dialect->macros)
		if (lm_token_is(name, macro->name))
			return macro;
	return NULL;
}

int lm_dialect_define_macro(struct lm_dialect *dialect, const struct lm_statement *statement,
			    struct lm_error *err)
{
	const struct lm_sql_name *name = &statement->name;
	struct lm_macro *macro = find_macro(dialect, name->token);
	if (macro && !statement->may_replace)
		return lm_dialect_fail(dialect, name->token, err,
				       "macro %s already exists; use CREATE OR REPLACE",
				       name->text);
	if (!macro)
		macro = lm_vec_push(&dialect->macros);
	if (!macro)
		return lm_fail_memory(err);
	*macro = (struct lm_macro){ name->text, statement->parameters, statement->body };
	return 0;
}

static int fail_unknown(const struct expansion *expansion, const struct lm_token *name)
{
	char typed[128];
	size_t size = LM_MIN(name->text.size, sizeof(typed) - 1);
	memcpy(typed, name->text.at, size);
	typed[size] = '\0';

	struct lm_nearest nearest = { .typed = typed };
	lm_vec_for_each(struct lm_macro, macro, &expansion->dialect->macros)
		lm_nearest_offer(&nearest, macro->name);
	struct lm_buf advice = { 0 };
	if (!lm_modules_advise(typed, &advice) && lm_nearest_is_close(&nearest))
		lm_buf_printf(&advice, "; did you mean %s?", nearest.best);
	int rc = lm_dialect_fail(expansion->dialect, name, expansion->err, "no such macro: %s%s",
				 typed, lm_buf_text(&advice));
	lm_buf_deinit(&advice);
	return rc;
}

/* `call` has a "(" at `opening`. Shortens it to end with the matching ")". */
static int split_arguments(const struct expansion *expansion, struct lm_tokens *call,
			   size_t opening, argument_vec *arguments)
{
	size_t first = opening + 1, open = 0;
	for (size_t i = first; i < call->count; i++) {
		const struct lm_token *token = &call->at[i];
		bool closes = lm_token_is(token, ")");
		if (open || (!closes && !lm_token_is(token, ","))) {
			open = open + lm_token_is(token, "(") - closes;
			continue;
		}
		bool is_empty_list = closes && i == opening + 1;
		if (!is_empty_list &&
		    !lm_vec_append(arguments, (struct lm_tokens){ call->at + first, i - first }))
			return lm_fail_memory(expansion->err);
		first = i + 1;
		if (closes) {
			call->count = first;
			return 0;
		}
	}
	return lm_dialect_fail(expansion->dialect, &call->at[opening], expansion->err,
			       "this parenthesis is never closed");
}

/* A variable that is no parameter stays: it may be that of a function that uses the macro. */
static int substitute(struct expansion *expansion, const struct lm_token *name,
		      const struct lm_macro *macro, const argument_vec *arguments,
		      lm_token_vec *out)
{
	for (size_t i = 0; i < macro->body.count; i++) {
		struct lm_token token = macro->body.at[i];
		token.call = name->call ? name->call : name->text.at;
		struct lm_tokens piece = { &token, 1 };
		if (token.kind == LM_TOKEN_VARIABLE) {
			size_t position =
				lm_sql_names_find(macro->parameters, lm_span_after(token.text, 1));
			if (position < arguments->count)
				piece = arguments->items[position];
		}
		expansion->substituted += piece.count + 1;
		if (expansion->substituted > MOST_TOKENS)
			return lm_dialect_fail(expansion->dialect, name, expansion->err,
					       "macros expand to more than %d tokens", MOST_TOKENS);
		for (size_t j = 0; j < piece.count; j++)
			if (!lm_vec_append(out, piece.at[j]))
				return lm_fail_memory(expansion->err);
	}
	return 0;
}

static int expand(struct expansion *expansion, struct lm_tokens tokens);

/* The items of an argument in parentheses. (NULL) has none, as in Perfetto's macros. */
static int split_list(const struct expansion *expansion, const struct lm_token *name,
		      struct lm_tokens list, argument_vec *items)
{
	if (!lm_tokens_match(list, 0, "(") || lm_tokens_skip(list, 0) != list.count)
		return lm_dialect_fail(expansion->dialect, list.count ? list.at : name,
				       expansion->err, "expected a list in parentheses");
	return lm_tokens_match(list, 0, "( NULL )") ? 0
						    : split_arguments(expansion, &list, 0, items);
}

/* The one macro that is not written in SQL: see sql/intervals/_operators.sql. */
static int expand_each(struct expansion *expansion, const struct lm_token *name,
		       const argument_vec *arguments)
{
	if (arguments->count < 2 || arguments->count > 3 || arguments->items[0].count < 2)
		return lm_dialect_fail(expansion->dialect, name, expansion->err,
				       "expected a template and one or two lists");
	struct lm_tokens template = arguments->items[0];
	struct lm_sql_name parameters[] = { { "_0" }, { "_1" } };
	struct lm_macro macro = { .parameters = { parameters, LM_COUNT(parameters) },
				  .body = lm_tokens_between(template, 1, template.count - 1) };
	argument_vec lists[2] = { 0 };
	lm_token_vec body = { 0 };
	size_t list_count = arguments->count - 1;
	int rc = 0;
	for (size_t i = 0; !rc && i < list_count; i++)
		rc = split_list(expansion, name, arguments->items[i + 1], &lists[i]);
	for (size_t i = 0; !rc && i < lists[0].count; i++) {
		if (i == lists[list_count - 1].count) {
			rc = lm_dialect_fail(expansion->dialect, arguments->items[1].at,
					     expansion->err, "this list may have at most %zu items",
					     i);
			break;
		}
		struct lm_tokens items[] = { lists[0].items[i], lists[list_count - 1].items[i] };
		struct lm_tokens out = lm_tokens_of(&expansion->out);
		bool is_first = !i && lm_token_among(out, out.count - 1, "( SELECT");
		/* The comma is the call's own, after the template. */
		rc = is_first || lm_vec_append(&body, template.at[template.count])
			     ? substitute(expansion, name, &macro, &(argument_vec){ items, 2 },
					  &body)
			     : lm_fail_memory(expansion->err);
	}
	if (!rc)
		rc = expand(expansion, lm_tokens_of(&body));
	lm_vec_deinit(&lists[0]);
	lm_vec_deinit(&lists[1]);
	lm_vec_deinit(&body);
	return rc;
}

/* Expands the call that *call begins with, and shortens *call to it. */
static int expand_call(struct expansion *expansion, struct lm_tokens *call)
{
	const struct lm_token *name = call->at;
	const struct lm_macro *macro = find_macro(expansion->dialect, name);
	if (!macro && !lm_token_is(name, "_each"))
		return fail_unknown(expansion, name);
	if (expansion->depth == LM_SQL_MOST_NESTING)
		return lm_dialect_fail(expansion->dialect, name, expansion->err,
				       "macros nest more than %d deep", LM_SQL_MOST_NESTING);

	argument_vec arguments = { 0 };
	lm_token_vec body = { 0 };
	int rc = split_arguments(expansion, call, 2, &arguments);
	if (!rc && macro && arguments.count != macro->parameters.count)
		rc = lm_dialect_fail(expansion->dialect, name, expansion->err,
				     "macro %s takes %zu argument%s, not %zu", macro->name,
				     macro->parameters.count,
				     macro->parameters.count == 1 ? "" : "s", arguments.count);
	if (!rc && macro)
		rc = substitute(expansion, name, macro, &arguments, &body);
	if (!rc) {
		expansion->depth++;
		rc = macro ? expand(expansion, lm_tokens_of(&body))
			   : expand_each(expansion, name, &arguments);
		expansion->depth--;
	}
	lm_vec_deinit(&arguments);
	lm_vec_deinit(&body);
	return rc;
}

static int expand(struct expansion *expansion, struct lm_tokens tokens)
{
	for (size_t i = 0; i < tokens.count;) {
		if (tokens.at[i].kind == LM_TOKEN_WORD && lm_tokens_match(tokens, i + 1, "! (")) {
			struct lm_tokens call = { tokens.at + i, tokens.count - i };
			int rc = expand_call(expansion, &call);
			if (rc)
				return rc;
			i += call.count;
		} else if (lm_vec_append(&expansion->out, tokens.at[i])) {
			i++;
		} else {
			return lm_fail_memory(expansion->err);
		}
	}
	return 0;
}

int lm_dialect_expand_macros(const struct lm_dialect *dialect, lm_token_vec *tokens,
			     struct lm_error *err)
{
	struct expansion expansion = { .dialect = dialect, .err = err };
	int rc = expand(&expansion, lm_tokens_of(tokens));
	if (!rc && !expansion.out.count)
		rc = lm_dialect_fail(dialect, tokens->items, err, "this expands to nothing");
	if (rc) {
		lm_vec_deinit(&expansion.out);
		return rc;
	}
	lm_vec_deinit(tokens);
	*tokens = expansion.out;
	return 0;
}
