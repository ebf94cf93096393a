#include "analysis/why/episodes.h"

#include <stdlib.h>

#include "base/duration.h"

const char *const lm_episode_kind_names[LM_EPISODE_KINDS] = {
	"launch",	"freeze", "late_frame", "slow_section", "late_cycle",
	"missed_block", "frame",  "section",	"stretch",
};

static int compare(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int by_thread_and_time(const void *left, const void *right)
{
	const struct lm_episode *a = left, *b = right;
	int order = compare(a->slow.legs[0].utid, b->slow.legs[0].utid);
	order = order ? order : compare(lm_episode_ts(a), lm_episode_ts(b));
	order = order ? order : compare(a->kind, b->kind);
	order = order ? order : compare(a->slice, b->slice);
	return order ? order : compare(a->id, b->id);
}

static int worst_first(const void *left, const void *right)
{
	const struct lm_episode *a = left, *b = right;
	int order = compare(b->lost, a->lost);
	order = order ? order : compare(lm_episode_ts(a), lm_episode_ts(b));
	return order ? order : by_thread_and_time(a, b);
}

void lm_episodes_sort(struct lm_episodes *episodes)
{
	if (episodes->list.count)
		qsort(episodes->list.items, episodes->list.count, sizeof(struct lm_episode),
		      worst_first);
}

static int64_t end_of(const struct lm_episode *episode)
{
	return lm_episode_ts(episode) + lm_occurrence_dur(&episode->slow);
}

/* What the platform or the program declared outranks what was inferred, and a freeze the frames
 * that it held up. */
static int rank_of(const struct lm_episode *episode)
{
	return episode->kind == LM_EPISODE_LAUNCH || episode->kind == LM_EPISODE_MISSED_BLOCK
		       ? 2
		       : episode->kind == LM_EPISODE_FREEZE;
}

/* Whether `a` tells the better story of the time that two episodes share. */
static bool outranks(const struct lm_episode *a, const struct lm_episode *b)
{
	return rank_of(a) != rank_of(b) ? rank_of(a) > rank_of(b) : worst_first(a, b) < 0;
}

/* A frame that was due during a freeze keeps what it lost afterwards. False if that is nothing. */
static bool outlasts(struct lm_episode *frame, const struct lm_episode *freeze)
{
	int64_t shift = end_of(freeze) - lm_episode_ts(frame);
	if (frame->kind != LM_EPISODE_LATE_FRAME || freeze->kind != LM_EPISODE_FREEZE ||
	    frame->lost - shift < LM_LEAST_OVERRUN)
		return false;
	frame->lost -= shift;
	for (struct lm_leg *leg = frame->slow.legs; leg < frame->slow.legs + frame->slow.count;
	     leg++) {
		leg->ts = LM_MAX(leg->ts, end_of(freeze));
		leg->end = LM_MAX(leg->end, leg->ts);
	}
	return true;
}

/* Frames overlap by design, and each is late for itself. */
static bool drop_repeats(struct lm_episodes *episodes)
{
	struct lm_episode *all = episodes->list.items;
	size_t count = episodes->list.count, kept = 0;
	bool *is_dropped = calloc(count + 1, sizeof(*is_dropped));
	if (!is_dropped)
		return false;
	if (count)
		qsort(all, count, sizeof(*all), by_thread_and_time);
	for (size_t a = 0; a < count; a++) {
		for (size_t b = a + 1; b < count && lm_episode_ts(&all[b]) < end_of(&all[a]) &&
				       all[b].slow.legs[0].utid == all[a].slow.legs[0].utid;
		     b++) {
			size_t lesser = outranks(&all[a], &all[b]) ? b : a;
			int64_t shared = lm_overlap(lm_episode_ts(&all[a]), end_of(&all[a]),
						    lm_episode_ts(&all[b]), end_of(&all[b]));
			is_dropped[lesser] |= (all[a].kind != LM_EPISODE_LATE_FRAME ||
					       all[b].kind != all[a].kind) &&
					      shared > lm_occurrence_dur(&all[lesser].slow) / 2 &&
					      !outlasts(&all[lesser], &all[a + b - lesser]);
		}
		if (!is_dropped[a])
			all[kept++] = all[a];
	}
	episodes->list.count = kept;
	free(is_dropped);
	return true;
}

/* An ANR is declared when its timeout has run out. */
static bool add_anrs(const struct lm_why *why, const struct lm_process_load *process,
		     struct lm_episodes *episodes)
{
	const struct lm_subject *subject = why->subject;
	lm_vec_for_each(const struct lm_declared_anr, anr, &subject->anrs) {
		if (anr->process->main_utid == LM_NONE || (process && anr->process != process))
			continue;
		int64_t ts = LM_MAX(anr->ts - anr->timeout, subject->start_ts);
		const struct lm_episode episode = {
			LM_EPISODE_FREEZE, lm_intern_text(subject->trace->strings, "ANR"),
			LM_NONE,	   LM_NULL_I64,
			anr->ts - ts,	   lm_occurrence_on(anr->process->main_utid, ts, anr->ts)
		};
		if (episode.lost > 0 && !lm_vec_append(&episodes->list, episode))
			return false;
	}
	return true;
}

int lm_episodes_find(struct lm_why *why, const struct lm_process_load *process,
		     struct lm_error *err, struct lm_episodes *episodes)
{
	int rc = lm_episodes_of_blocks(why, process, err, episodes);
	if (rc)
		return rc;
	if (!lm_episodes_of_launches(why, process, episodes) || !add_anrs(why, process, episodes) ||
	    !lm_episodes_of_frames(why, process, LM_NULL_I64, episodes) ||
	    !lm_episodes_of_threads(why, process, episodes) || !drop_repeats(episodes) ||
	    lm_strings_failed(why->subject->trace->strings))
		return lm_fail_memory(err);
	lm_episodes_sort(episodes);
	return 0;
}
