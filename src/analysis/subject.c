#include "analysis/subject.h"

#include "analysis/activity.h"
#include "analysis/choice.h"
#include "analysis/module_tables.h"
#include "base/duration.h"
#include "model/moment.h"

static const char launches_sql[] =
	"INCLUDE PERFETTO MODULE android.startup.startups;"
	"SELECT startup_id, ts, dur, package, startup_type,"
	"  (SELECT min(upid) FROM android_startup_processes p WHERE p.startup_id = s.startup_id)"
	"FROM android_startups s WHERE dur >= 0 ORDER BY ts, startup_id";

static const char *column_text(struct lm_strings *strings, sqlite3_stmt *row, int column)
{
	const char *text = (const char *)sqlite3_column_text(row, column);
	return lm_str_text(strings, lm_intern_text(strings, text));
}

static int add_launch(void *context, sqlite3_stmt *row, struct lm_error *err)
{
	struct lm_subject *subject = context;
	struct lm_launch launch = {
		.id = sqlite3_column_int64(row, 0),
		.ts = sqlite3_column_int64(row, 1),
		.dur = sqlite3_column_int64(row, 2),
		.package = column_text(subject->trace->strings, row, 3),
		.type = column_text(subject->trace->strings, row, 4),
	};
	/* The module finds the process by its slices, which an app that is not traced lacks. */
	bool has_upid = sqlite3_column_type(row, 5) != SQLITE_NULL;
	int64_t upid = sqlite3_column_int64(row, 5);
	lm_vec_for_each(const struct lm_process_load, process, &subject->processes) {
		if (has_upid ? process->upid == upid
			     : launch.package && lm_process_is_called(process, launch.package)) {
			launch.process = process;
			break;
		}
	}
	return lm_vec_append(&subject->launches, launch) ? 0 : lm_fail_memory(err);
}

static int add_anr(void *context, sqlite3_stmt *row, struct lm_error *err)
{
	struct lm_subject *subject = context;
	const char *name = (const char *)sqlite3_column_text(row, 1);
	bool has_pid = sqlite3_column_type(row, 0) != SQLITE_NULL;
	lm_vec_for_each(const struct lm_process_load, process, &subject->processes) {
		if (has_pid ? process->pid != sqlite3_column_int(row, 0)
			    : !name || !lm_process_is_called(process, name))
			continue;
		const struct lm_declared_anr anr = { sqlite3_column_int64(row, 2),
						     sqlite3_column_int64(row, 3) * LM_NS_PER_MS,
						     process };
		return lm_vec_append(&subject->anrs, anr) ? 0 : lm_fail_memory(err);
	}
	return 0;
}

/* Without a known timeout, that of input: it is the shortest. */
static int find_anrs(struct lm_subject *subject, struct lm_error *err)
{
	static const char query[] =
		"INCLUDE PERFETTO MODULE android.anrs;"
		"SELECT pid, process_name, ts,"
		"  min(max(coalesce(anr_dur_ms, default_anr_dur_ms, 5000), 0), 86400000)"
		"FROM android_anrs";
	const struct lm_trace *trace = subject->trace;
	for (uint32_t track = 0; track < trace->tracks.table.count; track++)
		if (lm_span_starts(lm_str_span(trace->strings, trace->tracks.name[track]),
				   "ErrorId:"))
			return lm_sql_run(subject->sql, "ANRs", lm_span_of(query), add_anr, subject,
					  err);
	return 0;
}

const struct lm_launch *lm_subject_launch(const struct lm_subject *subject, int64_t from,
					  int64_t to)
{
	const struct lm_launch *best = NULL;
	int64_t most = -1;
	lm_vec_for_each(const struct lm_launch, launch, &subject->launches) {
		int64_t overlap = lm_overlap(launch->ts, launch->ts + launch->dur, from, to);
		if (launch->process && launch->process == subject->process && overlap > most) {
			best = launch;
			most = overlap;
		}
	}
	return best;
}

/* On every Android, a launch has a slice with one of these names. */
static bool may_hold_launch(struct lm_strings *strings)
{
	for (lm_str id = lm_strings_count(strings); id--;) {
		struct lm_span text = lm_str_span(strings, id);
		if (lm_span_starts(text, "launching") || lm_span_is(text, "activityResume"))
			return true;
	}
	return false;
}

int lm_subject_init(struct lm_subject *subject, struct lm_trace *trace,
		    const struct lm_settings *settings, struct lm_error *err)
{
	*subject = (struct lm_subject){ .trace = trace,
					.start_ts = lm_start_for_users(trace->start_ts,
								       lm_trace_first_row_ts(trace),
								       trace->end_ts) };
	if (!lm_activity_count(subject) ||
	    !lm_drawn_frames_init(&subject->frames, trace, LM_EVERY_PROCESS))
		return lm_fail_memory(err);
	int rc = lm_sql_create(trace, err, &subject->sql);
	if (!rc)
		rc = lm_rt_views_create(trace, subject->sql, err, &subject->block_views);
	if (!rc)
		rc = lm_why_tables_create(trace, subject->sql, err, &subject->why_tables);
	if (!rc)
		rc = lm_module_tables_add(trace, subject->sql, err);
	if (!rc && may_hold_launch(trace->strings))
		rc = lm_sql_run(subject->sql, "launches", lm_span_of(launches_sql), add_launch,
				subject, err);
	if (!rc)
		rc = find_anrs(subject, err);
	if (!rc)
		rc = lm_choose_process(subject, settings, err);
	if (!rc &&
	    (subject->choice.failed || (subject->process && !lm_activity_list_slices(subject))))
		rc = lm_fail_memory(err);
	return rc;
}

void lm_subject_deinit(struct lm_subject *subject)
{
	lm_sql_destroy(subject->sql);
	lm_rt_views_destroy(subject->block_views);
	lm_why_tables_destroy(subject->why_tables);
	lm_vec_deinit(&subject->threads);
	lm_vec_deinit(&subject->processes);
	lm_vec_deinit(&subject->launches);
	lm_vec_deinit(&subject->anrs);
	lm_drawn_frames_deinit(&subject->frames);
	lm_vec_deinit(&subject->slices);
	lm_buf_deinit(&subject->choice);
	*subject = (struct lm_subject){ 0 };
}

lm_str lm_subject_thread_name(const struct lm_subject *subject, uint32_t utid)
{
	const struct lm_trace *trace = subject->trace;
	if (lm_str_span(trace->strings, trace->threads.name[utid]).size)
		return trace->threads.name[utid];
	const struct lm_process_load *process =
		&subject->processes.items[subject->threads.items[utid].process];
	if (process->main_utid == utid && process->name)
		return lm_intern_text(trace->strings, process->name);
	return lm_intern_printf(trace->strings,
				process->main_utid == utid ? "main (tid %d)" : "tid %d",
				trace->threads.tid[utid]);
}

lm_str lm_process_name_of(const struct lm_subject *subject, uint32_t utid)
{
	const struct lm_trace *trace = subject->trace;
	const struct lm_process_load *process = lm_process_of(subject, utid);
	if (process->upid == LM_NONE)
		return LM_STR_NULL;
	lm_str name = trace->processes.name[process->upid];
	return lm_str_span(trace->strings, name).size || process->main_utid == LM_NONE
		       ? name
		       : trace->threads.name[process->main_utid];
}
