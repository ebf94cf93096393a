#include "analysis/subject.h"

#include <stdio.h>

#include "analysis/census.h"
#include "analysis/duration.h"
#include "analysis/names.h"

#define MOST_LISTED 10

const char *const lm_chosen_by_names[] = { "flag", "config", "launch", "busiest" };

static const char launches_sql[] =
	"INCLUDE PERFETTO MODULE android.startup.startups;"
	"SELECT startup_id, ts, dur, package, startup_type,"
	"  (SELECT min(upid) FROM android_startup_processes p WHERE p.startup_id = s.startup_id)"
	"FROM android_startups s WHERE dur >= 0 ORDER BY ts, startup_id";

static const char *shown_name(const struct lm_process_load *process)
{
	return process->name ? process->name : LM_UNNAMED;
}

static bool is_called(const struct lm_process_load *process, const char *pattern)
{
	return process->name && (lm_pattern_matches(pattern, process->name) ||
				 lm_name_is_tail_of(process->name, pattern));
}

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
			     : launch.package && is_called(process, launch.package)) {
			launch.process = process;
			break;
		}
	}
	return lm_vec_append(&subject->launches, launch) ? 0 : lm_fail_memory(err);
}

/* Among the launches of one process, or with NULL of any that the trace holds. */
static const struct lm_launch *best_launch(const struct lm_subject *subject,
					   const struct lm_process_load *process, int64_t from,
					   int64_t to)
{
	const struct lm_launch *best = NULL;
	int64_t most = -1;
	lm_vec_for_each(const struct lm_launch, launch, &subject->launches) {
		if (!launch->process || (process && launch->process != process))
			continue;
		int64_t overlap = lm_overlap(launch->ts, launch->ts + launch->dur, from, to);
		if (overlap > most) {
			best = launch;
			most = overlap;
		}
	}
	return best;
}

const struct lm_launch *lm_subject_launch(const struct lm_subject *subject, int64_t from,
					  int64_t to)
{
	return subject->process ? best_launch(subject, subject->process, from, to) : NULL;
}

static void describe(struct lm_buf *out, const struct lm_process_load *process)
{
	lm_buf_printf(out, "%s (pid %d)", shown_name(process), process->pid);
}

static int fail_no_match(const struct lm_subject *subject, const char *pattern,
			 struct lm_error *err)
{
	struct lm_buf list = { 0 };
	for (size_t i = 0; i < LM_MIN(subject->processes.count, MOST_LISTED); i++) {
		const struct lm_process_load *process = &subject->processes.items[i];
		if (!lm_process_is_active(process))
			break;
		lm_buf_printf(&list, "%s\n  %.120s (pid %d)",
			      i ? "" : "; the busiest are:", shown_name(process), process->pid);
	}
	lm_error_set(err, LM_EUSAGE, "%s: no process matches '%s'%s", subject->trace->source->name,
		     pattern, lm_buf_text(&list));
	lm_buf_deinit(&list);
	return LM_EUSAGE;
}

/* How well a process answers to a pattern; 0 for not at all. A thread of unknown process may
 * belong to another match, so it counts for less. */
static int match_strength(const struct lm_process_load *process, const char *pattern)
{
	char pid[16];
	snprintf(pid, sizeof(pid), "%d", process->pid);
	if (!is_called(process, pattern) && strcmp(pid, pattern) != 0)
		return 0;
	return process->upid == LM_NONE ? 1 : 2;
}

static uint64_t slice_count(const struct lm_process_load *process)
{
	return (uint64_t)process->slices + process->async_slices;
}

static int choose_named(struct lm_subject *subject, const char *pattern, struct lm_error *err)
{
	int best = 0;
	lm_vec_for_each(const struct lm_process_load, process, &subject->processes) {
		int strength = match_strength(process, pattern);
		if (strength > best || (best && strength == best &&
					slice_count(process) > slice_count(subject->process))) {
			subject->process = process;
			best = strength;
		}
	}
	if (!best)
		return fail_no_match(subject, pattern, err);

	size_t others = 0;
	lm_vec_for_each(const struct lm_process_load, process, &subject->processes) {
		if (process == subject->process || match_strength(process, pattern) != best ||
		    ++others > MOST_LISTED)
			continue;
		if (others == 1) {
			lm_buf_puts(&subject->choice, "chose ");
			describe(&subject->choice, subject->process);
			lm_buf_printf(&subject->choice,
				      ", which has most slices; '%s' also matches", pattern);
		}
		lm_buf_puts(&subject->choice, others > 1 ? ", " : " ");
		describe(&subject->choice, process);
	}
	if (others > MOST_LISTED)
		lm_buf_printf(&subject->choice, " and %zu more", others - MOST_LISTED);
	return 0;
}

/* The lower, the more fit to be chosen unasked. */
static int reluctance(const struct lm_process_load *process)
{
	bool is_faceless = process->upid == LM_NONE || (!process->name && !process->slices);
	return 4 * process->is_tracer + 2 * process->is_system + is_faceless;
}

static void choose_unasked(struct lm_subject *subject)
{
	const struct lm_launch *launch = best_launch(subject, NULL, INT64_MIN, INT64_MAX);
	subject->chosen_by = launch ? LM_CHOSEN_BY_LAUNCH : LM_CHOSEN_BY_BUSIEST;
	subject->process = launch ? launch->process : NULL;
	lm_vec_for_each(const struct lm_process_load, process, &subject->processes)
		if (!launch && lm_process_is_active(process) &&
		    (!subject->process || reluctance(process) < reluctance(subject->process)))
			subject->process = process;
	if (!subject->process)
		return;
	lm_buf_puts(&subject->choice, "chose ");
	describe(&subject->choice, subject->process);
	lm_buf_printf(&subject->choice, ", %s; --process picks another",
		      launch			    ? "the app launched in the trace"
		      : subject->process->is_system ? "the busiest process"
						    : "the busiest non-system process");
}

/* systrace dates its clock-sync line 0, which may be days before anything was recorded. */
static int64_t find_start(const struct lm_trace *trace)
{
	int64_t first = trace->end_ts;
	if (trace->slices.table.count)
		first = LM_MIN(first, trace->slices.ts[0]);
	if (trace->counters.table.count)
		first = LM_MIN(first, trace->counters.ts[0]);
	if (trace->sched.table.count)
		first = LM_MIN(first, trace->sched.ts[0]);
	if (trace->thread_states.table.count)
		first = LM_MIN(first, trace->thread_states.ts[0]);
	if (trace->samples.table.count)
		first = LM_MIN(first, trace->samples.ts[0]);
	return trace->start_ts == 0 && first > trace->end_ts - first ? first : trace->start_ts;
}

int lm_subject_init(struct lm_subject *subject, struct lm_trace *trace,
		    const struct lm_settings *settings, struct lm_error *err)
{
	*subject = (struct lm_subject){ .trace = trace, .start_ts = find_start(trace) };
	if (!lm_census_take(subject) ||
	    !lm_drawn_frames_init(&subject->frames, trace, LM_EVERY_PROCESS))
		return lm_fail_memory(err);
	int rc = lm_sql_create(trace, err, &subject->sql);
	if (!rc)
		rc = lm_rt_views_create(trace, subject->sql, err, &subject->block_views);
	if (!rc)
		rc = lm_sql_run(subject->sql, "launches", lm_span_of(launches_sql), add_launch,
				subject, err);
	if (rc)
		return rc;

	if (settings->process) {
		subject->chosen_by =
			settings->process_is_from_flag ? LM_CHOSEN_BY_FLAG : LM_CHOSEN_BY_CONFIG;
		rc = choose_named(subject, settings->process, err);
	} else {
		choose_unasked(subject);
	}
	if (!rc &&
	    (subject->choice.failed || (subject->process && !lm_census_list_slices(subject))))
		rc = lm_fail_memory(err);
	return rc;
}

void lm_subject_deinit(struct lm_subject *subject)
{
	lm_sql_destroy(subject->sql);
	lm_rt_views_destroy(subject->block_views);
	lm_vec_deinit(&subject->threads);
	lm_vec_deinit(&subject->processes);
	lm_vec_deinit(&subject->launches);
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
