/* operators.h - computations over whole tables, which a module's macro calls from within a query.
 *
 * The aggregate _rows(id, ts, dur, value, key...) collects an input, and the table
 * _operator(name, number, input...) gives the result: its own columns as v0, v1... and the keys as
 * k0, k1... sql/intervals/_operators.sql wraps both. Rows with equal keys, NULL included, are a
 * partition. An operator is run on each partition of its first input, and sees it in time order.
 *
 * _columns(table, id, ts, dur, value, key...) takes names, and makes an input of all rows of one of
 * our tables without reading them through SQLite. The table must have been built, and have rows.
 */
#ifndef LM_SQL_OPERATORS_H
#define LM_SQL_OPERATORS_H

#include "sql/connection.h"

#define LM_MOST_OPERANDS 14

struct lm_operand_row {
	int64_t id; /* or LM_NULL_I64 */
	int64_t ts;
	union {
		int64_t dur;	/* never negative: one of -1 reaches the trace's end */
		int64_t parent; /* where rows are a tree's nodes, with their id as `ts` too */
	};
	double value;	   /* NaN for NULL */
	uint32_t position; /* in its input */
	uint32_t keys;	   /* stands for all of the row's own */
};

/* One input's part of a partition. Rows whose ts or dur is NULL are left out. */
struct lm_sql_operand {
	struct lm_operand_row *rows;
	size_t count;
};

struct lm_operation {
	struct lm_sql_operand operands[LM_MOST_OPERANDS];
	size_t operand_count;
	int64_t number; /* what the operator makes of it */
	int64_t trace_start, trace_end;
	uint32_t keys; /* of the rows that are put next: the partition's, unless changed */

	struct lm_stop *stop;
	size_t width;
	LM_VEC(int64_t) cells; /* `keys`, then `width` values, for each row of the result */
	bool failed;
};

struct lm_operator {
	const char *name;
	void (*run)(struct lm_operation *operation);
	/* A letter for each column: i for an integer, r for a real's bits. A * stands for an
	 * integer for each input. NULL is LM_NULL_I64, or NaN. */
	const char *columns;
	size_t operand_count; /* 0 for any */
	bool keeps_dur;	      /* as it was given, even if negative */
	bool is_by_id;	      /* the result is ordered by its first column, and not by partition */
};

/* Ended by one without a name. */
extern const struct lm_operator lm_interval_operators[], lm_tree_operators[];

static inline void lm_operation_put(struct lm_operation *operation, const int64_t *values)
{
	size_t at = operation->cells.count, width = operation->width;
	operation->failed = operation->failed || lm_stop_after(operation->stop, 1) ||
			    !lm_vec_reserve(&operation->cells, at + 1 + width);
	if (operation->failed)
		return;
	operation->cells.items[at] = operation->keys;
	memcpy(operation->cells.items + at + 1, values, width * sizeof(*values));
	operation->cells.count += 1 + width;
}

int lm_sql_add_operators(struct lm_sql *sql, struct lm_error *err);

#endif
