/* blocked.c - the rules for a thread that was asleep. The first that fits decides. */
#include "analysis/idle.h"
#include "analysis/why/step.h"

/* A wakeup that comes this soon before the switch finds the thread still on its CPU. */
#define LONGEST_RACE_NS 200000

/* The kernel runs pending softirqs by their number, and three come before NET_RX. */
#define SOFTIRQS_BEFORE_NET_RX 3

/* The kernel makes a thread sleep this soon after a reclaim that freed too little. */
#define AFTER_RECLAIM_NS 2000000

static bool holds_any(struct lm_span text, const char *const *parts)
{
	while (*parts && !strcasestr(text.at ? text.at : "", *parts))
		parts++;
	return *parts;
}

#define HOLDS(text, ...) holds_any(text, (const char *const[]){ __VA_ARGS__, NULL })

struct lm_attribution lm_verdict_of_interrupt(const struct lm_path_clues *clues,
					      struct lm_attribution sleep, lm_str handler)
{
	struct lm_span name = lm_str_span(clues->trace->strings, handler);
	/* Where handlers are recorded, only x86's timer interrupt goes without. */
	bool is_timer = handler ? HOLDS(name, "timer", "IRQ (mct")
				: clues->has_handlers ||
					  HOLDS(lm_str_span(clues->trace->strings, sleep.detail),
						"nanosleep");
	bool is_disk = lm_span_starts(name, "BLOCK") ||
		       HOLDS(name, "nvme", "ahci", "ata_", "mmc", "ufs", "scsi", "-req");
	if (is_disk && sleep.kind == LM_CAUSE_KERNEL)
		sleep.kind = LM_CAUSE_IO;
	sleep.reason = is_timer			      ? LM_REASON_TIMER
		       : lm_span_starts(name, "NET_") ? LM_REASON_NETWORK
		       : handler		      ? LM_REASON_DEVICE
						      : LM_REASON_NONE;
	sleep.detail = sleep.detail || is_timer ? sleep.detail : handler;
	return sleep;
}

struct wakeup {
	int64_t ts;
	uint32_t waker; /* LM_NONE if none was recorded */
	bool is_interrupt;
	lm_str handler;
};

static bool is_net_rx(const struct lm_path_clues *clues, uint32_t softirq)
{
	lm_str name = clues->softirqs.value.items[softirq];
	return lm_span_is(lm_str_span(clues->trace->strings, name), "NET_RX");
}

/* A packet on the loopback is delivered by a softirq that its sender raises and then runs: the
 * first NET_RX after the raise, however late, since a virtual CPU may stall between the two. */
static bool is_own_softirq(const struct lm_path_clues *clues, uint32_t cpu, uint32_t softirq,
			   uint32_t waker)
{
	const struct lm_stretches *softirqs = &clues->softirqs;
	uint32_t raise = lm_stretch_before(&clues->raised, cpu, softirqs->ts.items[softirq]);
	if (!waker || raise == LM_NONE || clues->raised.value.items[raise] != waker ||
	    !is_net_rx(clues, softirq))
		return false;
	for (int passed = 0; passed <= SOFTIRQS_BEFORE_NET_RX; passed++) {
		softirq = lm_stretch_before(softirqs, cpu, softirqs->ts.items[softirq] - 1);
		if (softirq == LM_NONE ||
		    softirqs->ts.items[softirq] < clues->raised.ts.items[raise])
			return true;
		if (is_net_rx(clues, softirq))
			break;
	}
	return false;
}

/* Looks for the handler on one CPU. False if it ran none, or another thread than the waker. */
static bool find_handler(const struct lm_path_clues *clues, uint32_t cpu, struct wakeup *wakeup)
{
	int64_t until = INT64_MAX;
	uint32_t irq = lm_stretch_at(&clues->irqs, cpu, wakeup->ts, &until);
	uint32_t softirq = lm_stretch_at(&clues->softirqs, cpu, wakeup->ts, &until);
	if (irq == LM_NONE && softirq == LM_NONE)
		return false;
	uint32_t run =
		lm_row_at(lm_row_index_seek(&clues->timelines->runs, cpu, wakeup->ts - 1), 0);
	if (run != LM_NONE && clues->trace->sched.utid[run] != wakeup->waker)
		return false;
	wakeup->is_interrupt =
		irq != LM_NONE || !is_own_softirq(clues, cpu, softirq, wakeup->waker);
	wakeup->handler = irq != LM_NONE ? clues->irqs.value.items[irq]
					 : clues->softirqs.value.items[softirq];
	return true;
}

static struct wakeup wakeup_of(const struct lm_path_clues *clues, uint32_t next)
{
	const struct lm_thread_states *states = &clues->trace->thread_states;
	if (next == LM_NONE || states->waker_utid[next] == LM_NONE)
		return (struct wakeup){ .waker = LM_NONE };
	struct wakeup wakeup = { states->ts[next], states->waker_utid[next] };
	wakeup.is_interrupt = lm_is_interrupt_wakeup(states, next);
	if (!clues->has_handlers || (wakeup.waker && states->irq_context[next] == 0))
		return wakeup;
	/* All CPUs share the idle task, so its wakeups do not say where they were made. */
	if (states->waker_id[next] != LM_NONE)
		find_handler(clues, (uint32_t)states->cpu[states->waker_id[next]], &wakeup);
	for (uint32_t cpu = 0; states->waker_id[next] == LM_NONE && cpu < clues->cpu_count; cpu++)
		if (find_handler(clues, cpu, &wakeup))
			break;
	return wakeup;
}

uint32_t lm_waker_of(const struct lm_path_clues *clues, uint32_t state)
{
	const struct wakeup wakeup = wakeup_of(clues, state);
	return wakeup.is_interrupt ? LM_NONE : wakeup.waker;
}

/* Mends what the event of a plain sleep's wakeup leaves open, by the thread's habits. */
static struct wakeup wakeup_after(const struct lm_path_clues *clues,
				  const struct lm_step_state *state, const struct lm_step *step)
{
	uint32_t next = lm_row_at(state->cursor, 1), utid = step->utid;
	struct wakeup wakeup = wakeup_of(clues, next);
	if (*state->name != 'S' || !wakeup.waker || wakeup.waker == LM_NONE)
		return wakeup;
	if (wakeup.is_interrupt) {
		wakeup.is_interrupt =
			!lm_set_the_timer(clues, utid, wakeup.waker) ||
			lm_timelines_slice_at(clues->timelines, utid, state->ts) != LM_NONE;
	} else if (!clues->has_handlers &&
		   clues->trace->thread_states.irq_context[next] == LM_NULL_I8) {
		wakeup.is_interrupt =
			state->row != LM_NONE &&
			lm_is_bystander(clues, utid, wakeup.waker, wakeup.ts - state->ts) &&
			lm_section_meaning(clues, utid, state->ts, LM_MEANS_BINDER_CALL) == LM_NONE;
	}
	return wakeup;
}

static bool was_woken_early(const struct lm_trace *trace, uint32_t utid, int64_t ts)
{
	const struct lm_spurious_wakeups *early = &trace->spurious_wakeups;
	for (size_t row = lm_lower_bound(early->ts, early->table.count, ts - LONGEST_RACE_NS);
	     row < early->table.count && early->ts[row] <= ts; row++)
		if (early->utid[row] == utid)
			return true;
	return false;
}

static bool follows_reclaim(const struct lm_path_clues *clues, const struct lm_step_state *state,
			    uint32_t utid)
{
	uint32_t reclaim = lm_stretch_before(&clues->reclaim, utid, state->ts);
	uint32_t run = lm_row_at(state->cursor, -1);
	int64_t since = run == LM_NONE ? state->ts : clues->trace->thread_states.ts[run];
	return reclaim != LM_NONE &&
	       clues->reclaim.end.items[reclaim] >= LM_MIN(since, state->ts - AFTER_RECLAIM_NS);
}

static bool is_idle(const struct lm_path_clues *clues, const struct lm_step *step)
{
	uint32_t slice = lm_timelines_slice_at(clues->timelines, step->utid, step->ts);
	if (slice == LM_NONE)
		return lm_is_looper(clues, step->utid);
	enum lm_idleness idleness = lm_idleness_of(
		lm_str_span(clues->trace->strings, clues->trace->slices.name[slice]));
	return idleness == LM_IDLE_ALWAYS ||
	       (lm_slice_is_idle(clues->trace, slice) && lm_is_looper(clues, step->utid));
}

static void take_unwoken(const struct lm_path_clues *clues, const struct lm_step_state *state,
			 struct lm_step *step)
{
	uint32_t next = lm_row_at(state->cursor, 1);
	if (next != LM_NONE && was_woken_early(clues->trace, step->utid, state->ts)) {
		lm_step_ends(step, LM_CAUSE_UNKNOWN, LM_REASON_NOT_RECORDED);
		lm_step_runnable(clues, state, step);
		return;
	}
	/* Only the kernel holds a thread uninterruptibly, whoever lets it go. */
	if (step->verdict.kind == LM_CAUSE_SLEEP)
		lm_step_ends(step, LM_CAUSE_UNKNOWN,
			     !clues->has_wakeups ? LM_REASON_NO_WAKEUPS
			     : next == LM_NONE	 ? LM_REASON_NOT_WOKEN
						 : LM_REASON_LOST);
	lm_step_by_sections(clues, true, step);
}

void lm_step_blocked(const struct lm_path_clues *clues, const struct lm_step_state *state,
		     struct lm_step *step)
{
	const struct lm_trace *trace = clues->trace;
	const struct lm_thread_states *states = &trace->thread_states;
	const struct wakeup wakeup = wakeup_after(clues, state, step);
	bool is_by_thread = wakeup.waker != LM_NONE && !wakeup.is_interrupt;
	bool has_row = state->row != LM_NONE, is_deep = *state->name == 'D';
	lm_str function =
		has_row && states->blocked_function ? states->blocked_function[state->row] : 0;
	struct lm_span place = lm_str_span(trace->strings, function);
	step->verdict = (struct lm_attribution){ is_deep ? LM_CAUSE_KERNEL : LM_CAUSE_SLEEP,
						 LM_REASON_NONE, LM_NULL_I16, function };

	uint32_t io_wait = lm_map_get(&clues->io_waits, state->row, 0);
	bool is_frozen = function && HOLDS(place, "refrigerator", "freezer_trap");
	if (is_frozen || *state->name == 'T' || *state->name == 't') {
		lm_step_ends(step, LM_CAUSE_STOPPED,
			     is_frozen		   ? LM_REASON_FROZEN
			     : *state->name == 't' ? LM_REASON_TRACED
						   : LM_REASON_NONE);
		step->other = is_by_thread ? wakeup.waker : LM_NONE;
		step->link = LM_LINK_STOP;
		step->is_culprit = true;
	} else if ((function && HOLDS(place, "fence_", "adreno_drawctxt_wait")) ||
		   lm_section_meaning(clues, step->utid, step->ts, LM_MEANS_FENCE) != LM_NONE) {
		lm_step_ends(step, LM_CAUSE_GPU, LM_REASON_NONE);
	} else if ((has_row && states->io_wait[state->row] == 1) ||
		   (io_wait != LM_NONE && trace->io_waits.is_own[io_wait])) {
		step->verdict = lm_verdict_of_interrupt(clues, step->verdict, wakeup.handler);
		lm_step_ends(step, LM_CAUSE_IO, LM_REASON_NONE);
	} else if (step->may_idle && !is_deep && is_idle(clues, step)) {
		lm_step_ends(step, LM_CAUSE_SLEEP, LM_REASON_IDLE);
	} else if (is_by_thread) {
		step->other = wakeup.waker;
		lm_step_link(clues, wakeup.ts, step);
	} else if (is_deep && follows_reclaim(clues, state, step->utid)) {
		lm_step_ends(step, LM_CAUSE_MEMORY, LM_REASON_RECLAIM);
	} else if (wakeup.waker == LM_NONE) {
		take_unwoken(clues, state, step);
	} else if (!is_deep && step->is_awaited && lm_is_kernel_thread(trace, step->utid)) {
		step->is_relay = true;
		step->verdict.detail = wakeup.handler;
	} else {
		step->verdict = lm_verdict_of_interrupt(clues, step->verdict, wakeup.handler);
	}
	if (step->verdict.kind == LM_CAUSE_IO && io_wait != LM_NONE)
		step->verdict.detail = trace->io_waits.request[io_wait];
	if (step->other != LM_NONE)
		step->priority = lm_timelines_priority(clues->timelines,
						       lm_nearest_run(clues, state->cursor, -1));
}
