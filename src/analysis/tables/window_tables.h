/* window_tables.h - what detectors query: the focus's intervals as SQL tables, and a few functions.
 *
 * Each table is one linear sweep over the focus, made when a query first reads it. Users' files
 * depend on the names and columns, which docs/detectors.md lists.
 */
#ifndef LM_WINDOW_TABLES_H
#define LM_WINDOW_TABLES_H

#include "analysis/focus.h"

struct lm_table_recipe {
	const char *name;
	const struct lm_column *columns;
	size_t column_count;
	size_t size; /* of the struct that the columns describe */
	/* Adds the rows to that struct. False when out of memory. */
	bool (*fill)(struct lm_focus *focus, void *table);
};

/* The file of a table defines LM_ROWS as its struct, which these three describe. */
#define LM_OFFER(field, type) LM_COLUMN(LM_ROWS, field, type, 0)
#define LM_OFFER_PRIVATE(field, type) LM_PRIVATE_COLUMN(LM_ROWS, field, type)
#define LM_RECIPE(name, columns, fill) \
	{ \
		name, columns, LM_COUNT(columns), sizeof(LM_ROWS), fill \
	}

extern const struct lm_table_recipe lm_bounds_recipe, lm_threads_recipe, lm_states_recipe,
	lm_state_groups_recipe, lm_callers_recipe, lm_sleeps_recipe, lm_stretches_recipe,
	lm_composables_recipe, lm_frames_recipe;

struct lm_offered_tables;

/* Adds the tables and functions to the subject's connection. No query may run there once the
 * tables or the focus are gone. */
int lm_offered_tables_create(struct lm_focus *focus, struct lm_error *err,
			     struct lm_offered_tables **ret);

/* Accepts NULL. */
void lm_offered_tables_destroy(struct lm_offered_tables *tables);

/* For lm_offered_tables_create. False when out of memory. */
bool lm_offer_functions(struct lm_focus *focus);

#endif
