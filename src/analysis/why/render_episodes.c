/* render_episodes.c - frames and launches, which pass from the main thread to the one that draws.
 */
#include <inttypes.h>

#include "analysis/why/episodes.h"

/* The system ends a launch within this time of its first frame. */
#define LONGEST_REPORT_NS 100000000

/* The legs up to where the threads are done with a frame, but no later than `end`. */
static struct lm_occurrence legs_of(const struct lm_trace *trace,
				    const struct lm_drawn_frame *frame, uint32_t main, int64_t ts,
				    int64_t end)
{
	const struct lm_frame_part ui = frame->ui, render = frame->render;
	main = ui.utid != LM_NONE ? ui.utid : render.utid != LM_NONE ? render.utid : main;
	uint32_t last = render.slice != LM_NONE ? render.slice : ui.slice;
	if (last != LM_NONE)
		end = LM_MAX(LM_MIN(lm_slice_end_ts(trace, last), end), ts);
	struct lm_occurrence made = { { { main, ts, end, .awaits_work = true } }, 1 };
	if (render.slice != LM_NONE && render.utid != main) {
		made.legs[0].end = LM_MAX(LM_MIN(trace->slices.ts[render.slice], end), ts);
		made.legs[made.count++] =
			(struct lm_leg){ render.utid, made.legs[0].end, end, .awaits_work = true,
					 .is_handed_over = true };
	}
	return made;
}

static void settle_rest(struct lm_occurrence *occurrence, int64_t end, enum lm_cause_kind kind,
			enum lm_cause_reason reason)
{
	struct lm_leg rest = occurrence->legs[occurrence->count - 1];
	rest.ts = rest.end;
	rest.end = end;
	rest.is_settled = true;
	rest.verdict = (struct lm_attribution){ (uint8_t)kind, (uint8_t)reason, LM_NULL_I16 };
	occurrence->legs[occurrence->count++] = rest;
}

/* Of the looper's sleeps before a frame, only the last is a wait for it: for its vsync. */
static void idle_until_vsync(const struct lm_why *why, const struct lm_drawn_frame *frame,
			     struct lm_occurrence *occurrence)
{
	const struct lm_trace *trace = why->subject->trace;
	struct lm_leg *first = occurrence->legs;
	struct lm_row_cursor at = lm_row_index_seek(&why->timelines.states, first->utid,
						    trace->slices.ts[frame->ui.slice]);
	for (; at.next > at.first && trace->thread_states.ts[at.next[-1]] > first->ts; at.next--) {
		if (!lm_span_is(
			    lm_str_span(trace->strings, trace->thread_states.state[at.next[-1]]),
			    "S"))
			continue;
		memmove(first + 1, first, occurrence->count++ * sizeof(*first));
		first[0].end = first[1].ts =
			LM_MIN(trace->thread_states.ts[at.next[-1]], first->end);
		first[0].awaits_work = false;
		return;
	}
}

/* The timeline ends a frame when the GPU has finished it. An engine's frame is all on the thread
 * that queues it, whose waits lead to the others. */
struct lm_occurrence lm_frame_occurrence(const struct lm_why *why,
					 const struct lm_drawn_frame *frame, uint32_t main)
{
	if (frame->origin == LM_FRAME_FROM_CADENCE && frame->render.utid != LM_NONE)
		return (struct lm_occurrence){
			{ { frame->render.utid, frame->ts, frame->end, .awaits_work = true } }, 1
		};
	struct lm_occurrence made =
		legs_of(why->subject->trace, frame, main, frame->ts, frame->end);
	if (frame->render.slice != LM_NONE)
		settle_rest(&made, frame->end, LM_CAUSE_GPU, LM_REASON_NONE);
	else
		made.legs[0].end = frame->end;
	if (frame->ui.slice != LM_NONE)
		idle_until_vsync(why, frame, &made);
	return made;
}

/* The place of the process's first frame from a time on. */
static size_t first_frame(const struct lm_drawn_frames *frames, uint32_t upid, int64_t ts)
{
	size_t low = 0, high = frames->list.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct lm_drawn_frame *frame = &frames->list.items[middle];
		if (frame->upid < upid || (frame->upid == upid && frame->ts < ts))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct lm_episode launch_episode(const struct lm_why *why, const struct lm_launch *launch)
{
	const struct lm_trace *trace = why->subject->trace;
	const struct lm_drawn_frames *frames = &why->subject->frames;
	uint32_t main = launch->process->main_utid, upid = launch->process->upid;
	int64_t end = launch->ts + launch->dur;
	struct lm_episode episode = {
		LM_EPISODE_LAUNCH,
		lm_intern_printf(trace->strings, "%s%slaunch", launch->type ? launch->type : "",
				 launch->type ? " " : ""),
		LM_NONE,
		launch->id,
		launch->dur,
		{ { { main, launch->ts, end, .awaits_work = true } }, 1 },
		.launch = launch,
	};
	for (size_t i = first_frame(frames, upid, launch->ts); i < frames->list.count; i++) {
		const struct lm_drawn_frame *frame = &frames->list.items[i];
		if (frame->upid != upid || frame->ts >= end)
			break;
		if (frame->ui.utid != main || frame->render.slice == LM_NONE ||
		    lm_slice_end_ts(trace, frame->render.slice) < end - LONGEST_REPORT_NS)
			continue;
		episode.slow = legs_of(trace, frame, main, launch->ts, end);
		settle_rest(&episode.slow, end, LM_CAUSE_UNKNOWN, LM_REASON_DISPLAY);
		break;
	}
	return episode;
}

bool lm_episodes_of_launches(const struct lm_why *why, const struct lm_process_load *process,
			     struct lm_episodes *episodes)
{
	lm_vec_for_each(const struct lm_launch, launch, &why->subject->launches)
		if (launch->process && (!process || launch->process == process) &&
		    !lm_vec_append(&episodes->list, launch_episode(why, launch)))
			return false;
	return true;
}

/* Of the frames that were on time, the one of median length; NULL without any. Those that
 * RenderThread animates alone say nothing of the rest. */
static bool find_usual(const struct lm_drawn_frame *begin, const struct lm_drawn_frame *end,
		       const struct lm_drawn_frame **ret)
{
	LM_VEC(struct lm_keyed) lengths = { 0 };
	bool has_room = true;
	bool has_ui = false;
	for (const struct lm_drawn_frame *frame = begin; frame < end; frame++)
		has_ui |= frame->ui.slice != LM_NONE;
	for (const struct lm_drawn_frame *frame = begin; frame < end && has_room; frame++)
		if (frame->end <= frame->deadline && (!has_ui || frame->ui.slice != LM_NONE ||
						      frame->origin == LM_FRAME_FROM_CADENCE))
			has_room = lm_vec_append(&lengths,
						 (struct lm_keyed){ frame->end - frame->ts,
								    (uint64_t)(frame - begin) });
	has_room = has_room && lm_sort_keyed(lengths.items, lengths.count);
	*ret = has_room && lengths.count ? begin + lengths.items[lengths.count / 2].value : NULL;
	lm_vec_deinit(&lengths);
	return has_room;
}

static bool add_frames(const struct lm_why *why, const struct lm_process_load *process, int64_t id,
		       struct lm_episodes *episodes)
{
	const struct lm_trace *trace = why->subject->trace;
	const struct lm_drawn_frames *frames = &why->subject->frames;
	if (process->upid == LM_NONE || !frames->list.count)
		return true;
	const struct lm_drawn_frame *all = frames->list.items, *usual;
	const struct lm_drawn_frame *frame = all + first_frame(frames, process->upid, INT64_MIN);
	const struct lm_drawn_frame *end = all + first_frame(frames, process->upid + 1, INT64_MIN);
	if (!find_usual(frame, end, &usual))
		return false;
	for (; frame < end; frame++) {
		int64_t overrun = lm_frame_overrun(frame);
		if (id == LM_NULL_I64 ? overrun < LM_LEAST_OVERRUN
				      : id != LM_ANY_FRAME && frame->id != id)
			continue;
		struct lm_episode episode = {
			overrun ? LM_EPISODE_LATE_FRAME : LM_EPISODE_FRAME,
			lm_intern_printf(trace->strings, "frame %" PRId64, frame->id),
			frame->slice,
			frame->id,
			overrun,
			lm_frame_occurrence(why, frame, process->main_utid),
		};
		if (usual && usual != frame)
			episode.usual = lm_frame_occurrence(why, usual, process->main_utid);
		if (!lm_vec_append(&episodes->list, episode))
			return false;
	}
	return true;
}

bool lm_episodes_of_frames(const struct lm_why *why, const struct lm_process_load *process,
			   int64_t id, struct lm_episodes *episodes)
{
	lm_vec_for_each(const struct lm_process_load, each, &why->subject->processes)
		if ((!process || each == process) && !add_frames(why, each, id, episodes))
			return false;
	return true;
}
