/* thread_episodes.c - the episodes that a thread's own sections and states show.
 *
 * A thread matters if it is a main thread, is real-time or keeps a beat. Its top-level sections are
 * those that repeat: one that wraps much of its life, as main() does, is looked into.
 */
#include <stdlib.h>

#include "analysis/idle.h"
#include "analysis/names.h"
#include "analysis/why/cycles.h"
#include "analysis/why/step.h"

/* A message or an input event of this length is seen as a freeze. */
#define SHORTEST_FREEZE_NS 200000000

struct episode_finder {
	const struct lm_why *why;
	const struct lm_trace *trace;
	struct lm_episodes *episodes;
	struct lm_names *names;
	bool *thread_draws, *process_draws; /* by utid, and by upid */
	struct lm_map frame_slices;
	struct lm_cycles cycles;
	LM_VEC(struct lm_keyed) level, next_level; /* a family, and a slice */

	/* The thread at hand. */
	uint32_t utid;
	bool is_main, is_real_time, is_looper, may_keep_beat;
	bool is_on_demand; /* other threads wake it, more often than timers do */
	int64_t span;	   /* from its first section to its last */
	struct lm_beat beat;
};

/* In a process that draws, a thread that others wake works on demand, at the display's pace. */
static void size_up(struct episode_finder *finder)
{
	const struct lm_timelines *timelines = &finder->why->timelines;
	const struct lm_subject *subject = finder->why->subject;
	const struct lm_thread_states *states = &finder->trace->thread_states;
	uint32_t utid = finder->utid;
	struct lm_row_cursor life = lm_row_index_seek(&timelines->states, utid, INT64_MIN);
	size_t count = (size_t)(life.end - life.first), runs = 0, urgent = 0, woken = 0, timed = 0;
	/* A sample is enough. The stride is prime to the three states of a cycle. */
	for (size_t i = 0; i < count; i += count / 192 * 3 + 1) {
		uint32_t row = life.first[i];
		woken += states->waker_utid[row] != LM_NONE;
		timed += lm_is_interrupt_wakeup(states, row);
		if (states->state[row] != finder->why->walk.clues.running)
			continue;
		runs++;
		urgent += lm_is_real_time(lm_timelines_priority(timelines, row));
	}
	finder->is_main = lm_process_of(subject, utid)->main_utid == utid;
	finder->is_real_time = urgent > runs / 2;
	finder->is_on_demand = woken && timed <= woken / 2;
	uint32_t upid = finder->trace->threads.upid[utid];
	bool draws = upid != LM_NONE && finder->process_draws[upid];
	finder->is_looper =
		finder->is_main && (draws || lm_is_looper(&finder->why->walk.clues, utid));
	finder->may_keep_beat = !finder->thread_draws[utid] && !finder->is_looper &&
				(!draws || finder->is_real_time || timed > woken / 2);
	finder->beat = (struct lm_beat){ 0 };
}

static bool add(struct episode_finder *finder, enum lm_episode_kind kind,
		const struct lm_cycle *cycle, const struct lm_cycle *usual)
{
	struct lm_episode episode = {
		kind,
		cycle->slice == LM_NONE
			? lm_intern_text(finder->trace->strings, "work outside any section")
			: lm_names_shown(finder->names, finder->trace->slices.name[cycle->slice]),
		cycle->slice,
		LM_NULL_I64,
		cycle->end - cycle->ts,
		lm_occurrence_on(finder->utid, cycle->ts, cycle->end),
		.beat = finder->beat,
	};
	if (usual && usual != cycle)
		episode.usual = lm_occurrence_on(finder->utid, usual->ts, usual->end);
	if (kind == LM_EPISODE_SLOW_SECTION)
		episode.lost -= lm_occurrence_dur(&episode.usual);
	return lm_vec_append(&finder->episodes->list, episode);
}

/* Puts the sections right inside one, or with LM_NONE the outermost, on the next level. */
static bool look_into(struct episode_finder *finder, uint32_t outer)
{
	const struct lm_timelines *timelines = &finder->why->timelines;
	const struct lm_slices *slices = &finder->trace->slices;
	int64_t end = outer == LM_NONE ? INT64_MAX : lm_slice_end_ts(finder->trace, outer);
	struct lm_row_cursor at =
		lm_row_index_seek(&timelines->slices, finder->utid,
				  outer == LM_NONE ? INT64_MIN : slices->ts[outer] - 1);
	for (; at.next < at.end && slices->ts[*at.next] < end; at.next++) {
		uint32_t slice = *at.next;
		if (timelines->outer[slice] != outer || !slices->dur[slice] ||
		    lm_map_get(&finder->frame_slices, slice, 0) != LM_NONE)
			continue;
		lm_str family = lm_names_family(finder->names,
						lm_names_shown(finder->names, slices->name[slice]));
		if (!lm_vec_append(&finder->next_level, (struct lm_keyed){ family, slice }))
			return false;
	}
	return true;
}

/* Whether a looper took other messages inside a section, which is then a marker around them. */
static bool wraps_messages(const struct episode_finder *finder, const struct lm_cycle *cycle)
{
	const struct lm_path_clues *clues = &finder->why->walk.clues;
	const struct lm_slices *slices = &finder->trace->slices;
	struct lm_row_cursor at =
		lm_row_index_seek(&clues->timelines->slices, finder->utid, cycle->ts);
	for (; at.next < at.end && slices->ts[*at.next] < cycle->end; at.next++)
		if ((clues->timelines->outer[*at.next] == cycle->slice &&
		     lm_map_get(&finder->frame_slices, *at.next, 0) != LM_NONE) ||
		    lm_idleness_of(lm_str_span(finder->trace->strings, slices->name[*at.next])) ==
			    LM_IDLE_ALWAYS)
			return true;
	/* A method trace has the loop's own frames, and their callers, all from its first moment.
	 */
	for (uint32_t slice = lm_timelines_slice_at(clues->timelines, finder->utid, cycle->ts);
	     slice != LM_NONE && slice >= cycle->slice; slice = clues->timelines->outer[slice])
		if (lm_slice_is_idle(finder->trace, slice))
			return true;
	return false;
}

static bool judge_section(struct episode_finder *finder, const struct lm_cycle *cycle,
			  const struct lm_cycle *usual)
{
	int64_t dur = cycle->end - cycle->ts;
	bool is_long = finder->is_looper && dur >= SHORTEST_FREEZE_NS;
	bool is_marker = is_long && wraps_messages(finder, cycle);
	if (is_long && !is_marker)
		return add(finder, LM_EPISODE_FREEZE, cycle, usual);
	if (is_marker || !usual)
		return (!is_marker && dur < finder->span / 4) || look_into(finder, cycle->slice);

	int64_t median = usual->end - usual->ts, period = finder->beat.period;
	/* The end of an unfinished one may only have been lost, unless it is the last. */
	bool is_sure = finder->trace->slices.dur[cycle->slice] >= 0 ||
		       cycle == lm_vec_last(&finder->cycles.list);
	bool is_slow = is_sure && lm_is_slow(dur, median, period);
	return !is_slow || !(finder->is_main || finder->is_real_time || period) ||
	       add(finder, LM_EPISODE_SLOW_SECTION, cycle, usual);
}

static bool judge_family(struct episode_finder *finder, const struct lm_keyed *begin,
			 const struct lm_keyed *end, bool *has_beat)
{
	const struct lm_trace *trace = finder->trace;
	struct lm_span name = lm_str_span(trace->strings, (lm_str)begin->key);
	enum lm_idleness idleness = lm_idleness_of(name);
	if (idleness == LM_IDLE_AS_ITS_PARENT || lm_span_starts(name, "sys_") ||
	    (!finder->is_main && lm_span_starts(name, "binder ")))
		return true;
	struct lm_cycles *cycles = &finder->cycles;
	cycles->list.count = 0;
	for (; begin < end; begin++) {
		uint32_t slice = (uint32_t)begin->value;
		const struct lm_cycle cycle = { trace->slices.ts[slice],
						lm_slice_end_ts(trace, slice), slice };
		if (idleness == LM_IDLE_ALWAYS ? !look_into(finder, slice)
					       : !lm_vec_append(&cycles->list, cycle))
			return false;
	}
	const struct lm_cycle *usual = NULL;
	finder->beat = (struct lm_beat){ 0 };
	if ((cycles->list.count >= LM_FEWEST_OCCURRENCES && !lm_cycles_usual(cycles, &usual)) ||
	    (finder->may_keep_beat &&
	     !lm_cycles_judge(finder->why, cycles, finder->utid, LM_STR_NULL, finder->episodes,
			      &finder->beat)))
		return false;
	*has_beat |= finder->beat.period > 0;
	lm_vec_for_each(const struct lm_cycle, cycle, &cycles->list)
		if (!judge_section(finder, cycle, usual))
			return false;
	return true;
}

static bool judge_sections(struct episode_finder *finder, bool *has_beat)
{
	struct lm_row_cursor all =
		lm_row_index_seek(&finder->why->timelines.slices, finder->utid, INT64_MIN);
	if (all.first == all.end)
		return true;
	finder->span =
		lm_slice_end_ts(finder->trace, all.end[-1]) - finder->trace->slices.ts[*all.first];
	bool has_room = look_into(finder, LM_NONE);
	while (has_room && finder->next_level.count) {
		size_t count = finder->next_level.count;
		if (!lm_vec_reserve(&finder->level, count))
			return false;
		struct lm_keyed *level = memcpy(finder->level.items, finder->next_level.items,
						count * sizeof(*level));
		finder->next_level.count = 0;
		has_room = lm_sort_keyed(level, count);
		for (size_t begin = 0, end = 0; has_room && begin < count; begin = end) {
			while (end < count && level[end].key == level[begin].key)
				end++;
			has_room = judge_family(finder, level + begin, level + end, has_beat);
		}
	}
	return has_room;
}

/* Which sleeps end a cycle, in the order in which they are tried. Without flags, a timer that lands
 * on another process's thread looks like a wakeup by that thread. */
enum cycle_ends {
	AT_POSSIBLE_TIMERS,
	AT_LIKELY_TIMERS,
	AT_ANY_SLEEP,
};

static bool ends_cycle(const struct episode_finder *finder, uint32_t sleep, uint32_t woken,
		       enum cycle_ends ends)
{
	const struct lm_thread_states *states = &finder->trace->thread_states;
	if (ends == AT_ANY_SLEEP || lm_is_interrupt_wakeup(states, woken))
		return true;
	uint32_t waker = woken == LM_NONE ? LM_NONE : states->waker_utid[woken];
	if (waker == LM_NONE || states->irq_context[woken] != LM_NULL_I8)
		return false;
	return ends == AT_POSSIBLE_TIMERS ? !lm_are_siblings(finder->trace, finder->utid, waker)
					  : lm_is_bystander(&finder->why->walk.clues, finder->utid,
							    waker, states->dur[sleep]);
}

static bool list_wakings(struct episode_finder *finder, enum cycle_ends ends)
{
	const struct lm_thread_states *states = &finder->trace->thread_states;
	lm_str asleep = lm_strings_find(finder->trace->strings, lm_span_of("S"));
	struct lm_row_cursor life =
		lm_row_index_seek(&finder->why->timelines.states, finder->utid, INT64_MIN);
	struct lm_cycle cycle = { .ts = LM_NULL_I64, .slice = LM_NONE };
	finder->cycles.list.count = 0;
	for (; life.next < life.end; life.next++) {
		uint32_t row = *life.next, after = lm_row_at(life, 2);
		if (cycle.ts == LM_NULL_I64 &&
		    states->state[row] == finder->why->walk.clues.running)
			cycle.ts = states->ts[row];
		if (cycle.ts == LM_NULL_I64 || states->state[row] != asleep ||
		    !ends_cycle(finder, row, after, ends))
			continue;
		cycle.end = states->ts[row];
		if (!lm_vec_append(&finder->cycles.list, cycle))
			return false;
		cycle.ts = LM_NULL_I64;
	}
	cycle.end = finder->trace->end_ts;
	return !finder->is_looper || cycle.ts == LM_NULL_I64 || states->dur[life.end[-1]] >= 0 ||
	       states->state[life.end[-1]] != finder->why->walk.clues.running ||
	       lm_vec_append(&finder->cycles.list, cycle);
}

static bool judge_wakings(struct episode_finder *finder)
{
	lm_str name = lm_intern_text(finder->trace->strings, "a cycle");
	finder->beat = (struct lm_beat){ 0 };
	for (enum cycle_ends ends = 0; ends <= AT_ANY_SLEEP && !finder->beat.period; ends++)
		if (!list_wakings(finder, ends) ||
		    !lm_cycles_judge(finder->why, &finder->cycles, finder->utid, name,
				     finder->episodes, &finder->beat))
			return false;
	return true;
}

/* Most of a looper's messages have no section. */
static bool judge_unmarked_work(struct episode_finder *finder)
{
	const struct lm_timelines *timelines = &finder->why->timelines;
	finder->beat = (struct lm_beat){ 0 };
	if (!list_wakings(finder, AT_ANY_SLEEP))
		return false;
	lm_vec_for_each(const struct lm_cycle, busy, &finder->cycles.list) {
		if (busy->end - busy->ts < SHORTEST_FREEZE_NS)
			continue;
		struct lm_row_cursor at =
			lm_row_index_seek(&timelines->slices, finder->utid, busy->ts);
		struct lm_cycle bare = *busy;
		lm_for_each_open_slice(slice, timelines, finder->utid, busy->ts)
			bare.ts = LM_MAX(bare.ts, lm_slice_end_ts(finder->trace, slice));
		for (; bare.ts < busy->end; at.next++) {
			bool is_last = at.next == at.end ||
				       finder->trace->slices.ts[*at.next] >= busy->end;
			bare.end = is_last ? busy->end : finder->trace->slices.ts[*at.next];
			if (bare.end - bare.ts >= SHORTEST_FREEZE_NS &&
			    !add(finder, LM_EPISODE_FREEZE, &bare, NULL))
				return false;
			bare.ts =
				is_last ? busy->end
					: LM_MAX(bare.ts, lm_slice_end_ts(finder->trace, *at.next));
		}
	}
	return true;
}

/* It takes its caller's priority and pace, and the caller has the episode. */
static bool is_in_binder_pool(const struct episode_finder *finder)
{
	struct lm_span name =
		lm_str_span(finder->trace->strings, finder->trace->threads.name[finder->utid]);
	return !finder->is_main &&
	       (lm_span_starts(name, "binder:") || lm_span_starts(name, "Binder:") ||
		lm_span_starts(name, "HwBinder:"));
}

static bool judge_thread(struct episode_finder *finder)
{
	const struct lm_process_load *process = lm_process_of(finder->why->subject, finder->utid);
	size_up(finder);
	bool has_beat = false;
	if (is_in_binder_pool(finder) ||
	    (!finder->is_main && !finder->is_real_time && !finder->may_keep_beat))
		return true;
	if (!judge_sections(finder, &has_beat))
		return false;
	if (finder->is_looper)
		return judge_unmarked_work(finder);
	/* In a program that marks its work, a normal thread without marks is a helper that polls.
	 */
	bool matters = finder->is_main || finder->is_real_time ||
		       (!process->slices && !finder->is_on_demand);
	return has_beat || !finder->may_keep_beat || !matters || judge_wakings(finder);
}

static bool note_frames(struct episode_finder *finder, const struct lm_process_load *process)
{
	lm_vec_for_each(const struct lm_drawn_frame, frame, &finder->why->subject->frames.list) {
		if (process && frame->upid != process->upid)
			continue;
		finder->process_draws[frame->upid] = true;
		const struct lm_frame_part parts[] = { frame->ui, frame->render };
		for (size_t i = 0; i < LM_COUNT(parts); i++) {
			if (parts[i].utid == LM_NONE)
				continue;
			finder->thread_draws[parts[i].utid] = true;
			if (!lm_map_put(&finder->frame_slices, parts[i].slice, 0, 0))
				return false;
		}
	}
	return true;
}

bool lm_episodes_of_threads(struct lm_why *why, const struct lm_process_load *process,
			    struct lm_episodes *episodes)
{
	const struct lm_subject *subject = why->subject;
	struct episode_finder finder = { why, subject->trace, episodes, &why->names };
	finder.thread_draws = calloc(subject->threads.count + 1, sizeof(bool));
	finder.process_draws =
		calloc((size_t)subject->trace->processes.table.count + 1, sizeof(bool));
	bool has_room =
		finder.thread_draws && finder.process_draws && note_frames(&finder, process);
	for (finder.utid = 1; has_room && finder.utid < subject->threads.count; finder.utid++) {
		const struct lm_process_load *own = lm_process_of(subject, finder.utid);
		if ((process ? own == process
			     : !own->is_tracer &&
				       !lm_is_kernel_thread(subject->trace, finder.utid)) &&
		    !subject->threads.items[finder.utid].is_tracer)
			has_room = judge_thread(&finder);
	}
	has_room = has_room && !lm_names_failed(finder.names) && !why->walk.clues.habits->failed;
	lm_map_deinit(&finder.frame_slices);
	lm_cycles_deinit(&finder.cycles);
	lm_vec_deinit(&finder.level);
	lm_vec_deinit(&finder.next_level);
	free(finder.thread_draws);
	free(finder.process_draws);
	return has_room;
}
