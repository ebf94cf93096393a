/* window_tables.h - what detectors query: the focus's intervals as SQL tables, and a few functions.
 *
 * Each table is one linear sweep over the focus, made when a query first reads it. Users' files
 * depend on the names and columns, which docs/detectors.md lists.
 */
#ifndef LM_WINDOW_TABLES_H
#define LM_WINDOW_TABLES_H

#include "analysis/focus.h"

extern const struct lm_computed_table lm_bounds_table, lm_threads_table, lm_states_table,
	lm_state_groups_table, lm_callers_table, lm_sleeps_table, lm_stretches_table,
	lm_composables_table, lm_frames_table;

/* Adds the tables and functions to the subject's connection. No query may read them once the focus
 * is gone. */
int lm_window_tables_add(struct lm_focus *focus, struct lm_error *err);

/* For lm_window_tables_add. False when out of memory. */
bool lm_offer_functions(struct lm_focus *focus);

#endif
