/* spans.c - SPAN_JOIN and its kin: inputs read and ordered, swept by partition, and stored. */
#include <strings.h>

#include "sql/connection.h"
#include "sql/sweep.h"

struct side {
	const struct lm_sql_input *input;
	struct lm_relation *relation; /* `copy`, unless the input is one of our tables */
	struct lm_relation copy;
	const struct lm_sql_column *ts, *dur, *partition; /* the last two may be NULL */
	lm_row_vec rows;				  /* by partition, then time */
	size_t next;					  /* in `rows` */
	LM_VEC(struct lm_timed_row) spans;		  /* of the current partition */
	lm_row_vec sources;				  /* of each row of the result */
	bool fills_gaps;
};

struct join {
	struct lm_sql *sql;
	struct side sides[2];
	size_t side_count;
	const char *partition_name; /* NULL if neither side has one */
	lm_piece_vec pieces;	    /* of the current partition */
	struct lm_relation *out;
};

static size_t count_sides(const struct lm_statement *statement)
{
	return statement->operation == LM_SPAN_FLATTEN ? 1 : 2;
}

static const char *partition_name(const struct lm_statement *statement)
{
	const struct lm_sql_input *inputs = statement->inputs;
	return inputs[0].partition.text ? inputs[0].partition.text : inputs[1].partition.text;
}

/* Whether a column of an input appears as it is in the result. */
static bool is_carried(const struct lm_sql_input *input, const char *column)
{
	return strcasecmp(column, "ts") != 0 && strcasecmp(column, "dur") != 0 &&
	       (!input->partition.text || strcasecmp(column, input->partition.text) != 0);
}

static int select_all(struct lm_sql *sql, const struct lm_sql_input *input, struct lm_error *err,
		      sqlite3_stmt **ret)
{
	const struct lm_sql_name *table = &input->table, *partition = &input->partition;
	int rc = lm_sql_prepare_for(sql, table->token, err, ret, "SELECT * FROM \"%w\"",
				    table->text);
	if (!rc && lm_sql_result_column(*ret, "ts") < 0)
		return lm_dialect_fail(&sql->dialect, table->token, err, "%s has no column ts",
				       table->text);
	if (!rc && partition->text && lm_sql_result_column(*ret, partition->text) < 0)
		return lm_dialect_fail(&sql->dialect, partition->token, err, "%s has no column %s",
				       table->text, partition->text);
	return rc;
}

static int check_pair(struct lm_sql *sql, const struct lm_statement *statement,
		      sqlite3_stmt *const all[2], struct lm_error *err)
{
	const struct lm_sql_input *a = &statement->inputs[0], *b = &statement->inputs[1];
	if (a->partition.text && b->partition.text &&
	    strcasecmp(a->partition.text, b->partition.text) != 0)
		return lm_dialect_fail(&sql->dialect, b->partition.token, err,
				       "both sides must be partitioned by the same name");
	if (lm_sql_result_column(all[0], "dur") < 0 && lm_sql_result_column(all[1], "dur") < 0)
		return lm_dialect_fail(&sql->dialect, a->table.token, err,
				       "neither table has a column dur");
	for (int i = 0; i < sqlite3_column_count(all[1]); i++) {
		const char *name = sqlite3_column_name(all[1], i);
		if (name && (is_carried(a, name) || is_carried(b, name)) &&
		    lm_sql_result_column(all[0], name) >= 0)
			return lm_dialect_fail(&sql->dialect, b->table.token, err,
					       "both tables have a column %s; rename one in a view",
					       name);
	}
	return 0;
}

int lm_spans_check(struct lm_sql *sql, const struct lm_statement *statement, struct lm_error *err)
{
	sqlite3_stmt *all[2] = { 0 };
	int rc = 0;
	for (size_t i = 0; !rc && i < count_sides(statement); i++)
		rc = select_all(sql, &statement->inputs[i], err, &all[i]);
	if (!rc && all[1])
		rc = check_pair(sql, statement, all, err);
	sqlite3_finalize(all[0]);
	sqlite3_finalize(all[1]);
	return rc;
}

/* Preparing a SELECT of one of our tables has built it. */
static int read_side(struct lm_sql *sql, struct side *side, struct lm_error *err)
{
	const struct lm_sql_name *table = &side->input->table;
	sqlite3_stmt *all = NULL;
	int rc = select_all(sql, side->input, err, &all);
	if (!rc && !(side->relation = lm_catalog_relation(sql, table->text))) {
		side->relation = &side->copy;
		rc = lm_sql_store(sql, all, (struct lm_tokens){ table->token, 1 }, err,
				  &side->copy);
		rc = rc ? rc : lm_relation_seal(&side->copy, err);
	}
	sqlite3_finalize(all);
	return rc;
}

/* A time that is real is cut to an integer, and a NULL one is 0. */
LM_ALWAYS_INLINE int64_t time_at(const struct lm_sql_column *column, uint32_t row)
{
	struct lm_cell cell = column ? lm_cell_at(column, row) : LM_NULL_CELL;
	if (cell.type == SQLITE_FLOAT)
		return (int64_t)fmax(-0x1p62, fmin(lm_cell_real(cell), 0x1p62));
	return cell.type == SQLITE_INTEGER ? cell.bits : 0;
}

static bool holds_text(const struct lm_sql_column *column)
{
	return column && (column->storage == LM_STORAGE_STR ||
			  (column->seen_types & LM_TYPE_BIT(SQLITE_TEXT)));
}

static bool sort_by_time(struct side *side)
{
	struct lm_relation *relation = side->relation;
	if (side->ts->is_sorted && lm_holds_integers(side->ts))
		return true;
	LM_VEC(int64_t) times = { 0 };
	bool ok = lm_vec_reserve(&times, (size_t)relation->count + 1);
	for (uint32_t row = 0; ok && row < relation->count; row++)
		times.items[row] = time_at(side->ts, row);
	struct lm_sql_column column = { .storage = LM_STORAGE_I64, .values = times.items };
	ok = ok && lm_rows_sort(&side->rows, relation, &column, false);
	lm_vec_deinit(&times);
	return ok;
}

/* Rows whose partition is NULL belong to none. */
static int order_side(struct lm_sql *sql, struct side *side, struct lm_error *err)
{
	const struct lm_sql_input *input = side->input;
	struct lm_relation *relation = side->relation;
	side->ts = lm_relation_find(relation, "ts");
	side->dur = lm_relation_find(relation, "dur");
	if (input->partition.text)
		side->partition = lm_relation_find(relation, input->partition.text);
	if (holds_text(side->ts) || holds_text(side->dur))
		return lm_dialect_fail(&sql->dialect, input->table.token, err,
				       "ts and dur of %s must hold numbers", input->table.text);
	if (side->partition && !lm_holds_integers(side->partition))
		return lm_dialect_fail(&sql->dialect, input->partition.token, err,
				       "%s must hold integers to partition by",
				       input->partition.text);

	if (!lm_vec_reserve(&side->rows, (size_t)relation->count + 1))
		return lm_fail_memory(err);
	for (uint32_t row = 0; row < relation->count; row++)
		if (!side->partition || lm_key(side->partition, row) != LM_NULL_KEY)
			side->rows.items[side->rows.count++] = row;
	if (!sort_by_time(side) ||
	    (side->partition && !lm_rows_sort(&side->rows, relation, side->partition, false)))
		return lm_fail_memory(err);
	return 0;
}

/* The lowest partition that a side still has. False if none has one. */
static bool next_partition(const struct join *join, int64_t *ret)
{
	bool is_found = false;
	for (const struct side *side = join->sides; side < join->sides + join->side_count; side++) {
		if (!side->partition || side->next == side->rows.count)
			continue;
		int64_t key = lm_key(side->partition, side->rows.items[side->next]);
		*ret = is_found ? LM_MIN(*ret, key) : key;
		is_found = true;
	}
	return is_found;
}

/* A side without partitions takes all its rows once, and keeps them for every partition. */
static bool take_partition(struct side *side, int64_t partition, struct lm_sweep_input *ret)
{
	if (side->partition)
		side->spans.count = 0;
	for (; side->next < side->rows.count; side->next++) {
		uint32_t row = side->rows.items[side->next];
		if (side->partition && lm_key(side->partition, row) != partition)
			break;
		struct lm_timed_row span = { time_at(side->ts, row), time_at(side->dur, row), row };
		if (!lm_vec_append(&side->spans, span))
			return false;
	}
	*ret = (struct lm_sweep_input){ side->spans.items, side->spans.count, side->fills_gaps };
	return true;
}

static void put_pieces(struct join *join, int64_t partition)
{
	struct lm_relation *out = join->out;
	lm_vec_for_each(struct lm_piece, piece, &join->pieces) {
		lm_relation_put(out, 0, lm_cell_of_integer(piece->ts));
		lm_relation_put(out, 1, lm_cell_of_integer(piece->dur));
		if (join->partition_name)
			lm_relation_put(out, 2, lm_cell_of_integer(partition));
		for (size_t i = 0; i < join->side_count; i++)
			out->failed |= !lm_vec_append(&join->sides[i].sources, piece->rows[i]);
	}
}

static void sweep_partition(struct join *join, int64_t partition)
{
	struct lm_sweep_input timelines[2] = { 0 };
	bool ok = true;
	for (size_t i = 0; i < join->side_count; i++)
		ok = ok && take_partition(&join->sides[i], partition, &timelines[i]);
	join->pieces.count = 0;
	ok = ok && (join->side_count == 1 ? lm_sweep_flatten(timelines[0], &join->pieces)
					  : lm_sweep_join(timelines[0], timelines[1],
							  join->out->stop, &join->pieces));
	join->out->failed |= !ok;
	if (ok && join->pieces.count)
		put_pieces(join, partition);
}

static int compute(struct join *join, struct lm_error *err)
{
	for (size_t i = 0; i < join->side_count; i++) {
		int rc = read_side(join->sql, &join->sides[i], err);
		rc = rc ? rc : order_side(join->sql, &join->sides[i], err);
		if (rc)
			return rc;
	}
	lm_relation_add_stored(join->out, "ts");
	lm_relation_add_stored(join->out, "dur");
	if (join->partition_name)
		lm_relation_add_stored(join->out, join->partition_name);
	if (!join->partition_name)
		sweep_partition(join, 0);
	for (int64_t partition = 0; !join->out->failed && next_partition(join, &partition);)
		sweep_partition(join, partition);
	int rc = lm_relation_seal(join->out, err);
	for (struct side *side = join->sides; !rc && side < join->sides + join->side_count; side++)
		lm_vec_for_each(struct lm_sql_column, column, &side->relation->columns)
			if (is_carried(side->input, column->name))
				lm_relation_add_gathered(join->out, column, side->sources.items);
	return rc;
}

int lm_spans_build(struct lm_sql_table *table, struct lm_error *err)
{
	const struct lm_statement *statement = table->definition;
	struct join join = {
		.sql = table->sql,
		.sides = { { .fills_gaps = statement->operation == LM_SPAN_OUTER_JOIN },
			   { .fills_gaps = statement->operation != LM_SPAN_JOIN } },
		.side_count = count_sides(statement),
		.partition_name = partition_name(statement),
		.out = &table->relation,
	};
	for (size_t i = 0; i < LM_COUNT(join.sides); i++) {
		join.sides[i].input = &statement->inputs[i];
		join.sides[i].copy =
			(struct lm_relation){ table->relation.strings, table->relation.stop };
	}
	int rc = lm_sql_descend(table->sql, statement->name.token, err);
	if (rc)
		return rc;
	rc = lm_spans_check(table->sql, statement, err);
	if (!rc)
		rc = compute(&join, err);
	table->sql->depth--;

	for (size_t i = 0; i < LM_COUNT(join.sides); i++) {
		lm_relation_deinit(&join.sides[i].copy);
		lm_vec_deinit(&join.sides[i].rows);
		lm_vec_deinit(&join.sides[i].spans);
		lm_vec_deinit(&join.sides[i].sources);
	}
	lm_vec_deinit(&join.pieces);
	return rc;
}
