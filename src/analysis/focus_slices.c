/* focus_slices.c - the process's slices in the window: self time, recursion and groups. */
#include <stdlib.h>

#include "analysis/focus.h"
#include "analysis/idle.h"
#include "base/sort.h"

/* A shorter run is taken as the thread's own work, with no look for faults or interrupts. */
#define SHORTEST_SPELL_OF_RUNNING LM_NS_PER_MS

enum claim {
	CLAIM_UNKNOWN,
	CLAIM_NO,
	CLAIM_YES
};

/* How far the sweep over one thread has come. */
struct sweep {
	LM_VEC(uint32_t) open; /* rows, in the order that they began */
	int64_t now;
	const struct lm_state *state, *end_state; /* those that have not ended by then */
};

struct gatherer {
	struct lm_focus *focus;
	uint8_t *claims, *idleness; /* by name */
	struct sweep *sweeps;	    /* by the focus's threads */
	struct lm_map outermost; /* (group, utid) to the row that was not recursive and ends last */
	struct lm_map groups;	 /* (family and is_idle, the thread's family and is_main) */
	LM_VEC(struct lm_spell) spells;
	bool failed;
};

static bool is_claimed(struct gatherer *gatherer, lm_str name)
{
	uint8_t *claim = &gatherer->claims[name];
	if (*claim == CLAIM_UNKNOWN) {
		const char *text = lm_str_text(gatherer->focus->trace->strings, name);
		*claim = CLAIM_NO;
		lm_vec_for_each(const struct lm_detector, each,
				&gatherer->focus->catalog->detectors)
			if (!each->is_off && lm_detector_matches(each, LM_MASK_NAME, text) &&
			    !lm_detector_matches(each, LM_MASK_SKIP, text))
				*claim = CLAIM_YES;
	}
	return *claim == CLAIM_YES;
}

static bool is_idle(struct gatherer *gatherer, lm_str name, uint32_t parent)
{
	const struct lm_focus *focus = gatherer->focus;
	uint8_t *idleness = &gatherer->idleness[name];
	if (!*idleness)
		*idleness = (uint8_t)lm_idleness_of(lm_str_span(focus->trace->strings, name));
	if (*idleness == LM_IDLE_AS_ITS_PARENT)
		return parent == LM_NONE || focus->slices.is_idle[parent];
	return *idleness == LM_IDLE_ALWAYS;
}

/* LM_NONE when out of memory. */
static uint32_t find_group(struct gatherer *gatherer, uint32_t row,
			   const struct lm_focus_thread *thread)
{
	struct lm_focus *focus = gatherer->focus;
	uint64_t names = lm_pair(lm_names_family(&focus->names, focus->slices.name[row]),
				 (uint32_t)focus->slices.is_idle[row]);
	uint64_t threads = lm_pair(thread->family, thread->is_main);
	uint32_t group = lm_map_get(&gatherer->groups, names, threads);
	if (group != LM_NONE)
		return group;
	struct lm_focus_groups *groups = &focus->groups;
	group = lm_table_add_null(&groups->table);
	groups->is_main[group] = thread->is_main;
	groups->count[group] = groups->nonzero_count[group] = 0;
	groups->total_dur[group] = groups->self_dur[group] = groups->max_dur[group] = 0;
	groups->self_running_dur[group] = groups->self_waiting_dur[group] = 0;
	groups->is_unfinished[group] = false;
	groups->is_idle[group] = focus->slices.is_idle[row];
	return lm_map_put(&gatherer->groups, names, threads, group) ? group : LM_NONE;
}

/* Sets the row's group_id and is_recursive. Time that two of a group share on a thread adds to
 * its total once. */
static bool place_in_group(struct gatherer *gatherer, uint32_t row,
			   const struct lm_focus_thread *thread)
{
	struct lm_focus *focus = gatherer->focus;
	struct lm_focus_slices *slices = &focus->slices;
	uint32_t group = slices->group_id[row] = find_group(gatherer, row, thread);
	if (group == LM_NONE)
		return false;
	uint32_t outer = lm_map_get(&gatherer->outermost, group, thread->utid);
	int64_t ts = slices->ts[row], end = lm_focus_slice_end(focus, row);
	int64_t counted = outer == LM_NONE ? ts : lm_focus_slice_end(focus, outer);
	slices->is_recursive[row] = ts < counted && slices->depth[row] > slices->depth[outer];
	if (slices->is_recursive[row] || end < counted)
		return true;
	int64_t *total = &focus->groups.total_dur[group];
	*total = lm_add_time(*total, end - LM_MAX(ts, counted));
	return lm_map_put(&gatherer->outermost, group, thread->utid, row);
}

/* Gives a slice the thread's time up to `until`. */
static void add_self_time(struct gatherer *gatherer, struct sweep *sweep, uint32_t row,
			  int64_t until)
{
	struct lm_focus_slices *slices = &gatherer->focus->slices;
	slices->self_dur[row] += until - sweep->now;
	for (; sweep->state != sweep->end_state && sweep->state->ts < until; sweep->state++) {
		const struct lm_state *state = sweep->state;
		const struct lm_spell spell = { LM_MAX(state->ts, sweep->now),
						LM_MIN(state->end, until), row,
						state->part == LM_PART_RUNNING };
		int64_t dur = state->part == LM_PART_UNKNOWN ? 0 : LM_MAX(spell.end - spell.ts, 0);
		(spell.is_running ? slices->self_running_dur : slices->self_waiting_dur)[row] +=
			dur;
		if (dur > (spell.is_running ? SHORTEST_SPELL_OF_RUNNING : 0))
			gatherer->failed |= !lm_vec_append(&gatherer->spells, spell);
		if (state->end > until)
			break;
	}
	sweep->now = until;
}

/* Shares out a thread's time up to `ts`, and closes the slices that have ended by then. */
static void advance(struct gatherer *gatherer, struct sweep *sweep, int64_t ts)
{
	const struct lm_focus *focus = gatherer->focus;
	for (; sweep->open.count; sweep->open.count--) {
		uint32_t row = *lm_vec_last(&sweep->open);
		int64_t end = lm_focus_slice_end(focus, row), until = LM_MIN(end, ts);
		if (until > sweep->now)
			add_self_time(gatherer, sweep, row, until);
		if (end > ts)
			break;
	}
	sweep->now = ts;
}

static int64_t whole_end(const struct lm_focus *focus, uint32_t id)
{
	return lm_window_slice_end(&focus->window, &focus->trace->slices, id);
}

/* Its own, unless a slice of another of the thread's tracks encloses it more closely. */
static uint32_t find_parent(const struct lm_focus *focus, const struct sweep *sweep, uint32_t id)
{
	const struct lm_slices *source = &focus->trace->slices;
	uint32_t own = lm_focus_row(focus, source->parent_id[id]);
	uint32_t row = sweep->open.count ? *lm_vec_last(&sweep->open) : LM_NONE;
	for (; row != LM_NONE && (own == LM_NONE || row > own);
	     row = focus->slices.parent_id[row]) {
		uint32_t other = focus->slices.slice_id[row];
		if (source->track_id[other] != source->track_id[id] &&
		    whole_end(focus, other) >= whole_end(focus, id))
			return row;
	}
	return own;
}

static bool add_slice(struct gatherer *gatherer, uint32_t id)
{
	struct lm_focus *focus = gatherer->focus;
	struct lm_focus_slices *slices = &focus->slices;
	const struct lm_slices *source = &focus->trace->slices;
	struct lm_focus_thread *thread = lm_focus_thread(focus, lm_slice_utid(focus->trace, id));
	int64_t ts = source->ts[id], end = whole_end(focus, id);
	if (!thread || !lm_window_holds(&focus->window, ts, end))
		return true;
	bool is_clipped = ts < focus->window.from || end > focus->window.to;
	ts = LM_MAX(ts, focus->window.from);
	end = LM_MIN(end, focus->window.to);
	struct sweep *sweep = &gatherer->sweeps[thread - focus->threads.items];
	advance(gatherer, sweep, ts);
	uint32_t parent = find_parent(focus, sweep, id);

	uint32_t row = lm_table_add(&slices->table);
	if (slices->table.failed)
		return false;
	focus->slice_rows[id] = row + 1;
	slices->slice_id[row] = id;
	slices->ts[row] = ts;
	slices->dur[row] = end - ts;
	slices->self_dur[row] = slices->self_running_dur[row] = slices->self_waiting_dur[row] = 0;
	slices->name[row] = lm_names_shown(&focus->names, source->name[id]);
	slices->depth[row] =
		(int16_t)(parent == LM_NONE ? 0 : LM_MIN(slices->depth[parent] + 1, INT16_MAX));
	slices->parent_id[row] = parent;
	slices->utid[row] = thread->utid;
	slices->thread[row] = thread->name;
	slices->is_main[row] = thread->is_main;
	slices->is_claimed[row] = is_claimed(gatherer, slices->name[row]);
	slices->is_unfinished[row] = source->dur[id] < 0;
	slices->is_clipped[row] = is_clipped;
	slices->is_idle[row] = is_idle(gatherer, slices->name[row], parent);
	return lm_vec_append(&thread->slices, row) && lm_vec_append(&sweep->open, row) &&
	       place_in_group(gatherer, row, thread);
}

/* Of slices that begin together, on whichever tracks, the longer encloses the shorter. */
static bool add_slices(struct gatherer *gatherer)
{
	struct lm_focus *focus = gatherer->focus;
	const uint32_t *ids = focus->subject->slices.items;
	const struct lm_slices *source = &focus->trace->slices;
	LM_VEC(struct lm_keyed) ties = { 0 };
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads) {
		struct sweep *sweep = &gatherer->sweeps[thread - focus->threads.items];
		sweep->state = thread->states.items;
		sweep->end_state = sweep->state ? sweep->state + thread->states.count : NULL;
	}
	bool has_room = true;
	for (size_t next = 0, count = focus->subject->slices.count; has_room && next < count;) {
		uint32_t first = ids[next];
		bool is_one_track = true;
		ties.count = 0;
		for (; has_room && next < count && source->ts[ids[next]] == source->ts[first];
		     next++) {
			is_one_track &= source->track_id[ids[next]] == source->track_id[first];
			has_room = lm_vec_append(
				&ties,
				(struct lm_keyed){ -whole_end(focus, ids[next]), ids[next] });
		}
		has_room = has_room && (is_one_track || lm_sort_keyed(ties.items, ties.count));
		for (size_t i = 0; has_room && i < ties.count; i++)
			has_room = add_slice(gatherer, (uint32_t)ties.items[i].value);
	}
	lm_vec_deinit(&ties);
	for (size_t i = 0; has_room && i < focus->threads.count; i++)
		advance(gatherer, &gatherer->sweeps[i], focus->window.to);
	return has_room;
}

static void sum_groups(struct lm_focus *focus)
{
	const struct lm_focus_slices *slices = &focus->slices;
	struct lm_focus_groups *groups = &focus->groups;
	for (uint32_t row = 0; row < slices->table.count; row++) {
		uint32_t group = slices->group_id[row];
		lm_names_respell(&focus->names, &groups->name[group], slices->name[row]);
		lm_names_respell(&focus->names, &groups->thread[group], slices->thread[row]);
		groups->self_dur[group] =
			lm_add_time(groups->self_dur[group], slices->self_dur[row]);
		groups->self_running_dur[group] =
			lm_add_time(groups->self_running_dur[group], slices->self_running_dur[row]);
		groups->self_waiting_dur[group] =
			lm_add_time(groups->self_waiting_dur[group], slices->self_waiting_dur[row]);
		groups->is_unfinished[group] |= slices->is_unfinished[row];
		if (slices->is_recursive[row])
			continue;
		if (!groups->count[group]++ || slices->dur[row] > groups->max_dur[group])
			groups->_longest_slice_id[group] = slices->slice_id[row];
		groups->nonzero_count[group] += slices->dur[row] > 0;
		groups->max_dur[group] = LM_MAX(groups->max_dur[group], slices->dur[row]);
	}
}

/* Lays the durations out group by group, and takes the middle one of each. */
static bool find_medians(struct lm_focus *focus)
{
	const struct lm_focus_slices *slices = &focus->slices;
	struct lm_focus_groups *groups = &focus->groups;
	int64_t *durations = malloc((slices->table.count + 1) * sizeof(*durations));
	uint32_t *ends = calloc(groups->table.count + 1, sizeof(*ends));
	bool has_room = durations && ends;
	for (uint32_t group = 1; has_room && group < groups->table.count; group++)
		ends[group] = ends[group - 1] + (uint32_t)groups->nonzero_count[group - 1];
	for (uint32_t row = 0; has_room && row < slices->table.count; row++)
		if (slices->dur[row] && !slices->is_recursive[row])
			durations[ends[slices->group_id[row]]++] = slices->dur[row];
	for (uint32_t group = 0; has_room && group < groups->table.count; group++) {
		size_t count = (size_t)groups->nonzero_count[group];
		if (count)
			groups->median_dur[group] =
				lm_select(durations + ends[group] - count, count, (count - 1) / 2);
	}
	free(durations);
	free(ends);
	return has_room;
}

static bool sort_spells(const struct gatherer *gatherer)
{
	struct lm_focus *focus = gatherer->focus;
	uint32_t *firsts = focus->first_spells =
		calloc(focus->groups.table.count + 2, sizeof(*firsts));
	if (!firsts || gatherer->failed ||
	    !lm_vec_reserve(&focus->spells, gatherer->spells.count + 1))
		return false;
	lm_vec_for_each(const struct lm_spell, spell, &gatherer->spells)
		firsts[focus->slices.group_id[spell->row] + 2]++;
	for (uint32_t group = 1; group < focus->groups.table.count; group++)
		firsts[group + 2] += firsts[group + 1];
	lm_vec_for_each(const struct lm_spell, spell, &gatherer->spells)
		focus->spells.items[firsts[focus->slices.group_id[spell->row] + 1]++] = *spell;
	focus->spells.count = gatherer->spells.count;
	return true;
}

bool lm_focus_gather_slices(struct lm_focus *focus)
{
	const struct lm_trace *trace = focus->trace;
	focus->slice_rows = calloc(trace->slices.table.count + 1, sizeof(*focus->slice_rows));
	struct gatherer gatherer = {
		.focus = focus,
		.claims = calloc(focus->names.count, sizeof(*gatherer.claims)),
		.idleness = calloc(focus->names.count, sizeof(*gatherer.idleness)),
		.sweeps = calloc(focus->threads.count + 1, sizeof(*gatherer.sweeps)),
	};
	bool has_room = focus->slice_rows && gatherer.claims && gatherer.idleness &&
			gatherer.sweeps && lm_rows_init(&focus->slices, lm_focus_slices) &&
			lm_rows_init(&focus->groups, lm_focus_groups) && add_slices(&gatherer) &&
			!focus->groups.table.failed && sort_spells(&gatherer);
	lm_vec_deinit(&gatherer.spells);
	for (size_t i = 0; gatherer.sweeps && i < focus->threads.count; i++)
		lm_vec_deinit(&gatherer.sweeps[i].open);
	free(gatherer.sweeps);
	free(gatherer.claims);
	free(gatherer.idleness);
	lm_map_deinit(&gatherer.outermost);
	lm_map_deinit(&gatherer.groups);
	if (!has_room)
		return false;
	sum_groups(focus);
	return find_medians(focus);
}
