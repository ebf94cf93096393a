/* overlaps.c - extra tracks for slices that cross the end of another, so that all slices nest.
 *
 * A complete slice is placed as it comes. That a begin and its end cross another slice shows only
 * at the end, so such a track's slices are placed anew when the trace is over.
 */
#include "model/trackers.h"

/* The first few extra tracks are always tried, and as many of the rest, which take turns. */
#define TRIED 16
#define MICROSECOND 1000

/* A thread's are of a type of their own; others are like the track that they stand beside. */
static uint32_t extra_track(struct lm_model *model, uint32_t home, uint32_t number)
{
	uint32_t track = lm_map_get(&model->track_ids, UINT64_MAX, lm_pair(home, number));
	if (track != LM_NONE)
		return track;
	struct lm_tracks *tracks = &model->trace->tracks;
	bool is_threads = tracks->type[home] == model->words[LM_WORD_THREAD_TRACK];
	track = lm_track_add(
		model, &(struct lm_track_key){ is_threads ? model->words[LM_WORD_OVERLAP_TRACK]
							  : tracks->type[home],
					       tracks->name[home], 0, LM_SCOPE_GLOBAL });
	tracks->utid[track] = tracks->utid[home];
	tracks->upid[track] = tracks->upid[home];
	tracks->cpu[track] = tracks->cpu[home];
	tracks->parent_id[track] = tracks->parent_id[home];
	model->tracks.items[track].home = home;
	lm_model_put(model, &model->track_ids, UINT64_MAX, lm_pair(home, number), track);
	return track;
}

static uint32_t find_extra(struct lm_model *model, uint32_t home, int64_t ts, int64_t dur)
{
	uint32_t count = model->tracks.items[home].extras;
	for (uint32_t i = 0; i < LM_MIN(count, 2 * TRIED); i++) {
		uint32_t number =
			i < TRIED ? i
				  : TRIED + model->tracks.items[home].probed++ % (count - TRIED);
		uint32_t track = extra_track(model, home, number);
		if (lm_slice_fits(model, track, ts, dur))
			return track;
	}
	return extra_track(model, home, model->tracks.items[home].extras++);
}

static bool began_later(uint32_t slice, uint32_t other)
{
	return slice != LM_NONE && (other == LM_NONE || slice > other);
}

/* A slice goes inside the latest one that holds it, so children follow a parent that was moved. */
static uint32_t place(struct lm_model *model, uint32_t home, int64_t ts, int64_t dur)
{
	bool fits = lm_slice_fits(model, home, ts, dur);
	uint32_t track = model->tracks.items[home].latest_extra;
	if (track != LM_NONE && lm_slice_fits(model, track, ts, dur) &&
	    began_later(model->tracks.items[track].top,
			fits ? model->tracks.items[home].top : LM_NONE))
		return track;
	if (fits)
		return home;
	track = find_extra(model, home, ts, dur);
	model->tracks.items[home].latest_extra = track;
	lm_model_count(model, LM_STAT_MOVED_SLICES);
	return track;
}

uint32_t lm_overlaps_around(const struct lm_model *model, uint32_t track, int64_t ts)
{
	uint32_t extra = model->tracks.items[track].latest_extra;
	uint32_t own = lm_slice_around(model, track, ts);
	uint32_t moved = extra == LM_NONE ? LM_NONE : lm_slice_around(model, extra, ts);
	return began_later(moved, own) ? moved : own;
}

/* Writers round a start and a length apart, which can put a child's end just past its parent's. */
static int64_t without_rounding(struct lm_model *model, uint32_t track, int64_t ts, int64_t dur)
{
	const struct lm_slices *slices = &model->trace->slices;
	uint32_t parent = lm_overlaps_around(model, track, ts + 1);
	if (parent == LM_NONE || slices->dur[parent] == LM_OPEN)
		return dur;
	int64_t excess = ts + dur - (slices->ts[parent] + slices->dur[parent]);
	if (LM_LIKELY(excess <= 0 || excess > MICROSECOND))
		return dur;
	bool is_coarse = excess == MICROSECOND && dur % MICROSECOND == 0;
	if (dur <= excess * (is_coarse ? 2 : 100))
		return dur;
	lm_model_count(model, LM_STAT_MISPLACED_END);
	return dur - excess;
}

uint32_t lm_overlaps_add(struct lm_model *model, uint32_t track, int64_t ts, int64_t dur,
			 struct lm_slice_label label)
{
	if (LM_LIKELY(!model->tracks.items[track].extras && lm_slice_fits(model, track, ts, dur)))
		return lm_slice_add(model, track, ts, dur, label);
	dur = without_rounding(model, track, ts, dur);
	uint32_t slice = lm_slice_add(model, place(model, track, ts, dur), ts, dur, label);
	if (slice != LM_NONE && model->tracks.items[track].waiting_flow != LM_NONE)
		lm_flows_on_slice(model, track, slice);
	return slice;
}

void lm_overlaps_finish(struct lm_model *model)
{
	bool has_crossed = false;
	lm_vec_for_each(struct lm_track_work, work, &model->tracks) {
		if (!model->tracks.items[work->home].is_crossed)
			continue;
		has_crossed = true;
		work->top = work->latest_extra = LM_NONE;
		work->finished = 0;
	}
	const struct lm_slices *slices = &model->trace->slices;
	for (uint32_t id = 0; has_crossed && id < slices->table.count && !model->failed; id++) {
		uint32_t home = model->tracks.items[slices->track_id[id]].home;
		if (model->tracks.items[home].is_crossed)
			lm_slice_restack(model, place(model, home, slices->ts[id], slices->dur[id]),
					 id);
	}
}
