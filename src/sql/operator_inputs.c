#include "sql/operator_inputs.h"

#include <stdio.h>
#include <stdlib.h>

#define LONGEST_NAME 64

void lm_key_lists_deinit(struct lm_key_lists *lists)
{
	lm_vec_deinit(&lists->all);
	lm_map_deinit(&lists->numbers);
	*lists = (struct lm_key_lists){ 0 };
}

uint32_t lm_key_lists_extend(struct lm_key_lists *lists, uint32_t before, struct lm_cell key)
{
	struct lm_cell plain = key;
	double real = lm_cell_real(key);
	if (key.type == SQLITE_FLOAT && fabs(real) < 0x1p63 && real == floor(real))
		plain = lm_cell_of_integer((int64_t)real);
	uint64_t kind = lm_pair(before, (uint32_t)plain.type);
	uint32_t number = lm_map_get(&lists->numbers, kind, (uint64_t)plain.bits);
	if (number != LM_NONE || before == LM_NONE)
		return number;
	number = (uint32_t)lists->all.count;
	struct lm_key_list list = { before, lists->all.items[before].length + 1, key };
	return lm_vec_append(&lists->all, list) &&
			       lm_map_put(&lists->numbers, kind, (uint64_t)plain.bits, number)
		       ? number
		       : LM_NONE;
}

static void destroy_input(void *pointer)
{
	struct lm_operator_input *input = pointer;
	lm_vec_deinit(&input->rows);
	lm_vec_deinit(&input->keys);
	lm_key_lists_deinit(&input->lists);
	free(input);
}

static void collect_row(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	if (count < LM_ROW_FIELDS || count > LM_ROW_FIELDS + LM_MOST_INPUT_KEYS) {
		sqlite3_result_error(context, "wrong number of arguments to: _rows", -1);
		return;
	}
	struct lm_operator_input **held = sqlite3_aggregate_context(context, sizeof(void *));
	if (held && !*held && (*held = calloc(1, sizeof(**held))))
		(*held)->key_count = (uint32_t)count - LM_ROW_FIELDS;
	struct lm_operator_input *input = held ? *held : NULL;
	bool failed = !input || input->rows.count == INT32_MAX ||
		      (!input->lists.all.count && !lm_vec_push(&input->lists.all));

	int64_t integers[LM_ROW_FIELDS - 1];
	for (size_t i = 0; i < LM_COUNT(integers); i++) {
		int type = sqlite3_value_numeric_type(arguments[i]);
		if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
			sqlite3_result_error(context,
					     "an interval's id, ts and dur must be numbers", -1);
			return;
		}
		integers[i] = type == SQLITE_NULL ? LM_NULL_I64 : sqlite3_value_int64(arguments[i]);
	}
	struct lm_operand_row row = { .id = integers[0], .ts = integers[1], .dur = integers[2] };
	sqlite3_value *value = arguments[LM_ROW_FIELDS - 1];
	row.value = sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
	for (int i = LM_ROW_FIELDS; !failed && i < count; i++) {
		struct lm_cell key = lm_sql_cell(sqlite3_user_data(context), arguments[i], &failed);
		row.keys = lm_key_lists_extend(&input->lists, row.keys, key);
	}
	if (failed || row.keys == LM_NONE || !lm_vec_append(&input->rows, row) ||
	    !lm_vec_append(&input->keys, row.keys))
		sqlite3_result_error_nomem(context);
}

/* An input without rows is NULL. */
static void give_input(sqlite3_context *context)
{
	struct lm_operator_input **held = sqlite3_aggregate_context(context, 0);
	if (held && *held)
		sqlite3_result_pointer(context, *held, LM_INPUT_TYPE, destroy_input);
}

/* A name is COLUMN, or COLUMN.TABLE.COLUMN for that of the row whose id the first holds. */
static bool find_columns(struct lm_sql *sql, const struct lm_relation *relation, const char *name,
			 const struct lm_sql_column *ret[2], uint32_t *count)
{
	char parts[3][LONGEST_NAME] = { "" };
	int found = sscanf(name ? name : "", "%63[^.].%63[^.].%63s", parts[0], parts[1], parts[2]);
	const struct lm_relation *other = found == 3 ? lm_catalog_relation(sql, parts[1]) : NULL;
	ret[0] = lm_relation_find(relation, parts[0]);
	ret[1] = other ? lm_relation_find(other, parts[2]) : NULL;
	*count = other ? other->count : 0;
	return ret[0] && (found == 1 || ret[1]);
}

static int add_keys(struct lm_sql *sql, const struct lm_relation *relation, const char *name,
		    struct lm_operator_input *input)
{
	const struct lm_sql_column *columns[2];
	uint32_t others;
	if (!find_columns(sql, relation, name, columns, &others))
		return SQLITE_ERROR;
	for (uint32_t row = 0; row < relation->count; row++) {
		struct lm_cell key = lm_cell_at(columns[0], row);
		if (columns[1])
			key = key.type == SQLITE_INTEGER && (uint64_t)key.bits < others
				      ? lm_cell_at(columns[1], (uint32_t)key.bits)
				      : LM_NULL_CELL;
		input->keys.items[row] =
			lm_key_lists_extend(&input->lists, input->keys.items[row], key);
		if (input->keys.items[row] == LM_NONE)
			return SQLITE_NOMEM;
	}
	input->key_count++;
	return SQLITE_OK;
}

static int bind_columns(struct lm_sql *sql, int count, sqlite3_value **names,
			struct lm_operator_input *input)
{
	static const struct lm_sql_column none = { .storage = LM_STORAGE_NULL };
	const char *table =
		count > LM_ROW_FIELDS ? (const char *)sqlite3_value_text(*names++) : NULL;
	const struct lm_relation *relation = table ? lm_catalog_relation(sql, table) : NULL;
	if (!relation || !relation->count || --count > LM_ROW_FIELDS + LM_MOST_INPUT_KEYS)
		return SQLITE_ERROR;
	for (int i = 0; i < LM_ROW_FIELDS; i++) {
		const char *name = (const char *)sqlite3_value_text(names[i]);
		input->fields[i] = name ? lm_relation_find(relation, name) : &none;
		if (!input->fields[i])
			return SQLITE_ERROR;
	}
	if (!lm_vec_push(&input->lists.all) || !lm_vec_reserve(&input->keys, relation->count))
		return SQLITE_NOMEM;
	input->keys.count = relation->count;
	memset(input->keys.items, 0, relation->count * sizeof(*input->keys.items));
	int status = SQLITE_OK;
	for (int i = LM_ROW_FIELDS; !status && i < count; i++)
		status = add_keys(sql, relation, (const char *)sqlite3_value_text(names[i]), input);
	return status;
}

static void lend_columns(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct lm_operator_input *input = calloc(1, sizeof(*input));
	int status = input ? bind_columns(sqlite3_user_data(context), count, arguments, input)
			   : SQLITE_NOMEM;
	if (input)
		sqlite3_result_pointer(context, input, LM_INPUT_TYPE, destroy_input);
	if (status == SQLITE_NOMEM)
		sqlite3_result_error_nomem(context);
	else if (status)
		sqlite3_result_error(context, "_columns: no such stored table or column", -1);
}

bool lm_sql_add_inputs(struct lm_sql *sql)
{
	return !sqlite3_create_function(sql->db, "_rows", -1, SQLITE_UTF8, sql, NULL, collect_row,
					give_input) &&
	       !sqlite3_create_function(sql->db, "_columns", -1, SQLITE_UTF8, sql, lend_columns,
					NULL, NULL);
}
