/* step.c - finds a thread's state, and has the rules for one that runs or is not known. */
#include "analysis/why/step.h"

uint32_t lm_nearest_run(const struct lm_path_clues *clues, struct lm_row_cursor cursor,
			int direction)
{
	for (ptrdiff_t steps = 1; steps <= 2; steps++) {
		uint32_t row = lm_row_at(cursor, steps * direction);
		if (row != LM_NONE && clues->trace->thread_states.state[row] == clues->running)
			return row;
	}
	return LM_NONE;
}

static void take_running(const struct lm_path_clues *clues, int16_t cpu, struct lm_step *step)
{
	const struct {
		const struct lm_stretches *list;
		enum lm_cause_kind kind;
		enum lm_cause_reason reason;
	} rules[] = {
		{ &clues->reclaim, LM_CAUSE_MEMORY, LM_REASON_RECLAIM },
		{ &clues->compaction, LM_CAUSE_MEMORY, LM_REASON_COMPACTION },
		{ &clues->faults, LM_CAUSE_MEMORY, LM_REASON_PAGE_FAULTS },
		{ &clues->irqs, LM_CAUSE_INTERRUPT },
		{ &clues->softirqs, LM_CAUSE_INTERRUPT },
	};
	step->verdict = (struct lm_attribution){ LM_CAUSE_RUNNING, .cpu = cpu };
	for (size_t i = 0; i < LM_COUNT(rules); i++) {
		bool is_cpus = rules[i].kind == LM_CAUSE_INTERRUPT;
		uint32_t found = lm_stretch_at(rules[i].list, is_cpus ? (uint32_t)cpu : step->utid,
					       step->ts, &step->end);
		if (found == LM_NONE)
			continue;
		lm_step_ends(step, rules[i].kind, rules[i].reason);
		step->verdict.detail = rules[i].list->value.items[found];
		return;
	}
}

/* In a gap the thread may have run and gone into another state, on whichever CPU lost its events.
 * So nothing is known of a wait that a gap touches. A run is known but for the gaps of its own CPU.
 */
static bool is_lost(const struct lm_path_clues *clues, const struct lm_step_state *state,
		    bool is_running, struct lm_step *step)
{
	const struct lm_stretches *gaps = &clues->gaps;
	if (!gaps->ts.count)
		return false;
	if (is_running) {
		uint32_t gap = lm_stretch_at(gaps, 0, step->ts, &step->end);
		return gap != LM_NONE &&
		       (gaps->value.items[gap] == LM_NONE ||
			gaps->value.items[gap] ==
				(uint32_t)clues->trace->thread_states.cpu[state->row]);
	}
	uint32_t gap = lm_stretch_before(gaps, 0, state->end - 1);
	return gap != LM_NONE && gaps->end.items[gap] > state->ts;
}

/* A sample stands for a period of running, or for a little more if the next one then follows. */
static bool was_sampled(const struct lm_path_clues *clues, struct lm_step *step)
{
	const struct lm_samples *samples = &clues->trace->samples;
	int64_t period = clues->trace->sample_period, next = INT64_MAX;
	struct lm_row_cursor rows =
		lm_row_index_seek(&clues->timelines->samples, step->utid, step->ts);
	if (rows.next < rows.end)
		next = samples->ts[*rows.next];
	step->end = LM_MIN(step->end, next);
	for (uint32_t row;
	     (row = lm_row_at(rows, 0)) != LM_NONE && step->ts - samples->ts[row] < 2 * period;
	     rows.next--) {
		if (!samples->on_cpu[row])
			continue;
		int64_t end =
			next - samples->ts[row] < 2 * period ? next : samples->ts[row] + period;
		if (end > step->ts)
			step->end = LM_MIN(step->end, end);
		return end > step->ts;
	}
	return false;
}

/* Sections alone do not tell running from waiting, but they may say for whom the thread waits. */
static void take_stateless(const struct lm_path_clues *clues, struct lm_step *step)
{
	if (clues->trace->sample_period && was_sampled(clues, step)) {
		take_running(clues, LM_NULL_I16, step);
		return;
	}
	lm_step_ends(step, LM_CAUSE_UNKNOWN,
		     clues->from == INT64_MAX ? LM_REASON_NO_SCHEDULER : LM_REASON_NOT_RECORDED);
	lm_step_by_sections(clues, false, step);
}

/* Before its first state, a thread was unborn, or asleep since before the scheduler's events. */
static void take_earliest(const struct lm_path_clues *clues, struct lm_step_state *state,
			  struct lm_step *step)
{
	const struct lm_thread_states *states = &clues->trace->thread_states;
	uint32_t first = lm_row_at(state->cursor, 1);
	uint32_t waker = first == LM_NONE ? LM_NONE : states->waker_utid[first];
	if (waker != LM_NONE && clues->trace->threads.start_ts[step->utid] == states->ts[first]) {
		lm_step_ends(step, LM_CAUSE_UNKNOWN, LM_REASON_NOT_RECORDED);
		step->other = waker ? waker : LM_NONE;
		step->link = LM_LINK_BIRTH;
	} else if (waker == LM_NONE || step->ts < clues->from) {
		if (step->ts < clues->from)
			step->end = LM_MIN(step->end, clues->from);
		take_stateless(clues, step);
	} else if (is_lost(clues, state, false, step)) {
		lm_step_ends(step, LM_CAUSE_UNKNOWN, LM_REASON_LOST);
	} else {
		state->name = "S";
		lm_step_blocked(clues, state, step);
	}
}

void lm_step_take(const struct lm_path_clues *clues, struct lm_step *step)
{
	const struct lm_trace *trace = clues->trace;
	const struct lm_thread_states *states = &trace->thread_states;
	step->verdict =
		(struct lm_attribution){ LM_CAUSE_UNKNOWN, LM_REASON_NOT_RECORDED, LM_NULL_I16 };
	step->other = step->section = LM_NONE;
	step->priority = LM_NULL_I16;
	if (step->utid == LM_NONE || step->ts >= trace->end_ts)
		return;

	struct lm_step_state state = {
		.cursor = lm_row_index_seek(&clues->timelines->states, step->utid, step->ts),
		.ts = clues->from,
	};
	uint32_t row = state.row = lm_row_at(state.cursor, 0), next = lm_row_at(state.cursor, 1);
	state.end = next == LM_NONE ? trace->end_ts : states->ts[next];
	step->end = LM_MIN(step->end, state.end);
	if (row == LM_NONE) {
		take_earliest(clues, &state, step);
		return;
	}

	state.ts = states->ts[row];
	state.name = lm_str_text(trace->strings, states->state[row]);
	int64_t dur = states->dur[row];
	if (dur >= 0 && state.ts + dur <= step->ts) {
		take_stateless(clues, step);
		return;
	}
	if (dur >= 0)
		step->end = LM_MIN(step->end, state.ts + dur);

	/* A state that another follows without having ended, and two runs in a row, show that a
	 * switch is missing even where the recorder does not say so. */
	bool is_running = states->state[row] == clues->running;
	bool is_broken = next != LM_NONE && trace->event_counts[LM_EVENT_SWITCH] &&
			 (dur < 0 || (is_running && states->state[next] == clues->running));
	if (is_broken || is_lost(clues, &state, is_running, step))
		lm_step_ends(step, LM_CAUSE_UNKNOWN, LM_REASON_LOST);
	else if (is_running)
		take_running(clues, states->cpu[row], step);
	else if (state.name && *state.name == 'R')
		lm_step_runnable(clues, &state, step);
	else if (state.name && !lm_is_dead(state.name))
		lm_step_blocked(clues, &state, step);
}
