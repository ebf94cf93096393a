#include "analysis/frames.h"

#include <stdlib.h>

#include "analysis/frames/evidence.h"
#include "base/sort.h"

#define PERIOD_AT_60_HZ 16666667
#define PERIOD_AT_240_HZ 4166667
#define FEWEST_BEATS 8

static const struct lm_frame_part no_part = { LM_NONE, LM_NONE };

/* The work on one process. */
struct frame_builder {
	struct lm_drawn_frames *frames;
	const struct lm_frame_evidence *evidence;
	const struct lm_trace *trace;
	struct lm_clues clues;
	LM_VEC(struct lm_drawn_frame) drawn; /* a doFrame each, with its DrawFrame */
	LM_VEC(struct lm_keyed) beats;	     /* from each of those to the next */
	uint32_t last_key;		     /* of the last of those */
	/* (kind, key) to a place: in `drawn` for a doFrame, in `frames` for an actual frame, and
	 * else among the clues. */
	struct lm_map places;
};

static uint32_t find(const struct frame_builder *builder, enum lm_clue_kind kind, uint32_t key)
{
	return key ? lm_map_get(&builder->places, kind, key) : LM_NONE;
}

static bool keep(struct frame_builder *builder, enum lm_clue_kind kind, uint32_t key, size_t place)
{
	return !key || lm_map_put(&builder->places, kind, key, (uint32_t)place);
}

static bool is_unfinished(const struct frame_builder *builder, uint32_t slice)
{
	return builder->trace->slices.dur[slice] < 0;
}

static bool add_do_frame(struct frame_builder *builder, const struct lm_clue *clue)
{
	struct lm_drawn_frame frame = {
		.id = LM_MAX(clue->id, 0),
		.upid = clue->upid,
		.origin = LM_FRAME_FROM_SLICES,
		.ts = clue->ts,
		.end = clue->end,
		.slice = clue->slice,
		.ui = { clue->utid, clue->slice },
		.render = no_part,
	};
	if (builder->drawn.count && lm_vec_last(&builder->drawn)->ui.utid == clue->utid) {
		const struct lm_drawn_frame *last = lm_vec_last(&builder->drawn);
		if (!lm_periods_add(&builder->beats, last->ts, clue->ts))
			return false;
		/* If the thread went on to another frame, the end was lost. */
		if (is_unfinished(builder, last->slice)) {
			lm_map_take(&builder->places, LM_CLUE_DO_FRAME, builder->last_key);
			builder->drawn.count--;
		}
	}
	builder->last_key = clue->key;
	return keep(builder, LM_CLUE_DO_FRAME, clue->key, builder->drawn.count) &&
	       lm_vec_append(&builder->drawn, frame);
}

/* Without ids, as before Android 12, a DrawFrame belongs to the doFrame that it begins in. Any
 * other is RenderThread's own animation. */
static bool add_draw(struct frame_builder *builder, const struct lm_clue *clue)
{
	uint32_t place = find(builder, LM_CLUE_DO_FRAME, clue->key);
	if (place == LM_NONE && builder->drawn.count) {
		uint32_t ui = lm_vec_last(&builder->drawn)->slice;
		if (clue->ts - builder->trace->slices.ts[ui] <= builder->trace->slices.dur[ui])
			place = (uint32_t)builder->drawn.count - 1;
	}
	if (place < builder->drawn.count && !is_unfinished(builder, clue->slice)) {
		struct lm_drawn_frame *frame = &builder->drawn.items[place];
		frame->render = (struct lm_frame_part){ clue->utid, clue->slice };
		frame->end = LM_MAX(frame->end, clue->end);
	}
	return (place == LM_NONE || keep(builder, LM_CLUE_DO_FRAME, clue->key, place)) &&
	       keep(builder, LM_CLUE_DRAW, clue->key, (size_t)(clue - builder->clues.begin));
}

static bool pair_slices(struct frame_builder *builder)
{
	bool has_room = true;
	for (const struct lm_clue *clue = builder->clues.begin;
	     has_room && clue < builder->clues.end; clue++) {
		if (clue->kind == LM_CLUE_DO_FRAME)
			has_room = add_do_frame(builder, clue);
		else if (clue->kind == LM_CLUE_RESYNC && builder->drawn.count)
			has_room = keep(builder, LM_CLUE_DO_FRAME, clue->key,
					builder->drawn.count - 1);
		else if (clue->kind == LM_CLUE_DRAW)
			has_room = add_draw(builder, clue);
		else if (clue->kind == LM_CLUE_EXPECTED)
			has_room = keep(builder, LM_CLUE_EXPECTED, clue->key,
					(size_t)(clue - builder->clues.begin));
	}
	return has_room;
}

/* One refresh after the start. Without vsyncs, frames that follow each other faster than at 60 Hz
 * show the rate; slower ones may all be late. */
static void estimate_deadline(const struct frame_builder *builder, struct lm_drawn_frame *frame)
{
	const struct lm_frame_evidence *evidence = builder->evidence;
	int64_t period = lm_period_at(evidence->periods.items, evidence->periods.count, frame->ts);
	if (!period && builder->beats.count >= FEWEST_BEATS) {
		int64_t beat = lm_period_at(builder->beats.items, builder->beats.count, frame->ts);
		if (beat > PERIOD_AT_240_HZ * 9 / 10 && beat < PERIOD_AT_60_HZ * 9 / 10)
			period = beat;
	}
	frame->is_assumed = !period;
	frame->deadline = frame->ts + (period ? period : PERIOD_AT_60_HZ);
}

/* Not if it reached the display in time all the same, or nobody was looking. */
static bool could_be_seen_late(const struct lm_trace *trace, const struct lm_drawn_frame *frame)
{
	struct lm_span type = lm_str_span(trace->strings, frame->jank_type);
	return !lm_span_is(type, "None") && !lm_span_find(type, "Display not ON") &&
	       !lm_span_is(lm_str_span(trace->strings, frame->jank_tag), "Non-perceivable Jank");
}

static struct lm_drawn_frame timeline_frame(const struct frame_builder *builder,
					    const struct lm_clue *actual)
{
	const struct lm_trace *trace = builder->trace;
	const struct lm_frames *timeline = &trace->actual_frames;
	struct lm_drawn_frame frame = {
		.id = actual->id,
		.upid = actual->upid,
		.origin = LM_FRAME_FROM_TIMELINE,
		.ts = actual->ts,
		.end = actual->end,
		.jank_type = timeline->jank_type[actual->row],
		.jank_tag = timeline->jank_tag[actual->row],
		.slice = actual->slice,
		.ui = no_part,
		.render = no_part,
		.is_composition = timeline->surface_frame_token[actual->row] == LM_NULL_I64,
		.is_expired = lm_span_is(
			lm_str_span(trace->strings, timeline->prediction_type[actual->row]),
			"Expired Prediction"),
	};
	uint32_t place = find(builder, LM_CLUE_DO_FRAME, actual->key);
	if (place < builder->drawn.count) {
		frame.ui = builder->drawn.items[place].ui;
		/* The timeline's slice of an expired frame marks only its end. */
		frame.ts = LM_MIN(frame.ts, builder->drawn.items[place].ts);
	}
	place = find(builder, LM_CLUE_DRAW, actual->key);
	if (place != LM_NONE) {
		const struct lm_clue *draw = &builder->clues.begin[place];
		frame.render = (struct lm_frame_part){ draw->utid, draw->slice };
		frame.ts = LM_MIN(frame.ts, draw->ts);
	}
	place = find(builder, LM_CLUE_EXPECTED, actual->key);
	if (place != LM_NONE) {
		frame.ts = LM_MIN(builder->clues.begin[place].ts, frame.end);
		frame.deadline = builder->clues.begin[place].end;
	} else {
		estimate_deadline(builder, &frame);
	}
	frame.is_late = (frame.is_expired || frame.end > frame.deadline) &&
			could_be_seen_late(trace, &frame);
	return frame;
}

/* A frame has a slice for each layer that it draws. A late one stands for it, and then the last. */
static bool add_by_timeline(struct frame_builder *builder)
{
	struct lm_drawn_frames *frames = builder->frames;
	for (const struct lm_clue *clue = builder->clues.begin; clue < builder->clues.end; clue++) {
		if (clue->kind != LM_CLUE_ACTUAL)
			continue;
		struct lm_drawn_frame frame = timeline_frame(builder, clue);
		uint32_t place = find(builder, LM_CLUE_ACTUAL, clue->key);
		if (place == LM_NONE) {
			if (!keep(builder, LM_CLUE_ACTUAL, clue->key, frames->list.count) ||
			    !lm_vec_append(&frames->list, frame))
				return false;
			continue;
		}
		struct lm_drawn_frame *known = &frames->list.items[place];
		if (frame.is_late == known->is_late ? frame.end > known->end : frame.is_late)
			*known = frame;
	}
	return true;
}

/* A doFrame that draws nothing counts on the main thread, unless it only paces an engine. */
static bool add_by_slices(struct frame_builder *builder, bool has_engine)
{
	for (size_t i = 0; i < builder->drawn.count; i++) {
		struct lm_drawn_frame *frame = &builder->drawn.items[i];
		if (frame->render.slice == LM_NONE &&
		    (has_engine || builder->trace->threads.is_main_thread[frame->ui.utid] != 1))
			continue;
		estimate_deadline(builder, frame);
		frame->is_late = frame->end > frame->deadline;
		if (!lm_vec_append(&builder->frames->list, *frame))
			return false;
	}
	return true;
}

/* SurfaceFlinger queues a buffer only for the frames that it composes on the GPU. An engine that
 * reports to the timeline has frames there without a DrawFrame. */
static bool may_have_cadence(const struct frame_builder *builder, size_t first)
{
	const struct lm_trace *trace = builder->trace;
	size_t buffers = 0, reported = 0;
	for (const struct lm_clue *clue = builder->clues.begin; clue < builder->clues.end; clue++) {
		if (clue->kind != LM_CLUE_BUFFER)
			continue;
		struct lm_span thread =
			lm_str_span(trace->strings, trace->threads.name[clue->utid]);
		if (lm_span_is(thread, "surfaceflinger") || lm_span_is(thread, "RenderEngine"))
			return false;
		buffers++;
	}
	for (size_t i = first; i < builder->frames->list.count; i++)
		reported += builder->frames->list.items[i].render.slice == LM_NONE;
	return buffers > 2 * reported;
}

static int compare_frames(const void *left, const void *right)
{
	const struct lm_drawn_frame *a = left, *b = right;
	int order = LM_ORDER(a->ts, b->ts);
	return order ? order : LM_ORDER(a->slice, b->slice);
}

static bool add_process(struct frame_builder *builder)
{
	struct lm_drawn_frames *frames = builder->frames;
	size_t first = frames->list.count;
	if (!pair_slices(builder) || !add_by_timeline(builder))
		return false;
	bool has_timeline = frames->list.count > first;
	if (may_have_cadence(builder, first) &&
	    !lm_frames_add_by_cadence(frames, builder->evidence, builder->clues))
		return false;
	if (!has_timeline && !add_by_slices(builder, frames->list.count > first))
		return false;

	size_t count = frames->list.count - first;
	if (count)
		qsort(frames->list.items + first, count, sizeof(*frames->list.items),
		      compare_frames);
	for (size_t i = 0; i < count; i++)
		if (frames->list.items[first + i].id <= 0)
			frames->list.items[first + i].id = (int64_t)i + 1;
	return true;
}

bool lm_drawn_frames_init(struct lm_drawn_frames *frames, const struct lm_trace *trace,
			  uint32_t upid)
{
	*frames = (struct lm_drawn_frames){ 0 };
	struct lm_frame_evidence evidence;
	bool has_room = lm_frame_evidence_init(&evidence, trace, upid);
	const struct lm_clue *clues = evidence.clues.items;
	for (size_t begin = 0, end = 0; has_room && begin < evidence.clues.count; begin = end) {
		while (end < evidence.clues.count && clues[end].upid == clues[begin].upid)
			end++;
		struct frame_builder builder = {
			frames, &evidence, trace, { clues + begin, clues + end }
		};
		has_room = add_process(&builder);
		lm_vec_deinit(&builder.drawn);
		lm_vec_deinit(&builder.beats);
		lm_map_deinit(&builder.places);
	}
	lm_frame_evidence_deinit(&evidence);
	return has_room;
}

void lm_drawn_frames_deinit(struct lm_drawn_frames *frames)
{
	lm_vec_deinit(&frames->list);
}
