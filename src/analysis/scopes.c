/* scopes.c - what a report explains: the worst episodes, and the causes of each scope. */
#include "analysis/result_parts.h"

#include <stdlib.h>

#include "analysis/blame.h"
#include "analysis/full_display.h"
#include "analysis/why/question.h"
#include "base/places.h"
#include "base/sort.h"

#define SHORTEST_STAND_IN (INT64_C(16) * LM_NS_PER_MS)
#define MOST_EPISODE_CAUSES 50
#define MOST_CAUSES 16 /* of a launch, the window or the frames */
#define MOST_SECTION_CAUSES 8
#define MOST_SECTIONS 100
#define LEAST_SECTION_NS LM_NS_PER_MS
/* Sections are explained, the main thread's first, until the walks have made this many pieces and
 * one for every so many thread states. Long waits of many threads may each lead through most of
 * the trace. */
#define FEWEST_PIECES 50000
#define STATES_PER_PIECE 8

/* Picks among many stretches in proportion to their length, and weighs each by those that it stands
 * for. Any that is longer than a step is taken as it is. */
struct sampler {
	int64_t step, skipped;
};

static struct sampler sampler_of(int64_t total)
{
	const int64_t samples = 256;
	return (struct sampler){ total / samples };
}

static double weigh(struct sampler *sampler, int64_t dur)
{
	if (dur >= sampler->step)
		return 1;
	int64_t sum = sampler->skipped + dur;
	sampler->skipped = sum < sampler->step ? sum : 0;
	return sampler->skipped || !dur ? 0 : (double)sum / (double)dur;
}

static int compare_times(const void *left, const void *right)
{
	const int64_t *a = left, *b = right;
	return LM_ORDER(*a, *b);
}

/* The first part from this one on that no episode has taken. */
static size_t first_free(size_t *next, size_t part)
{
	while (next[part] != part)
		part = next[part] = next[next[part]];
	return part;
}

/* An instant that several episodes share goes to the worst of them. The very worst is walked
 * last, so that its answer can use the same pieces. */
int64_t lm_scopes_walk_episodes(struct lm_blame *blame, const struct lm_episodes *episodes)
{
	const struct lm_window *window = &blame->focus->window;
	size_t count = 0;
	int64_t covered = 0;
	int64_t *edges = malloc((2 * episodes->list.count + 1) * sizeof(*edges));
	size_t *next = malloc((2 * episodes->list.count + 1) * sizeof(*next));
	blame->failed |= !edges || !next;
	for (size_t i = 0; edges && next && i < 2 * episodes->list.count; i++) {
		const struct lm_episode *episode = &episodes->list.items[i / 2];
		edges[i] = lm_episode_ts(episode) + (i % 2 ? lm_occurrence_dur(&episode->slow) : 0);
		next[i] = count++;
	}
	if (count)
		qsort(edges, count, sizeof(*edges), compare_times);
	for (size_t i = 0; i < count / 2; i++) {
		const struct lm_occurrence *slow = &episodes->list.items[i].slow;
		size_t end =
			lm_lower_bound(edges, count, slow->legs[0].ts + lm_occurrence_dur(slow));
		size_t part = lm_lower_bound(edges, count, slow->legs[0].ts);
		while ((part = first_free(next, part)) < end) {
			int64_t from = LM_MAX(edges[part], window->from);
			for (; part < end && next[part] == part; part++)
				next[part] = part + 1;
			int64_t to = LM_MAX(LM_MIN(edges[part], window->to), from);
			if (i)
				lm_blame_walk(blame, slow, from, to, 1);
			covered += to - from;
		}
	}
	if (count)
		lm_blame_walk(blame, &episodes->list.items->slow, window->from, window->to, 1);
	free(edges);
	free(next);
	return covered;
}

static int explain_episodes(struct lm_blame *blame, struct lm_error *err, struct lm_result *result)
{
	struct lm_why *why = blame->focus->why;
	const struct lm_question question = { .top = LM_WORST_EPISODES };
	struct lm_asked asked = { 0 };
	int rc = lm_ask(why, blame->focus->catalog->settings, &question, err, &asked);
	/* A thread's whole time without its functions, or a section that fits a frame, is no news.
	 */
	const struct lm_episode *worst = asked.episodes.list.items;
	if (!rc && asked.stands_in &&
	    ((worst->kind == LM_EPISODE_STRETCH && !why->sites) ||
	     lm_occurrence_dur(&worst->slow) < SHORTEST_STAND_IN))
		asked.episodes.list.count = 0;
	if (!rc && !asked.stands_in)
		result->episodes_dur = lm_scopes_walk_episodes(blame, &asked.episodes);
	if (!rc)
		rc = lm_explain(why, &asked.episodes, question.top, err, &result->explanation);
	if (!rc && asked.stands_in)
		result->explanation.episode_count = 0;
	lm_asked_deinit(&asked);
	return rc && rc != LM_ENOANSWER ? rc
					: lm_blame_close(blame, LM_CAUSES_OF_EPISODES, NULL,
							 MOST_EPISODE_CAUSES, true, err);
}

/* The main thread, which waits for its next message too. */
static void walk_main(struct lm_blame *blame, int64_t from, int64_t to, double weight)
{
	struct lm_occurrence main = lm_occurrence_on(blame->focus->main->utid, from, to);
	main.legs[0].awaits_work = true;
	if (from < to)
		lm_blame_walk(blame, &main, from, to, weight);
}

static int explain_launch(struct lm_blame *blame, struct lm_error *err)
{
	const struct lm_focus *focus = blame->focus;
	const struct lm_launch *launch =
		lm_subject_launch(focus->subject, focus->window.from, focus->window.to);
	struct lm_episodes launches = { 0 };
	int rc = 0;
	blame->failed |= !lm_episodes_of_launches(focus->why, focus->subject->process, &launches);
	lm_vec_for_each(const struct lm_episode, episode, &launches.list) {
		if (episode->launch != launch)
			continue;
		int64_t full_display = lm_time_to_full_display(focus->subject, launch);
		lm_blame_walk(blame, &episode->slow, INT64_MIN, INT64_MAX, 1);
		rc = lm_blame_close(blame, LM_CAUSES_OF_STARTUP, NULL, MOST_CAUSES, false, err);
		if (rc || !full_display)
			break;
		lm_blame_walk(blame, &episode->slow, INT64_MIN, INT64_MAX, 1);
		walk_main(blame, launch->ts + launch->dur, launch->ts + full_display, 1);
		rc = lm_blame_close(blame, LM_CAUSES_OF_FULL_DISPLAY, NULL, MOST_CAUSES, false,
				    err);
	}
	lm_vec_deinit(&launches.list);
	return rc;
}

/* All of them, so that the usual work of a frame that became late is no news. The late ones are
 * sampled apart, since they may be few. */
static int explain_frames(struct lm_blame *blame, struct lm_error *err)
{
	const struct lm_focus *focus = blame->focus;
	struct lm_episodes frames = { 0 };
	blame->failed |=
		!lm_episodes_of_frames(focus->why, focus->subject->process, LM_ANY_FRAME, &frames);
	int64_t totals[2] = { 0 };
	lm_vec_for_each(struct lm_episode, frame, &frames.list) {
		int64_t ts = lm_episode_ts(frame);
		frame->lost = lm_overlap(ts, ts + lm_occurrence_dur(&frame->slow),
					 focus->window.from, focus->window.to);
		int64_t *total = &totals[frame->kind == LM_EPISODE_LATE_FRAME];
		*total = lm_add_time(*total, frame->lost);
	}
	struct sampler samplers[] = { sampler_of(totals[0]), sampler_of(totals[1]) };
	lm_vec_for_each(const struct lm_episode, frame, &frames.list)
		lm_blame_walk(blame, &frame->slow, focus->window.from, focus->window.to,
			      weigh(&samplers[frame->kind == LM_EPISODE_LATE_FRAME], frame->lost));
	lm_vec_deinit(&frames.list);
	return lm_blame_close(blame, LM_CAUSES_OF_FRAMES, NULL, MOST_CAUSES, false, err);
}

/* The samples of CPU time in the window, by the group of their slice. Those outside any follow, by
 * thread. */
typedef LM_VEC(struct lm_keyed) grouped_samples;

static bool group_samples(const struct lm_focus *focus, grouped_samples *grouped)
{
	const struct lm_samples *samples = &focus->trace->samples;
	for (uint32_t row = 0; row < samples->table.count; row++) {
		const struct lm_focus_thread *thread = lm_focus_thread(focus, samples->utid[row]);
		int64_t ts = samples->ts[row];
		if (!thread || !samples->on_cpu[row] || !lm_window_holds(&focus->window, ts, ts))
			continue;
		uint32_t slice = lm_focus_slice_at(focus, thread, ts);
		int64_t group = slice == LM_NONE ? focus->groups.table.count +
							   (thread - focus->threads.items)
						 : focus->slices.group_id[slice];
		if (!lm_vec_append(grouped, (struct lm_keyed){ group, row }))
			return false;
	}
	return lm_sort_keyed(grouped->items, grouped->count);
}

/* Shares a group's running among its samples. Without the scheduler's events it is theirs. */
static void blame_samples(struct lm_blame *blame, const grouped_samples *grouped, int64_t group,
			  lm_str section, int64_t running)
{
	const struct lm_trace *trace = blame->focus->trace;
	size_t first = 0, end;
	for (size_t high = grouped->count; first < high;)
		if (grouped->items[(first + high) / 2].key < group)
			first = (first + high) / 2 + 1;
		else
			high = (first + high) / 2;
	double total = 0;
	for (end = first; end < grouped->count && grouped->items[end].key == group; end++)
		total += (double)LM_MAX(trace->samples.weight[grouped->items[end].value], 1);
	double dur = trace->sample_period ? (double)(end - first) * (double)trace->sample_period
					  : (double)running;
	blame->has_own_stacks = true;
	for (size_t i = first; i < end; i++) {
		uint64_t row = grouped->items[i].value;
		lm_blame_stack(blame, trace->samples.utid[row], section,
			       trace->samples.callsite_id[row],
			       dur * (double)LM_MAX(trace->samples.weight[row], 1) / total);
	}
}

static lm_str waiter_of(struct lm_focus *focus, bool is_main, lm_str thread)
{
	return is_main ? lm_intern_text(focus->trace->strings, LM_MAIN_THREAD)
		       : lm_names_family(&focus->names, thread);
}

/* How long a thread ran outside its sections. */
static int64_t unmarked_running(const struct lm_focus *focus, const struct lm_focus_thread *thread)
{
	int64_t dur = lm_focus_split(thread, focus->window.from, focus->window.to).running;
	lm_vec_for_each(const uint32_t, row, &thread->slices)
		dur -= LM_MAX(focus->slices.self_running_dur[*row], 0);
	return LM_MAX(dur, 0);
}

/* Only functions can explain it: what each thread ran, and the main thread's waits. */
static int explain_unmarked(struct lm_blame *blame, const grouped_samples *grouped,
			    struct lm_error *err)
{
	struct lm_focus *focus = blame->focus;
	lm_vec_for_each(const struct lm_focus_thread, thread, &focus->threads) {
		blame->waiter = waiter_of(focus, thread->is_main, thread->name);
		blame_samples(blame, grouped,
			      focus->groups.table.count + (thread - focus->threads.items),
			      LM_STR_NULL, unmarked_running(focus, thread));
	}
	blame->waiter = waiter_of(focus, true, LM_STR_NULL);
	struct sampler sampler = sampler_of(
		lm_focus_split(focus->main, focus->window.from, focus->window.to).waiting);
	lm_vec_for_each(const struct lm_state, state, &focus->main->states)
		if (state->part == LM_PART_SLEEPING &&
		    lm_focus_slice_at(focus, focus->main, state->ts) == LM_NONE)
			walk_main(blame, state->ts, state->end,
				  weigh(&sampler, state->end - state->ts));
	return lm_blame_close(blame, LM_CAUSES_OF_UNMARKED, NULL, MOST_EPISODE_CAUSES, false, err);
}

/* The self time of one group of slices. */
static void walk_group(struct lm_blame *blame, const grouped_samples *grouped, uint32_t group)
{
	struct lm_focus *focus = blame->focus;
	blame->waiter = waiter_of(focus, focus->groups.is_main[group], focus->groups.thread[group]);
	blame_samples(blame, grouped, group, focus->groups.name[group],
		      focus->groups.self_running_dur[group]);
	const struct lm_spell *first = focus->spells.items + focus->first_spells[group];
	const struct lm_spell *end = focus->spells.items + focus->first_spells[group + 1];
	int64_t total = 0, running = focus->groups.self_running_dur[group];
	for (const struct lm_spell *spell = first; spell < end; spell++) {
		total = lm_add_time(total, spell->end - spell->ts);
		running -= spell->is_running ? spell->end - spell->ts : 0;
	}
	struct sampler sampler = sampler_of(total);
	for (const struct lm_spell *spell = first; spell < end; spell++) {
		struct lm_occurrence on =
			lm_occurrence_on(focus->slices.utid[spell->row], spell->ts, spell->end);
		lm_blame_walk(blame, &on, spell->ts, spell->end,
			      weigh(&sampler, spell->end - spell->ts));
	}
	if (running > 0)
		lm_blame_running(
			blame, lm_slice_utid(focus->trace, focus->groups._longest_slice_id[group]),
			focus->groups.name[group], running);
}

/* In the order in which they are explained. */
enum section_rank {
	ON_MAIN,
	ELSEWHERE,
	ASYNC,
	RANKS,
};

/* A family of names, on all threads together. */
struct section {
	lm_str family;
	enum section_rank rank;
	uint32_t last_part;
	int64_t dur;
};

struct section_part {
	uint32_t id; /* a group, or an async slice */
	uint32_t earlier;
};

struct section_list {
	LM_VEC(struct section) list;
	LM_VEC(struct section_part) parts;
	struct lm_map places;
};

static bool add_part(struct section_list *sections, lm_str family, enum section_rank rank,
		     uint32_t id, int64_t dur)
{
	uint32_t place = lm_vec_place(&sections->places, family, rank == ASYNC, &sections->list,
				      { family, rank, LM_NONE });
	if (place >= sections->list.count)
		return false;
	struct section *section = &sections->list.items[place];
	const struct section_part part = { id, section->last_part };
	*section =
		(struct section){ family, LM_MIN(section->rank, rank),
				  (uint32_t)sections->parts.count, lm_add_time(section->dur, dur) };
	return lm_vec_append(&sections->parts, part);
}

static int by_urgency(const void *left, const void *right)
{
	const struct section *a = left, *b = right;
	int order = a->rank != b->rank ? (int)a->rank - (int)b->rank : LM_ORDER(b->dur, a->dur);
	return order ? order : LM_ORDER(a->last_part, b->last_part);
}

static bool list_sections(struct lm_focus *focus, struct section_list *sections)
{
	const struct lm_focus_groups *groups = &focus->groups;
	for (uint32_t group = 0; group < groups->table.count; group++) {
		int64_t dur = groups->self_running_dur[group] + groups->self_waiting_dur[group];
		if (!groups->is_idle[group] && dur >= LEAST_SECTION_NS / 10 &&
		    !add_part(sections, lm_names_family(&focus->names, groups->name[group]),
			      groups->is_main[group] ? ON_MAIN : ELSEWHERE, group, dur))
			return false;
	}
	lm_vec_for_each(const uint32_t, slice, &focus->subject->slices) {
		int64_t dur = focus->main->states.count && focus->trace->slices.dur[*slice] > 0
				      ? lm_measured_async(focus, *slice)
				      : 0;
		if (dur &&
		    !add_part(sections,
			      lm_names_family(&focus->names, focus->trace->slices.name[*slice]),
			      ASYNC, *slice, dur))
			return false;
	}
	lm_vec_sort(&sections->list, by_urgency);
	return true;
}

/* False if the walks passed `most` pieces before the end, as many that overlap may. */
static bool walk_async(struct lm_blame *blame, const struct section_part *parts,
		       const struct section *section, size_t most)
{
	struct lm_focus *focus = blame->focus;
	struct sampler sampler = sampler_of(section->dur);
	uint32_t at = section->last_part;
	for (; at != LM_NONE && blame->pieces <= most; at = parts[at].earlier) {
		int64_t ts = LM_MAX(focus->trace->slices.ts[parts[at].id], focus->window.from);
		int64_t dur = lm_measured_async(focus, parts[at].id);
		walk_main(blame, ts, ts + dur, weigh(&sampler, dur));
	}
	return at == LM_NONE;
}

static int explain_sections(struct lm_blame *blame, const grouped_samples *grouped,
			    struct lm_error *err)
{
	struct lm_focus *focus = blame->focus;
	struct section_list sections = { 0 };
	int rc = list_sections(focus, &sections) ? 0 : lm_fail_memory(err);
	size_t done[RANKS] = { 0 },
	       most = blame->pieces + FEWEST_PIECES +
		      focus->trace->thread_states.table.count / STATES_PER_PIECE;
	const struct section_part *parts = sections.parts.items;
	lm_vec_for_each(const struct section, section, &sections.list) {
		if (rc || section->dur < LEAST_SECTION_NS ||
		    done[section->rank]++ >= MOST_SECTIONS || blame->pieces > most)
			continue;
		bool is_async = section->rank == ASYNC;
		bool is_whole = !is_async || walk_async(blame, parts, section, most);
		for (uint32_t at = section->last_part; !is_async && at != LM_NONE;
		     at = parts[at].earlier)
			walk_group(blame, grouped, parts[at].id);
		rc = lm_blame_close(blame, is_async ? LM_CAUSES_OF_ASYNC : LM_CAUSES_OF_SECTION,
				    lm_str_text(focus->trace->strings, section->family),
				    is_whole ? MOST_SECTION_CAUSES : 0, false, err);
	}
	lm_vec_deinit(&sections.list);
	lm_vec_deinit(&sections.parts);
	lm_map_deinit(&sections.places);
	return rc;
}

int lm_scopes_explain(struct lm_focus *focus, struct lm_error *err, struct lm_result *result)
{
	struct lm_blame blame = { focus, &result->explanation.kept,
				  &result->measures[LM_MEASURED_CAUSES],
				  &result->measures[LM_MEASURED_FUNCTIONS] };
	blame.out->status = blame.functions->status = LM_STATUS_UNAVAILABLE;
	if (!focus->subject->process)
		return 0;
	int rc =
		lm_blame_open(&blame) ? explain_episodes(&blame, err, result) : lm_fail_memory(err);
	if (!rc)
		rc = explain_launch(&blame, err);
	if (!rc && lm_window_is_chosen(&focus->window)) {
		walk_main(&blame, focus->window.from, focus->window.to, 1);
		rc = lm_blame_close(&blame, LM_CAUSES_OF_WINDOW, NULL, MOST_CAUSES, false, err);
	}
	int64_t ts, end;
	if (!rc && lm_measured_run(focus, &ts, &end)) {
		walk_main(&blame, ts, end, 1);
		rc = lm_blame_close(&blame, LM_CAUSES_OF_RUN_TIME, NULL, MOST_CAUSES, false, err);
	}
	if (!rc)
		rc = explain_frames(&blame, err);
	grouped_samples grouped = { 0 };
	if (!rc && !group_samples(focus, &grouped))
		rc = lm_fail_memory(err);
	if (!rc)
		rc = explain_sections(&blame, &grouped, err);
	if (!rc && focus->why->sites)
		rc = explain_unmarked(&blame, &grouped, err);
	lm_vec_deinit(&grouped);
	lm_blame_deinit(&blame);
	return rc;
}
