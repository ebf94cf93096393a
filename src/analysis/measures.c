#include "analysis/measures.h"

#include <stdlib.h>

#include "analysis/focus.h"
#include "analysis/full_display.h"
#include "base/sort.h"

/* Of each source and trace. What is smaller still counts in the sums by thread. */
#define MOST_ROWS 2000
enum measure_column {
	LOCATION,
	DETAIL,
	THREAD,
	COUNT,
};
static const char *const column_names[] = { "location", "detail", "thread", "count" };

struct measure_sum {
	lm_str location, detail, thread;
	int64_t dur, count;
	bool is_covered; /* it is only there to be paired with */
};

struct lm_measurer {
	struct lm_focus *focus;
	struct lm_names *names;
	LM_VEC(struct measure_sum) sums;
	struct lm_map places; /* (the location's family, detail) */
	bool failed;
};

static void add(struct lm_measurer *measurer, struct measure_sum part)
{
	lm_str family = lm_names_family(measurer->names, part.location);
	uint32_t place = lm_map_get(&measurer->places, family, part.detail);
	if (place == LM_NONE) {
		measurer->failed |= !lm_vec_append(&measurer->sums, part) ||
				    !lm_map_put(&measurer->places, family, part.detail,
						(uint32_t)measurer->sums.count - 1);
		return;
	}
	struct measure_sum *sum = &measurer->sums.items[place];
	lm_names_respell(measurer->names, &sum->location, part.location);
	/* It goes by the thread that has most of it, as far as one pass can tell. */
	if (part.dur > sum->dur)
		sum->thread = part.thread;
	sum->dur = lm_add_time(sum->dur, part.dur);
	sum->count += part.count;
	sum->is_covered &= part.is_covered;
}

static lm_str intern(const struct lm_measurer *measurer, const char *text)
{
	return lm_intern_text(measurer->focus->trace->strings, text);
}

static void add_to_thread(struct lm_measurer *measurer, const struct lm_focus_thread *thread,
			  int64_t dur)
{
	if (!dur)
		return;
	lm_str name = thread->is_main ? intern(measurer, LM_MAIN_THREAD) : thread->name;
	add(measurer, (struct measure_sum){ .location = name, .dur = dur });
	add(measurer,
	    (struct measure_sum){ .location = intern(measurer, LM_ALL_THREADS), .dur = dur });
}

/* Without the scheduler's events, each sample stands for a period of running. */
static int64_t sampled_time(const struct lm_focus *focus, uint32_t utid)
{
	const struct lm_samples *samples = &focus->trace->samples;
	struct lm_row_cursor rows =
		lm_row_index_seek(&focus->why->timelines.samples, utid, INT64_MIN);
	int64_t count = 0;
	for (const uint32_t *row = rows.first; row < rows.end; row++)
		count += samples->on_cpu[*row] &&
			 lm_window_holds(&focus->window, samples->ts[*row], samples->ts[*row]);
	return count * focus->trace->sample_period;
}

static void measure_thread_cpu(struct lm_measurer *measurer)
{
	lm_vec_for_each(const struct lm_focus_thread, thread, &measurer->focus->threads) {
		int64_t dur = 0;
		lm_vec_for_each(const struct lm_state, state, &thread->states)
			if (state->part == LM_PART_RUNNING)
				dur = lm_add_time(dur, state->end - state->ts);
		if (measurer->focus->trace->sample_period)
			dur = sampled_time(measurer->focus, thread->utid);
		add_to_thread(measurer, thread, dur);
	}
}

/* The time that some section covers. A temporary marker brings no work of its own. */
static void measure_thread_sections(struct lm_measurer *measurer)
{
	const struct lm_focus *focus = measurer->focus;
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads) {
		int64_t dur = 0, counted_to = focus->window.from;
		lm_vec_for_each(const uint32_t, row, &thread->slices) {
			int64_t end = lm_focus_slice_end(focus, *row);
			if (end <= counted_to || lm_span_starts(lm_focus_slice_name(focus, *row),
								measurer->names->temp_prefix))
				continue;
			dur += lm_overlap(focus->slices.ts[*row], end, counted_to,
					  focus->window.to);
			counted_to = end;
		}
		add_to_thread(measurer, thread, dur);
	}
}

/* One that is named by a number is a frame. */
int64_t lm_measured_async(struct lm_focus *focus, uint32_t slice)
{
	const struct lm_trace *trace = focus->trace;
	lm_str name = trace->slices.name[slice];
	if (lm_slice_utid(trace, slice) != LM_NONE || !name ||
	    lm_span_is(lm_str_span(trace->strings, lm_names_family(&focus->names, name)), "#"))
		return 0;
	return lm_overlap(trace->slices.ts[slice], lm_slice_end_ts(trace, slice),
			  focus->window.from, focus->window.to);
}

/* One that never ended says only how long the recording went on. Where none of its family did, it
 * is kept to be paired with a build in which they do, so that a hang is no gain. */
static void measure_async(struct lm_measurer *measurer, bool are_open)
{
	struct lm_focus *focus = measurer->focus;
	lm_str async = intern(measurer, lm_scope_names[LM_CAUSES_OF_ASYNC]);
	lm_vec_for_each(const uint32_t, slice, &focus->subject->slices) {
		bool is_open = focus->trace->slices.dur[*slice] < 0;
		int64_t dur = is_open == are_open ? lm_measured_async(focus, *slice) : 0;
		if (!dur)
			continue;
		lm_str name = focus->trace->slices.name[*slice];
		if (!is_open ||
		    lm_map_get(&measurer->places, lm_names_family(measurer->names, name), async) ==
			    LM_NONE)
			add(measurer, (struct measure_sum){ name, async, 0, dur, 1, is_open });
	}
}

/* By name alone, so that a section which moves to another thread is no change. Locks, collections
 * and the like are left to the detectors that claim them, which know what in a name matters. */
static void measure_sections(struct lm_measurer *measurer)
{
	const struct lm_focus *focus = measurer->focus;
	const struct lm_focus_slices *slices = &focus->slices;
	for (uint32_t row = 0; row < slices->table.count; row++)
		if (!slices->is_claimed[row])
			add(measurer, (struct measure_sum){ .location = slices->name[row],
							    .thread = slices->thread[row],
							    .dur = slices->self_dur[row],
							    .count = !slices->is_recursive[row],
							    .is_covered = slices->is_main[row] });
	measure_async(measurer, false);
	measure_async(measurer, true);
}

/* It comes after the launch has ended, so the window does not bound it. */
static void measure_full_display(struct lm_measurer *measurer)
{
	const struct lm_focus *focus = measurer->focus;
	const struct lm_launch *launch =
		lm_subject_launch(focus->subject, focus->window.from, focus->window.to);
	int64_t dur = launch ? lm_time_to_full_display(focus->subject, launch) : 0;
	if (dur)
		add(measurer,
		    (struct measure_sum){ intern(measurer, "time to full display"), .dur = dur });
}

bool lm_measured_run(const struct lm_focus *focus, int64_t *ret_ts, int64_t *ret_end)
{
	const struct lm_focus_thread *main = focus->main;
	const struct lm_trace *trace = focus->trace;
	if (!trace->samples.table.count || !main->states.count || focus->slices.table.count ||
	    lm_window_is_chosen(&focus->window))
		return false;
	uint32_t last = lm_row_at(
		lm_row_index_seek(&focus->why->timelines.states, main->utid, INT64_MAX), 0);
	bool is_dead = lm_is_dead(lm_str_text(trace->strings, trace->thread_states.state[last]));
	*ret_ts = main->states.items->ts;
	*ret_end = is_dead ? trace->thread_states.ts[last] : trace->threads.end_ts[main->utid];
	return trace->threads.start_ts[main->utid] >= focus->subject->start_ts &&
	       *ret_end > *ret_ts;
}

static void measure_run_time(struct lm_measurer *measurer)
{
	int64_t ts, end;
	if (lm_measured_run(measurer->focus, &ts, &end))
		add(measurer,
		    (struct measure_sum){ intern(measurer, "run time"), .dur = end - ts });
}

const struct lm_measured_source lm_measured_sources[] = {
	[LM_MEASURED_FULL_DISPLAY] = { "full_display", "dur_ms", measure_full_display },
	[LM_MEASURED_RUN_TIME] = { "run_time", "dur_ms", measure_run_time },
	[LM_MEASURED_THREAD_CPU] = { "thread_cpu", "total_ms", measure_thread_cpu },
	[LM_MEASURED_THREAD_SECTIONS] = { "thread_sections", "total_ms", measure_thread_sections },
	[LM_MEASURED_SECTIONS] = { "sections", "self_ms", measure_sections },
	[LM_MEASURED_CAUSES] = { "causes", "total_ms" },
	[LM_MEASURED_FUNCTIONS] = { "functions", "total_ms" },
};

const char *const lm_scope_names[LM_CAUSE_SCOPES] = { "episodes", "startup", "full_display",
						      "run_time", "window",  "frames",
						      "unmarked", "section", "async" };

const char *const lm_measured_identity[] = { "location", "detail",  "kind",   "culprit",
					     "process",	 "section", "waiter", "function",
					     "waits_in", NULL };

static bool add_row(const struct lm_strings *strings, const struct measure_sum *sum,
		    struct lm_findings *out)
{
	struct lm_finding *row = lm_findings_add(out);
	if (!row)
		return false;
	row->metric = lm_ms((double)sum->dur);
	row->fired = !sum->is_covered;
	if (sum->count)
		row->cells[COUNT] =
			(struct lm_value){ .type = LM_VALUE_INTEGER, .integer = sum->count };
	const lm_str texts[] = { sum->location, sum->detail, sum->thread };
	for (int column = LOCATION; column <= THREAD; column++)
		if ((texts[column] || column == LOCATION) &&
		    !lm_findings_set_text(out, &row->cells[column],
					  lm_str_span(strings, texts[column])))
			return false;
	return true;
}

static int longest_first(const void *left, const void *right)
{
	const struct measure_sum *a = left, *b = right;
	int order = LM_ORDER(b->dur, a->dur);
	return order ? order : LM_ORDER(a->location, b->location);
}

static bool put_rows(struct lm_measurer *measurer, struct lm_findings *out)
{
	size_t count = measurer->sums.count;
	if (count > MOST_ROWS)
		qsort(measurer->sums.items, count, sizeof(struct measure_sum), longest_first);
	out->status = count ? LM_STATUS_FIRED : LM_STATUS_UNAVAILABLE;
	bool has_room = !measurer->failed && !lm_names_failed(measurer->names);
	for (size_t i = 0; i < LM_COUNT(column_names) && has_room; i++)
		has_room = lm_vec_append(&out->columns, column_names[i]);
	for (size_t i = 0; i < LM_MIN(count, MOST_ROWS) && has_room; i++)
		has_room = add_row(measurer->focus->trace->strings, &measurer->sums.items[i], out);
	return has_room;
}

bool lm_measures_find(struct lm_focus *focus, struct lm_findings out[LM_MEASURED_SOURCES])
{
	struct lm_measurer measurer = { focus, &focus->names };
	bool has_room = true;
	for (size_t i = 0; i < LM_MEASURED_CAUSES && has_room; i++) {
		lm_measured_sources[i].measure(&measurer);
		has_room = put_rows(&measurer, &out[i]);
		measurer.sums.count = 0;
		lm_map_deinit(&measurer.places);
	}
	lm_vec_deinit(&measurer.sums);
	return has_room;
}
