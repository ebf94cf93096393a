/* threads.c - window_thread: each thread's time on a CPU, inside and outside its slices. */
#include "analysis/tables/window_tables.h"

/* `_longest_ts` is where max_uncovered_dur began. */
LM_ROWS(thread_rows, (utid, ID), (tid, I32), (thread, STR), (is_main, I8), (slice_count, I64),
	(running_dur, I64), (covered_dur, I64), (max_uncovered_dur, I64), (_longest_ts, I64));

struct coverage {
	int64_t running, uncovered, max_uncovered, longest_ts;
	size_t next_slice;
	int64_t covered_until; /* the latest end of the slices before next_slice */
};

static void note_uncovered(struct coverage *coverage, int64_t from, int64_t to)
{
	int64_t dur = to - LM_MAX(from, coverage->covered_until);
	coverage->uncovered += LM_MAX(dur, 0);
	if (dur > coverage->max_uncovered) {
		coverage->max_uncovered = dur;
		coverage->longest_ts = to - dur;
	}
}

static void add_run(const struct lm_focus *focus, const struct lm_focus_thread *thread,
		    const struct lm_state *run, struct coverage *coverage)
{
	coverage->running += run->end - run->ts;
	for (; coverage->next_slice < thread->slices.count; coverage->next_slice++) {
		uint32_t slice = thread->slices.items[coverage->next_slice];
		if (focus->slices.ts[slice] >= run->end)
			break;
		int64_t end = lm_focus_slice_end(focus, slice);
		if (!focus->slices.dur[slice] || end <= coverage->covered_until)
			continue;
		note_uncovered(coverage, run->ts, focus->slices.ts[slice]);
		coverage->covered_until = end;
	}
	note_uncovered(coverage, run->ts, run->end);
}

/* Without the scheduler's events, each sample stands for a period of running. */
static void add_samples(const struct lm_focus *focus, struct thread_rows *threads)
{
	const struct lm_samples *samples = &focus->trace->samples;
	int64_t period = focus->trace->sample_period;
	for (uint32_t i = 0; period && !threads->table.failed && i < samples->table.count; i++) {
		const struct lm_focus_thread *thread = lm_focus_thread(focus, samples->utid[i]);
		int64_t ts = samples->ts[i];
		if (!thread || !samples->on_cpu[i] || !lm_window_holds(&focus->window, ts, ts))
			continue;
		size_t row = (size_t)(thread - focus->threads.items);
		if (threads->running_dur[row] == LM_NULL_I64)
			threads->running_dur[row] = threads->covered_dur[row] = 0;
		threads->running_dur[row] += period;
		if (lm_focus_slice_at(focus, thread, ts) != LM_NONE) {
			threads->covered_dur[row] += period;
		} else if (threads->_longest_ts[row] == LM_NULL_I64) {
			threads->_longest_ts[row] = ts;
			threads->max_uncovered_dur[row] = period;
		}
	}
}

static int fill(const struct lm_table_job *job)
{
	struct lm_focus *focus = job->context;
	struct thread_rows *threads = job->rows;
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads) {
		uint32_t row = lm_table_add_null(&threads->table);
		threads->utid[row] = thread->utid;
		threads->tid[row] = focus->trace->threads.tid[thread->utid];
		threads->thread[row] = thread->name;
		threads->is_main[row] = thread->is_main;
		threads->slice_count[row] = (int64_t)thread->slices.count;
		if (!focus->recorded.has[LM_DATA_SCHED])
			continue;

		struct coverage coverage = { .covered_until = focus->window.from };
		lm_vec_for_each(const struct lm_state, state, &thread->states)
			if (state->part == LM_PART_RUNNING)
				add_run(focus, thread, state, &coverage);
		threads->running_dur[row] = coverage.running;
		threads->covered_dur[row] = coverage.running - coverage.uncovered;
		threads->max_uncovered_dur[row] = coverage.max_uncovered;
		if (coverage.max_uncovered)
			threads->_longest_ts[row] = coverage.longest_ts;
	}
	add_samples(focus, threads);
	return 0;
}

const struct lm_computed_table lm_threads_table = LM_COMPUTED("window_thread", thread_rows, fill);
