#include "analysis/tables/window_tables.h"

static const struct lm_computed_table *const tables[] = {
	&lm_bounds_table,	&lm_threads_table,     &lm_states_table,
	&lm_state_groups_table, &lm_callers_table,     &lm_sleeps_table,
	&lm_stretches_table,	&lm_composables_table, &lm_frames_table,
};

int lm_window_tables_add(struct lm_focus *focus, struct lm_error *err)
{
	struct lm_sql *sql = focus->subject->sql;
	int rc = lm_offer_functions(focus)
			 ? lm_sql_add_table(sql, "window_slice", &focus->slices.table, err)
			 : lm_fail_memory(err);
	if (!rc)
		rc = lm_sql_add_table(sql, "window_slice_group", &focus->groups.table, err);
	for (size_t i = 0; i < LM_COUNT(tables) && !rc; i++)
		rc = lm_sql_add_computed(sql, tables[i], 1, focus, err);
	return rc;
}
