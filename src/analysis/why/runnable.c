/* runnable.c - the rules for a thread that was ready and had no CPU.
 *
 * No event says on which CPU a thread queues, or that it is throttled. It is taken to queue where
 * it next runs. It is throttled for as long as the scheduler passes it over there: for the idle
 * task, or, if it is real-time, for a normal thread.
 */
#include "analysis/why/step.h"

/* A move to another CPU takes less than this. */
#define SHORTEST_THROTTLE_NS 500000

/* An idle CPU is quick to take a thread from a busy one, but not always quicker than this. */
#define SHORTEST_MOVED_THROTTLE_NS 2000000

/* A woken thread may queue on some third CPU, and a virtual CPU may not be running, for this long.
 */
#define LONGEST_WAKEUP_NS 20000000

struct wait {
	const struct lm_path_clues *clues;
	int64_t ts, end;
	int16_t cpu, last_cpu; /* where it next ran, and where it ran before; the same if unknown */
	int16_t priority;
	bool was_preempted;
	bool has_quota; /* a new thread has used none, and the kernel's normal ones have none */
};

struct passing {
	int64_t total, until;
};

/* Runs that began before the wait count only if `counts_earlier`: such a one was not chosen over
 * the thread. */
static struct passing passed_over(const struct wait *wait, int16_t cpu, bool counts_earlier)
{
	const struct lm_sched *sched = &wait->clues->trace->sched;
	struct lm_row_cursor runs =
		lm_row_index_seek(&wait->clues->timelines->runs, (uint32_t)cpu, wait->ts);
	struct passing passing = { 0, INT64_MIN };
	for (runs.next -= runs.next > runs.first;
	     runs.next < runs.end && sched->ts[*runs.next] < wait->end; runs.next++) {
		uint32_t run = *runs.next;
		bool is_lesser = !sched->utid[run] || (lm_is_real_time(wait->priority) &&
						       !lm_is_real_time(sched->priority[run]));
		if (!is_lesser || (sched->ts[run] < wait->ts && !counts_earlier))
			continue;
		passing.until = runs.next + 1 < runs.end
					? LM_MIN(sched->ts[runs.next[1]], wait->end)
					: wait->end;
		passing.total += passing.until - LM_MAX(sched->ts[run], wait->ts);
	}
	return passing;
}

/* INT64_MIN if it never was. */
static int64_t throttled_until(const struct wait *wait)
{
	if (wait->end - wait->ts < SHORTEST_THROTTLE_NS || !wait->has_quota)
		return INT64_MIN;
	if (wait->cpu == wait->last_cpu) {
		struct passing chosen = passed_over(wait, wait->cpu, false);
		if (chosen.total >=
		    (wait->was_preempted ? SHORTEST_THROTTLE_NS : LONGEST_WAKEUP_NS / 4))
			return chosen.until;
	}
	/* One that moved may have queued on either CPU, so both must have passed it over. */
	int64_t least = wait->was_preempted ? SHORTEST_MOVED_THROTTLE_NS : LONGEST_WAKEUP_NS;
	struct passing here = passed_over(wait, wait->cpu, true);
	if (here.total < least)
		return INT64_MIN;
	struct passing there = passed_over(wait, wait->last_cpu, !wait->was_preempted);
	return there.total < least ? INT64_MIN : wait->was_preempted ? there.until : here.until;
}

/* The run on a CPU at the step's time, or LM_NONE where its events do not say. */
static uint32_t run_on(const struct lm_path_clues *clues, int16_t cpu, struct lm_step *step)
{
	const struct lm_sched *sched = &clues->trace->sched;
	struct lm_row_cursor runs =
		lm_row_index_seek(&clues->timelines->runs, (uint32_t)cpu, step->ts);
	uint32_t run = lm_row_at(runs, 0), next = lm_row_at(runs, 1);
	if (next != LM_NONE)
		step->end = LM_MIN(step->end, sched->ts[next]);
	if (run == LM_NONE || sched->dur[run] < 0)
		return next == LM_NONE ? run : LM_NONE;
	if (sched->ts[run] + sched->dur[run] <= step->ts)
		return LM_NONE;
	step->end = LM_MIN(step->end, sched->ts[run] + sched->dur[run]);
	return run;
}

static void blame_holder(const struct wait *wait, struct lm_step *step)
{
	const struct lm_sched *sched = &wait->clues->trace->sched;
	uint32_t run = run_on(wait->clues, wait->cpu, step);
	/* Then it queued where it had run, until the idle CPU took it from there. */
	if (run != LM_NONE && !sched->utid[run] && wait->last_cpu != wait->cpu &&
	    (wait->was_preempted || wait->end - wait->ts >= LONGEST_WAKEUP_NS)) {
		uint32_t elsewhere = run_on(wait->clues, wait->last_cpu, step);
		run = elsewhere != LM_NONE && sched->utid[elsewhere] ? elsewhere : run;
	}
	if (run == LM_NONE)
		return;
	step->verdict.cpu = sched->cpu[run];
	if (!sched->utid[run] || sched->utid[run] == step->utid) {
		lm_step_ends(step, LM_CAUSE_WAKEUP, LM_REASON_NONE);
		return;
	}
	int16_t urgent = step->waiter_priority, holder = sched->priority[run];
	bool is_inverted = urgent != LM_NULL_I16 && urgent < holder && holder <= wait->priority;
	lm_step_ends(step, LM_CAUSE_CPU_CONTENTION,
		     is_inverted ? LM_REASON_PRIORITY_INVERSION : LM_REASON_NONE);
	step->other = sched->utid[run];
	step->link = LM_LINK_CPU;
	step->priority = wait->priority;
	step->is_culprit = true;
}

void lm_step_runnable(const struct lm_path_clues *clues, const struct lm_step_state *state,
		      struct lm_step *step)
{
	const struct lm_thread_states *states = &clues->trace->thread_states;
	uint32_t before = lm_nearest_run(clues, state->cursor, -1);
	uint32_t after = lm_nearest_run(clues, state->cursor, 1);
	bool was_preempted = before != LM_NONE && before == lm_row_at(state->cursor, -1);
	if (after == LM_NONE && !was_preempted)
		return;
	/* A thread that never ran most likely began on the CPU of the one that made it. */
	uint32_t last =
		before == LM_NONE && state->row != LM_NONE ? states->waker_id[state->row] : before;
	bool has_run = before != LM_NONE;
	after = after == LM_NONE ? before : after;
	before = before == LM_NONE ? after : before;
	/* The less urgent of the two, since either may be one that it inherited. */
	int16_t earlier = lm_timelines_priority(clues->timelines, before);
	int16_t later = lm_timelines_priority(clues->timelines, after);
	bool has_quota = has_run && (lm_is_real_time(LM_MAX(earlier, later)) ||
				     !lm_is_kernel_thread(clues->trace, step->utid));
	const struct wait wait = { .clues = clues,
				   .ts = state->ts,
				   .end = state->end,
				   .cpu = states->cpu[after],
				   .last_cpu = states->cpu[last == LM_NONE ? after : last],
				   .priority = LM_MAX(earlier, later),
				   .was_preempted = was_preempted,
				   .has_quota = has_quota };

	/* The search covers the whole wait, and each holder of the CPU makes a step. */
	struct lm_throttle *known = &clues->throttles[step->utid];
	if (known->state != state->row + 1)
		*known = (struct lm_throttle){ state->row + 1, throttled_until(&wait) };
	if (step->ts >= known->until) {
		blame_holder(&wait, step);
		return;
	}
	step->end = LM_MIN(step->end, known->until);
	step->verdict.cpu = wait.cpu;
	lm_step_ends(step, LM_CAUSE_THROTTLED,
		     lm_is_real_time(wait.priority) ? LM_REASON_REAL_TIME_LIMIT
						    : LM_REASON_CGROUP_QUOTA);
}
