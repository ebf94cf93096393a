/* play.c - merging a plan's rows with the events that pass through. */
#include "export/export_plan.h"

/* In calls to the player. */
#define DRAIN_EVERY 512
#define RELEASE_EVERY 65536

struct play {
	struct lm_sink sink;
	struct lm_plan *plan;
	struct lm_player *player;
	uint64_t number;		 /* of the current event */
	uint32_t thread, slice, counter; /* the next rows to give */
	size_t end;
	LM_VEC(uint32_t) tops;	/* by track: the innermost slice that the player has open */
	LM_VEC(uint32_t) below; /* by slice: what was innermost when it began */
	unsigned calls;
	bool is_reading; /* else nobody lets go of the pages that arguments are read from */
};

static void count_call(struct play *play)
{
	if (++play->calls % DRAIN_EVERY == 0)
		play->player->drain(play->player);
	if (play->calls % RELEASE_EVERY == 0 && !play->is_reading)
		lm_vec_for_each(struct lm_input *, input, &play->plan->feed->source->inputs)
			lm_input_release(*input, lm_input_bytes(*input));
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
		} else if (play->player->end && !is_complete(play, *top)) {
			play->player->end(play->player, *top, ts, open_inside);
			lm_plan_omit(play->plan, LM_OMIT_LATE_ENDS, end_of(slices, *top) > ts);
		}
		count_call(play);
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
	count_call(play);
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
	if (lm_event_is_binder(event) ||
	    (event->kind == LM_EVENT_MARKER && strchr("BEI", event->kernel.marker.phase)))
		end_under_marker(play, event);
	if (play->player->event)
		play->player->event(play->player, event);
	count_call(play);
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
	lm_plan_omit(plan, LM_OMIT_DEPTHS, is_moved && play->player->begin);
	if (play->player->begin)
		play->player->begin(play->player, id);
	play->below.items[id] = play->tops.items[track];
	if (!plan->is_instant.items[id])
		play->tops.items[track] = id;
	count_call(play);
}

/* Those that were made by events before this one. */
static void give_rows(struct play *play, uint64_t number)
{
	const struct lm_plan *plan = play->plan;
	while (!plan->error.code) {
		uint64_t slice = play->slice < plan->slice_numbers.count
					 ? plan->slice_numbers.items[play->slice]
					 : number;
		uint64_t sample = play->counter < plan->sample_numbers.count
					  ? plan->sample_numbers.items[play->counter]
					  : number;
		if (LM_MIN(slice, sample) >= number)
			return;
		give_new_threads(play, LM_MIN(slice, sample), NULL);
		if (slice <= sample) {
			end_before(play, plan->trace->slices.ts[play->slice]);
			give_slice(play, play->slice++);
			continue;
		}
		end_before(play, plan->trace->counters.ts[play->counter]);
		if (play->player->counter)
			play->player->counter(play->player, play->counter);
		play->counter++;
		count_call(play);
	}
}

static void pass(struct play *play, const struct lm_event *event, uint64_t number)
{
	give_rows(play, number);
	give_new_threads(play, number, event);
	end_before(play, event->ts);
	give_event(play, event);
}

static int play_events(struct lm_sink *sink, const struct lm_event *events, size_t count,
		       struct lm_error *err)
{
	struct play *play = (struct play *)sink;
	struct lm_plan *plan = play->plan;
	for (const struct lm_event *event = events; event < events + count && !plan->error.code;
	     event++) {
		play->number++;
		if (plan->passes(plan, event))
			pass(play, event, play->number);
	}
	return lm_plan_result(plan, err);
}

int lm_plan_play(struct lm_plan *plan, struct lm_player *player, struct lm_error *err)
{
	struct play play = { { play_events }, plan, player };
	lm_map_deinit(&plan->holders);
	int rc = lm_vec_reserve(&play.below, plan->slice_numbers.count) ? 0 : lm_fail_memory(err);
	while (!rc && play.tops.count < plan->trace->tracks.table.count)
		if (!lm_vec_append(&play.tops, LM_NONE))
			rc = lm_fail_memory(err);
	play.is_reading = plan->passes_others && !player->needs_only_kept_events;
	if (!rc && play.is_reading)
		rc = lm_feed_read(plan->feed, &play.sink, err);
	for (size_t i = 0; !rc && !play.is_reading && i < plan->kept.count; i++)
		pass(&play, &plan->kept.items[i].event, plan->kept.items[i].number);
	if (!rc) {
		give_rows(&play, UINT64_MAX);
		give_new_threads(&play, UINT64_MAX, NULL);
		end_before(&play, INT64_MAX);
		player->drain(player);
		rc = lm_plan_result(plan, err);
	}
	lm_vec_deinit(&play.tops);
	lm_vec_deinit(&play.below);
	return rc;
}
