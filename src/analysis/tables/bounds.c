/* bounds.c - window_bounds: one row that says what is being analysed. */
#include "analysis/tables/window_tables.h"

#define LM_ROWS struct bounds_rows
struct bounds_rows {
	struct lm_table table;
	int64_t *ts, *ts_end, *dur;
	uint32_t *upid;
	int32_t *pid;
	lm_str *process_name;
	uint32_t *main_utid;
};

static const struct lm_column columns[] = {
	LM_OFFER(ts, I64),	 LM_OFFER(ts_end, I64), LM_OFFER(dur, I64),
	LM_OFFER(upid, ID),	 LM_OFFER(pid, I32),	LM_OFFER(process_name, STR),
	LM_OFFER(main_utid, ID),
};

static bool fill(struct lm_focus *focus, void *table)
{
	struct bounds_rows *bounds = table;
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

const struct lm_table_recipe lm_bounds_recipe = LM_RECIPE("window_bounds", columns, fill);
