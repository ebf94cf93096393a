#include "sql/edits.h"

#include <sqlite3.h>

/* Keeping names costs the product of edits and columns. */
#define MOST_EDITS 4096

void lm_edits_deinit(struct lm_edits *edits)
{
	lm_vec_deinit(&edits->list);
	lm_buf_deinit(&edits->texts);
}

struct lm_buf *lm_edits_add(struct lm_edits *edits, size_t first, size_t end)
{
	edits->texts.failed |=
		edits->list.count == MOST_EDITS ||
		!lm_vec_append(&edits->list, (struct lm_edit){ first, end, edits->texts.size });
	return &edits->texts;
}

static bool has_alias(struct lm_tokens tokens, size_t end)
{
	if (lm_tokens_match(tokens, end - 2, "AS"))
		return true;
	const struct lm_token *last = &tokens.at[end - 1], *before = last - 1;
	return (lm_token_is_name(tokens, end - 1) || last->kind == LM_TOKEN_QUOTED) &&
	       (lm_token_among(tokens, end - 2, ") END NULL") || before->kind == LM_TOKEN_QUOTED ||
		(before->kind == LM_TOKEN_WORD &&
		 !sqlite3_keyword_check(before->text.at, (int)before->text.size)));
}

/* SQLite names a result column by its text, unless it has an alias. */
static void keep_name(struct lm_edits *edits, size_t first, size_t end)
{
	bool is_edited = false;
	lm_vec_for_each(struct lm_edit, edit, &edits->list)
		is_edited |= edit->first >= first && edit->first < end;
	if (!is_edited || has_alias(edits->tokens, end))
		return;
	struct lm_buf text = { 0 }, *out = lm_edits_add(edits, end, end);
	lm_tokens_write(lm_tokens_between(edits->tokens, first, end), &text);
	char *alias = sqlite3_mprintf("AS \"%w\"", lm_buf_text(&text));
	out->failed |= text.failed || !alias;
	lm_buf_append(out, lm_span_of(alias));
	sqlite3_free(alias);
	lm_buf_deinit(&text);
}

static void keep_names(struct lm_edits *edits)
{
	struct lm_tokens tokens = edits->tokens;
	for (size_t select = 0; select < tokens.count; select++) {
		if (!lm_token_is(&tokens.at[select], "SELECT"))
			continue;
		size_t at = select + lm_token_among(tokens, select + 1, "DISTINCT ALL");
		do {
			size_t first = at + 1;
			at = lm_tokens_seek(tokens, first, ", FROM SELECT " LM_AFTER_FROM);
			keep_name(edits, first, at);
		} while (lm_tokens_match(tokens, at, ","));
	}
}

bool lm_edits_write(struct lm_edits *edits, struct lm_buf *out)
{
	if (!edits->list.count || edits->texts.failed)
		return false;
	keep_names(edits);
	LM_VEC(struct lm_keyed) order = { 0 };
	bool ok = !edits->texts.failed;
	for (size_t i = 0; ok && i < edits->list.count; i++)
		ok = lm_vec_append(&order,
				   (struct lm_keyed){ (int64_t)edits->list.items[i].first, i });
	ok = ok && lm_sort_keyed(order.items, order.count);

	size_t written = 0;
	const char *texts = lm_buf_text(&edits->texts);
	for (size_t i = 0; ok && i < order.count; i++) {
		const struct lm_edit *edit = &edits->list.items[order.items[i].value];
		size_t end = edit == lm_vec_last(&edits->list) ? edits->texts.size : edit[1].text;
		if (!(ok = edit->first >= written))
			break;
		lm_tokens_write(lm_tokens_between(edits->tokens, written, edit->first), out);
		lm_buf_printf(out, " %.*s ", (int)(end - edit->text), texts + edit->text);
		written = edit->end;
	}
	lm_tokens_write(lm_tokens_between(edits->tokens, written, edits->tokens.count), out);
	lm_vec_deinit(&order);
	return ok && !out->failed;
}
