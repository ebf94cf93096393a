/* outer_joins.c - the ON clause of a LEFT JOIN, kept from the tables on its left.
 *
 * SQLite 3.40 offers a virtual table GLOB, LIKE, != and IS NOT NULL on its columns even from the ON
 * clause of a later LEFT JOIN, and the table cannot tell. It would drop rows that the join must
 * keep. Written as +(condition), the condition means the same and is offered to nobody.
 */
#include "sql/edits.h"

#define DEEPEST 64

static size_t end_of_condition(struct lm_tokens tokens, size_t at)
{
	for (size_t cases = 0, betweens = 0; at < tokens.count; at = lm_tokens_skip(tokens, at)) {
		if (lm_tokens_match(tokens, at - 1, "."))
			continue;
		cases += lm_tokens_match(tokens, at, "CASE");
		betweens += !cases && lm_tokens_match(tokens, at, "BETWEEN");
		if (cases)
			cases -= lm_tokens_match(tokens, at, "END");
		else if (betweens)
			betweens -= lm_tokens_match(tokens, at, "AND");
		else if (lm_token_among(tokens, at, LM_AFTER_CONDITION))
			break;
	}
	return at;
}

static bool may_be_offered(struct lm_tokens condition)
{
	/* A view's column may stand for any condition. */
	bool may = lm_tokens_column(condition, 0) == condition.count;
	for (size_t at = 0; !may && at < condition.count; at = lm_tokens_skip(condition, at))
		may = lm_token_among(condition, at, "GLOB LIKE ! NOT NOTNULL DISTINCT") ||
		      lm_tokens_match(condition, at, "< >");
	return may;
}

/* Takes the conditions that AND and OR join, from `first` on. */
static void shield(struct lm_edits *edits, size_t first, const struct lm_token *joined,
		   unsigned depth)
{
	struct lm_tokens tokens = edits->tokens;
	for (size_t end; first < tokens.count; first = end + 1) {
		end = end_of_condition(tokens, first);
		size_t open = first + lm_token_among(tokens, first, "likely unlikely likelihood");
		bool is_nested =
			lm_tokens_match(tokens, open, "(") && lm_tokens_skip(tokens, open) == end;
		if (is_nested && depth < DEEPEST) {
			if (!lm_token_among(tokens, open + 1, "SELECT VALUES WITH"))
				shield(edits, open + 1, joined, depth + 1);
		} else if (!lm_tokens_qualifies(tokens, first, joined) &&
			   (is_nested || may_be_offered(lm_tokens_between(tokens, first, end)))) {
			lm_buf_puts(lm_edits_add(edits, first, first), "+(");
			lm_buf_putc(lm_edits_add(edits, end, end), ')');
		}
		if (!lm_token_among(tokens, end, "AND OR"))
			break;
	}
}

void lm_sql_edit_outer_joins(struct lm_edits *edits)
{
	struct lm_tokens tokens = edits->tokens;
	for (size_t at = 0; at < tokens.count; at++) {
		const struct lm_token *joined = lm_tokens_outer_join(tokens, at);
		size_t on = joined ? lm_tokens_seek(tokens, at + 1, "ON JOIN , " LM_AFTER_FROM) : 0;
		if (joined && lm_tokens_match(tokens, on, "ON"))
			shield(edits, on + 1, joined, 0);
	}
}
