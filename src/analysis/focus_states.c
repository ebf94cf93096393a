/* focus_states.c - the states of the process's threads, clipped to the window. */
#include <stdlib.h>

#include "analysis/focus.h"
#include "base/sort.h"

static const struct {
	const char *name;
	enum lm_part part;
} known_states[] = {
	{ "Running", LM_PART_RUNNING }, { "S", LM_PART_SLEEPING }, { "R", LM_PART_RUNNABLE },
	{ "R+", LM_PART_RUNNABLE },	{ "D", LM_PART_KERNEL },   { "DK", LM_PART_KERNEL },
	{ "I", LM_PART_SLEEPING },
};

/* `parts` holds each string's part plus one, or 0 if the string is no known state. */
static enum lm_part part_of(const struct lm_thread_states *states, const uint8_t *parts,
			    uint32_t row)
{
	uint8_t known = parts[states->state[row]];
	if (!known)
		return states->state[row] ? LM_PART_OTHER : LM_PART_UNKNOWN;
	enum lm_part part = known - 1;
	return part == LM_PART_KERNEL && states->io_wait[row] == 1 ? LM_PART_IO : part;
}

/* Tells a thread's latest state which one follows it. */
static void follow(struct lm_focus_thread *thread, const struct lm_thread_states *states,
		   uint32_t row)
{
	struct lm_state *last = thread->states.count ? lm_vec_last(&thread->states) : NULL;
	if (!last || last->next_row != LM_NONE)
		return;
	last->next_row = row;
	/* A state that never closed although the thread went on: the event that ended it is
	 * lost, so its length is not known. */
	if (states->dur[last->row] < 0)
		thread->states.count--;
}

bool lm_focus_gather_states(struct lm_focus *focus)
{
	const struct lm_trace *trace = focus->trace;
	const struct lm_thread_states *states = &trace->thread_states;
	uint8_t *parts = calloc(lm_strings_count(trace->strings), sizeof(*parts));
	if (!parts)
		return false;
	for (size_t i = 0; i < LM_COUNT(known_states); i++) {
		lm_str name = lm_strings_find(trace->strings, lm_span_of(known_states[i].name));
		parts[name] = name ? known_states[i].part + 1 : 0;
	}

	bool has_room = true;
	for (uint32_t row = 0; row < states->table.count && has_room; row++) {
		struct lm_focus_thread *thread = lm_focus_thread(focus, states->utid[row]);
		if (!thread)
			continue;
		follow(thread, states, row);
		int64_t ts = states->ts[row], dur = states->dur[row];
		struct lm_state state = {
			.ts = LM_MAX(ts, focus->window.from),
			.end = dur < 0 ? focus->window.to : LM_MIN(ts + dur, focus->window.to),
			.row = row,
			.next_row = LM_NONE,
			.part = part_of(states, parts, row),
		};
		if (state.ts < state.end)
			has_room = lm_vec_append(&thread->states, state);
	}
	free(parts);
	return has_room;
}

size_t lm_focus_state_at(const struct lm_focus_thread *thread, int64_t ts)
{
	const struct lm_state *states = thread->states.items;
	size_t at = 0;
	lm_bisect(at, thread->states.count, states[middle].end <= ts);
	return at;
}

struct lm_split lm_focus_split(const struct lm_focus_thread *thread, int64_t ts, int64_t end)
{
	const struct lm_state *states = thread->states.items;
	struct lm_split split = { 0 };
	for (size_t at = lm_focus_state_at(thread, ts);
	     at < thread->states.count && states[at].ts < end; at++)
		if (states[at].part != LM_PART_UNKNOWN)
			*(states[at].part == LM_PART_RUNNING ? &split.running : &split.waiting) +=
				lm_overlap(states[at].ts, states[at].end, ts, end);
	return split;
}
