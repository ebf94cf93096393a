/* bounds.c - window_bounds: one row that says what is being analysed. */
#include "analysis/tables/tables.h"

struct bounds {
	struct lm_table table;
	int64_t *ts, *ts_end, *dur;
	uint32_t *upid;
	int32_t *pid;
	lm_str *process_name;
	uint32_t *main_utid;
};

#define COLUMN(field, type) LM_COLUMN(struct bounds, field, type, 0)
static const struct lm_column columns[] = {
	COLUMN(ts, I64),  COLUMN(ts_end, I64),	     COLUMN(dur, I64),	    COLUMN(upid, ID),
	COLUMN(pid, I32), COLUMN(process_name, STR), COLUMN(main_utid, ID),
};

static bool fill(struct lm_focus *focus, void *table)
{
	struct bounds *bounds = table;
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
	return true;
}

const struct lm_table_recipe lm_bounds_recipe =
	LM_RECIPE("window_bounds", struct bounds, columns, fill);
