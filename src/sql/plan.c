#include "sql/plan.h"

#include "base/sort.h"

/* Costs are in rows handed to SQLite. */
#define COST_OF_STARTING 2.0
#define COST_OF_TESTING 0.05

/* Guesses, where the values are not known before the query runs. */
#define SHARE_IN_RANGE 0.125
#define SHARE_MATCHING 0.1
#define VALUES_IN_LIST 10.0
#define ROWS_OF_FUNCTION 8.0

#define SAMPLE_SIZE 256u
#define MOST_ORDER_TERMS 8

struct planner {
	struct lm_sql_table *table;
	struct lm_relation *relation;
	sqlite3_index_info *info;
	char steps[(LM_MOST_TESTS + MOST_ORDER_TERMS) * LM_STEP_SIZE + 1];
	int step_count, value_count;
	bool is_repeated;	 /* a value comes from another table or an outer query */
	double share;		 /* of the rows, that pass */
	double sorted_share;	 /* that are left after searching the sorted columns */
	double indexed_share;	 /* that have the rarest key asked for */
	double repeats;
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
	uint32_t size = LM_MIN(relation->count, SAMPLE_SIZE), passed = 0;
	if (!size || !lm_filter_add(&filter, column, operation, literal))
		return 1;
	for (uint32_t i = 0; i < size; i++)
		passed += lm_filter_passes(&filter, sampled_row(relation, i));
	double share = (passed ? passed : 0.5) / size;
	if (passed || !lm_is_equality(operation))
		return share;
	return LM_MIN(share, guess_share(relation, column, operation));
}

static void add_step(struct planner *planner, int operation, int column)
{
	char *step = planner->steps + planner->step_count++ * LM_STEP_SIZE;
	step[0] = (char)(LM_STEP_BASE + operation);
	step[1] = (char)(LM_STEP_BASE + (column - 1) / LM_STEP_RADIX);
	step[2] = (char)(LM_STEP_BASE + (column - 1) % LM_STEP_RADIX);
}

/* Takes the constraint at this position if a test can stand for it, and tells whether it did. */
static bool take_constraint(struct planner *planner, int position)
{
	sqlite3_index_info *info = planner->info;
	const struct sqlite3_index_constraint *constraint = &info->aConstraint[position];
	int operation = constraint->op;
	if (!constraint->usable || constraint->iColumn < 1 || planner->step_count == LM_MOST_TESTS)
		return false;
	struct lm_sql_column *column = &planner->relation->columns.items[constraint->iColumn - 1];
	sqlite3_value *literal = NULL;
	sqlite3_vtab_rhs_value(info, position, &literal);
	enum lm_fit fit =
		lm_constraint_fit(column, operation, literal, sqlite3_vtab_collation(info, position));
	if (fit == LM_FIT_NONE)
		return false;

	add_step(planner, operation, constraint->iColumn);
	info->aConstraintUsage[position].argvIndex = ++planner->value_count;
	info->aConstraintUsage[position].omit = fit == LM_FIT_EXACT;

	bool is_known = literal || operation == SQLITE_INDEX_CONSTRAINT_ISNULL ||
			operation == SQLITE_INDEX_CONSTRAINT_ISNOTNULL;
	double share = is_known ? sample_share(planner, column, operation, literal)
				: guess_share(planner->relation, column, operation);
	planner->is_repeated |= !is_known;
	planner->share *= share;
	if (column->is_sorted)
		planner->sorted_share *= share;
	else if (!is_pattern(operation))
		planner->indexed_share = LM_MIN(planner->indexed_share, share);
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
	for (int i = 0; i < info->nConstraint && !planner->is_repeated; i++)
		if (sqlite3_vtab_in(info, i, -1) && take_constraint(planner, i))
			planner->repeats = VALUES_IN_LIST;
}

/* Sorting is taken on where it beats SQLite's. A plain ORDER BY of one column is not: it usually
 * has a LIMIT, or stands for a max(), and then SQLite sorts next to nothing. */
static bool can_order(const struct planner *planner)
{
	sqlite3_index_info *info = planner->info;
	if (!info->nOrderBy || info->nOrderBy > MOST_ORDER_TERMS)
		return false;
	bool is_free = true;
	for (int i = 0; i < info->nOrderBy; i++) {
		int number = info->aOrderBy[i].iColumn;
		const struct lm_sql_column *columns = planner->relation->columns.items;
		if (number < 1 || columns[number - 1].storage == LM_STORAGE_MIXED)
			return false;
		is_free &= columns[number - 1].is_sorted &&
			   info->aOrderBy[i].desc == info->aOrderBy[0].desc;
	}
	return is_free ||
	       (!planner->is_repeated && (info->nOrderBy > 1 || sqlite3_vtab_distinct(info)));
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
	struct planner planner = {
		.table = table,
		.relation = &table->relation,
		.info = info,
		.share = 1,
		.sorted_share = 1,
		.indexed_share = 1,
		.repeats = 1,
	};
	double rows = table->relation.count;
	if (table->select) {
		int status = lm_plan_arguments(vtab, info, 0, 1);
		if (status)
			return status;
		planner.value_count = 1;
		planner.is_repeated = true;
		rows = ROWS_OF_FUNCTION;
	} else if (info->colUsed & 1) {
		info->idxNum = LM_PLAN_COUNT;
		return SQLITE_OK;
	}

	take_constraints(&planner);
	info->orderByConsumed = can_order(&planner);
	for (int i = 0; info->orderByConsumed && i < info->nOrderBy; i++)
		add_step(&planner, info->aOrderBy[i].desc ? LM_STEP_DESCENDING : LM_STEP_ASCENDING,
			 info->aOrderBy[i].iColumn);

	double tested = rows * planner.sorted_share * planner.indexed_share;
	double passed = rows * planner.share;
	info->estimatedRows = (sqlite3_int64)ceil(LM_MAX(planner.repeats * passed, 1));
	info->estimatedCost =
		planner.repeats * (COST_OF_STARTING + tested * COST_OF_TESTING + passed);
	info->idxStr = sqlite3_mprintf("%s", planner.steps);
	info->needToFreeIdxStr = true;
	return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}
