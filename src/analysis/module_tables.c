#include "analysis/module_tables.h"

#include "analysis/frames/evidence.h"
#include "analysis/full_display.h"

struct reuse_rows {
	struct lm_table table;
	uint32_t *slice_id, *reuse;
};

static const struct lm_column reuse_columns[] = {
	LM_COLUMN(struct reuse_rows, slice_id, ID, 0),
	LM_COLUMN(struct reuse_rows, reuse, ID, 0),
};

static int fill_reuses(void *context, const int64_t *arguments, void *table, struct lm_error *err)
{
	(void)arguments;
	struct reuse_rows *rows = table;
	struct lm_frame_evidence evidence;
	struct lm_map reuses = { 0 }; /* by upid and id, so far */
	bool has_room = lm_frame_evidence_init(&evidence, context, LM_EVERY_PROCESS);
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
	return has_room ? 0 : lm_fail_memory(err);
}

struct display_rows {
	struct lm_table table;
	int64_t *ts_end;
	uint32_t *do_frame_id;
};

static const struct lm_column display_columns[] = {
	LM_COLUMN(struct display_rows, ts_end, I64, 0),
	LM_COLUMN(struct display_rows, do_frame_id, ID, 0),
};

static int fill_display(void *context, const int64_t *arguments, void *table, struct lm_error *err)
{
	(void)err;
	const struct lm_trace *trace = context;
	struct display_rows *rows = table;
	int64_t utid = arguments[0];
	if (utid < 0 || utid >= trace->threads.table.count)
		return 0;
	const struct lm_app app = { trace, trace->threads.upid[utid], (uint32_t)utid };
	struct lm_full_display display;
	if (lm_full_display_find(&app, arguments[1], arguments[2], &display)) {
		uint32_t row = lm_table_add(&rows->table);
		rows->ts_end[row] = display.end;
		rows->do_frame_id[row] = display.frame;
	}
	return 0;
}

int lm_module_tables_add(struct lm_trace *trace, struct lm_sql *sql, struct lm_error *err)
{
	static const struct lm_table_function reuses = {
		.name = "_frame_reuses",
		.columns = reuse_columns,
		.column_count = LM_COUNT(reuse_columns),
		.size = sizeof(struct reuse_rows),
		.fill = fill_reuses,
	}, display = {
		.name = "_full_display",
		.parameters = { "utid", "from", "to" },
		.columns = display_columns,
		.column_count = LM_COUNT(display_columns),
		.size = sizeof(struct display_rows),
		.fill = fill_display,
	};
	int rc = lm_sql_add_table_function(sql, &reuses, trace, err);
	return rc ? rc : lm_sql_add_table_function(sql, &display, trace, err);
}
