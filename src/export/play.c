/* play.c - merging a plan's rows with the events that pass through. */
#include "export/plan.h"

#define DRAIN_EVERY 512 /* calls to the player */

struct play {
	struct lm_sink sink;
	struct lm_plan *plan;
	struct lm_player *player;
	uint64_t number;		 /* of the current event */
	uint32_t thread, slice, counter; /* the next rows to give */
	size_t end;
	LM_VEC(uint32_t) tops; /* by track: the innermost slice that the player has open */
	unsigned calls;
};

static void count_call(struct play *play)
{
	if (++play->calls % DRAIN_EVERY == 0)
		play->player->drain(play->player);
}

/* Ends the track's open slices down to, but without, `keep`. */
static void end_above(struct play *play, uint32_t track, uint32_t keep, int64_t ts)
{
	const struct lm_slices *slices = &play->plan->trace->slices;
	uint32_t *top = &play->tops.items[track];
	for (unsigned open_inside = 0; *top != keep && *top != LM_NONE;
	     *top = slices->parent_id[*top]) {
		if (slices->dur[*top] == LM_OPEN) {
			open_inside++;
		} else if (play->player->end) {
			play->player->end(play->player, *top, ts, open_inside);
			lm_plan_omit(play->plan, LM_OMIT_LATE_ENDS,
				     slices->ts[*top] + slices->dur[*top] > ts);
		}
		count_call(play);
	}
}

static bool is_open(const struct play *play, uint32_t slice)
{
	const struct lm_slices *slices = &play->plan->trace->slices;
	uint32_t id = play->tops.items[slices->track_id[slice]];
	while (id != LM_NONE && id > slice)
		id = slices->parent_id[id];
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
			end_above(play, slices->track_id[end.value], slices->parent_id[end.value],
				  end.key);
	}
}

/* A marker must not land inside a slice that ends at its very time. */
static void end_under_marker(struct play *play, const struct lm_event *event)
{
	const struct lm_plan *plan = play->plan;
	const struct lm_slices *slices = &plan->trace->slices;
	uint32_t utid = lm_map_get(&plan->holders, (uint32_t)event->tid, 0);
	uint32_t track = utid == LM_NONE ? utid : plan->census.model->threads.items[utid].track;
	if (track == LM_NONE)
		return;
	uint32_t keep = play->tops.items[track];
	while (keep != LM_NONE && slices->dur[keep] >= 0 &&
	       slices->ts[keep] + slices->dur[keep] <= event->ts)
		keep = slices->parent_id[keep];
	end_above(play, track, keep, event->ts);
}

static void give_thread(struct play *play, uint32_t utid, int64_t ts)
{
	if (play->player->thread && utid != LM_IDLE)
		play->player->thread(play->player, utid, ts);
	count_call(play);
}

static void give_new_threads(struct play *play, const struct lm_event *event)
{
	struct lm_plan *plan = play->plan;
	const struct lm_threads *threads = &plan->trace->threads;
	for (; play->thread < threads->table.count &&
	       plan->census.mentions.items[play->thread].number <= play->number;
	     play->thread++) {
		int32_t tid = threads->tid[play->thread];
		lm_plan_kept(plan, lm_map_put(&plan->holders, (uint32_t)tid, 0, play->thread));
		bool is_born = event->kind == LM_EVENT_TASK_NEW && event->kernel.task.tid == tid;
		give_thread(play, play->thread, event->ts + is_born);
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
	uint32_t utid = lm_map_get(&plan->holders, (uint32_t)event->kernel.task.tid, 0);
	if (utid != LM_NONE && plan->trace->threads.is_main_thread[utid] == true)
		give_thread(play, utid, event->ts + 1);
}

static void give_rows(struct play *play, int64_t ts)
{
	const struct lm_plan *plan = play->plan;
	const struct lm_slices *slices = &plan->trace->slices;
	for (; play->slice < slices->table.count &&
	       plan->slice_numbers.items[play->slice] <= play->number;
	     play->slice++) {
		uint32_t id = play->slice, track = slices->track_id[id];
		end_above(play, track, slices->parent_id[id], slices->ts[id]);
		if (play->player->begin)
			play->player->begin(play->player, id);
		if (!plan->is_instant.items[id])
			play->tops.items[track] = id;
		count_call(play);
	}
	const struct lm_counters *counters = &plan->trace->counters;
	for (; play->counter < counters->table.count && counters->ts[play->counter] <= ts;
	     play->counter++) {
		if (play->player->counter)
			play->player->counter(play->player, play->counter);
		count_call(play);
	}
}

static int play_events(struct lm_sink *sink, const struct lm_event *events, size_t count,
		       struct lm_error *err)
{
	struct play *play = (struct play *)sink;
	struct lm_plan *plan = play->plan;
	for (const struct lm_event *event = events; event < events + count && !plan->error.code;
	     event++) {
		play->number++;
		end_before(play, event->ts);
		give_new_threads(play, event);
		if (plan->passes(plan, event))
			give_event(play, event);
		else
			give_rows(play, event->ts);
	}
	return lm_plan_result(plan, err);
}

int lm_plan_play(struct lm_plan *plan, struct lm_player *player, struct lm_error *err)
{
	struct play play = { { play_events }, plan, player };
	lm_map_deinit(&plan->holders);
	int rc = 0;
	while (!rc && play.tops.count < plan->trace->tracks.table.count)
		if (!lm_vec_append(&play.tops, LM_NONE))
			rc = lm_fail_memory(err);
	if (!rc)
		rc = lm_feed_read(plan->feed, &play.sink, err);
	if (!rc) {
		end_before(&play, INT64_MAX);
		player->drain(player);
		rc = lm_plan_result(plan, err);
	}
	lm_vec_deinit(&play.tops);
	return rc;
}
