/* hot_functions.h - in which functions some time went, by the stacks that were sampled in it.
 *
 * Time on a CPU is shared among the samples that fell into it, and a wait goes to the stack of the
 * switch that began it. Each stack counts for its site: see analysis/frame_sites.h.
 */
#ifndef LM_WHY_HOT_FUNCTIONS_H
#define LM_WHY_HOT_FUNCTIONS_H

#include "analysis/frame_sites.h"
#include "analysis/why/tally.h"
#include "analysis/why/walk.h"

#define LM_MOST_FUNCTIONS 10

/* A site with its commonest line, and the caller and the callee that hold for over half of it. */
struct lm_function_time {
	struct lm_frame_site site;
	int64_t dur;
};

/* A zeroed struct is that of a trace without stacks. Failure is sticky. */
struct lm_functions {
	const struct lm_timelines *timelines;
	const struct lm_frame_site *sites; /* by frame */
	struct lm_site_call {
		uint32_t call, callee;	/* callsites; the second may be LM_NONE */
	} * calls;			/* by callsite */
	LM_VEC(struct lm_keyed) stacks; /* a time, and a callsite or LM_NONE */
	struct lm_tally sums, parts;
	lm_str event;	 /* of the latest sample */
	bool is_clock;	 /* that event is one */
	bool has_counts; /* a weight that is yet to be shared is no time */
	bool failed;
};

/* Both must outlive the result; `sites` may be NULL. False when out of memory; call deinit either
 * way. */
bool lm_functions_init(struct lm_functions *functions, const struct lm_timelines *timelines,
		       const struct lm_frame_site *sites);
void lm_functions_deinit(struct lm_functions *functions);

static inline bool lm_functions_failed(const struct lm_functions *functions)
{
	return functions->failed || functions->sums.failed || functions->parts.failed;
}

/* NULL for LM_NONE. */
static inline const struct lm_frame_site *lm_site_of(const struct lm_functions *functions,
						     uint32_t callsite)
{
	const uint32_t *frames = functions->timelines->trace->source->stacks.callsites.frame_id;
	return callsite == LM_NONE ? NULL
				   : &functions->sites[frames[functions->calls[callsite].call]];
}

/* These give a callsite without the kernel's frames, or LM_NONE. The first is where a thread that
 * is off its CPU at `ts` left it, and the second where another thread then woke it. */
uint32_t lm_stack_of_wait(const struct lm_functions *functions, uint32_t utid, int64_t ts);
uint32_t lm_stack_of_waker(const struct lm_functions *functions, uint32_t utid, int64_t ts,
			   uint32_t waker);

/* The same for the culprit. What it did in lost events, it did not do at its last known switch. */
static inline uint32_t lm_stack_of_piece(const struct lm_functions *functions,
					 const struct lm_path_piece *piece)
{
	return piece->verdict.reason == LM_REASON_LOST
		       ? LM_NONE
		       : lm_stack_of_wait(functions, piece->utid, piece->ts);
}

/* Whether samples of CPU time speak for a cause. One at the edge of a wait says nothing of it. */
static inline bool lm_is_on_cpu(enum lm_cause_kind kind)
{
	return kind == LM_CAUSE_RUNNING || kind == LM_CAUSE_CPU_CONTENTION ||
	       kind == LM_CAUSE_MEMORY;
}

/* An interrupt takes each sample, so those of a piece lie in the interrupts that end it. */
static inline int64_t lm_piece_sampled_until(const struct lm_walk *walk,
					     const struct lm_path_piece *piece)
{
	while (piece < lm_vec_last(&walk->pieces) && piece[1].utid == piece->utid &&
	       piece[1].verdict.kind == LM_CAUSE_INTERRUPT)
		piece++;
	return piece->end;
}

static inline void lm_functions_add(struct lm_functions *functions, uint32_t callsite, int64_t dur)
{
	functions->failed |= !lm_vec_append(&functions->stacks, (struct lm_keyed){ dur, callsite });
}

/* Adds the samples of CPU time in a stretch, with their weights in place of times. */
void lm_functions_add_samples(struct lm_functions *functions, uint32_t utid, int64_t ts,
			      int64_t end);

/* Shares `dur` among the stacks from `first` on, by their weights. A clock's samples that
 * are far too few for it get only their periods, and the rest has no stack. */
void lm_functions_share(struct lm_functions *functions, size_t first, int64_t dur);

/* Gives the largest functions of `stacks`, and returns how many there are. */
size_t lm_functions_rank(struct lm_functions *functions,
			 struct lm_function_time ret[LM_MOST_FUNCTIONS]);

#endif
