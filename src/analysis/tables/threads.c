/* threads.c - window_thread: each thread's time on a CPU, inside and outside its slices. */
#include "analysis/tables/window_tables.h"

#define LM_ROWS struct thread_rows
struct thread_rows {
	struct lm_table table;
	uint32_t *utid;
	int32_t *tid;
	lm_str *thread;
	int8_t *is_main;
	int64_t *slice_count, *running_dur, *covered_dur, *max_uncovered_dur;
	int64_t *longest_ts; /* where max_uncovered_dur began */
};

static const struct lm_column columns[] = {
	LM_OFFER(utid, ID),
	LM_OFFER(tid, I32),
	LM_OFFER(thread, STR),
	LM_OFFER(is_main, I8),
	LM_OFFER(slice_count, I64),
	LM_OFFER(running_dur, I64),
	LM_OFFER(covered_dur, I64),
	LM_OFFER(max_uncovered_dur, I64),
	LM_OFFER_PRIVATE(longest_ts, I64),
};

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
static bool add_samples(const struct lm_focus *focus, struct thread_rows *threads)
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
		} else if (threads->longest_ts[row] == LM_NULL_I64) {
			threads->longest_ts[row] = ts;
			threads->max_uncovered_dur[row] = period;
		}
	}
	return true;
}

static bool fill(struct lm_focus *focus, void *table)
{
	struct thread_rows *threads = table;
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
			threads->longest_ts[row] = coverage.longest_ts;
	}
	return add_samples(focus, threads);
}

const struct lm_table_recipe lm_threads_recipe = LM_RECIPE("window_thread", columns, fill);
