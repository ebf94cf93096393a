/* focus.h - one process within one window: what all of the analysis of a trace works on.
 *
 * Its slices and thread states are gathered once, thread by thread and in order of time, so that
 * every later question is a sweep over a few short arrays. The tables that detectors query are
 * views of these; see tables/window_tables.h.
 */
#ifndef LM_FOCUS_H
#define LM_FOCUS_H

#include "analysis/catalog.h"
#include "analysis/names.h"
#include "analysis/recorded.h"
#include "analysis/why/causes.h"
#include "analysis/window.h"
#include "base/duration.h"
#include "base/rows.h"

/* The parts of a thread's time. */
enum lm_part {
	LM_PART_RUNNING,
	LM_PART_RUNNABLE,
	LM_PART_IO,
	LM_PART_KERNEL,
	LM_PART_SLEEPING,
	LM_PART_OTHER,
	LM_PART_UNKNOWN,
	LM_PARTS,
};

/* A row of thread_state, clipped to the window. */
struct lm_state {
	int64_t ts, end;
	uint32_t row;
	uint32_t next_row; /* the thread's next state, which names the waker; or LM_NONE */
	enum lm_part part;
};

struct lm_focus_thread {
	uint32_t utid;
	lm_str name, family;
	bool is_main;
	LM_VEC(uint32_t) slices; /* rows of the focus's `slices` */
	LM_VEC(struct lm_state) states;
};

/* The slices on the process's threads, clipped to the window. Parents come before their children.
 * A thread's tracks make one tree, and each instant is self time of the slice that began last.
 * Running and waiting are as far as the scheduler's events tell. A slice is idle if its self time
 * is spent waiting for work: see idle.h. */
LM_ROWS(lm_focus_slices, (slice_id, ID), (ts, I64), (dur, I64), (self_dur, I64), (name, STR),
	(depth, I16), (parent_id, ID), (group_id, ID), (utid, ID), (thread, STR), (is_main, I8),
	(is_recursive, I8), (is_claimed, I8), (is_unfinished, I8), (is_clipped, I8), (is_idle, I8),
	(self_running_dur, I64), (self_waiting_dur, I64));

/* The slices of one family on the threads of one family. The main thread stands alone, and
 * so do idle slices. */
LM_ROWS(lm_focus_groups, (name, STR), (thread, STR), (is_main, I8), (count, I64),
	(nonzero_count, I64), (total_dur, I64), (self_dur, I64), (max_dur, I64), (median_dur, I64),
	(is_unfinished, I8), (is_idle, I8), (_longest_slice_id, ID), (self_running_dur, I64),
	(self_waiting_dur, I64));

/* Self time of one slice in one state that is worth a walk: any wait, and a long run. */
struct lm_spell {
	int64_t ts, end;
	uint32_t row; /* of the focus's `slices` */
	bool is_running;
};

struct lm_focus {
	const struct lm_subject *subject;
	const struct lm_trace *trace;
	const struct lm_catalog *catalog;
	struct lm_window window;
	struct lm_recorded recorded;
	struct lm_names names;

	LM_VEC(struct lm_focus_thread) threads;
	uint32_t *thread_places;	    /* by utid; LM_NONE for other processes' */
	const struct lm_focus_thread *main; /* an empty one if the process has none */
	struct lm_focus_slices slices;
	uint32_t *slice_rows; /* for lm_focus_row */
	struct lm_focus_groups groups;
	LM_VEC(struct lm_spell) spells; /* by group */
	uint32_t *first_spells;		/* where each group's begin, and the last one's end */
	struct lm_why *why;
};

/* The subject, which may have no process, and the catalog must outlive the focus. Call deinit
 * whatever the result. */
int lm_focus_init(struct lm_focus *focus, const struct lm_subject *subject,
		  const struct lm_catalog *catalog, struct lm_error *err);

/* The same with only `names`, `window` and `why`, which is all that blame.h needs. */
int lm_focus_init_for_walks(struct lm_focus *focus, const struct lm_subject *subject,
			    const struct lm_catalog *catalog, struct lm_error *err);

/* Accepts a zeroed struct. */
void lm_focus_deinit(struct lm_focus *focus);

/* Two parts of lm_focus_init, of which the states come first. False when out of memory. */
bool lm_focus_gather_slices(struct lm_focus *focus);
bool lm_focus_gather_states(struct lm_focus *focus);

/* NULL for LM_NONE and for another process's thread. */
static inline struct lm_focus_thread *lm_focus_thread(const struct lm_focus *focus, uint32_t utid)
{
	uint32_t place = utid == LM_NONE ? LM_NONE : focus->thread_places[utid];
	return place == LM_NONE ? NULL : &focus->threads.items[place];
}

/* The row in `slices` of one of the trace's slices, or LM_NONE. */
static inline uint32_t lm_focus_row(const struct lm_focus *focus, uint32_t slice)
{
	return slice == LM_NONE ? LM_NONE : focus->slice_rows[slice] - 1;
}

static inline int64_t lm_focus_slice_end(const struct lm_focus *focus, uint32_t row)
{
	return focus->slices.ts[row] + focus->slices.dur[row];
}

/* A slice around the whole trace is a marker, and says nothing of any moment in it. */
static inline bool lm_focus_slice_spans_trace(const struct lm_focus *focus, uint32_t row)
{
	const struct lm_slices *slices = &focus->trace->slices;
	uint32_t slice = focus->slices.slice_id[row];
	return slices->ts[slice] <= focus->subject->start_ts &&
	       (slices->dur[slice] < 0 ||
		slices->ts[slice] + slices->dur[slice] >= focus->trace->end_ts);
}

static inline struct lm_span lm_focus_slice_name(const struct lm_focus *focus, uint32_t row)
{
	return lm_str_span(focus->trace->strings, focus->slices.name[row]);
}

static inline lm_str lm_blocked_function(const struct lm_thread_states *states, uint32_t row)
{
	return states->blocked_function ? states->blocked_function[row] : LM_STR_NULL;
}

/* The place of the thread's first state that ends after a time. */
size_t lm_focus_state_at(const struct lm_focus_thread *thread, int64_t ts);

/* Parts of a stretch of one thread's time. What the scheduler's events miss is neither. */
struct lm_split {
	int64_t running, waiting;
};

struct lm_split lm_focus_split(const struct lm_focus_thread *thread, int64_t ts, int64_t end);

/* The deepest slice that is open on the thread at a time, or LM_NONE. */
uint32_t lm_focus_slice_at(const struct lm_focus *focus, const struct lm_focus_thread *thread,
			   int64_t ts);

#endif
