#include "analysis/why/question.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/idle.h"
#include "analysis/names.h"
#include "analysis/why/cycles.h"
#include "analysis/window.h"
#include "base/duration.h"

struct asking {
	struct lm_why *why;
	const struct lm_subject *subject;
	const struct lm_trace *trace;
	const struct lm_question *question;
	struct lm_asked *asked;
	struct lm_error *err;
	struct lm_window range;
	const struct lm_process_load *process; /* NULL for any */
	bool is_process_firm; /* and not to be left for another that has the thing */
	uint32_t utid;	      /* LM_NONE for any of the process's */
};

void lm_asked_deinit(struct lm_asked *asked)
{
	lm_vec_deinit(&asked->episodes.list);
	lm_buf_deinit(&asked->note);
}

#define fail_no_answer(asking, format, ...) \
	lm_fail((asking)->err, LM_ENOANSWER, "%s: " format, (asking)->trace->source->name, \
		__VA_ARGS__)

static int64_t ts_of(const struct asking *asking, struct lm_moment moment)
{
	return lm_moment_ts(moment, asking->subject->start_ts);
}

static int set_range(struct asking *asking, const struct lm_settings *settings)
{
	const struct lm_question *question = asking->question;
	struct lm_window *range = &asking->range;
	if (!lm_window_find(asking->subject, settings, range))
		return lm_fail_memory(asking->err);
	int64_t start = asking->subject->start_ts, end = asking->trace->end_ts;
	if (question->from.is_given || question->to.is_given || question->slice ||
	    question->has_frame || question->is_launch) {
		range->from = question->from.is_given ? ts_of(asking, question->from) : start;
		range->to = question->to.is_given ? ts_of(asking, question->to) : end;
	}
	if (question->from.is_given && question->to.is_given && range->to <= range->from)
		return lm_fail(asking->err, LM_EUSAGE, "--to is not after --from");
	if (range->from >= end || range->to <= start)
		return fail_no_answer(
			asking,
			"the range is outside the trace, which lasts %.9gs from ts %" PRId64
			"; a time from its start needs a unit, as in 1.5s",
			(double)(end - start) / 1e9, start);
	range->from = LM_MAX(range->from, start);
	range->to = LM_MIN(range->to, end);
	return 0;
}

/* The larger, the better it answers to --thread; 0 for not at all. */
static int thread_fit(const struct asking *asking, uint32_t utid)
{
	const struct lm_threads *threads = &asking->trace->threads;
	const char *pattern = asking->question->thread;
	bool is_ours = lm_process_of(asking->subject, utid) == asking->process;
	int64_t tid;
	bool matches =
		lm_span_to_int(lm_span_of(pattern), &tid)
			? threads->tid[utid] == tid
			: lm_pattern_matches(pattern, lm_str_text(asking->trace->strings,
								  lm_subject_thread_name(
									  asking->subject, utid)));
	bool is_alive = threads->start_ts[utid] < asking->range.to &&
			(threads->end_ts[utid] == LM_NULL_I64 ||
			 threads->end_ts[utid] > asking->range.from);
	const struct lm_thread_load *load = &asking->subject->threads.items[utid];
	if (!matches || (!is_ours && asking->is_process_firm) || threads->is_idle[utid] == 1)
		return 0;
	return 1 + is_ours + 2 * (load->running || load->slices) + 4 * is_alive;
}

static int find_thread(struct asking *asking)
{
	const struct lm_thread_load *loads = asking->subject->threads.items;
	int best = 0;
	size_t rivals = 0;
	for (uint32_t utid = 0; utid < asking->subject->threads.count; utid++) {
		int fit = thread_fit(asking, utid);
		if (!fit || fit < best)
			continue;
		rivals = fit > best ? 0 : rivals + 1;
		if (fit > best || loads[utid].running > loads[asking->utid].running)
			asking->utid = utid;
		best = fit;
	}
	if (!best)
		return fail_no_answer(asking, "no thread%s matches '%s'; `lagmap probe` lists them",
				      asking->is_process_firm ? " of the process" : "",
				      asking->question->thread);
	if (rivals)
		lm_buf_printf(&asking->asked->note,
			      "%zu threads match '%s'; chose the busiest, tid %" PRId32, rivals + 1,
			      asking->question->thread, asking->trace->threads.tid[asking->utid]);
	asking->process = lm_process_of(asking->subject, asking->utid);
	asking->is_process_firm = true;
	asking->asked->follows_choice = false;
	return 0;
}

static bool is_wanted(const struct asking *asking, const struct lm_episode *episode)
{
	bool has_thread = asking->utid == LM_NONE;
	for (size_t i = 0; i < episode->slow.count; i++)
		has_thread |= episode->slow.legs[i].utid == asking->utid;
	int64_t ts = lm_episode_ts(episode);
	return has_thread &&
	       lm_window_holds(&asking->range, ts, ts + lm_occurrence_dur(&episode->slow));
}

static void keep_wanted(struct asking *asking)
{
	struct lm_episodes *episodes = &asking->asked->episodes;
	size_t kept = 0;
	lm_vec_for_each(const struct lm_episode, episode, &episodes->list)
		if (is_wanted(asking, episode))
			episodes->list.items[kept++] = *episode;
	episodes->list.count = kept;
}

/* An async section is explained on its process's main thread, which then waits for its work. */
static struct lm_occurrence occurrence_of(const struct asking *asking, uint32_t slice)
{
	const struct lm_trace *trace = asking->trace;
	struct lm_occurrence made =
		lm_occurrence_on(lm_slice_utid(trace, slice), trace->slices.ts[slice],
				 lm_slice_end_ts(trace, slice));
	uint32_t upid = trace->tracks.upid[trace->slices.track_id[slice]];
	made.legs[0].awaits_work = true;
	for (size_t i = 0; made.legs[0].utid == LM_NONE && upid != LM_NONE &&
			   i < asking->subject->processes.count;
	     i++)
		if (asking->subject->processes.items[i].upid == upid)
			made.legs[0].utid = asking->subject->processes.items[i].main_utid;
	return made;
}

static bool is_in_scope(const struct asking *asking, uint32_t slice)
{
	const struct lm_trace *trace = asking->trace;
	uint32_t utid = lm_slice_utid(trace, slice),
		 upid = trace->tracks.upid[trace->slices.track_id[slice]];
	if (asking->utid != LM_NONE || (utid == LM_NONE && upid == LM_NONE))
		return utid == asking->utid && utid != LM_NONE;
	return !asking->process ||
	       (utid == LM_NONE ? upid == asking->process->upid
				: lm_process_of(asking->subject, utid) == asking->process);
}

/* Keyed by their length, negated. */
typedef LM_VEC(struct lm_keyed) match_vec;

static bool add_match(const struct asking *asking, uint32_t slice, match_vec *matches)
{
	int64_t dur = lm_slice_end_ts(asking->trace, slice) - asking->trace->slices.ts[slice];
	return dur <= 0 || !is_in_scope(asking, slice) ||
	       lm_vec_append(matches, (struct lm_keyed){ -dur, slice });
}

static bool match_slices(const struct asking *asking, match_vec *matches)
{
	enum {
		MATCHES = 1,
		DIFFERS
	};
	const struct lm_trace *trace = asking->trace;
	uint8_t *known = calloc(lm_strings_count(trace->strings), 1);
	bool has_room = known;
	for (uint32_t slice = 0; has_room && slice < trace->slices.table.count; slice++) {
		lm_str name = trace->slices.name[slice];
		if (!known[name])
			known[name] = name && lm_pattern_matches(asking->question->slice,
								 lm_str_text(trace->strings, name))
					      ? MATCHES
					      : DIFFERS;
		has_room = known[name] != MATCHES || add_match(asking, slice, matches);
	}
	free(known);
	return has_room && lm_sort_keyed(matches->items, matches->count);
}

static struct lm_tally_sum *family_of(const struct asking *asking, struct lm_tally *families,
				      uint32_t slice)
{
	return lm_tally_at(families,
			   lm_names_family(&asking->why->names, asking->trace->slices.name[slice]));
}

/* Leaves each family's count in `dur`, and its match of median length in `until`. */
static void find_medians(const struct asking *asking, const match_vec *matches,
			 struct lm_tally *families)
{
	lm_vec_for_each(const struct lm_keyed, match, matches)
		family_of(asking, families, (uint32_t)match->value)->dur++;
	lm_vec_for_each(const struct lm_keyed, match, matches) {
		struct lm_tally_sum *family = family_of(asking, families, (uint32_t)match->value);
		if (family->depth++ <= (double)family->dur / 2)
			family->until = (int64_t)match->value;
	}
}

static struct lm_episode episode_of(const struct asking *asking, uint32_t slice,
				    const struct lm_tally_sum *family)
{
	struct lm_episode episode = { LM_EPISODE_SECTION, asking->trace->slices.name[slice], slice,
				      LM_NULL_I64, .slow = occurrence_of(asking, slice) };
	if (family->dur < LM_FEWEST_OCCURRENCES || family->until == slice)
		return episode;
	episode.usual = occurrence_of(asking, (uint32_t)family->until);
	int64_t dur = lm_occurrence_dur(&episode.slow), usual = lm_occurrence_dur(&episode.usual);
	episode.lost = LM_MAX(dur - usual, 0);
	if (lm_is_slow(dur, usual, 0))
		episode.kind = LM_EPISODE_SLOW_SECTION;
	return episode;
}

static bool add_slices(struct asking *asking)
{
	struct lm_episodes *episodes = &asking->asked->episodes;
	match_vec matches = { 0 };
	struct lm_tally families = { 0 };
	bool has_room = match_slices(asking, &matches);
	find_medians(asking, &matches, &families);
	lm_vec_for_each(const struct lm_keyed, match, &matches) {
		uint32_t slice = (uint32_t)match->value;
		int64_t ts = asking->trace->slices.ts[slice];
		if (!has_room || episodes->list.count == asking->question->top)
			break;
		if (lm_window_holds(&asking->range, ts, ts - match->key))
			has_room = lm_vec_append(
				&episodes->list,
				episode_of(asking, slice, family_of(asking, &families, slice)));
	}
	has_room = has_room && !families.failed && !lm_names_failed(&asking->why->names);
	lm_tally_deinit(&families);
	lm_vec_deinit(&matches);
	return has_room;
}

bool lm_episode_of_slice(struct lm_why *why, uint32_t slice, struct lm_episode *ret)
{
	const struct lm_subject *subject = why->subject;
	const struct lm_trace *trace = subject->trace;
	struct asking asking = { why, subject, trace, .utid = LM_NONE };
	uint32_t utid = occurrence_of(&asking, slice).legs[0].utid;
	asking.process = utid == LM_NONE ? NULL : lm_process_of(subject, utid);
	match_vec matches = { 0 };
	struct lm_tally families = { 0 };
	bool has_room = true;
	for (uint32_t other = 0; has_room && other < trace->slices.table.count; other++)
		if (trace->slices.name[other] == trace->slices.name[slice])
			has_room = add_match(&asking, other, &matches);
	has_room = has_room && lm_sort_keyed(matches.items, matches.count);
	find_medians(&asking, &matches, &families);
	*ret = episode_of(&asking, slice, family_of(&asking, &families, slice));
	has_room = has_room && !families.failed;
	lm_tally_deinit(&families);
	lm_vec_deinit(&matches);
	return has_room;
}

static bool add_named(struct asking *asking)
{
	const struct lm_question *question = asking->question;
	struct lm_episodes *episodes = &asking->asked->episodes;
	if (question->slice)
		return add_slices(asking);
	if (question->has_frame ? !lm_episodes_of_frames(asking->why, asking->process,
							 question->frame, episodes)
				: !lm_episodes_of_launches(asking->why, asking->process, episodes))
		return false;
	keep_wanted(asking);
	lm_episodes_sort(episodes);
	return true;
}

static int ask_named(struct asking *asking)
{
	const struct lm_question *question = asking->question;
	const struct lm_episodes *episodes = &asking->asked->episodes;
	bool has_room = add_named(asking);
	if (has_room && !episodes->list.count && !asking->is_process_firm) {
		asking->process = NULL;
		asking->asked->follows_choice = false;
		has_room = add_named(asking);
	}
	if (!has_room)
		return lm_fail_memory(asking->err);
	if (episodes->list.count)
		return 0;
	const char *where = asking->utid != LM_NONE ? "the thread"
			    : asking->process	    ? "the process"
						    : "the trace";
	const char *when = question->from.is_given || question->to.is_given ? " in that range" : "";
	if (question->slice)
		return fail_no_answer(asking,
				      "no section of %s%s matches '%s'; `lagmap names` lists them",
				      where, when, question->slice);
	if (question->has_frame)
		return fail_no_answer(asking, "%s has no frame %" PRId64 "%s", where,
				      question->frame, when);
	return fail_no_answer(
		asking, "%s has no launch%s; Android records them under the atrace category am",
		where, when);
}

/* The main thread, else the busiest. */
static uint32_t default_thread(const struct asking *asking)
{
	const struct lm_thread_load *loads = asking->subject->threads.items;
	if (asking->utid != LM_NONE)
		return asking->utid;
	uint32_t main = asking->process->main_utid, best = main;
	/* Samples alone cannot follow a main thread to the workers that it awaits. */
	if (main != LM_NONE &&
	    (loads[main].slices || (loads[main].running && !asking->trace->sample_period)))
		return main;
	for (uint32_t utid = 0; utid < asking->subject->threads.count; utid++)
		if (lm_process_of(asking->subject, utid) == asking->process &&
		    (best == LM_NONE || loads[utid].running > loads[best].running ||
		     (!loads[best].running && loads[utid].slices > loads[best].slices)))
			best = utid;
	return best;
}

static struct lm_episode stretch_of(const struct asking *asking, uint32_t utid,
				    struct lm_window range)
{
	struct lm_episode episode = {
		LM_EPISODE_STRETCH, LM_STR_NULL, LM_NONE,
		LM_NULL_I64,	    0,		 lm_occurrence_on(utid, range.from, range.to)
	};
	lm_vec_for_each(const struct lm_launch, launch, &asking->subject->launches)
		episode.slow.legs[0].awaits_work |=
			launch->process == asking->process &&
			lm_overlap(launch->ts, launch->ts + launch->dur, range.from, range.to) >
				(range.to - range.from) / 2;
	if (utid == LM_NONE)
		return episode;
	lm_for_each_open_slice(slice, &asking->why->timelines, utid, range.from) {
		if (asking->trace->slices.ts[slice] == range.from &&
		    lm_slice_end_ts(asking->trace, slice) == range.to) {
			episode.slice = slice;
			episode.name = asking->trace->slices.name[slice];
		}
	}
	return episode;
}

struct lm_episode lm_episode_of_stretch(struct lm_why *why, uint32_t utid, int64_t from, int64_t to)
{
	const struct asking asking = { why, why->subject, why->subject->trace,
				       .process = lm_process_of(why->subject, utid) };
	return stretch_of(&asking, utid, (struct lm_window){ from, to });
}

static bool is_work(const struct lm_trace *trace, uint32_t slice)
{
	struct lm_span name = lm_str_span(trace->strings, trace->slices.name[slice]);
	return !lm_is_plumbing(name) && lm_idleness_of(name) == LM_IDLE_NEVER;
}

/* One around the worst episode is only its setting, and a looper's long ones are freezes. */
static void find_longer(const struct asking *asking, uint32_t utid)
{
	const struct lm_slices *slices = &asking->trace->slices;
	struct lm_episodes *episodes = &asking->asked->episodes;
	if (utid == LM_NONE || lm_is_looper(&asking->why->walk.clues, utid))
		return;
	int64_t ts = lm_episode_ts(episodes->list.items);
	int64_t dur = lm_occurrence_dur(&episodes->list.items->slow);
	struct lm_row_cursor all =
		lm_row_index_seek(&asking->why->timelines.slices, utid, INT64_MIN);
	for (const uint32_t *slice = all.first; slice < all.end; slice++) {
		int64_t begin = slices->ts[*slice], length = slices->dur[*slice];
		if (length / 2 > dur && length > episodes->longer_dur && slices->name[*slice] &&
		    !lm_overlap(begin, begin + length, ts, ts + dur) &&
		    lm_window_holds(&asking->range, begin, begin + length) &&
		    is_work(asking->trace, *slice)) {
			episodes->longer_name = slices->name[*slice];
			episodes->longer_dur = length;
		}
	}
}

/* The thread's longest section, else its whole life. */
static struct lm_episode stand_in(const struct asking *asking, uint32_t utid)
{
	const struct lm_trace *trace = asking->trace;
	const struct lm_timelines *timelines = &asking->why->timelines;
	struct lm_window range = asking->range, longest = { 0 };
	struct lm_row_cursor all = lm_row_index_seek(&timelines->slices, utid, INT64_MIN);
	for (; all.next < all.end; all.next++) {
		const struct lm_window section = { LM_MAX(trace->slices.ts[*all.next], range.from),
						   LM_MIN(lm_slice_end_ts(trace, *all.next),
							  range.to) };
		if (section.to - section.from > longest.to - longest.from &&
		    is_work(trace, *all.next))
			longest = section;
	}
	all = lm_row_index_seek(&timelines->states, utid, INT64_MIN);
	if (longest.to > longest.from) {
		range = longest;
	} else if (all.first < all.end) {
		const struct lm_thread_states *states = &trace->thread_states;
		const char *last = lm_str_text(trace->strings, states->state[all.end[-1]]);
		struct lm_window life = { LM_MAX(states->ts[*all.first], range.from), range.to };
		if (lm_is_dead(last))
			life.to = LM_MIN(states->ts[all.end[-1]], range.to);
		range = life.to > life.from ? life : range;
	}
	struct lm_episode episode = stretch_of(asking, utid, range);
	episode.kind = episode.slice == LM_NONE ? LM_EPISODE_STRETCH : LM_EPISODE_SECTION;
	return episode;
}

/* Of a profile, the other threads with a tenth of the first one's samples, the busiest first. */
static bool add_busy_threads(struct asking *asking, uint32_t first)
{
	const struct lm_thread_load *loads = asking->subject->threads.items;
	match_vec busy = { 0 };
	bool has_room = true;
	for (uint32_t utid = 0; has_room && utid < asking->subject->threads.count; utid++)
		if (utid != first && lm_process_of(asking->subject, utid) == asking->process &&
		    loads[utid].running > loads[first].running / 10)
			has_room = lm_vec_append(&busy,
						 (struct lm_keyed){ -loads[utid].running, utid });
	has_room = has_room && lm_sort_keyed(busy.items, busy.count);
	for (size_t i = 0; has_room && i < busy.count && i + 1 < asking->question->top; i++)
		has_room = lm_vec_append(&asking->asked->episodes.list,
					 stand_in(asking, (uint32_t)busy.items[i].value));
	lm_vec_deinit(&busy);
	return has_room;
}

int lm_ask(struct lm_why *why, const struct lm_settings *settings,
	   const struct lm_question *question, struct lm_error *err, struct lm_asked *asked)
{
	const struct lm_subject *subject = why->subject;
	struct asking asking = { why,
				 subject,
				 subject->trace,
				 question,
				 asked,
				 err,
				 .process = subject->process,
				 .is_process_firm = subject->chosen_by == LM_CHOSEN_BY_FLAG,
				 .utid = LM_NONE };
	asked->follows_choice = true;
	if (!subject->process)
		return fail_no_answer(&asking, "%s", "no thread has sections or scheduler events");
	int rc = set_range(&asking, settings);
	if (!rc && question->thread)
		rc = find_thread(&asking);
	if (rc || question->slice || question->has_frame || question->is_launch)
		return rc ? rc : ask_named(&asking);

	bool has_range = question->from.is_given || question->to.is_given;
	if (!has_range && (rc = lm_episodes_find(why, asking.process, err, &asked->episodes)))
		return rc;
	keep_wanted(&asking);
	uint32_t utid = default_thread(&asking);
	if (asked->episodes.list.count) {
		find_longer(&asking, utid);
		return 0;
	}
	asked->stands_in = !has_range;
	bool is_profile = subject->trace->sample_period && !has_range && asking.utid == LM_NONE &&
			  utid != LM_NONE && !asking.process->slices;
	return lm_vec_append(&asked->episodes.list,
			     has_range ? stretch_of(&asking, utid, asking.range)
				       : stand_in(&asking, utid)) &&
			       (!is_profile || add_busy_threads(&asking, utid))
		       ? 0
		       : lm_fail_memory(err);
}
