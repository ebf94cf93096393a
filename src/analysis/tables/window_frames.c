/* window_frames.c - window_frame: the process's frames that overlap the window. */
#include "analysis/tables/window_tables.h"
#include "analysis/why/episodes.h"

LM_ROWS(frame_rows, (frame_id, I64), (ts, I64), (deadline, I64), (ts_end, I64), (origin, STR),
	(jank_type, STR), (jank_tag, STR), (is_late, I8), (is_expired, I8), (is_assumed, I8),
	(slice_id, ID), (ui_slice_id, ID), (render_slice_id, ID), (running_dur, I64),
	(waiting_dur, I64));

/* On the thread that has the frame at each moment. The GPU's time is a wait. */
static struct lm_split split_frame(const struct lm_focus *focus, const struct lm_drawn_frame *frame)
{
	const struct lm_occurrence made = lm_frame_occurrence(focus->why, frame, focus->main->utid);
	struct lm_split sum = { 0 };
	for (const struct lm_leg *leg = made.legs; leg < made.legs + made.count; leg++) {
		const struct lm_focus_thread *thread = lm_focus_thread(focus, leg->utid);
		if (!thread)
			continue;
		struct lm_split split = lm_focus_split(thread, leg->ts, leg->end);
		sum.running += leg->is_settled ? 0 : split.running;
		sum.waiting += split.waiting + (leg->is_settled ? split.running : 0);
	}
	return sum;
}

static int fill(const struct lm_table_job *job)
{
	struct lm_focus *focus = job->context;
	static const char *const origins[] = { "timeline", "slices", "cadence" };
	struct frame_rows *rows = job->rows;
	const struct lm_subject *subject = focus->subject;
	lm_vec_for_each(const struct lm_drawn_frame, frame, &subject->frames.list) {
		if (!subject->process || frame->upid != subject->process->upid ||
		    !lm_window_holds(&focus->window, frame->ts, frame->end))
			continue;
		uint32_t row = lm_table_add(&rows->table);
		rows->frame_id[row] = frame->id;
		rows->ts[row] = frame->ts;
		rows->deadline[row] = frame->deadline;
		rows->ts_end[row] = frame->end;
		rows->origin[row] = lm_intern_text(focus->trace->strings, origins[frame->origin]);
		rows->jank_type[row] = frame->jank_type;
		rows->jank_tag[row] = frame->jank_tag;
		rows->is_late[row] = frame->is_late;
		rows->is_expired[row] = frame->is_expired;
		rows->is_assumed[row] = frame->is_assumed;
		rows->slice_id[row] = frame->slice;
		rows->ui_slice_id[row] = frame->ui.slice;
		rows->render_slice_id[row] = frame->render.slice;
		struct lm_split split = split_frame(focus, frame);
		rows->running_dur[row] = split.running;
		rows->waiting_dur[row] = split.waiting;
	}
	return 0;
}

const struct lm_computed_table lm_frames_table = LM_COMPUTED("window_frame", frame_rows, fill);
