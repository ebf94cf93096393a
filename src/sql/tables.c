/* tables.c - the tables of a trace under Perfetto's names. sql/prelude.sql derives the others. */
#include "sql/connection.h"

/* `columns` lists, between spaces, the names to offer. Each is the table's column of that name, or
 * "id" for the row's position, or "name=" followed by one of those, by "0", by "NULL" or by the
 * sum "a+b". A "*" stands for every column of the table. */
struct layout {
	const char *name;
	size_t offset; /* of the table in the trace, or in its source */
	bool is_in_source;
	const char *columns;
	bool (*select)(struct lm_relation *relation, uint32_t row, lm_row_vec *out);
};

#define IN_TRACE(field) offsetof(struct lm_trace, field), false
#define IN_SOURCE(field) offsetof(struct lm_source, field), true

static bool select_ancestors(struct lm_relation *slices, uint32_t row, lm_row_vec *out)
{
	const uint32_t *parents = lm_relation_find(slices, "parent_id")->values;
	for (row = parents[row]; row != LM_NONE; row = parents[row])
		if (!lm_vec_append(out, row))
			return false;
	for (size_t i = 0; i < out->count / 2; i++) {
		uint32_t inner = out->items[i];
		out->items[i] = out->items[out->count - 1 - i];
		out->items[out->count - 1 - i] = inner;
	}
	return true;
}

static bool select_descendants(struct lm_relation *slices, uint32_t row, lm_row_vec *out)
{
	struct lm_sql_column *parents = lm_relation_find(slices, "parent_id");
	if (!lm_relation_index(slices, parents))
		return false;
	for (size_t next = 0;; row = out->items[next++]) {
		struct lm_rows children = lm_index_find(slices, parents, row);
		for (uint32_t i = children.first; i < children.end; i++)
			if (!lm_vec_append(out, children.array[i]))
				return false;
		if (next == out->count)
			return lm_rows_sort(out, slices, &lm_position_column, false);
	}
}

static const struct layout layouts[] = {
#define LM_SQL(name, member, list) { name, IN_TRACE(member), list },
#include "model/tables.def"
	{ "ancestor_slice", IN_TRACE(slices), LM_SLICE_COLUMNS, select_ancestors },
	{ "descendant_slice", IN_TRACE(slices), LM_SLICE_COLUMNS, select_descendants },
	{ "stack_profile_callsite", IN_SOURCE(stacks.callsites), "id *" },
	{ "stack_profile_frame", IN_SOURCE(stacks.frames), "id *" },
	{ "stack_profile_mapping", IN_SOURCE(stacks.mappings), "id *" },
	{ "stack_profile_symbol", IN_SOURCE(stacks.symbols), "id *" },
	{ "metadata", IN_SOURCE(metadata), "id * machine_id=0 trace_id=0" },
	{ "package_list", IN_SOURCE(packages), "id *" },
};

static struct lm_sql_column find_column(const struct lm_table *table, struct lm_span name)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (lm_span_is(name, table->columns[i].name))
			return lm_sql_column_of(table, &table->columns[i]);
	if (lm_span_is(name, "id"))
		return lm_position_column;
	return (struct lm_sql_column){
		.storage = lm_span_is(name, "0") ? LM_STORAGE_ZERO : LM_STORAGE_NULL,
		.is_sorted = true,
	};
}

static void add_every_column(struct lm_relation *relation, const struct lm_table *table)
{
	for (const struct lm_column *column = table->columns;
	     column < table->columns + table->column_count; column++)
		if (strcmp(column->name, "id") != 0)
			lm_relation_add_column(relation, lm_span_of(column->name),
					       lm_sql_column_of(table, column));
}

static void add_listed_columns(struct lm_relation *relation, const struct lm_table *table,
			       const char *list)
{
	for (struct lm_span rest = lm_span_of(list); rest.at;) {
		struct lm_span origin = lm_span_split(&rest, ' ');
		if (lm_span_is(origin, "*")) {
			add_every_column(relation, table);
			continue;
		}
		struct lm_span name = lm_span_split(&origin, '=');
		struct lm_span addend = origin.at ? origin : name;
		struct lm_sql_column column = find_column(table, lm_span_split(&addend, '+'));
		if (addend.at)
			column = (struct lm_sql_column){
				.storage = LM_STORAGE_SUM,
				.values = column.values,
				.addends = find_column(table, addend).values,
			};
		lm_relation_add_column(relation, name, column);
	}
	relation->count = table->count;
}

static int build_from_layout(struct lm_sql_table *table, struct lm_error *err)
{
	const struct layout *layout = table->definition;
	struct lm_trace *trace = table->sql->trace;
	const void *owner = layout->is_in_source ? (void *)trace->source : (void *)trace;
	const struct lm_table *rows = (const void *)((const char *)owner + layout->offset);
	int rc = rows == &trace->kernel_events.table
			 ? lm_trace_list_kernel_events(trace, lm_stop_check(&table->sql->stop), err)
			 : 0;
	if (rows == &trace->logs.table)
		rc = lm_trace_read_logs(trace, err);
	if (!rc)
		add_listed_columns(&table->relation, rows, layout->columns);
	return rc;
}

static void put_stat(struct lm_relation *relation, int64_t id, struct lm_stat_count count)
{
	static const char *const severities[] = {
		[LM_SEVERITY_INFO] = "info",
		[LM_SEVERITY_ERROR] = "error",
		[LM_SEVERITY_DATA_LOSS] = "data_loss",
	};
	const struct lm_stat_info *info = &lm_stat_infos[count.stat];
	const struct lm_cell cells[] = {
		lm_cell_of_integer(id),
		lm_cell_of_str(lm_intern_text(relation->strings, info->name)),
		lm_cell_of_integer(count.stat),
		count.index == LM_NO_INDEX ? LM_NULL_CELL : lm_cell_of_integer(count.index),
		lm_cell_of_str(lm_intern_text(relation->strings, severities[info->severity])),
		lm_cell_of_str(lm_intern_text(relation->strings, info->source)),
		lm_cell_of_integer(count.value),
		lm_cell_of_str(lm_intern_text(relation->strings, info->description)),
		lm_cell_of_integer(0),
		lm_cell_of_integer(0),
	};
	for (size_t i = 0; i < LM_COUNT(cells); i++)
		lm_relation_put(relation, i, cells[i]);
}

static int build_stats(struct lm_sql_table *table, struct lm_error *err)
{
	static const char *const names[] = { "id",	   "name",    "key",   "idx",
					     "severity",   "source",  "value", "description",
					     "machine_id", "trace_id" };
	for (size_t i = 0; i < LM_COUNT(names); i++)
		lm_relation_add_stored(&table->relation, names[i]);

	const struct lm_stats *stats = &table->sql->trace->source->stats;
	int64_t id = 0;
	size_t next = 0;
	for (enum lm_stat stat = 0; stat < LM_STATS; stat++) {
		size_t first = next;
		while (next < stats->counts.count && stats->counts.items[next].stat == stat)
			put_stat(&table->relation, id++, stats->counts.items[next++]);
		if (next == first && !lm_stat_infos[stat].index)
			put_stat(&table->relation, id++,
				 (struct lm_stat_count){ .stat = stat, .index = LM_NO_INDEX });
	}
	return lm_relation_seal(&table->relation, err);
}

static int build_interrupts(struct lm_sql_table *table, struct lm_error *err)
{
	struct lm_relation *relation = &table->relation;
	lm_relation_add_stored(relation, "irq_id");
	lm_relation_add_stored(relation, "name");
	lm_vec_for_each(const struct lm_interrupt, each,
			&table->sql->trace->source->machine.interrupts) {
		lm_relation_put(relation, 0, lm_cell_of_integer(each->irq));
		lm_relation_put(relation, 1, lm_cell_of_str(each->name));
	}
	return lm_relation_seal(relation, err);
}

int lm_sql_add_trace_tables(struct lm_sql *sql, struct lm_error *err)
{
	int rc = lm_sql_table_add(sql, (struct lm_entry){ .name = "stats" },
				  (struct lm_sql_table){ .build = build_stats }, err);
	if (!rc)
		rc = lm_sql_table_add(sql, (struct lm_entry){ .name = "_interrupt" },
				      (struct lm_sql_table){ .build = build_interrupts }, err);
	for (size_t i = 0; !rc && i < LM_COUNT(layouts); i++) {
		struct lm_sql_table table = { .build = build_from_layout,
					      .definition = &layouts[i],
					      .select = layouts[i].select };
		rc = lm_sql_table_add(sql, (struct lm_entry){ .name = layouts[i].name }, table,
				      err);
	}
	return rc;
}

static int build_added(struct lm_sql_table *table, struct lm_error *err)
{
	const struct lm_added_table *added = table->definition;
	table->sql->depth++;
	int rc = added->computed
			 ? lm_computed_fill(added, NULL, (struct lm_table *)added->rows, err)
			 : 0;
	table->sql->depth--;
	if (!rc)
		add_listed_columns(&table->relation, added->rows, "id *");
	return rc;
}

static int add(const char *name, struct lm_added_table table, struct lm_error *err)
{
	struct lm_arena *arena = &table.sql->dialect.arena;
	struct lm_entry entry = { .name = lm_arena_copy(arena, lm_span_of(name)), .yields = true };
	struct lm_added_table *added = lm_arena_alloc(arena, sizeof(*added));
	if (!entry.name || !added)
		return lm_fail_memory(err);
	*added = table;
	if (!table.rows)
		return lm_sql_add_table_function(added, err);
	return lm_sql_table_add(table.sql, entry,
				(struct lm_sql_table){ .build = build_added, .definition = added },
				err);
}

int lm_sql_add_table(struct lm_sql *sql, const char *name, const struct lm_table *table,
		     struct lm_error *err)
{
	return add(name, (struct lm_added_table){ sql, table }, err);
}

int lm_sql_add_computed(struct lm_sql *sql, const struct lm_computed_table *tables, size_t count,
			void *context, struct lm_error *err)
{
	int rc = 0;
	for (size_t i = 0; i < count && !rc; i++) {
		const struct lm_computed_table *table = &tables[i];
		bool is_function = *table->parameters;
		struct lm_table *rows =
			is_function ? NULL : lm_arena_alloc(&sql->dialect.arena, table->size);
		if (!is_function && !(rows && lm_vec_append(&sql->computed, rows) &&
				      lm_table_init(rows, table->columns, table->column_count)))
			return lm_fail_memory(err);
		rc = add(table->name, (struct lm_added_table){ sql, rows, table, context, i }, err);
	}
	return rc;
}
