#include "sql/plan.h"

#include "base/sort.h"

/* Costs are in rows handed to SQLite. */
#define COST_OF_STARTING 2.0
#define COST_OF_SQLITES_SORT 4.0
#define COST_OF_TESTING 0.04
#define COST_OF_TESTING_BY_INDEX 0.3 /* scattered rows, and a share of building it */

/* Guesses, where the values are not known before the query runs. */
#define SHARE_IN_RANGE 0.125
#define SHARE_MATCHING 0.1
#define VALUES_IN_LIST 10.0
#define ROWS_OF_FUNCTION 8.0

#define SAMPLE_SIZE LM_BLOCK_ROWS
#define MOST_ORDER_TERMS 8

struct taken {
	int position; /* among SQLite's constraints */
	double share; /* of the rows, that pass it */
	int operation;
	int addend; /* for a hint, SQLite's number of the other column; otherwise 0 */
};

struct planner {
	struct lm_sql_table *table;
	struct lm_relation *relation;
	sqlite3_index_info *info;
	struct taken taken[LM_MOST_TESTS]; /* the strictest first, which is how they are tested */
	int taken_count;
	bool is_repeated; /* a value comes from another table or an outer query */
	double repeats;	  /* for the values of an IN */
};

/* Spread over the relation, but unevenly, since traces are periodic. */
static uint32_t sampled_row(const struct lm_relation *relation, uint32_t number)
{
	uint32_t stride = relation->count / SAMPLE_SIZE;
	if (!stride)
		return number;
	return (uint32_t)((uint64_t)number * relation->count / SAMPLE_SIZE) +
	       (number * 2654435761u >> 8) % stride;
}

/* Chao's estimate: values that a sample holds once speak for others that it does not hold. */
static double estimate_distinct(const struct lm_relation *relation,
				const struct lm_sql_column *column)
{
	struct lm_keyed sample[SAMPLE_SIZE];
	uint32_t size = 0;
	for (uint32_t i = 0; i < LM_MIN(relation->count, SAMPLE_SIZE); i++) {
		struct lm_cell cell = lm_cell_at(column, sampled_row(relation, i));
		if (cell.type != SQLITE_NULL)
			sample[size++] = (struct lm_keyed){ .key = cell.bits };
	}
	lm_sort_keyed(sample, size);

	double seen = 0, once = 0, twice = 0;
	for (uint32_t first = 0, end = 0; first < size; first = end) {
		while (end < size && sample[end].key == sample[first].key)
			end++;
		seen++;
		once += end - first == 1;
		twice += end - first == 2;
	}
	if (once == seen)
		return LM_MAX(relation->count, 1);
	if (relation->count <= SAMPLE_SIZE)
		return seen;
	return LM_MIN(seen + once * (once - 1) / (2 * (twice + 1)), relation->count);
}

static bool is_pattern(int operation)
{
	return operation == SQLITE_INDEX_CONSTRAINT_GLOB ||
	       operation == SQLITE_INDEX_CONSTRAINT_LIKE;
}

static double guess_share(const struct lm_relation *relation, struct lm_sql_column *column,
			  int operation)
{
	if (operation == SQLITE_INDEX_CONSTRAINT_NE)
		return 1;
	if (!lm_is_equality(operation))
		return is_pattern(operation) ? SHARE_MATCHING : SHARE_IN_RANGE;
	if (!column->distinct)
		column->distinct = estimate_distinct(relation, column);
	return 1 / column->distinct;
}

static double sample_share(const struct planner *planner, struct lm_sql_column *column,
			   int operation, sqlite3_value *literal)
{
	struct lm_relation *relation = planner->relation;
	struct lm_filter filter = { .relation = relation, .matches = planner->table->sql->matches };
	uint32_t size = LM_MIN(relation->count, SAMPLE_SIZE), sample[SAMPLE_SIZE];
	if (!size || !lm_filter_add(&filter, column, operation, literal) || !filter.count)
		return 1;
	for (uint32_t i = 0; i < size; i++)
		sample[i] = sampled_row(relation, i);
	uint32_t passed = lm_filter_apply(&filter, (struct lm_rows){ sample, 0, size }, sample);
	double share = (passed ? passed : 0.5) / size;
	if (passed || !lm_is_equality(operation))
		return share;
	return LM_MIN(share, guess_share(relation, column, operation));
}

static struct lm_sql_column *column_at(const struct planner *planner, int number)
{
	return &planner->relation->columns.items[number - 1];
}

static double estimate_share(struct planner *planner, struct lm_sql_column *column, int operation,
			     sqlite3_value *literal)
{
	/* A range of text mostly repeats the GLOB that it was derived from. */
	if (column->storage == LM_STORAGE_STR &&
	    (operation == SQLITE_INDEX_CONSTRAINT_GE || operation == SQLITE_INDEX_CONSTRAINT_LT))
		return 1;
	if (literal || operation == SQLITE_INDEX_CONSTRAINT_ISNULL ||
	    operation == SQLITE_INDEX_CONSTRAINT_ISNOTNULL)
		return sample_share(planner, column, operation, literal);
	planner->is_repeated = true;
	return guess_share(planner->relation, column, operation);
}

static void take(struct planner *planner, struct taken taken)
{
	int place = planner->taken_count++;
	for (; place && planner->taken[place - 1].share > taken.share; place--)
		planner->taken[place] = planner->taken[place - 1];
	planner->taken[place] = taken;
}

/* The tag of an _addend() on a column of numbers, or 0. */
static int64_t tag_at(const struct planner *planner, int position)
{
	sqlite3_index_info *info = planner->info;
	if (position < 0 || position >= info->nConstraint)
		return 0;
	const struct sqlite3_index_constraint *constraint = &info->aConstraint[position];
	sqlite3_value *tag = NULL;
	if (constraint->op == LM_HINT_ADDEND && constraint->usable && constraint->iColumn > 0 &&
	    lm_holds_numbers(column_at(planner, constraint->iColumn)))
		sqlite3_vtab_rhs_value(info, position, &tag);
	return tag ? sqlite3_value_int64(tag) : 0;
}

/* Only the two addends of one hint have the same tag, and its bound stands between them. */
static void take_hint(struct planner *planner, int position)
{
	const struct sqlite3_index_constraint *bound = &planner->info->aConstraint[position];
	if (bound->op != LM_HINT_BOUND || !bound->usable || planner->taken_count == LM_MOST_TESTS)
		return;
	int64_t tag = tag_at(planner, position - 1);
	if (tag <= 0 || tag != tag_at(planner, position + 1))
		return;
	int before = bound[-1].iColumn, after = bound[1].iColumn;
	int operation = (int)(tag % LM_HINT_OPERATIONS);
	struct lm_sql_column *column = column_at(planner, before);
	if ((bound->iColumn != before && bound->iColumn != after) ||
	    lm_constraint_fit(column, operation, NULL, "BINARY") != LM_FIT_EXACT)
		return;
	sqlite3_value *literal = NULL;
	sqlite3_vtab_rhs_value(planner->info, position, &literal);
	planner->is_repeated |= !literal;
	planner->info->aConstraintUsage[position].omit = true;
	take(planner, (struct taken){ position, guess_share(planner->relation, column, operation),
				      operation, bound->iColumn == before ? after : before });
}

static bool seeks_one_row(const struct planner *planner)
{
	if (!planner->taken_count)
		return false;
	struct taken strictest = planner->taken[0];
	int number = planner->info->aConstraint[strictest.position].iColumn;
	return lm_is_equality(strictest.operation) &&
	       column_at(planner, number)->storage == LM_STORAGE_POSITION;
}

/* Takes the constraint at this position if a test can stand for it, and tells whether it did. */
static bool take_constraint(struct planner *planner, int position)
{
	sqlite3_index_info *info = planner->info;
	const struct sqlite3_index_constraint *constraint = &info->aConstraint[position];
	if (!constraint->usable || constraint->iColumn < 1 || constraint->op >= LM_HINT_ADDEND ||
	    planner->taken_count == LM_MOST_TESTS)
		return false;
	struct lm_sql_column *column = column_at(planner, constraint->iColumn);
	sqlite3_value *literal = NULL;
	sqlite3_vtab_rhs_value(info, position, &literal);
	enum lm_fit fit = lm_constraint_fit(column, constraint->op, literal,
					    sqlite3_vtab_collation(info, position));
	if (fit == LM_FIT_NONE)
		return false;
	info->aConstraintUsage[position].omit = fit == LM_FIT_EXACT;

	take(planner,
	     (struct taken){ position, estimate_share(planner, column, constraint->op, literal),
			     constraint->op });
	return true;
}

/* SQLite starts the scan anew for each value of an IN. Inside a join, or beside another IN, that
 * would multiply, so then it is left to test the rows itself. */
static void take_constraints(struct planner *planner)
{
	sqlite3_index_info *info = planner->info;
	for (int i = 0; i < info->nConstraint; i++)
		if (!sqlite3_vtab_in(info, i, -1))
			take_constraint(planner, i);
	for (int i = 0; i < info->nConstraint && !seeks_one_row(planner); i++)
		take_hint(planner, i);
	for (int i = 0; i < info->nConstraint && !planner->is_repeated; i++)
		if (sqlite3_vtab_in(info, i, -1) && take_constraint(planner, i))
			planner->repeats = VALUES_IN_LIST;
}

/* A plain ORDER BY of one column does not: that usually has a LIMIT, or stands for a max(). */
static bool needs_whole_sort(sqlite3_index_info *info)
{
	return info->nOrderBy > 1 || (info->nOrderBy && sqlite3_vtab_distinct(info));
}

static bool can_order(const struct planner *planner)
{
	sqlite3_index_info *info = planner->info;
	if (!info->nOrderBy || info->nOrderBy > MOST_ORDER_TERMS)
		return false;
	bool is_free = true;
	for (int i = 0; i < info->nOrderBy; i++) {
		int number = info->aOrderBy[i].iColumn;
		if (number < 1 || column_at(planner, number)->storage == LM_STORAGE_MIXED)
			return false;
		is_free &= column_at(planner, number)->is_sorted &&
			   info->aOrderBy[i].desc == info->aOrderBy[0].desc;
	}
	bool has_leaders = lm_holds_numbers(column_at(planner, info->aOrderBy[0].iColumn));
	return is_free || (!planner->is_repeated && (has_leaders || needs_whole_sort(info)));
}

static void estimate_cost(const struct planner *planner, double rows)
{
	sqlite3_index_info *info = planner->info;
	double passed = rows, searched = rows, indexed_share = 1;
	for (int i = 0; i < planner->taken_count; i++) {
		struct taken taken = planner->taken[i];
		const struct sqlite3_index_constraint *constraint =
			&info->aConstraint[taken.position];
		passed *= taken.share;
		if (!taken.addend && column_at(planner, constraint->iColumn)->is_sorted)
			searched *= taken.share;
		else if (!is_pattern(constraint->op))
			indexed_share = LM_MIN(indexed_share, taken.share);
	}
	double testing =
		searched * LM_MIN(COST_OF_TESTING, indexed_share * COST_OF_TESTING_BY_INDEX);
	info->estimatedRows = (sqlite3_int64)ceil(LM_MAX(planner->repeats * passed, 1));
	/* SQLite 3.40 does not count its own sort after a virtual table. */
	bool leaves_sort = !info->orderByConsumed && needs_whole_sort(info);
	double giving = passed * (1 + (leaves_sort ? COST_OF_SQLITES_SORT : 0));
	info->estimatedCost = planner->repeats * (COST_OF_STARTING + testing + giving);
}

static bool seeks_one_key(const struct planner *planner)
{
	const struct taken *only = planner->taken;
	return planner->taken_count == 1 && !only->addend &&
	       only->operation == SQLITE_INDEX_CONSTRAINT_EQ &&
	       (seeks_one_row(planner) || !planner->info->orderByConsumed) &&
	       lm_holds_integers(
		       column_at(planner, planner->info->aConstraint[only->position].iColumn));
}

static char *put_step(char *step, int operation, int number)
{
	*step++ = (char)(LM_STEP_BASE + operation);
	*step++ = (char)(LM_STEP_BASE + (number - 1) / LM_STEP_RADIX);
	*step++ = (char)(LM_STEP_BASE + (number - 1) % LM_STEP_RADIX);
	return step;
}

static int write_plan(const struct planner *planner, int argument_count)
{
	sqlite3_index_info *info = planner->info;
	char steps[(2 * LM_MOST_TESTS + MOST_ORDER_TERMS) * LM_STEP_SIZE + 1] = "", *next = steps;
	for (int i = 0; i < planner->taken_count; i++) {
		struct taken taken = planner->taken[i];
		info->aConstraintUsage[taken.position].argvIndex = argument_count + i + 1;
		if (taken.addend)
			next = put_step(next, LM_STEP_PLUS, taken.addend);
		next = put_step(next, taken.operation, info->aConstraint[taken.position].iColumn);
	}
	/* Tags are passed only so that SQLite does not call their function for each row. */
	for (int i = 0, count = argument_count + planner->taken_count; i < info->nConstraint; i++)
		if (tag_at(planner, i))
			info->aConstraintUsage[i] =
				(struct sqlite3_index_constraint_usage){ ++count, true };
	if (!argument_count && seeks_one_key(planner))
		info->idxNum = LM_PLAN_BY_KEY;
	else if (info->orderByConsumed && !needs_whole_sort(info))
		info->idxNum = LM_PLAN_LEADERS;
	for (int i = 0; info->orderByConsumed && i < info->nOrderBy; i++)
		next = put_step(next,
				info->aOrderBy[i].desc ? LM_STEP_DESCENDING : LM_STEP_ASCENDING,
				info->aOrderBy[i].iColumn);
	info->idxStr = sqlite3_mprintf("%s", steps);
	info->needToFreeIdxStr = true;
	return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

int lm_plan_arguments(sqlite3_vtab *vtab, sqlite3_index_info *info, int first, int count)
{
	int status = SQLITE_OK;
	for (int argument = 0; argument < count; argument++) {
		int usable = -1;
		bool is_given = false;
		for (int i = 0; i < info->nConstraint && usable < 0; i++) {
			const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
			if (constraint->iColumn != first + argument ||
			    constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
				continue;
			is_given = true;
			usable = constraint->usable ? i : -1;
		}
		if (!is_given) {
			sqlite3_free(vtab->zErrMsg);
			vtab->zErrMsg = sqlite3_mprintf("a table function lacks argument %d of %d",
							argument + 1, count);
			return SQLITE_ERROR;
		}
		if (usable < 0)
			status = SQLITE_CONSTRAINT;
		else
			info->aConstraintUsage[usable] =
				(struct sqlite3_index_constraint_usage){ argument + 1, true };
	}
	return status;
}

int lm_plan_choose(struct lm_sql_table *table, sqlite3_vtab *vtab, sqlite3_index_info *info)
{
	int argument_count = table->select ? 1 : 0;
	int status = lm_plan_arguments(vtab, info, 0, argument_count);
	if (status)
		return status;

	struct planner planner = { .table = table,
				   .relation = &table->relation,
				   .info = info,
				   .is_repeated = argument_count,
				   .repeats = 1 };
	take_constraints(&planner);
	info->orderByConsumed = can_order(&planner);
	estimate_cost(&planner, argument_count ? ROWS_OF_FUNCTION : table->relation.count);
	return write_plan(&planner, argument_count);
}
