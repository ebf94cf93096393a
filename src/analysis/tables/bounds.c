/* bounds.c - window_bounds: one row that says what is being analysed. */
#include "analysis/tables/window_tables.h"

LM_ROWS(bounds_rows, (ts, I64), (ts_end, I64), (dur, I64), (upid, ID), (pid, I32),
	(process_name, STR), (main_utid, ID));

static int fill(const struct lm_table_job *job)
{
	struct lm_focus *focus = job->context;
	struct bounds_rows *bounds = job->rows;
	const struct lm_process_load *process = focus->subject->process;
	uint32_t row = lm_table_add_null(&bounds->table);
	bounds->ts[row] = focus->window.from;
	bounds->ts_end[row] = focus->window.to;
	bounds->dur[row] = focus->window.to - focus->window.from;
	if (process) {
		bounds->upid[row] = process->upid;
		bounds->pid[row] = process->pid;
		bounds->process_name[row] = lm_intern_text(focus->trace->strings, process->name);
		bounds->main_utid[row] = process->main_utid;
	}
	return 0;
}

const struct lm_computed_table lm_bounds_table = LM_COMPUTED("window_bounds", bounds_rows, fill);
