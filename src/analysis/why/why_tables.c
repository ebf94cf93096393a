#include "analysis/why/why_tables.h"

#include <stdlib.h>

#include "analysis/why/episodes.h"

LM_ROWS(episode_rows, (kind, STR), (name, STR), (ts, I64), (dur, I64), (lost_dur, I64),
	(usual_dur, I64), (period, I64), (utid, ID), (upid, ID), (slice_id, ID));

LM_ROWS(piece_rows, (ts, I64), (dur, I64), (utid, ID), (kind, STR), (reason, STR), (detail, STR),
	(cpu, I16), (slice_id, ID), (depth, ID), (waiter_utid, ID), (link, STR));

struct lm_why_tables {
	struct lm_trace *trace;
	bool is_ready;
	struct lm_subject subject; /* of no process in particular */
	struct lm_why why;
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

static int fill_episodes(const struct lm_table_job *job)
{
	struct lm_why_tables *tables = job->context;
	const struct lm_trace *trace = tables->trace;
	struct episode_rows *rows = job->rows;
	struct lm_episodes episodes = { 0 };
	int rc = get_ready(tables, job->err);
	if (!rc)
		rc = lm_episodes_find(&tables->why, NULL, job->err, &episodes);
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
	return rc;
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

static int fill_path(const struct lm_table_job *job)
{
	struct lm_why_tables *tables = job->context;
	const struct lm_trace *trace = tables->trace;
	int64_t utid = job->arguments[0], ts = job->arguments[1], dur = job->arguments[2];
	if (utid < 0 || utid >= trace->threads.table.count || ts < -LM_LATEST_TIME ||
	    ts > LM_LATEST_TIME)
		return 0;
	const struct lm_leg leg = { (uint32_t)utid, ts,
				    dur == -1 ? trace->end_ts
					      : ts + LM_MAX(LM_MIN(dur, LM_LATEST_TIME - 1), 0),
				    .awaits_work = true };
	int rc = get_ready(tables, job->err);
	if (rc)
		return rc;
	if (!lm_walk_legs(&tables->why.walk, &leg, 1))
		return lm_fail_memory(job->err);
	lm_vec_for_each(const struct lm_path_piece, piece, &tables->why.walk.pieces)
		add_piece(&tables->why, piece, job->rows);
	return 0;
}

static const struct lm_computed_table computed[] = {
	LM_COMPUTED("episode", episode_rows, fill_episodes),
	LM_COMPUTED("critical_path", piece_rows, fill_path, .parameters = { "utid", "ts", "dur" }),
};

int lm_why_tables_create(struct lm_trace *trace, struct lm_sql *sql, struct lm_error *err,
			 struct lm_why_tables **ret)
{
	struct lm_why_tables *tables = calloc(1, sizeof(*tables));
	if (!tables)
		return lm_fail_memory(err);
	tables->trace = trace;
	int rc = lm_sql_add_computed(sql, computed, LM_COUNT(computed), tables, err);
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
	free(tables);
}
