/* rows.h - a table's struct and the description of its columns, from one declaration.
 *
 *	LM_ROWS(sleep_rows, (ts, I64, LM_COLUMN_SORTED), (dur, I64), (state, STR));
 *
 * defines `struct sleep_rows`, with up to 20 columns, and `sleep_rows_columns`. A name that starts
 * with an underscore is no part of the public surface.
 */
#ifndef LM_ROWS_H
#define LM_ROWS_H

#include "base/table.h"

#define LM_ROWS(tag, ...) \
	struct tag { \
		struct lm_table table; \
		LM_EACH(LM_ROWS_MEMBER, tag, __VA_ARGS__) \
	}; \
	static const struct lm_column tag##_columns[] = { LM_EACH(LM_ROWS_COLUMN, tag, \
								  __VA_ARGS__) }

/* lm_table_init for such a struct. */
#define lm_rows_init(rows, tag) \
	lm_table_init(&(rows)->table, tag##_columns, LM_COUNT(tag##_columns))

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations
#define LM_ROWS_MEMBER(tag, column) LM_ROWS_POINTER column
#define LM_ROWS_POINTER(field, type, ...) LM_CELL_##type *field;
#define LM_ROWS_COLUMN(tag, column) LM_ROWS_APPLY(LM_ROWS_DESCRIBE, tag, LM_ROWS_OPEN column)
#define LM_ROWS_DESCRIBE(tag, field, type, ...) \
	{ #field, offsetof(struct tag, field), LM_COLUMN_##type, __VA_ARGS__ },
#define LM_ROWS_OPEN(...) __VA_ARGS__
#define LM_ROWS_APPLY(F, ...) F(__VA_ARGS__)

/* F(tag, x) for each x. */
#define LM_EACH(F, tag, ...) \
	LM_EACH_FOR(__VA_ARGS__, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, \
		    2, 1, 0) \
	(F, tag, __VA_ARGS__)
#define LM_EACH_FOR(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, count, ...) \
	LM_EACH_##count
#define LM_EACH_1(F, tag, first) F(tag, first)
#define LM_EACH_2(F, tag, first, ...) F(tag, first) LM_EACH_1(F, tag, __VA_ARGS__)
#define LM_EACH_3(F, tag, first, ...) F(tag, first) LM_EACH_2(F, tag, __VA_ARGS__)
#define LM_EACH_4(F, tag, first, ...) F(tag, first) LM_EACH_3(F, tag, __VA_ARGS__)
#define LM_EACH_5(F, tag, first, ...) F(tag, first) LM_EACH_4(F, tag, __VA_ARGS__)
#define LM_EACH_6(F, tag, first, ...) F(tag, first) LM_EACH_5(F, tag, __VA_ARGS__)
#define LM_EACH_7(F, tag, first, ...) F(tag, first) LM_EACH_6(F, tag, __VA_ARGS__)
#define LM_EACH_8(F, tag, first, ...) F(tag, first) LM_EACH_7(F, tag, __VA_ARGS__)
#define LM_EACH_9(F, tag, first, ...) F(tag, first) LM_EACH_8(F, tag, __VA_ARGS__)
#define LM_EACH_10(F, tag, first, ...) F(tag, first) LM_EACH_9(F, tag, __VA_ARGS__)
#define LM_EACH_11(F, tag, first, ...) F(tag, first) LM_EACH_10(F, tag, __VA_ARGS__)
#define LM_EACH_12(F, tag, first, ...) F(tag, first) LM_EACH_11(F, tag, __VA_ARGS__)
#define LM_EACH_13(F, tag, first, ...) F(tag, first) LM_EACH_12(F, tag, __VA_ARGS__)
#define LM_EACH_14(F, tag, first, ...) F(tag, first) LM_EACH_13(F, tag, __VA_ARGS__)
#define LM_EACH_15(F, tag, first, ...) F(tag, first) LM_EACH_14(F, tag, __VA_ARGS__)
#define LM_EACH_16(F, tag, first, ...) F(tag, first) LM_EACH_15(F, tag, __VA_ARGS__)
#define LM_EACH_17(F, tag, first, ...) F(tag, first) LM_EACH_16(F, tag, __VA_ARGS__)
#define LM_EACH_18(F, tag, first, ...) F(tag, first) LM_EACH_17(F, tag, __VA_ARGS__)
#define LM_EACH_19(F, tag, first, ...) F(tag, first) LM_EACH_18(F, tag, __VA_ARGS__)
#define LM_EACH_20(F, tag, first, ...) F(tag, first) LM_EACH_19(F, tag, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#endif
