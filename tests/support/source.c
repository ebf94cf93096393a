#include "support/source.h"

#include <stdlib.h>

#include "mark/body.h"
#include "mark/edit.h"
#include "source/calls.h"
#include "source/native.h"
#include "source/slice_names.h"
#include "source/symbol.h"
#include "wire/contention.h"

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void check_lexemes(const struct lm_unit *unit)
{
	const struct lm_lexeme *edge = lm_vec_last(&unit->lexemes);
	lm_unit_for_each(t, unit) {
		require(t->at + t->size <= t[1].at && t->line <= t[1].line &&
			t->line <= unit->lines);
		require((t->partner != 0) == lm_lexeme_among(t, "()[]{}"));
		require(t + t->partner == edge || t[t->partner].partner == -t->partner);
	}
}

static void check_outline(const struct lm_unit *unit, struct lm_span name)
{
	uint32_t earlier = 0;
	struct lm_buf indent = { 0 };
	lm_vec_for_each(const struct lm_declaration, item, &unit->declarations) {
		require(earlier <= item->head && item->first <= item->head &&
			item->head <= item->last);
		require(item->last < unit->lexemes.count && item->name.size);
		earlier = item->first;
		const struct lm_lexeme *brace = &unit->lexemes.items[item->body];
		if (!lm_function_refusal(unit, item) && !lm_body_refusal(unit, brace))
			lm_body_put_indent(unit, brace, &indent);
	}
	lm_buf_deinit(&indent);
	struct lm_symbol symbol = lm_symbol_of_method(name);
	const struct lm_declaration *function;
	lm_symbol_landing(lm_outline_of(unit), &symbol, unit->lines / 2, &function);
}

void test_exercise_source(struct lm_span bytes)
{
	struct lm_span rest = bytes, first_line = lm_span_split(&rest, '\n');
	lm_contention_parse(first_line);
	lm_names_method(first_line, true);
	lm_mark_line_kind(first_line);

	struct lm_unit unit = { 0 };
	struct lm_calls found = { .strings = lm_strings_create(), .unit = &unit };
	lm_buf_append(&unit.text, bytes);
	lm_natives_place(&(struct lm_natives){ 0 }, lm_buf_text(&unit.text), NULL);
	for (unit.language = LM_KOTLIN; unit.language <= LM_C; unit.language++) {
		require(found.strings && lm_unit_lex(&unit) && lm_unit_outline(&unit));
		check_lexemes(&unit);
		check_outline(&unit, first_line);
		(unit.language == LM_C ? lm_calls_find_c : lm_calls_find_jvm)(&found);
	}
	lm_strings_destroy(found.strings);
	lm_calls_deinit(&found);
	lm_unit_deinit(&unit);
}
