/* links.c - what a thread's sections say of whom it waits for, and how. */
#include "analysis/why/step.h"
#include "wire/contention.h"

#define LONGEST_EXIT_NS 5000000

static uint32_t thread_of(const struct lm_trace *trace, uint32_t slice)
{
	return slice == LM_NONE ? LM_NONE : trace->tracks.utid[trace->slices.track_id[slice]];
}

/* The innermost section that shows a link. Of a lock's two it is the outer, which says more. */
static void find_link(const struct lm_path_clues *clues, struct lm_step *step)
{
	step->link = LM_LINK_WAKEUP;
	lm_for_each_open_slice(slice, clues->timelines, step->utid, step->ts) {
		enum lm_meaning meaning = lm_meaning_of(clues, slice);
		enum lm_link link = meaning == LM_MEANS_LOCK	      ? LM_LINK_LOCK
				    : meaning == LM_MEANS_GC_WAIT     ? LM_LINK_GC
				    : meaning == LM_MEANS_BINDER_CALL ? LM_LINK_BINDER
								      : LM_LINK_WAKEUP;
		if (link == LM_LINK_WAKEUP)
			return;
		step->link = link;
		step->section = slice;
		if (link != LM_LINK_LOCK)
			return;
	}
}

/* Whether the other thread was made by this one, and woke it by ending. */
static bool is_ending_child(const struct lm_path_clues *clues, int64_t ts,
			    const struct lm_step *step)
{
	const struct lm_trace *trace = clues->trace;
	const struct lm_thread_states *states = &trace->thread_states;
	struct lm_row_cursor life = lm_row_index_seek(&clues->timelines->states, step->other, ts);
	if (life.first == life.end || states->waker_utid[*life.first] != step->utid ||
	    trace->threads.start_ts[step->other] != states->ts[*life.first])
		return false;
	/* It may be preempted on its way out, by the very thread that it woke. */
	const char *last = lm_str_text(trace->strings, states->state[life.end[-1]]);
	return lm_is_dead(last) && life.end - life.next <= 3 &&
	       states->ts[life.end[-1]] - ts < LONGEST_EXIT_NS;
}

void lm_step_link(const struct lm_path_clues *clues, int64_t ts, struct lm_step *step)
{
	find_link(clues, step);
	if (step->link != LM_LINK_WAKEUP)
		return;
	if (lm_section_meaning(clues, step->other, ts, LM_MEANS_GC) != LM_NONE)
		step->link = LM_LINK_GC;
	else if (is_ending_child(clues, ts, step))
		step->link = LM_LINK_CHILD;
}

/* Some versions of the runtime give a number of their own for the owner's tid, so the name counts
 * for more. The kernel keeps 15 characters of it, from either end. */
static uint32_t find_owner(const struct lm_trace *trace, uint32_t waiter, uint32_t section)
{
	const struct lm_threads *threads = &trace->threads;
	struct lm_contention lock =
		lm_contention_parse(lm_str_span(trace->strings, trace->slices.name[section]));
	uint32_t best = LM_NONE;
	unsigned most = 0, ties = 0;
	for (uint32_t utid = 1; utid < threads->table.count; utid++) {
		if (threads->upid[utid] != threads->upid[waiter] && threads->upid[utid] != LM_NONE)
			continue;
		const char *name = lm_str_text(trace->strings, threads->name[utid]);
		bool has_name =
			name && (lm_span_is(lock.owner_name, name) ||
				 (strlen(name) == 15 && (lm_span_starts(lock.owner_name, name) ||
							 lm_span_ends(lock.owner_name, name))));
		bool is_main =
			threads->is_main_thread[utid] == 1 && lm_span_is(lock.owner_name, "main");
		unsigned fit = 2u * ((has_name || is_main) &&
				     threads->upid[utid] == threads->upid[waiter]) +
			       (threads->tid[utid] == lock.owner_tid);
		ties = fit > most ? 0 : ties + (fit == most);
		best = fit > most ? utid : best;
		most = LM_MAX(most, fit);
	}
	return ties ? LM_NONE : best;
}

/* A search for each name of a wait, which are few beside the waits. */
static uint32_t owner_of(const struct lm_path_clues *clues, uint32_t waiter, uint32_t section)
{
	const struct lm_trace *trace = clues->trace;
	uint32_t upid = trace->threads.upid[waiter];
	lm_str name = trace->slices.name[section];
	uint32_t known = lm_map_get(clues->owners, name, upid);
	if (known != LM_NONE)
		return known ? known : LM_NONE;
	uint32_t owner = find_owner(trace, waiter, section);
	/* Without room it is only searched for again. */
	(void)lm_map_put(clues->owners, name, upid, owner == LM_NONE ? 0 : owner);
	return owner;
}

/* Goes on in a slice's thread from `from` until that slice ends. */
static bool follow(const struct lm_trace *trace, uint32_t slice, int64_t from, struct lm_step *step)
{
	uint32_t other = thread_of(trace, slice);
	if (other == LM_NONE || other == step->utid || lm_slice_end_ts(trace, slice) <= step->ts)
		return false;
	step->end = LM_MIN(step->end, step->ts < from ? from : lm_slice_end_ts(trace, slice));
	step->other = step->ts < from ? LM_NONE : other;
	return true;
}

/* Unless the thread is known to be asleep, the work may as well run beside the section. It is only
 * taken for awaited if the section ends right after it. */
static bool follow_within(const struct lm_trace *trace, uint32_t work, uint32_t section,
			  bool is_blocked, struct lm_step *step)
{
	if (work == LM_NONE)
		return false;
	int64_t ts = trace->slices.ts[section], end = lm_slice_end_ts(trace, section);
	int64_t rest = end - lm_slice_end_ts(trace, work);
	return trace->slices.ts[work] > ts && rest >= 0 &&
	       (is_blocked || rest <= (end - ts) / 10) &&
	       follow(trace, work, trace->slices.ts[work], step);
}

void lm_step_by_sections(const struct lm_path_clues *clues, bool is_blocked, struct lm_step *step)
{
	const struct lm_timelines *timelines = clues->timelines;
	const struct lm_trace *trace = clues->trace;
	uint32_t open = lm_timelines_slice_until(timelines, step->utid, step->ts, &step->end);
	uint32_t next = lm_row_at(lm_row_index_seek(&timelines->slices, step->utid, step->ts), 1);
	find_link(clues, step);
	if (step->link == LM_LINK_LOCK) {
		step->other = owner_of(clues, step->utid, step->section);
		return;
	}
	if (step->link == LM_LINK_BINDER) {
		uint32_t reply = lm_timelines_flow_target(timelines, step->section);
		if (reply != LM_NONE)
			follow(trace, reply, trace->slices.ts[reply], step);
		return;
	}
	/* A section waits for work that a flow ties to it, and that lies within it. A flow into the
	 * next section comes from what the thread waits for until then. */
	step->link = LM_LINK_FLOW;
	if (open != LM_NONE && (follow_within(trace, lm_timelines_flow_source(timelines, open),
					      open, is_blocked, step) ||
				follow_within(trace, lm_timelines_flow_target(timelines, open),
					      open, is_blocked, step)))
		return;
	uint32_t source = next == LM_NONE ? LM_NONE : lm_timelines_flow_source(timelines, next);
	if (source != LM_NONE && (is_blocked || (open == LM_NONE && !step->may_idle)))
		follow(trace, source, step->ts, step);
}
