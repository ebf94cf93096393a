#include "analysis/why/why_tables.h"

#include <stdlib.h>

#include "analysis/why/episodes.h"

struct episode_rows {
	struct lm_table table;
	lm_str *kind, *name;
	int64_t *ts, *dur, *lost_dur, *usual_dur, *period;
	uint32_t *utid, *upid, *slice_id;
};

static const struct lm_column episode_columns[] = {
	LM_COLUMN(struct episode_rows, kind, STR, 0),
	LM_COLUMN(struct episode_rows, name, STR, 0),
	LM_COLUMN(struct episode_rows, ts, I64, 0),
	LM_COLUMN(struct episode_rows, dur, I64, 0),
	LM_COLUMN(struct episode_rows, lost_dur, I64, 0),
	LM_COLUMN(struct episode_rows, usual_dur, I64, 0),
	LM_COLUMN(struct episode_rows, period, I64, 0),
	LM_COLUMN(struct episode_rows, utid, ID, 0),
	LM_COLUMN(struct episode_rows, upid, ID, 0),
	LM_COLUMN(struct episode_rows, slice_id, ID, 0),
};

struct piece_rows {
	struct lm_table table;
	int64_t *ts, *dur;
	uint32_t *utid;
	lm_str *kind, *reason, *detail;
	int16_t *cpu;
	uint32_t *slice_id, *depth, *waiter_utid;
	lm_str *link;
};

static const struct lm_column piece_columns[] = {
	LM_COLUMN(struct piece_rows, ts, I64, 0),
	LM_COLUMN(struct piece_rows, dur, I64, 0),
	LM_COLUMN(struct piece_rows, utid, ID, 0),
	LM_COLUMN(struct piece_rows, kind, STR, 0),
	LM_COLUMN(struct piece_rows, reason, STR, 0),
	LM_COLUMN(struct piece_rows, detail, STR, 0),
	LM_COLUMN(struct piece_rows, cpu, I16, 0),
	LM_COLUMN(struct piece_rows, slice_id, ID, 0),
	LM_COLUMN(struct piece_rows, depth, ID, 0),
	LM_COLUMN(struct piece_rows, waiter_utid, ID, 0),
	LM_COLUMN(struct piece_rows, link, STR, 0),
};

struct lm_why_tables {
	struct lm_trace *trace;
	bool is_ready;
	struct lm_subject subject; /* of no process in particular */
	struct lm_why why;
	struct episode_rows episodes;
};

static void forget(struct lm_why_tables *tables)
{
	lm_why_deinit(&tables->why);
	tables->why = (struct lm_why){ 0 };
	lm_subject_deinit(&tables->subject);
}

static int get_ready(struct lm_why_tables *tables, struct lm_error *err)
{
	static const struct lm_settings settings = { .temp_prefix = LM_DEFAULT_TEMP_PREFIX };
	if (tables->is_ready)
		return 0;
	int rc = lm_subject_init(&tables->subject, tables->trace, &settings, err);
	if (!rc)
		rc = lm_why_init(&tables->why, &tables->subject, &settings, err);
	if (rc)
		forget(tables);
	tables->is_ready = !rc;
	return rc;
}

static int fill_episodes(void *context, struct lm_error *err)
{
	struct lm_why_tables *tables = context;
	const struct lm_trace *trace = tables->trace;
	struct episode_rows *rows = &tables->episodes;
	struct lm_episodes episodes = { 0 };
	int rc = get_ready(tables, err);
	if (!rc)
		rc = lm_episodes_find(&tables->why, NULL, err, &episodes);
	rows->table.count = 0;
	lm_vec_for_each(const struct lm_episode, episode, &episodes.list) {
		uint32_t row = lm_table_add_null(&rows->table), utid = episode->slow.legs[0].utid;
		rows->kind[row] =
			lm_intern_text(trace->strings, lm_episode_kind_names[episode->kind]);
		rows->name[row] = episode->name;
		rows->ts[row] = lm_episode_ts(episode);
		rows->dur[row] = lm_occurrence_dur(&episode->slow);
		rows->lost_dur[row] = episode->lost;
		if (episode->usual.count)
			rows->usual_dur[row] = lm_occurrence_dur(&episode->usual);
		if (episode->beat.period)
			rows->period[row] = episode->beat.period;
		rows->utid[row] = utid;
		rows->upid[row] = utid == LM_NONE ? LM_NONE : trace->threads.upid[utid];
		rows->slice_id[row] = episode->slice;
	}
	lm_vec_deinit(&episodes.list);
	return !rc && (rows->table.failed || lm_strings_failed(trace->strings))
		       ? lm_fail_memory(err)
		       : rc;
}

/* A row for each stretch in which the culprit's innermost section stays the same. */
static void add_piece(const struct lm_why *why, const struct lm_path_piece *piece,
		      struct piece_rows *rows)
{
	const struct lm_trace *trace = why->subject->trace;
	const struct lm_way *way = piece->way == LM_NONE ? NULL : &why->walk.ways.items[piece->way];
	lm_str kind = lm_intern_text(trace->strings, lm_cause_kind_names[piece->verdict.kind]);
	lm_str reason = lm_intern_text(trace->strings, lm_reason_names[piece->verdict.reason]);
	lm_str link = lm_intern_text(trace->strings, way ? lm_link_names[way->link] : NULL);
	for (int64_t ts = piece->ts, end; ts < piece->end; ts = end) {
		end = piece->end;
		uint32_t slice = lm_timelines_slice_until(&why->timelines, piece->utid, ts, &end);
		uint32_t row = lm_table_add(&rows->table);
		rows->ts[row] = ts;
		rows->dur[row] = end - ts;
		rows->utid[row] = piece->utid;
		rows->kind[row] = kind;
		rows->reason[row] = reason;
		rows->detail[row] = piece->verdict.detail;
		rows->cpu[row] = piece->verdict.cpu;
		rows->slice_id[row] = slice;
		rows->depth[row] = way ? way->length : 0;
		rows->waiter_utid[row] = way ? way->utid : LM_NONE;
		rows->link[row] = link;
	}
}

static int fill_path(void *context, const int64_t *arguments, void *rows, struct lm_error *err)
{
	struct lm_why_tables *tables = context;
	const struct lm_trace *trace = tables->trace;
	int64_t utid = arguments[0], ts = arguments[1], dur = arguments[2];
	if (utid < 0 || utid >= trace->threads.table.count || ts < -LM_LATEST_TIME ||
	    ts > LM_LATEST_TIME)
		return 0;
	const struct lm_leg leg = { (uint32_t)utid, ts,
				    dur == -1 ? trace->end_ts
					      : ts + LM_MAX(LM_MIN(dur, LM_LATEST_TIME - 1), 0),
				    .awaits_work = true };
	int rc = get_ready(tables, err);
	if (rc)
		return rc;
	if (!lm_walk_legs(&tables->why.walk, &leg, 1))
		return lm_fail_memory(err);
	lm_vec_for_each(const struct lm_path_piece, piece, &tables->why.walk.pieces)
		add_piece(&tables->why, piece, rows);
	return lm_strings_failed(trace->strings) ? lm_fail_memory(err) : 0;
}

static const struct lm_table_function critical_path = {
	"critical_path",	 { "utid", "ts", "dur" },   piece_columns,
	LM_COUNT(piece_columns), sizeof(struct piece_rows), fill_path,
};

int lm_why_tables_create(struct lm_trace *trace, struct lm_sql *sql, struct lm_error *err,
			 struct lm_why_tables **ret)
{
	struct lm_why_tables *tables = calloc(1, sizeof(*tables));
	if (!tables)
		return lm_fail_memory(err);
	tables->trace = trace;
	int rc = lm_table_init(&tables->episodes.table, episode_columns, LM_COUNT(episode_columns))
			 ? lm_sql_add_table(sql, "episode", &tables->episodes.table, fill_episodes,
					    tables, err)
			 : lm_fail_memory(err);
	if (!rc)
		rc = lm_sql_add_table_function(sql, &critical_path, tables, err);
	if (rc)
		lm_why_tables_destroy(tables);
	else
		*ret = tables;
	return rc;
}

void lm_why_tables_destroy(struct lm_why_tables *tables)
{
	if (!tables)
		return;
	forget(tables);
	lm_table_deinit(&tables->episodes.table);
	free(tables);
}
