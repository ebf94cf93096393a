#include "analysis/tables/window_tables.h"

#include <stdlib.h>

static const struct lm_table_recipe *const recipes[] = {
	&lm_bounds_recipe,	 &lm_threads_recipe,	 &lm_states_recipe,
	&lm_state_groups_recipe, &lm_callers_recipe,	 &lm_sleeps_recipe,
	&lm_stretches_recipe,	 &lm_composables_recipe, &lm_frames_recipe,
};

struct lazy_table {
	const struct lm_table_recipe *recipe;
	struct lm_focus *focus;
	struct lm_table *table;
};

struct lm_offered_tables {
	struct lazy_table lazy[LM_COUNT(recipes)];
};

static int fill(void *context, struct lm_error *err)
{
	const struct lazy_table *lazy = context;
	bool is_whole = lazy->recipe->fill(lazy->focus, lazy->table) && !lazy->table->failed &&
			!lm_names_failed(&lazy->focus->names);
	return is_whole ? 0 : lm_fail_memory(err);
}

static int offer(struct lazy_table *lazy, struct lm_error *err)
{
	const struct lm_table_recipe *recipe = lazy->recipe;
	lazy->table = calloc(1, recipe->size);
	if (!lazy->table || !lm_table_init(lazy->table, recipe->columns, recipe->column_count))
		return lm_fail_memory(err);
	return lm_sql_add_table(lazy->focus->subject->sql, recipe->name, lazy->table, fill, lazy,
				err);
}

int lm_offered_tables_create(struct lm_focus *focus, struct lm_error *err,
			     struct lm_offered_tables **ret)
{
	struct lm_offered_tables *tables = calloc(1, sizeof(*tables));
	struct lm_sql *sql = focus->subject->sql;
	int rc = tables && lm_offer_functions(focus) ? 0 : lm_fail_memory(err);
	if (!rc)
		rc = lm_sql_add_table(sql, "window_slice", &focus->slices.table, NULL, NULL, err);
	if (!rc)
		rc = lm_sql_add_table(sql, "window_slice_group", &focus->groups.table, NULL, NULL,
				      err);
	for (size_t i = 0; i < LM_COUNT(recipes) && !rc; i++) {
		tables->lazy[i] = (struct lazy_table){ recipes[i], focus, NULL };
		rc = offer(&tables->lazy[i], err);
	}
	if (rc)
		lm_offered_tables_destroy(tables);
	else
		*ret = tables;
	return rc;
}

void lm_offered_tables_destroy(struct lm_offered_tables *tables)
{
	for (size_t i = 0; tables && i < LM_COUNT(recipes); i++) {
		if (tables->lazy[i].table)
			lm_table_deinit(tables->lazy[i].table);
		free(tables->lazy[i].table);
	}
	free(tables);
}
