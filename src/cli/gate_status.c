/* gate_status.c - a comparison's gate as an exit status, with the rows that failed it. */
#include "base/words.h"
#include "cli/console.h"
#include "cli/replies.h"
#include "report/compare/comparison.h"
#include "report/compare/comparison_page.h"

#define MOST_NAMED_ROWS 10

static void name_failure(const json_t *row)
{
	const char *test = lm_json_text_at(row, "test");
	const char *unit = lm_json_flag_at(row, "in_ms") ? " ms" : "";
	const json_t *stalls = json_object_get(row, "stalls");
	struct lm_buf text = { 0 };
	if (test)
		lm_buf_printf(&text, "%s: ", test);
	lm_comparison_put_where(&text, row);
	lm_buf_printf(&text, " (%s), ", lm_json_text_at(row, "detector"));
	if (json_is_object(stalls))
		lm_buf_printf(&text, "which stalled in %.0f repeats",
			      lm_json_number_at(stalls, "after"));
	else
		lm_buf_printf(&text, "from %.2f%s to %.2f%s", lm_json_number_at(row, "before"),
			      unit, lm_json_number_at(row, "after"), unit);
	lm_note("slower: %s", text.failed ? lm_json_text_at(row, "location") : lm_buf_text(&text));
	lm_buf_deinit(&text);
}

int lm_gate_status(const json_t *comparison, struct lm_error *err)
{
	if (json_is_false(json_object_get(comparison, "comparable")))
		return lm_fail(err, LM_EUSAGE,
			       "the two sides are of different processes, so the gate cannot judge "
			       "them; analyse both with the same --process");
	const json_t *gate = json_object_get(comparison, "gate");
	if (lm_json_is(gate, "result", "cannot_judge"))
		return lm_fail(err, LM_ENOANSWER, "the gate cannot judge: %s",
			       lm_json_text_at(gate, "reason"));
	size_t failing = lm_comparison_gating_rows(comparison), named = 0;
	if (!failing)
		return LM_EXIT_DONE;

	lm_json_for_each(row, json_object_get(comparison, "rows"))
		if (lm_json_flag_at(row, "gates") && named++ < MOST_NAMED_ROWS)
			name_failure(row);
	lm_error_set(err, 0, "the gate failed on %zu row%s", failing, lm_plural(failing));
	lm_note("%s", err->message);
	return LM_EXIT_GATE_FAILED;
}
