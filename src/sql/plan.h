/* plan.h - which of a query's constraints and ordering a table takes on, and at what cost.
 *
 * SQLite keeps a plan as a string. Ours is a list of steps: a constraint for each value that
 * xFilter gets, then the terms to order by. A step is a character for its operation and two for
 * its column. SQLite's column 0 is the hidden one, so its numbers are one above the relation's.
 */
#ifndef LM_SQL_PLAN_H
#define LM_SQL_PLAN_H

#include "sql/connection.h"

/* idxNum. */
enum lm_plan_kind {
	LM_PLAN_ROWS,
	LM_PLAN_BY_KEY,	 /* the same, with one equality on integers: most joins, so worth a shortcut
			  */
	LM_PLAN_LEADERS, /* by one column of numbers, of which only the first rows may be wanted */
};

#define LM_STEP_SIZE 3
#define LM_STEP_BASE '0'
#define LM_STEP_RADIX 64

/* Operations beside SQLITE_INDEX_CONSTRAINT_*. */
#define LM_STEP_ASCENDING 0
#define LM_STEP_DESCENDING 1
#define LM_STEP_PLUS 3 /* the constraint in the next step is on the sum with this column */

/* The constraints that the functions of hints.c make, and the modulus that gives a tag's operation.
 */
#define LM_HINT_ADDEND SQLITE_INDEX_CONSTRAINT_FUNCTION
#define LM_HINT_BOUND (SQLITE_INDEX_CONSTRAINT_FUNCTION + 1)
#define LM_HINT_OPERATIONS 100

/* An xFindFunction. */
int lm_hints_find_function(sqlite3_vtab *vtab, int count, const char *name,
			   lm_sql_function_fn **call, void **context);

static inline int lm_step_operation(const char *step)
{
	return step[0] - LM_STEP_BASE;
}

static inline struct lm_sql_column *lm_step_column(const struct lm_relation *relation,
						   const char *step)
{
	return &relation->columns
			.items[(step[1] - LM_STEP_BASE) * LM_STEP_RADIX + step[2] - LM_STEP_BASE];
}

/* An xBestIndex. The argument of a table function comes before the constraints' values. */
int lm_plan_choose(struct lm_sql_table *table, sqlite3_vtab *vtab, sqlite3_index_info *info);

/* For any table function: asks for the values of `count` hidden columns from `first` on. Returns
 * an SQLite status, which refuses a join order that cannot give them. */
int lm_plan_arguments(sqlite3_vtab *vtab, sqlite3_index_info *info, int first, int count);

#endif
