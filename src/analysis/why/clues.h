/* clues.h - what the walk reads beside the timelines: the meaning of sections, and the stretches
 * of interrupts, of work on memory and of lost events. */
#ifndef LM_WHY_CLUES_H
#define LM_WHY_CLUES_H

#include "analysis/why/stretch_lists.h"
#include "analysis/why/tally.h"
#include "model/timelines.h"

/* What a section's name says of a thread inside it. */
enum lm_meaning {
	LM_MEANS_NOTHING = 1,
	LM_MEANS_RECLAIM,
	LM_MEANS_FENCE,
	LM_MEANS_LOCK,
	LM_MEANS_GC_WAIT,
	LM_MEANS_GC,
	LM_MEANS_BINDER_CALL,
	LM_MEANS_INTERFACE, /* an AIDL or HIDL method, on either side of a call */
	LM_MEANS_MESSAGE,   /* of Android's looper */
};

struct lm_path_clues {
	const struct lm_timelines *timelines;
	const struct lm_trace *trace;
	lm_str running; /* the state's name */
	int64_t from;	/* when the scheduler's events begin; INT64_MAX without any */
	bool has_wakeups, has_handlers;
	uint32_t cpu_count;

	struct lm_stretches irqs, softirqs; /* by CPU; the value is the handler's name */
	struct lm_stretches reclaim, compaction, faults; /* by thread */
	struct lm_stretches raised; /* by CPU: when the thread in `value` raised a softirq */
	struct lm_stretches gaps;   /* one group; the value is the CPU, or LM_NONE for several */

	struct lm_map io_waits; /* the rows of the trace's, by thread state */

	/* Answers that are kept once they were asked for, and zero until then. */
	uint8_t *meanings;	 /* by name */
	uint8_t *loopers;	 /* by utid */
	struct lm_map *owners;	 /* of locks, by the name of the wait and the upid; 0 for none */
	struct lm_tally *habits; /* see habits.c */
	struct lm_throttle {
		uint32_t state; /* plus one */
		int64_t until;
	} * throttles; /* by utid, of the latest wait for a CPU */
};

/* False when out of memory; deinit is safe either way. */
bool lm_path_clues_init(struct lm_path_clues *clues, const struct lm_timelines *timelines);
void lm_path_clues_deinit(struct lm_path_clues *clues);

enum lm_meaning lm_meaning_of(const struct lm_path_clues *clues, uint32_t slice);

/* The thread's innermost section with this meaning at a time, or LM_NONE. */
uint32_t lm_section_meaning(const struct lm_path_clues *clues, uint32_t utid, int64_t ts,
			    enum lm_meaning meaning);

/* The section that names the method of a "binder reply", or LM_NONE. */
uint32_t lm_binder_method(const struct lm_path_clues *clues, uint32_t reply);

/* The same for a call that a thread waits in at `ts`. The server names the method inside its reply,
 * and the client around its call. */
uint32_t lm_binder_interface(const struct lm_path_clues *clues, uint32_t call, uint32_t utid,
			     int64_t ts);

/* "AIDL::cpp::IAllocator::allocate::cppServer" says "IAllocator::allocate". */
struct lm_span lm_method_of(struct lm_span name);

/* The thread that began a state by a wakeup outside any interrupt, else LM_NONE. The state may be
 * LM_NONE. */
uint32_t lm_waker_of(const struct lm_path_clues *clues, uint32_t state);

/* Whether the kernel or the runtime wrote a section around a wait or a call, so that the one
 * around it says more of what the program was doing. */
bool lm_is_plumbing(struct lm_span name);

/* Of the state that a wakeup began. False where the trace does not say. */
static inline bool lm_is_interrupt_wakeup(const struct lm_thread_states *states, uint32_t state)
{
	return state != LM_NONE && (!states->waker_utid[state] || states->irq_context[state] == 1);
}

static inline bool lm_are_siblings(const struct lm_trace *trace, uint32_t utid, uint32_t other)
{
	return trace->threads.upid[utid] != LM_NONE &&
	       trace->threads.upid[utid] == trace->threads.upid[other];
}

/* Of a thread's state, which may be NULL. */
static inline bool lm_is_dead(const char *state)
{
	return state && (*state == 'X' || *state == 'Z' || *state == 'x');
}

bool lm_is_kernel_thread(const struct lm_trace *trace, uint32_t utid);

/* Whether the thread takes messages from Android's looper, and so idles outside its sections. */
bool lm_is_looper(const struct lm_path_clues *clues, uint32_t utid);

#endif
