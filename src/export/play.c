/* play.c - merging a plan's rows with the events that pass through. */
#include "base/parallel.h"
#include "export/export_plan.h"

#include <stdlib.h>

#define RELEASE_EVERY (8 * LM_DETAILED_SLICES)

struct play {
	struct lm_sink sink;
	struct lm_plan *plan;
	struct lm_player *player;
	uint64_t number;		 /* of the current event */
	uint32_t thread, slice, counter; /* the next rows to give */
	size_t end, kept;
	LM_VEC(uint32_t) tops;	/* by track: the innermost slice that the player has open */
	LM_VEC(uint32_t) below; /* by slice: what was innermost when it began */
	const struct lm_slice_details *details; /* of the slices at hand */
	struct lm_slice_details *workers;
	uint32_t taken; /* slices given to the workers */
	bool is_reading;
};

static void drain(struct play *play)
{
	if (play->player->out->size >= LM_WRITE_BEHIND_SIZE)
		lm_plan_write(play->plan, play->player->out);
}

static bool take_slices(void *context, unsigned worker)
{
	struct play *play = context;
	struct lm_slice_details *details = &play->workers[worker];
	details->trace = play->plan->listener.trace;
	details->first = play->taken;
	play->taken += LM_MIN(LM_DETAILED_SLICES, details->trace->slices.table.count - play->taken);
	details->end = play->taken;
	return details->first < details->end;
}

static void detail_slices(void *context, unsigned worker)
{
	struct play *play = context;
	struct lm_slice_details *details = &play->workers[worker];
	details->bytes.size = 0;
	for (uint32_t id = details->first; id < details->end; id++) {
		play->player->detail(details, id);
		details->starts[id - details->first + 1] = details->bytes.size;
	}
}

static int64_t end_of(const struct lm_slices *slices, uint32_t id)
{
	return slices->dur[id] == LM_OPEN ? INT64_MAX : slices->ts[id] + slices->dur[id];
}

static bool is_complete(const struct play *play, uint32_t slice)
{
	return play->player->is_complete && play->player->is_complete(play->player, slice);
}

/* Ends the track's open slices that began after `keep`; all of them for LM_NONE. */
static void end_above(struct play *play, uint32_t track, uint32_t keep, int64_t ts)
{
	const struct lm_slices *slices = &play->plan->trace->slices;
	uint32_t *top = &play->tops.items[track];
	for (unsigned open_inside = 0; *top != LM_NONE && (keep == LM_NONE || *top > keep);
	     *top = play->below.items[*top]) {
		if (slices->dur[*top] == LM_OPEN) {
			open_inside++;
		} else if (!is_complete(play, *top)) {
			play->player->end(play->player, *top, ts, open_inside);
			lm_plan_omit(play->plan, LM_OMIT_LATE_ENDS, end_of(slices, *top) > ts);
		}
		drain(play);
	}
}

/* Ends the slices on top of the track that are over at `ts`. Returns whether there were any. */
static bool end_finished(struct play *play, uint32_t track, int64_t ts)
{
	uint32_t top = play->tops.items[track], keep = top;
	while (keep != LM_NONE && end_of(&play->plan->trace->slices, keep) <= ts)
		keep = play->below.items[keep];
	end_above(play, track, keep, ts);
	return keep != top;
}

static bool is_open(const struct play *play, uint32_t slice)
{
	uint32_t id = play->tops.items[play->plan->trace->slices.track_id[slice]];
	while (id != LM_NONE && id > slice)
		id = play->below.items[id];
	return id == slice;
}

/* Slices that end exactly at `ts` wait, because one of no length may yet begin inside them. */
static void end_before(struct play *play, int64_t ts)
{
	const struct lm_plan *plan = play->plan;
	const struct lm_slices *slices = &plan->trace->slices;
	for (; play->end < plan->ends.count && plan->ends.items[play->end].key < ts; play->end++) {
		struct lm_keyed end = plan->ends.items[play->end];
		if (is_open(play, (uint32_t)end.value))
			end_above(play, slices->track_id[end.value], play->below.items[end.value],
				  end.key);
	}
}

/* A marker must not land inside a slice that ends at its very time. */
static void end_under_marker(struct play *play, const struct lm_event *event)
{
	const struct lm_plan *plan = play->plan;
	uint32_t utid = lm_plan_holder(plan, event->tid);
	uint32_t track = utid == LM_NONE ? utid : plan->listener.model->threads.items[utid].track;
	if (track != LM_NONE)
		end_finished(play, track, event->ts);
}

static void give_thread(struct play *play, uint32_t utid, int64_t ts)
{
	if (play->player->thread && utid != LM_IDLE)
		play->player->thread(play->player, utid, ts);
	drain(play);
}

/* Those first mentioned up to the event of this number, which may be the birth of one. */
static void give_new_threads(struct play *play, uint64_t number, const struct lm_event *event)
{
	struct lm_plan *plan = play->plan;
	const struct lm_mention *mentions = plan->listener.mentions.items;
	for (; play->thread < plan->listener.mentions.count &&
	       mentions[play->thread].number <= number;
	     play->thread++) {
		int32_t tid = plan->trace->threads.tid[play->thread];
		struct lm_mention mention = mentions[play->thread];
		end_before(play, mention.ts);
		lm_plan_kept(plan, lm_map_put(&plan->holders, (uint32_t)tid, 0, play->thread));
		bool is_born = event && mention.number == number &&
			       event->kind == LM_EVENT_TASK_NEW && event->kernel.task.tid == tid;
		give_thread(play, play->thread, mention.ts + is_born);
	}
}

static void give_event(struct play *play, const struct lm_event *event)
{
	const struct lm_plan *plan = play->plan;
	if (play->slice &&
	    (lm_event_is_binder(event) ||
	     (event->kind == LM_EVENT_MARKER && strchr("BEI", event->kernel.marker.phase))))
		end_under_marker(play, event);
	play->player->event(play->player, event);
	drain(play);
	if (event->kind != LM_EVENT_TASK_RENAME)
		return;
	uint32_t utid = lm_plan_holder(plan, event->kernel.task.tid);
	if (utid != LM_NONE && plan->trace->threads.is_main_thread[utid] == true)
		give_thread(play, utid, event->ts + 1);
}

/* Mismatched ends in the input can put a slice inside one that ends just as it begins. Unless the
 * format can say that, it keeps its length and gives up its depth. */
static void give_slice(struct play *play, uint32_t id)
{
	struct lm_plan *plan = play->plan;
	const struct lm_slices *slices = &plan->trace->slices;
	uint32_t track = slices->track_id[id];
	uint32_t top = play->tops.items[track], parent = slices->parent_id[id];
	/* Readers will put it inside a complete sibling that is still under way. */
	bool is_moved = top != LM_NONE && top != parent && is_complete(play, top) &&
			lm_plan_outlasts_parent(plan, top) && end_of(slices, top) > slices->ts[id];
	end_above(play, track, parent, slices->ts[id]);
	if (lm_plan_outlasts_parent(plan, id) && !is_complete(play, id))
		is_moved |= end_finished(play, track, slices->ts[id]);
	lm_plan_omit(plan, LM_OMIT_DEPTHS, is_moved);
	const size_t *start = &play->details->starts[id - play->details->first];
	play->player->begin(play->player, id,
			    (struct lm_span){ lm_buf_span(&play->details->bytes).at + *start,
					      start[1] - *start });
	play->below.items[id] = play->tops.items[track];
	if (!plan->is_instant.items[id])
		play->tops.items[track] = id;
	drain(play);
}

static void pass(struct play *play, const struct lm_event *event, uint64_t number)
{
	give_new_threads(play, number, event);
	end_before(play, event->ts);
	give_event(play, event);
}

#define NUMBER_AT(numbers, at) ((at) < (numbers).count ? (numbers).items[at] : UINT64_MAX)

/* The rows that were made by events before this one, and unless events are read again the kept
 * ones among them. Returns true if it had to stop at a slice whose details are not at hand. */
static bool give_rows(struct play *play, uint64_t number)
{
	const struct lm_plan *plan = play->plan;
	while (!plan->error.code) {
		uint64_t slice =
			play->player->begin ? NUMBER_AT(plan->slice_numbers, play->slice) : number;
		uint64_t sample = NUMBER_AT(plan->sample_numbers, play->counter);
		uint64_t next = LM_MIN(slice, sample);
		if (!play->is_reading && play->kept < plan->kept.count &&
		    plan->kept.items[play->kept].number <= next) {
			const struct lm_numbered_event *kept = &plan->kept.items[play->kept++];
			pass(play, &kept->event, kept->number);
			continue;
		}
		if (next >= number || (slice == next && play->slice == play->details->end))
			return next < number;
		give_new_threads(play, next, NULL);
		if (slice == next) {
			end_before(play, plan->trace->slices.ts[play->slice]);
			give_slice(play, play->slice++);
			continue;
		}
		end_before(play, plan->trace->counters.ts[play->counter]);
		play->player->counter(play->player, play->counter++);
		drain(play);
	}
	return false;
}

/* Nobody else lets go of the pages that arguments are read from. */
static bool give_detailed(void *context, unsigned worker)
{
	struct play *play = context;
	play->details = &play->workers[worker];
	if (lm_plan_kept(play->plan, !play->details->bytes.failed))
		give_rows(play, UINT64_MAX);
	if (play->slice % RELEASE_EVERY == 0)
		lm_vec_for_each(struct lm_input *, input, &play->plan->feed->source->inputs)
			lm_input_release(*input, lm_input_bytes(*input));
	return !play->plan->error.code;
}

static int play_events(struct lm_sink *sink, const struct lm_event *events, size_t count,
		       struct lm_error *err)
{
	struct play *play = (struct play *)sink;
	struct lm_plan *plan = play->plan;
	for (const struct lm_event *event = events; event < events + count && !plan->error.code;
	     event++) {
		play->number++;
		if (!plan->passes(plan, event))
			continue;
		while (give_rows(play, play->number) && take_slices(play, 0)) {
			detail_slices(play, 0);
			lm_plan_kept(plan, !play->details->bytes.failed);
		}
		pass(play, event, play->number);
	}
	return lm_plan_result(plan, err);
}

int lm_plan_play(struct lm_plan *plan, struct lm_player *player, struct lm_error *err)
{
	static const struct lm_pipeline stages = { take_slices, detail_slices, give_detailed };
	unsigned workers = LM_MIN(plan->feed->source->options.threads,
				  plan->trace->slices.table.count / LM_DETAILED_SLICES + 1);
	struct play play = { { play_events }, plan, player };
	play.details = play.workers = calloc(workers, sizeof(*play.workers));
	if (!play.workers)
		return lm_fail_memory(err);
	play.end = player->begin ? 0 : plan->ends.count;
	lm_map_deinit(&plan->holders);
	int rc = lm_vec_reserve(&play.below, plan->slice_numbers.count) ? 0 : lm_fail_memory(err);
	while (!rc && play.tops.count < plan->trace->tracks.table.count)
		if (!lm_vec_append(&play.tops, LM_NONE))
			rc = lm_fail_memory(err);
	play.is_reading = plan->passes_others && !player->needs_only_kept_events;
	if (!rc && play.is_reading)
		rc = lm_feed_read(plan->feed, &play.sink, err);
	if (!rc && player->begin && give_rows(&play, UINT64_MAX))
		lm_parallel_pipeline(&stages, workers, &play);
	if (!rc) {
		give_rows(&play, UINT64_MAX);
		give_new_threads(&play, UINT64_MAX, NULL);
		end_before(&play, INT64_MAX);
		rc = lm_plan_result(plan, err);
	}
	for (unsigned worker = 0; worker < workers; worker++) {
		lm_plan_omit(plan, LM_OMIT_ARGS, play.workers[worker].omitted_args);
		lm_details_deinit(&play.workers[worker]);
	}
	free(play.workers);
	lm_vec_deinit(&play.tops);
	lm_vec_deinit(&play.below);
	return rc;
}
