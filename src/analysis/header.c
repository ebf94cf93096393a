#include "analysis/header.h"

#include <inttypes.h>
#include <stdio.h>

#define LEAST_BLIND_TIME (INT64_C(1000) * LM_NS_PER_MS)

/* Leaves NULL as it is. */
static bool keep(struct lm_result *result, const char *text, const char **ret)
{
	*ret = text ? lm_arena_copy(&result->arena, lm_span_of(text)) : NULL;
	return *ret || !text;
}

static bool find_process(const struct lm_subject *subject, struct lm_result *result)
{
	result->has_process = subject->process;
	result->pid = subject->process ? subject->process->pid : 0;
	result->upid = subject->process ? subject->process->upid : LM_NONE;
	result->main_utid = subject->process ? subject->process->main_utid : LM_NONE;
	result->chosen_by = subject->chosen_by;
	result->runners_up = subject->runners_up;
	for (size_t i = 0; i < subject->runners_up.count; i++)
		if (!keep(result, subject->runners_up.items[i].name,
			  &result->runners_up.items[i].name))
			return false;
	result->choice = lm_arena_copy(&result->arena, lm_buf_span(&subject->choice));
	return result->choice && keep(result, subject->trace->source->name, &result->trace) &&
	       keep(result, subject->process ? subject->process->name : NULL,
		    &result->process_name);
}

static enum lm_answer touches(const struct lm_stat_count *loss, const struct lm_window *window)
{
	bool has_from = loss->from != LM_UNKNOWN_TIME, has_to = loss->to != LM_UNKNOWN_TIME;
	if ((has_from && loss->from > window->to) || (has_to && loss->to < window->from))
		return LM_NO;
	return has_from || has_to ? LM_YES : LM_NOT_KNOWN;
}

static bool find_losses(const struct lm_focus *focus, struct lm_result *result)
{
	lm_vec_for_each(const struct lm_stat_count, count, &focus->trace->source->stats.counts) {
		struct lm_loss loss = { *count, touches(count, &focus->window) };
		if (lm_stat_is_loss(count) && !lm_vec_append(&result->losses, loss))
			return false;
	}
	return true;
}

static void find_budget(const struct lm_focus *focus, struct lm_result *result)
{
	result->has_budget = focus->recorded.has[LM_DATA_SCHED] && focus->main->utid != LM_NONE;
	int64_t known_until = focus->window.from;
	lm_vec_for_each(const struct lm_state, state, &focus->main->states) {
		result->budget[LM_PART_UNKNOWN] += LM_MAX(state->ts - known_until, 0);
		result->budget[state->part] +=
			lm_overlap(state->ts, state->end, known_until, INT64_MAX);
		known_until = LM_MAX(known_until, state->end);
	}
	result->budget[LM_PART_UNKNOWN] += focus->window.to - known_until;
}

static int add_reason(void *context, sqlite3_stmt *row, struct lm_error *err)
{
	struct lm_result *result = context;
	struct lm_reason reason = { .dur = sqlite3_column_int64(row, 1) };
	bool has_room =
		keep(result, (const char *)sqlite3_column_text(row, 0), &reason.name) &&
		keep(result, (const char *)sqlite3_column_text(row, 2), &reason.occurrences) &&
		(!reason.name || lm_vec_append(&result->startup.reasons, reason));
	return has_room ? 0 : lm_fail_memory(err);
}

static int find_startup(const struct lm_focus *focus, struct lm_error *err,
			struct lm_result *result)
{
	const struct lm_launch *launch =
		lm_subject_launch(focus->subject, focus->window.from, focus->window.to);
	if (!launch)
		return 0;
	struct lm_startup *startup = &result->startup;
	*startup = (struct lm_startup){ .exists = true, .ts = launch->ts, .dur = launch->dur };
	if (!keep(result, launch->type, &startup->type) ||
	    !keep(result, launch->package, &startup->package))
		return lm_fail_memory(err);

	char script[320];
	snprintf(script, sizeof(script),
		 "INCLUDE PERFETTO MODULE android.startup.startup_breakdowns;"
		 "SELECT reason, sum(dur), group_concat(ts || ' ' || dur) "
		 "FROM android_startup_opinionated_breakdown "
		 "WHERE startup_id = %" PRId64 " GROUP BY reason",
		 launch->id);
	return lm_sql_run(focus->subject->sql, "startup", lm_span_of(script), add_reason, result,
			  err);
}

static bool warn(struct lm_result *result, const char *id, const char *text)
{
	return text && lm_vec_append(&result->warnings, (struct lm_warning){ id, text });
}

static bool warn_of_anchor(struct lm_result *result, const char *id, const char *edge,
			   const char *glob, const char *where)
{
	return warn(result, id,
		    lm_arena_printf(&result->arena,
				    "no slice of the process matches the %s anchor '%s'%s, so the "
				    "window runs %s of the trace; 'lagmap probe' lists candidates",
				    edge, glob, where,
				    strcmp(edge, "start") == 0 ? "from the start" : "to the end"));
}

static bool warn_of_window(const struct lm_focus *focus, struct lm_result *result)
{
	const struct lm_settings *settings = focus->catalog->settings;
	const struct lm_window *window = &focus->window;
	const struct lm_startup *startup = &result->startup;
	bool has_room = true;
	if (settings->start && !window->start_matched)
		has_room &= warn_of_anchor(result, "unmatched_start", "start", settings->start, "");
	if (settings->end && !window->end_matched)
		has_room &= warn_of_anchor(result, "unmatched_end", "end", settings->end,
					   window->start_matched ? " after the start" : "");
	if (settings->window_is_launch && !window->is_launch)
		has_room &= warn(result, "no_launch",
				 "the process was not launched in the trace, so the window is the "
				 "whole trace");
	if (startup->exists && !lm_window_holds(window, startup->ts, startup->ts + startup->dur))
		has_room &=
			warn(result, "launch_outside_window",
			     "the launch does not overlap the window: the findings are not about "
			     "the startup");
	return has_room;
}

/* Any trace misses a few threads that ended early. This is about a quarter of the work or more. */
static bool has_many_strays(const struct lm_subject *subject)
{
	double all = 0, stray = 0;
	lm_vec_for_each(const struct lm_process_load, process, &subject->processes) {
		double work = process->is_system ? 0 : (double)process->running + process->slices;
		all += work;
		stray += process->upid == LM_NONE ? work : 0;
	}
	return stray > all / 4;
}

/* As when a ring buffer wrapped, or one data source started late. */
static bool warn_of_late_sched(const struct lm_focus *focus, struct lm_result *result)
{
	if (!focus->recorded.has[LM_DATA_SCHED])
		return true;
	int64_t blind = focus->trace->thread_states.ts[0] - focus->window.from;
	if (blind < LEAST_BLIND_TIME || blind < (focus->window.to - focus->window.from) / 2)
		return true;
	return warn(result, "late_sched",
		    lm_arena_printf(&result->arena,
				    "scheduler events begin %.2f ms into the window; CPU time and "
				    "waits before that are not known",
				    lm_ms((double)blind)));
}

static bool warn_of_data(const struct lm_focus *focus, struct lm_result *result)
{
	if (!result->has_process)
		return warn(result, "no_process",
			    "no process in the trace ran or has slices, so nothing was analysed");
	bool has_room = warn_of_late_sched(focus, result);
	if (has_many_strays(focus->subject))
		has_room &=
			warn(result, "threads_without_process",
			     "the trace does not say which process some threads belong to, so "
			     "threads of this one may be left out; record with the ftrace option "
			     "record-tgid, or the data source linux.process_stats");
	if (result->device.samples == 0)
		has_room &= warn(result, "no_samples",
				 "sampling was on, but the window holds no sample of this process");
	else if (result->device.samples_with_stack == 0)
		has_room &=
			warn(result, "no_stacks",
			     "no sample of this process has a stack; on Android the app must be "
			     "profileable or debuggable");
	return has_room;
}

/* A report with no findings must not pass for one of audio with no dropouts. */
static int warn_of_blocks(const struct lm_focus *focus, struct lm_error *err,
			  struct lm_result *result)
{
	const struct lm_rt_ledger *ledger;
	int rc = lm_rt_views_ledger(focus->subject->block_views, err, &ledger);
	if (rc || !ledger->generations.count)
		return rc;
	size_t misses = 0;
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations)
		misses += generation->misses;
	if (!misses && ledger->verdict == LM_RT_PROVED)
		return 0;
	const char *text = lm_arena_printf(&result->arena,
					   "no detector looks at real-time blocks (lifecycle %s, "
					   "misses: %zu); 'lagmap lifecycle' explains them",
					   lm_rt_verdicts[ledger->verdict], misses);
	return warn(result, "realtime_blocks", text) ? 0 : lm_fail_memory(err);
}

int lm_header_find(const struct lm_focus *focus, struct lm_error *err, struct lm_result *result)
{
	result->window = focus->window;
	result->has_composables = focus->recorded.has[LM_DATA_COMPOSABLES];
	find_budget(focus, result);
	int rc = find_startup(focus, err, result);
	if (rc)
		return rc;
	bool has_room = find_process(focus->subject, result) && find_losses(focus, result) &&
			lm_device_find(focus, &result->device) && warn_of_window(focus, result) &&
			warn_of_data(focus, result);
	return has_room ? warn_of_blocks(focus, err, result) : lm_fail_memory(err);
}
