/* frames.h - the frames that a process drew, when each was due, and whether it was late.
 *
 * The frame timeline tells where the trace has one for the process. Else a frame runs from
 * Choreographer#doFrame to the end of its DrawFrame. Beside either, a thread that queues buffers of
 * its own, as Flutter's and Unity's do, is judged by their cadence.
 *
 * A frame is late by its end, however short it was.
 */
#ifndef LM_ANALYSIS_FRAMES_H
#define LM_ANALYSIS_FRAMES_H

#include "base/vec.h"
#include "model/trace.h"

enum lm_frame_origin {
	LM_FRAME_FROM_TIMELINE,
	LM_FRAME_FROM_SLICES,
	LM_FRAME_FROM_CADENCE,
};

/* A thread's share in a frame. Both are LM_NONE where the trace does not show it. */
struct lm_frame_part {
	uint32_t utid, slice;
};

struct lm_drawn_frame {
	int64_t id; /* the vsync id; else its place among the process's frames, from 1 */
	uint32_t upid;
	enum lm_frame_origin origin;
	int64_t ts, deadline, end;   /* the expected start, the expected end, the actual end */
	lm_str jank_type, jank_tag;  /* the timeline's, else LM_STR_NULL */
	uint32_t slice;		     /* the one to show: the timeline's, doFrame or queueBuffer */
	struct lm_frame_part ui;     /* doFrame */
	struct lm_frame_part render; /* the last DrawFrame, or queueBuffer */
	/* It ended after its deadline, and somebody could see that. An expired frame is late even
	 * where the trace does not tell by how much. */
	bool is_late;
	bool is_composition; /* SurfaceFlinger's, of the whole display */
	bool is_expired;     /* it took so long that SurfaceFlinger forgot when it was due */
	bool is_assumed;     /* the trace shows no refresh rate, so the deadline is that of 60 Hz */
};

struct lm_drawn_frames {
	LM_VEC(struct lm_drawn_frame) list; /* by upid, then by `ts` */
};

#define LM_EVERY_PROCESS (LM_NONE - 1)

/* One sweep over the trace's slices. `upid` may be LM_EVERY_PROCESS, and LM_NONE has no frames.
 * False when out of memory; deinit is safe either way. */
bool lm_drawn_frames_init(struct lm_drawn_frames *frames, const struct lm_trace *trace,
			  uint32_t upid);
void lm_drawn_frames_deinit(struct lm_drawn_frames *frames);

/* A frame that is less late than this mostly makes the same vsync. */
#define LM_LEAST_OVERRUN INT64_C(4000000)

/* The time past the deadline; 0 for a frame that was not late. */
static inline int64_t lm_frame_overrun(const struct lm_drawn_frame *frame)
{
	return frame->is_late ? LM_MAX(frame->end - frame->deadline, 0) : 0;
}

#endif
