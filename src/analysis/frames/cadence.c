/* cadence.c - the frames of an engine that queues its own buffers.
 *
 * Each buffer is due one usual period after the one before, and late once it is half a period
 * behind, since it then misses a refresh. An engine that had nothing to draw is not late.
 */
#include "analysis/frames/evidence.h"
#include "base/duration.h"

#define FEWEST_PERIODS 4

/* A buffer, and the time since the one before. */
struct frame_gap {
	int64_t from, to;
	uint32_t slice;
	const struct lm_clue *first_call, *last_call; /* the process's doFrames that began in it */
	int64_t busy;
};

struct engine {
	const struct lm_frame_evidence *evidence;
	uint32_t upid, utid;
	bool is_paced; /* by Choreographer, which then tells when a frame was asked for */
	LM_VEC(struct frame_gap) gaps;
	LM_VEC(struct lm_keyed) periods;
};

static bool list_gaps(struct engine *engine, struct lm_clues clues)
{
	struct frame_gap gap = { .from = INT64_MIN };
	size_t calls = 0;
	for (const struct lm_clue *clue = clues.begin; clue < clues.end; clue++) {
		if (clue->kind == LM_CLUE_DO_FRAME) {
			gap.first_call = gap.first_call ? gap.first_call : clue;
			gap.last_call = clue;
			calls++;
		}
		if (clue->kind != LM_CLUE_BUFFER || clue->utid != engine->utid ||
		    engine->evidence->trace->slices.dur[clue->slice] < 0)
			continue;
		gap.to = clue->end;
		gap.slice = clue->slice;
		if (gap.from != INT64_MIN && (!lm_vec_append(&engine->gaps, gap) ||
					      !lm_periods_add(&engine->periods, gap.from, gap.to)))
			return false;
		gap = (struct frame_gap){ .from = gap.to };
	}
	engine->is_paced = calls > engine->gaps.count / 2;
	return true;
}

/* Stretches come in order of their start, and *first is the first gap that can still hold one. */
static void add_busy(struct engine *engine, size_t *first, int64_t ts, int64_t dur)
{
	struct frame_gap *gaps = engine->gaps.items;
	while (*first < engine->gaps.count && gaps[*first].to <= ts)
		++*first;
	for (size_t i = *first; dur > 0 && i < engine->gaps.count && gaps[i].from < ts + dur; i++)
		gaps[i].busy = lm_add_time(gaps[i].busy,
					   lm_overlap(gaps[i].from, gaps[i].to, ts, ts + dur));
}

/* The process is busy while a thread of it is awake, or the one that draws is inside a slice. */
static void measure_busy(struct engine *engine)
{
	const struct lm_trace *trace = engine->evidence->trace;
	const struct lm_thread_states *states = &trace->thread_states;
	size_t first = 0;
	for (uint32_t row = 0; row < states->table.count; row++) {
		if (trace->threads.upid[states->utid[row]] != engine->upid)
			continue;
		struct lm_span state = lm_str_span(trace->strings, states->state[row]);
		if (lm_span_starts(state, "R") || lm_span_starts(state, "D"))
			add_busy(engine, &first, states->ts[row], states->dur[row]);
	}
	const struct lm_slices *slices = &trace->slices;
	first = 0;
	for (uint32_t slice = 0; slice < slices->table.count; slice++)
		if (!slices->depth[slice] &&
		    trace->tracks.utid[slices->track_id[slice]] == engine->utid)
			add_busy(engine, &first, slices->ts[slice], slices->dur[slice]);
}

/* When work on the buffer should have begun. */
static int64_t expected_start(const struct engine *engine, const struct frame_gap *gap,
			      int64_t period)
{
	int64_t length = gap->to - gap->from;
	bool was_asked_at_once =
		gap->first_call && gap->first_call->ts - gap->from < period * 3 / 2;
	if (length < period * 3 / 2 || gap->busy >= length / 2 ||
	    (length <= LM_LONGEST_PERIOD && (!engine->is_paced || was_asked_at_once)))
		return gap->from;
	return engine->is_paced && gap->last_call ? gap->last_call->ts : gap->to - period;
}

static bool add_frames(struct lm_drawn_frames *frames, struct engine *engine)
{
	const struct lm_frame_evidence *evidence = engine->evidence;
	bool is_measured = false;
	lm_vec_for_each(const struct frame_gap, gap, &engine->gaps) {
		int64_t usual =
			lm_period_at(engine->periods.items, engine->periods.count, gap->from);
		int64_t vsync =
			lm_period_at(evidence->periods.items, evidence->periods.count, gap->from);
		/* The display shows a buffer for whole refreshes. */
		int64_t period = vsync ? LM_MAX((usual + vsync / 2) / vsync, 1) * vsync : usual;
		if (!is_measured && expected_start(engine, gap, period) != gap->from) {
			measure_busy(engine);
			is_measured = true;
		}
		int64_t ts = expected_start(engine, gap, period);
		const struct lm_clue *call = engine->is_paced ? gap->last_call : NULL;
		struct lm_drawn_frame frame = {
			.upid = engine->upid,
			.origin = LM_FRAME_FROM_CADENCE,
			.ts = ts,
			.deadline = ts + period,
			.end = gap->to,
			.slice = gap->slice,
			.ui = { call ? call->utid : LM_NONE, call ? call->slice : LM_NONE },
			.render = { engine->utid, gap->slice },
			.is_late = gap->to - ts >= period * 3 / 2,
		};
		if (!lm_vec_append(&frames->list, frame))
			return false;
	}
	return true;
}

bool lm_frames_add_by_cadence(struct lm_drawn_frames *frames,
			      const struct lm_frame_evidence *evidence, struct lm_clues clues)
{
	struct lm_map buffers = { 0 }; /* by utid, how many so far */
	bool has_room = true;
	for (const struct lm_clue *clue = clues.begin; has_room && clue < clues.end; clue++) {
		if (clue->kind != LM_CLUE_BUFFER)
			continue;
		uint32_t count = lm_map_get(&buffers, clue->utid, 0);
		count = count == LM_NONE ? 1 : count + 1;
		has_room = lm_map_put(&buffers, clue->utid, 0, count);
		if (!has_room || count != FEWEST_PERIODS + 1)
			continue;
		struct engine engine = { evidence, clue->upid, clue->utid };
		/* Buffers that mostly come alone have no cadence. */
		has_room = list_gaps(&engine, clues) &&
			   (engine.periods.count < LM_MAX(FEWEST_PERIODS, engine.gaps.count / 2) ||
			    add_frames(frames, &engine));
		lm_vec_deinit(&engine.gaps);
		lm_vec_deinit(&engine.periods);
	}
	lm_map_deinit(&buffers);
	return has_room;
}
