/* evidence.h - the slices and counters that frames are put together from. */
#ifndef LM_FRAMES_EVIDENCE_H
#define LM_FRAMES_EVIDENCE_H

#include "analysis/frames.h"
#include "base/sort.h"

enum lm_clue_kind {
	LM_CLUE_NONE = 1,
	LM_CLUE_DO_FRAME,
	LM_CLUE_TRAVERSAL, /* stands in for doFrame on Android versions that do not trace that */
	LM_CLUE_RESYNC,	   /* inside a doFrame that began late, and took a later vsync's id */
	LM_CLUE_DRAW,
	LM_CLUE_BUFFER, /* one that the thread queued itself, outside doFrame and DrawFrame */
	LM_CLUE_EXPECTED,
	LM_CLUE_ACTUAL,
};

struct lm_clue {
	int64_t ts, end; /* an unfinished slice ends with the trace */
	int64_t id;	 /* the vsync id; 0 or less for none */
	uint32_t key;	 /* 1 + the place of the first clue of this use of its id, or 0 */
	uint32_t slice, upid, utid;
	uint32_t row; /* in actual_frames */
	enum lm_clue_kind kind;
};

struct lm_clues {
	const struct lm_clue *begin, *end;
};

struct lm_frame_evidence {
	const struct lm_trace *trace;
	LM_VEC(struct lm_clue) clues;	 /* by upid, then in order of time */
	LM_VEC(struct lm_keyed) periods; /* from each vsync, the key, to the next */
};

/* False when out of memory; deinit is safe either way. */
bool lm_frame_evidence_init(struct lm_frame_evidence *evidence, const struct lm_trace *trace,
			    uint32_t upid);
void lm_frame_evidence_deinit(struct lm_frame_evidence *evidence);

/* A longer pause between two vsyncs or two frames may be a display at rest. */
#define LM_LONGEST_PERIOD 100000000

/* Adds the time from one beat to the next, unless it is a pause. */
#define lm_periods_add(periods, from, to) \
	((to) <= (from) || (to) - (from) > LM_LONGEST_PERIOD || \
	 lm_vec_append(periods, (struct lm_keyed){ from, (uint64_t)((to) - (from)) }))

/* The median of the periods around a time, since refresh rates change; 0 without any. */
int64_t lm_period_at(const struct lm_keyed *periods, size_t count, int64_t ts);

/* Appends the frames of one process's threads that queue their own buffers, in no order.
 * False when out of memory. */
bool lm_frames_add_by_cadence(struct lm_drawn_frames *frames,
			      const struct lm_frame_evidence *evidence, struct lm_clues clues);

#endif
