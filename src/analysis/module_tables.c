#include "analysis/module_tables.h"

#include "analysis/frames/evidence.h"
#include "analysis/full_display.h"

LM_ROWS(reuse_rows, (slice_id, ID), (reuse, ID));

static int fill_reuses(const struct lm_table_job *job)
{
	struct reuse_rows *rows = job->rows;
	struct lm_frame_evidence evidence;
	struct lm_map reuses = { 0 }; /* by upid and id, so far */
	bool has_room = lm_frame_evidence_init(&evidence, job->context, LM_EVERY_PROCESS);
	for (size_t i = 0; has_room && i < evidence.clues.count; i++) {
		const struct lm_clue *clue = &evidence.clues.items[i];
		uint32_t reuse = lm_map_get(&reuses, clue->upid, (uint64_t)clue->id);
		if (clue->key == i + 1) {
			reuse = reuse == LM_NONE ? 0 : reuse + 1;
			has_room = lm_map_put(&reuses, clue->upid, (uint64_t)clue->id, reuse);
		}
		if (reuse && reuse != LM_NONE) {
			uint32_t row = lm_table_add(&rows->table);
			rows->slice_id[row] = clue->slice;
			rows->reuse[row] = reuse;
		}
	}
	lm_map_deinit(&reuses);
	lm_frame_evidence_deinit(&evidence);
	return has_room ? 0 : lm_fail_memory(job->err);
}

LM_ROWS(display_rows, (ts_end, I64), (do_frame_id, ID));

static int fill_display(const struct lm_table_job *job)
{
	const struct lm_trace *trace = job->context;
	struct display_rows *rows = job->rows;
	int64_t utid = job->arguments[0];
	if (utid < 0 || utid >= trace->threads.table.count)
		return 0;
	const struct lm_app app = { trace, trace->threads.upid[utid], (uint32_t)utid };
	struct lm_full_display display;
	if (lm_full_display_find(&app, job->arguments[1], job->arguments[2], &display)) {
		uint32_t row = lm_table_add(&rows->table);
		rows->ts_end[row] = display.end;
		rows->do_frame_id[row] = display.frame;
	}
	return 0;
}

int lm_module_tables_add(struct lm_trace *trace, struct lm_sql *sql, struct lm_error *err)
{
	static const struct lm_computed_table tables[] = {
		LM_COMPUTED("_frame_reuses", reuse_rows, fill_reuses),
		LM_COMPUTED("_full_display", display_rows, fill_display,
			    .parameters = { "utid", "from", "to" }),
	};
	return lm_sql_add_computed(sql, tables, LM_COUNT(tables), trace, err);
}
