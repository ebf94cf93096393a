/* args.c - the args table and EXTRACT_ARG, which decode one set at a time from the input.
 *
 * A search by key goes over the sets' shapes, and decodes a set only for its values.
 */
#include <stdlib.h>
#include <strings.h>

#include "sql/connection.h"
#include "sql/vtab.h"

#define ARGS_IN_A_SET 4
#define COST_OF_DECODING 20.0
/* So that a join starts from the rows that name a set, whenever it can. */
#define COST_OF_EVERY_SET 1e12

enum args_column {
	COLUMN_ID,
	COLUMN_ARG_SET_ID,
	COLUMN_FLAT_KEY,
	COLUMN_KEY,
	COLUMN_INT_VALUE,
	COLUMN_STRING_VALUE,
	COLUMN_REAL_VALUE,
	COLUMN_VALUE_TYPE,
	COLUMN_DISPLAY_VALUE,
};

static const char schema_text[] =
	"CREATE TABLE x(id INTEGER, arg_set_id INTEGER, flat_key TEXT, key TEXT, int_value INTEGER,"
	" string_value TEXT, real_value REAL, value_type TEXT, display_value TEXT)";

static const struct {
	const char *name;
	enum args_column holder;
} types[] = {
	[LM_ARG_INT] = { "int", COLUMN_INT_VALUE },
	[LM_ARG_UINT] = { "uint", COLUMN_INT_VALUE },
	[LM_ARG_STRING] = { "string", COLUMN_STRING_VALUE },
	[LM_ARG_REAL] = { "real", COLUMN_REAL_VALUE },
	[LM_ARG_POINTER] = { "pointer", COLUMN_INT_VALUE },
	[LM_ARG_BOOL] = { "bool", COLUMN_INT_VALUE },
	[LM_ARG_JSON] = { "json", COLUMN_STRING_VALUE },
	[LM_ARG_NULL] = { "null", COLUMN_DISPLAY_VALUE },
};

enum key_presence {
	VERDICT_LACKS,
	VERDICT_HAS,
	VERDICT_WAS_GIVEN
};

/* idxNum, for a scan of every set. Its low bits are the operation of a constraint on the key. */
enum plan {
	PLAN_OPERATION = 0xff,
	PLAN_FLAT = 0x100,     /* the constraint is on flat_key */
	PLAN_DISTINCT = 0x200, /* only keys are read, and repeats of them are not wanted */
};

struct args_cursor {
	sqlite3_vtab_cursor base;
	struct lm_sql *sql;
	bool reads_every_set;
	uint32_t set;
	struct lm_arg_list list;
	size_t position;

	/* While `plan` is set, the list has only keys until a value is asked for. */
	int plan;
	bool lacks_values;
	struct lm_buf sought, flat;
	LM_VEC(uint8_t) verdicts; /* by shape */
};

/* LM_NONE for a value that is no set's number. */
static uint32_t set_named_by(sqlite3_value *value)
{
	int type = sqlite3_value_numeric_type(value);
	double number =
		type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_double(value) : -1;
	return number >= 0 && number < LM_NONE && floor(number) == number ? (uint32_t)number
									  : LM_NONE;
}

/* The sets of kernel events come last, and are only listed once a query reaches them. */
static int decode(struct lm_sql *sql, uint32_t set, struct lm_arg_list *out)
{
	lm_arg_list_clear(out);
	if (set == LM_NONE)
		return 0;
	int rc = 0;
	if (set >= lm_trace_arg_set_count(sql->trace))
		rc = lm_trace_list_kernel_events(sql->trace, lm_stop_check(&sql->stop),
						 &sql->failure);
	if (!rc)
		sql->has_read_input |= lm_trace_unchecked_args(sql->trace, set, out);
	return !rc && out->failed ? lm_fail_memory(&sql->failure) : rc;
}

static void give_text(sqlite3_context *context, struct lm_span text)
{
	sqlite3_result_text64(context, text.at, text.size, SQLITE_TRANSIENT, SQLITE_UTF8);
}

static void give_value(sqlite3_context *context, const struct lm_arg *arg)
{
	if (types[arg->type].holder == COLUMN_INT_VALUE)
		sqlite3_result_int64(context, arg->integer);
	else if (types[arg->type].holder == COLUMN_STRING_VALUE)
		give_text(context, arg->text);
	else if (arg->type == LM_ARG_REAL)
		sqlite3_result_double(context, arg->real);
}

static void give_display_value(sqlite3_context *context, const struct lm_arg *arg)
{
	char text[40];
	switch (arg->type) {
	case LM_ARG_INT:
		sqlite3_snprintf(sizeof(text), text, "%lld", (long long)arg->integer);
		break;
	case LM_ARG_UINT:
		sqlite3_snprintf(sizeof(text), text, "%llu", (unsigned long long)arg->integer);
		break;
	case LM_ARG_POINTER:
		sqlite3_snprintf(sizeof(text), text, "0x%llx", (unsigned long long)arg->integer);
		break;
	case LM_ARG_BOOL:
		sqlite3_snprintf(sizeof(text), text, "%s", arg->integer ? "true" : "false");
		break;
	case LM_ARG_REAL:
		if (isnan(arg->real))
			return;
		sqlite3_snprintf(sizeof(text), text, "%!.15g", arg->real);
		break;
	case LM_ARG_STRING: /* as displayed it ends at a NUL; string_value has all of it */
		give_text(context, lm_span_of(arg->text.at));
		return;
	default:
		give_value(context, arg);
		return;
	}
	give_text(context, lm_span_of(text));
}

static struct lm_span flatten(struct lm_span key, struct lm_buf *flat)
{
	flat->size = 0;
	for (size_t i = 0; i < key.size; i++) {
		size_t digits = key.at[i] == '[' ? strspn(key.at + i + 1, "0123456789") : 0;
		if (digits && key.at[i + 1 + digits] == ']')
			i += digits + 1;
		else
			lm_buf_putc(flat, key.at[i]);
	}
	return (struct lm_span){ flat->size ? lm_buf_text(flat) : "", flat->size };
}

static int connect_table(sqlite3 *db, void *sql, int argc, const char *const *argv,
			 sqlite3_vtab **ret, char **message)
{
	(void)argc, (void)argv, (void)message;
	sqlite3_str *schema = sqlite3_str_new(db);
	sqlite3_str_appendall(schema, schema_text);
	return lm_vtab_connect(db, schema, sql, ret);
}

/* SQLite tests the rows again, so a scan need only leave out sets. */
static void plan_by_key(sqlite3_index_info *info)
{
	for (int i = 0; i < info->nConstraint && !info->idxNum; i++) {
		const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
		int column = constraint->iColumn, operation = constraint->op;
		if (!constraint->usable || (column != COLUMN_KEY && column != COLUMN_FLAT_KEY) ||
		    !(lm_is_equality(operation)
			      ? !strcasecmp(sqlite3_vtab_collation(info, i), "BINARY")
			      : operation == SQLITE_INDEX_CONSTRAINT_GLOB ||
					operation == SQLITE_INDEX_CONSTRAINT_LIKE))
			continue;
		info->aConstraintUsage[i].argvIndex = 1;
		info->idxNum = operation | (column == COLUMN_FLAT_KEY ? PLAN_FLAT : 0);
		info->estimatedCost /= 2;
	}
	if (sqlite3_vtab_distinct(info) >= 2 &&
	    !(info->colUsed & ~(uint64_t)(1 << COLUMN_KEY | 1 << COLUMN_FLAT_KEY)))
		info->idxNum |= PLAN_DISTINCT;
}

static int choose_plan(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
	const struct lm_trace *trace = ((struct lm_sql *)lm_vtab_context(vtab))->trace;
	info->estimatedRows =
		(lm_trace_arg_set_count(trace) + (int64_t)trace->kernel_event_count + 1) *
		ARGS_IN_A_SET;
	info->estimatedCost = COST_OF_EVERY_SET;
	for (int i = 0; i < info->nConstraint; i++) {
		const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
		if (constraint->usable && constraint->iColumn == COLUMN_ARG_SET_ID &&
		    lm_is_equality(constraint->op)) {
			info->aConstraintUsage[i].argvIndex = 1;
			info->estimatedRows = ARGS_IN_A_SET;
			info->estimatedCost = COST_OF_DECODING;
			return SQLITE_OK;
		}
	}
	plan_by_key(info);
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **ret)
{
	struct args_cursor *cursor = calloc(1, sizeof(*cursor));
	if (!cursor)
		return SQLITE_NOMEM;
	cursor->sql = lm_vtab_context(vtab);
	*ret = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct args_cursor *cursor = (struct args_cursor *)base;
	lm_arg_list_deinit(&cursor->list);
	lm_buf_deinit(&cursor->sought);
	lm_buf_deinit(&cursor->flat);
	lm_vec_deinit(&cursor->verdicts);
	free(base);
	return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	const struct args_cursor *cursor = (const struct args_cursor *)base;
	return cursor->position >= cursor->list.args.count;
}

static bool is_sought(struct args_cursor *cursor, struct lm_span key)
{
	int operation = cursor->plan & PLAN_OPERATION;
	const char *sought = cursor->sought.size ? lm_buf_text(&cursor->sought) : "";
	if (cursor->plan & PLAN_FLAT)
		key = flatten(key, &cursor->flat);
	if (operation == SQLITE_INDEX_CONSTRAINT_GLOB)
		return !sqlite3_strglob(sought, key.at);
	if (operation == SQLITE_INDEX_CONSTRAINT_LIKE)
		return !sqlite3_strlike(sought, key.at, 0);
	return !operation || !strcmp(sought, key.at);
}

/* Of the shapes that have no verdict yet. */
static bool judge_shapes(struct args_cursor *cursor)
{
	const struct lm_arg_keys *keys = &cursor->sql->arg_keys;
	for (size_t at = cursor->verdicts.count; at < keys->shapes.count; at++) {
		struct lm_arg_shape shape = keys->shapes.items[at];
		bool has = at &&
			   (cursor->verdicts.items[shape.shorter] != VERDICT_LACKS ||
			    is_sought(cursor, lm_str_span(cursor->sql->trace->strings, shape.key)));
		if (!lm_vec_append(&cursor->verdicts, has ? VERDICT_HAS : VERDICT_LACKS))
			return false;
	}
	return !cursor->flat.failed;
}

static int list_keys(struct args_cursor *cursor, uint32_t shape)
{
	const struct lm_arg_shape *shapes = cursor->sql->arg_keys.shapes.items;
	if (!lm_vec_reserve(&cursor->list.args, shapes[shape].size))
		return SQLITE_NOMEM;
	if (cursor->plan & PLAN_DISTINCT)
		cursor->verdicts.items[shape] = VERDICT_WAS_GIVEN;
	cursor->list.args.count = shapes[shape].size;
	for (; shape; shape = shapes[shape].shorter)
		cursor->list.args.items[shapes[shape].size - 1] = (struct lm_arg){ lm_str_span(
			cursor->sql->trace->strings, shapes[shape].key) };
	return SQLITE_OK;
}

/* Moves to the first set from this one on that may have the key. */
static int search_sets(struct args_cursor *cursor, uint32_t set)
{
	struct lm_sql *sql = cursor->sql;
	struct lm_arg_keys *keys = &sql->arg_keys;
	lm_arg_list_clear(&cursor->list);
	for (;;) {
		if (!judge_shapes(cursor))
			return SQLITE_NOMEM;
		uint32_t first = set;
		while (set < keys->shape_of_set.count &&
		       cursor->verdicts.items[keys->shape_of_set.items[set]] != VERDICT_HAS)
			set++;
		if (lm_stop_after(&sql->stop, set - first))
			return SQLITE_INTERRUPT;
		cursor->set = set;
		if (set < keys->shape_of_set.count)
			return list_keys(cursor, keys->shape_of_set.items[set]);
		if (keys->is_whole)
			return SQLITE_OK;
		if (lm_arg_keys_extend(keys, sql->trace, lm_stop_check(&sql->stop), &sql->failure))
			return SQLITE_ERROR;
	}
}

/* Moves to the first argument of this set, or when reading every set, of any from it on. */
static int enter_set(struct args_cursor *cursor, uint32_t set)
{
	cursor->position = 0;
	if ((cursor->lacks_values = cursor->plan))
		return search_sets(cursor, set);
	for (cursor->set = set;; cursor->set++) {
		if (decode(cursor->sql, cursor->set, &cursor->list))
			return SQLITE_ERROR;
		if (cursor->list.args.count || !cursor->reads_every_set ||
		    cursor->set >= lm_trace_arg_set_count(cursor->sql->trace))
			return SQLITE_OK;
	}
}

static int start(sqlite3_vtab_cursor *base, int kind, const char *plan, int count,
		 sqlite3_value **values)
{
	(void)plan;
	struct args_cursor *cursor = (struct args_cursor *)base;
	cursor->reads_every_set = kind || !count;
	cursor->plan = kind;
	cursor->verdicts.count = cursor->sought.size = 0;
	if (!cursor->reads_every_set)
		return enter_set(cursor, set_named_by(values[0]));
	const char *sought = NULL;
	if (count && sqlite3_value_type(values[0]) != SQLITE_TEXT)
		cursor->plan &= ~PLAN_OPERATION;
	else if (count && (sought = (const char *)sqlite3_value_text(values[0])))
		lm_buf_puts(&cursor->sought, sought);
	else if (count)
		return SQLITE_NOMEM;
	return cursor->sought.failed ? SQLITE_NOMEM : enter_set(cursor, 0);
}

static int advance(sqlite3_vtab_cursor *base)
{
	struct args_cursor *cursor = (struct args_cursor *)base;
	cursor->position++;
	if (is_at_end(base) && cursor->reads_every_set)
		return enter_set(cursor, cursor->set + 1);
	return SQLITE_OK;
}

/* Ids that count from 0 would mean decoding every earlier set. */
static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *ret)
{
	const struct args_cursor *cursor = (const struct args_cursor *)base;
	*ret = (sqlite3_int64)lm_pair(cursor->set, (uint32_t)cursor->position);
	return SQLITE_OK;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	struct args_cursor *cursor = (struct args_cursor *)base;
	if (column > COLUMN_KEY && cursor->lacks_values) {
		cursor->lacks_values = false;
		if (decode(cursor->sql, cursor->set, &cursor->list))
			return SQLITE_ERROR;
	}
	if (is_at_end(base)) /* the file has changed, which the step reports */
		return SQLITE_OK;
	const struct lm_arg *arg = &cursor->list.args.items[cursor->position];
	sqlite3_int64 id;
	switch (column) {
	case COLUMN_ID:
		give_row_id(base, &id);
		sqlite3_result_int64(context, id);
		break;
	case COLUMN_ARG_SET_ID:
		sqlite3_result_int64(context, cursor->set);
		break;
	case COLUMN_FLAT_KEY:
		give_text(context, flatten(arg->key, &cursor->flat));
		return cursor->flat.failed ? SQLITE_NOMEM : SQLITE_OK;
	case COLUMN_KEY:
		give_text(context, arg->key);
		break;
	case COLUMN_VALUE_TYPE:
		sqlite3_result_text(context, types[arg->type].name, -1, SQLITE_STATIC);
		break;
	case COLUMN_DISPLAY_VALUE:
		give_display_value(context, arg);
		break;
	default:
		if (column == (int)types[arg->type].holder)
			give_value(context, arg);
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
	.xNext = advance,
	.xEof = is_at_end,
	.xColumn = give_column,
	.xRowid = give_row_id,
};

/* A query often takes several arguments of one row, so the last set is kept. A correlated subquery
 * goes over the same rows again and again, so a set that is asked for a second time is kept too. */
static struct lm_decoded_set *place_for(struct lm_sql *sql, uint32_t set)
{
	if (sql->last_set.id == set)
		return &sql->last_set;
	if (!sql->met_sets && !(sql->met_sets = calloc(LM_MET_SETS, sizeof(*sql->met_sets))))
		return NULL;
	struct lm_decoded_set *met = &sql->met_sets[set % LM_MET_SETS];
	if (met->id == set)
		return met;
	met->id = sql->last_set.id = set;
	met->is_decoded = sql->last_set.is_decoded = false;
	return &sql->last_set;
}

static void extract_arg(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct lm_sql *sql = sqlite3_user_data(context);
	uint32_t set = set_named_by(arguments[0]);
	const char *key = (const char *)sqlite3_value_text(arguments[1]);
	if (set == LM_NONE || !key)
		return;
	struct lm_decoded_set *place = place_for(sql, set);
	if (!place) {
		sqlite3_result_error_nomem(context);
		return;
	}
	if (!place->is_decoded && decode(sql, set, &place->args)) {
		sqlite3_result_error_code(context, SQLITE_ERROR);
		return;
	}
	place->is_decoded = true;
	const struct lm_arg *arg = lm_arg_find(&place->args, lm_span_of(key));
	if (arg)
		give_value(context, arg);
}

int lm_sql_add_args(struct lm_sql *sql, struct lm_error *err)
{
	int rc = lm_catalog_add_module(sql, (struct lm_entry){ .name = "args" }, &module, sql, NULL,
				       err);
	return rc ? rc : lm_sql_add_function(sql, "extract_arg", 2, extract_arg, err);
}
