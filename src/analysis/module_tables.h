/* module_tables.h - what the modules of sql/android take from the analysis, so that the two agree.
 *
 *	_frame_reuses			(slice_id, reuse) for each slice of a frame whose process
 *					has had its vsync id before, and how often
 *	_full_display(utid, from, to)	(ts_end, do_frame_id), if the app with this main thread
 *					calls reportFullyDrawn() in that time
 */
#ifndef LM_MODULE_TABLES_H
#define LM_MODULE_TABLES_H

#include "sql/sql.h"

/* For a connection over `trace`. They cost nothing until a query reads one. */
int lm_module_tables_add(struct lm_trace *trace, struct lm_sql *sql, struct lm_error *err);

#endif
