/* operators.c - inputs cut into partitions, and results handed back. */
#include "sql/operators.h"

#include <stdlib.h>

#include "sql/operator_inputs.h"
#include "sql/plan.h"
#include "sql/vtab.h"

#define MOST_VALUES 16
#define FIRST_ARGUMENT (MOST_VALUES + LM_MOST_INPUT_KEYS)
#define COST_OF_A_CALL 1e6
#define ROWS_OF_A_CALL 100000

/* Rows that have no time are among an input's, since they make a partition exist. */
struct ordered_input {
	const struct lm_operator_input *input;
	uint32_t *numbers;    /* of its lists of keys, among those that all inputs share */
	uint32_t *partitions; /* of its rows */
	lm_row_vec order;
	size_t next;
	LM_VEC(struct lm_operand_row) taken;
};

struct operator_cursor {
	struct lm_counted_cursor rows;
	const struct lm_operator *op;
	struct lm_operation operation;
	struct lm_key_lists lists;
	lm_row_vec order; /* empty for that in which the rows were put */
};

static uint32_t shorten_list(const struct lm_key_lists *lists, uint32_t list, uint32_t length)
{
	while (lists->all.items[list].length > length)
		list = lists->all.items[list].before;
	return list;
}

static struct lm_operand_row row_at(const struct lm_operator_input *input, uint32_t at)
{
	const struct lm_sql_column *const *fields = input->fields;
	struct lm_operand_row row =
		input->rows.items
			? input->rows.items[at]
			: (struct lm_operand_row){ lm_key(fields[0], at),
						   lm_key(fields[1], at),
						   { lm_key(fields[2], at) },
						   lm_cell_number(lm_cell_at(fields[3], at)) };
	row.position = at;
	return row;
}

static void ordered_input_deinit(struct ordered_input *ordered)
{
	free(ordered->numbers);
	free(ordered->partitions);
	lm_vec_deinit(&ordered->order);
	lm_vec_deinit(&ordered->taken);
}

static bool order_input(struct operator_cursor *cursor, uint32_t key_count,
			struct ordered_input *out)
{
	const struct lm_operator_input *input = out->input;
	uint32_t count = (uint32_t)input->keys.count;
	out->numbers = calloc(input->lists.all.count, sizeof(*out->numbers));
	out->partitions = malloc(count * sizeof(*out->partitions));
	bool ok = out->numbers && out->partitions && lm_vec_reserve(&out->order, count);
	for (size_t i = 1; ok && i < input->lists.all.count; i++) {
		const struct lm_key_list *list = &input->lists.all.items[i];
		out->numbers[i] =
			lm_key_lists_extend(&cursor->lists, out->numbers[list->before], list->last);
		ok = out->numbers[i] != LM_NONE;
	}
	for (uint32_t i = 0; ok && i < count; i++) {
		out->order.items[out->order.count++] = i;
		out->partitions[i] =
			shorten_list(&cursor->lists, out->numbers[input->keys.items[i]], key_count);
	}
	const struct lm_relation relation = { .stop = cursor->operation.stop, .count = count };
	const struct lm_sql_column column = { .storage = LM_STORAGE_ID, .values = out->partitions };
	return ok && (!key_count || lm_rows_sort(&out->order, &relation, &column, false));
}

static uint32_t next_partition(const struct ordered_input *ordered)
{
	return ordered->next < ordered->order.count
		       ? ordered->partitions[ordered->order.items[ordered->next]]
		       : LM_NONE;
}

static int compare_times(const void *left, const void *right)
{
	const struct lm_operand_row *a = left, *b = right;
	if (a->ts != b->ts)
		return a->ts < b->ts ? -1 : 1;
	return (a->position > b->position) - (a->position < b->position);
}

static int take_partition(const struct operator_cursor *cursor, struct ordered_input *ordered,
			  struct lm_error *err, struct lm_sql_operand *ret)
{
	const struct lm_operation *operation = &cursor->operation;
	bool is_sorted = true;
	while (next_partition(ordered) < operation->keys)
		ordered->next++;
	for (ordered->taken.count = 0; next_partition(ordered) == operation->keys;
	     ordered->next++) {
		struct lm_operand_row row =
			row_at(ordered->input, ordered->order.items[ordered->next]);
		if (row.ts == LM_NULL_I64 || row.dur == LM_NULL_I64)
			continue;
		int64_t end = LM_MAX(operation->trace_end, row.ts);
		if (!cursor->op->keeps_dur && row.dur == -1 &&
		    __builtin_sub_overflow(end, row.ts, &row.dur))
			row.dur = INT64_MAX;
		if ((!cursor->op->keeps_dur && row.dur < 0) ||
		    __builtin_add_overflow(row.ts, row.dur, &end))
			return lm_fail(err, LM_EUSAGE,
				       "the interval at ts %lld has a dur of %lld, which is %s",
				       (long long)row.ts, (long long)row.dur,
				       row.dur < 0 ? "negative" : "too long");
		row.keys = ordered->numbers[ordered->input->keys.items[row.position]];
		is_sorted &= !ordered->taken.count || lm_vec_last(&ordered->taken)->ts <= row.ts;
		if (!lm_vec_append(&ordered->taken, row))
			return lm_fail_memory(err);
	}
	if (!is_sorted)
		qsort(ordered->taken.items, ordered->taken.count, sizeof(struct lm_operand_row),
		      compare_times);
	*ret = (struct lm_sql_operand){ ordered->taken.items, ordered->taken.count };
	return 0;
}

/* Joins with the table that the ids are of then read it from one end to the other. */
static bool order_by_id(struct operator_cursor *cursor)
{
	const struct lm_operation *operation = &cursor->operation;
	const struct lm_relation relation = { .stop = operation->stop,
					      .count = (uint32_t)cursor->rows.count };
	int64_t *ids = malloc((cursor->rows.count + 1) * sizeof(*ids));
	bool ok = ids && cursor->rows.count <= INT32_MAX &&
		  lm_vec_reserve(&cursor->order, cursor->rows.count);
	for (uint32_t i = 0; ok && i < cursor->rows.count; i++) {
		cursor->order.items[cursor->order.count++] = i;
		ids[i] = operation->cells.items[i * (1 + operation->width) + 1];
	}
	const struct lm_sql_column column = { .storage = LM_STORAGE_I64, .values = ids };
	ok = ok && lm_rows_sort(&cursor->order, &relation, &column, false);
	free(ids);
	return ok;
}

/* A first input without rows is one partition, whose keys are NULL. */
static int operate(struct operator_cursor *cursor, sqlite3_value **arguments, struct lm_error *err)
{
	struct lm_operation *operation = &cursor->operation;
	struct ordered_input inputs[LM_MOST_OPERANDS] = { 0 }, *first = inputs;
	operation->failed = !lm_vec_push(&cursor->lists.all);
	for (size_t i = 0; !operation->failed && i < operation->operand_count; i++) {
		inputs[i].input = sqlite3_value_pointer(arguments[i], LM_INPUT_TYPE);
		if (!inputs[i].input || !first->input)
			continue;
		operation->failed = !order_input(cursor, first->input->key_count, &inputs[i]);
	}
	int rc = 0;
	for (uint32_t next = !operation->failed && first->input ? next_partition(first) : 0;
	     next != LM_NONE && !rc && !operation->failed; next = next_partition(first)) {
		operation->keys = next;
		for (size_t i = 0; !rc && i < operation->operand_count; i++)
			rc = take_partition(cursor, &inputs[i], err, &operation->operands[i]);
		if (!rc)
			cursor->op->run(operation);
	}
	for (size_t i = 0; i < operation->operand_count; i++)
		ordered_input_deinit(&inputs[i]);
	cursor->rows.count = operation->cells.count / (1 + operation->width);
	if (!rc && !operation->failed && cursor->op->is_by_id)
		operation->failed = !order_by_id(cursor);
	if (!rc && operation->failed)
		rc = lm_stop_explain(operation->stop, err) ? err->code : lm_fail_memory(err);
	return rc;
}

static const struct lm_operator *find_operator(struct lm_span name)
{
	const struct lm_operator *const lists[] = { lm_interval_operators, lm_tree_operators };
	for (size_t i = 0; i < LM_COUNT(lists); i++)
		for (const struct lm_operator *op = lists[i]; op->name; op++)
			if (lm_span_is(name, op->name))
				return op;
	return NULL;
}

static int connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
			 sqlite3_vtab **ret, char **message)
{
	(void)argc, (void)argv, (void)message;
	sqlite3_str *schema = sqlite3_str_new(db);
	sqlite3_str_appendall(schema, "CREATE TABLE x(");
	for (int i = 0; i < FIRST_ARGUMENT; i++)
		sqlite3_str_appendf(schema, "%c%d, ", i < MOST_VALUES ? 'v' : 'k', i % MOST_VALUES);
	sqlite3_str_appendall(schema, "\"$name\" HIDDEN, \"$number\" HIDDEN");
	for (int i = 0; i < LM_MOST_OPERANDS; i++)
		sqlite3_str_appendf(schema, ", \"$%d\" HIDDEN", i);
	sqlite3_str_appendall(schema, ")");
	return lm_vtab_connect(db, schema, context, ret);
}

static int choose_plan(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
	int count = 3;
	for (int i = 0; i < info->nConstraint; i++)
		count = LM_MAX(count, info->aConstraint[i].iColumn - FIRST_ARGUMENT + 1);
	info->estimatedCost = COST_OF_A_CALL;
	info->estimatedRows = ROWS_OF_A_CALL;
	return lm_plan_arguments(vtab, info, FIRST_ARGUMENT, count);
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **ret)
{
	(void)vtab;
	struct operator_cursor *cursor = calloc(1, sizeof(*cursor));
	*ret = (sqlite3_vtab_cursor *)cursor;
	return cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static void drop_result(struct operator_cursor *cursor)
{
	lm_vec_deinit(&cursor->operation.cells);
	lm_key_lists_deinit(&cursor->lists);
	lm_vec_deinit(&cursor->order);
	cursor->rows.at = cursor->rows.count = 0;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	drop_result((struct operator_cursor *)base);
	free(base);
	return SQLITE_OK;
}

static int start(sqlite3_vtab_cursor *base, int kind, const char *plan, int count,
		 sqlite3_value **arguments)
{
	(void)kind, (void)plan;
	struct operator_cursor *cursor = (struct operator_cursor *)base;
	struct lm_sql *sql = lm_vtab_context(base->pVtab);
	size_t operand_count = (size_t)count - 2;
	drop_result(cursor);
	cursor->op = find_operator(lm_span_of((const char *)sqlite3_value_text(arguments[0])));
	if (!cursor->op ||
	    (cursor->op->operand_count && cursor->op->operand_count != operand_count)) {
		lm_error_set(&sql->failure, LM_EUSAGE, "no such operator of %zu tables",
			     operand_count);
		return SQLITE_ERROR;
	}
	const char *columns = cursor->op->columns;
	cursor->operation = (struct lm_operation){
		.operand_count = operand_count,
		.number = sqlite3_value_int64(arguments[1]),
		.trace_start = sql->trace->start_ts,
		.trace_end = sql->trace->end_ts,
		.stop = &sql->stop,
		.width = strlen(columns) + (strchr(columns, '*') ? operand_count - 1 : 0),
	};
	return operate(cursor, arguments + 2, &sql->failure) ? SQLITE_ERROR : SQLITE_OK;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number)
{
	const struct operator_cursor *cursor = (const struct operator_cursor *)base;
	const struct lm_sql *sql = lm_vtab_context(base->pVtab);
	size_t at = cursor->order.count ? cursor->order.items[cursor->rows.at] : cursor->rows.at;
	const int64_t *row = cursor->operation.cells.items + at * (1 + cursor->operation.width);
	const char *columns = cursor->op->columns;
	if ((size_t)number < cursor->operation.width) {
		struct lm_cell cell = { SQLITE_FLOAT, row[1 + number] };
		if (!cursor->op->operand_count || columns[number] == 'i')
			cell.type = cell.bits == LM_NULL_I64 ? SQLITE_NULL : SQLITE_INTEGER;
		lm_cell_give(context, NULL, cell);
	} else if (number >= MOST_VALUES) {
		uint32_t length = (uint32_t)number - MOST_VALUES + 1;
		const struct lm_key_list *list =
			&cursor->lists.all
				 .items[shorten_list(&cursor->lists, (uint32_t)row[0], length)];
		if (list->length == length)
			lm_cell_give(context, sql->trace->strings, list->last);
	}
	return SQLITE_OK;
}

static const sqlite3_module module = {
	.xConnect = connect_table,
	.xBestIndex = choose_plan,
	.xDisconnect = lm_vtab_disconnect,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = start,
	.xNext = lm_counted_advance,
	.xEof = lm_counted_is_at_end,
	.xColumn = give_column,
	.xRowid = lm_counted_row_id,
};

int lm_sql_add_operators(struct lm_sql *sql, struct lm_error *err)
{
	if (!lm_sql_add_inputs(sql))
		return lm_fail_memory(err);
	return lm_catalog_add_module(sql, (struct lm_entry){ .name = "_operator" }, &module, sql,
				     NULL, err);
}
