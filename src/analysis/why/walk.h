/* walk.h - the critical path of a stretch on one thread.
 *
 * The stretch is split by the thread's states. Where the thread waited for another, the walk goes
 * on in that one over the same piece, until each piece ends at a thread that ran, a CPU's holder, a
 * timer or a device. The pieces follow each other without gap or overlap, so every nanosecond is
 * accounted for once. What the trace does not show is `unknown`.
 *
 * The walk keeps a stack of its own, so a chain may be as long as there are threads.
 */
#ifndef LM_WHY_WALK_H
#define LM_WHY_WALK_H

#include "analysis/why/clues.h"

enum lm_cause_kind {
	LM_CAUSE_RUNNING,
	LM_CAUSE_MEMORY,
	LM_CAUSE_INTERRUPT,
	LM_CAUSE_THROTTLED,
	LM_CAUSE_WAKEUP,
	LM_CAUSE_CPU_CONTENTION,
	LM_CAUSE_STOPPED,
	LM_CAUSE_GPU,
	LM_CAUSE_IO,
	LM_CAUSE_SLEEP,
	LM_CAUSE_KERNEL,
	LM_CAUSE_UNKNOWN,
	LM_CAUSE_KINDS,
};

/* What more is known of a piece. */
enum lm_cause_reason {
#define LM_REASON(id, name) LM_REASON_##id,
#include "analysis/why/reasons.def"
#undef LM_REASON
	LM_REASONS
};

enum lm_link {
	LM_LINK_WAKEUP,
	LM_LINK_BINDER,
	LM_LINK_LOCK,
	LM_LINK_GC,
	LM_LINK_CHILD, /* to a thread that it made, and whose end it awaits */
	LM_LINK_BIRTH, /* to the thread that is yet to make it */
	LM_LINK_FLOW,
	LM_LINK_CPU,
	LM_LINK_STOP,
	LM_LINK_FRAME, /* to the thread that draws what it recorded */
	LM_LINKS,
};

/* As JSON and SQL spell them. The name of LM_REASON_NONE is NULL. */
extern const char *const lm_cause_kind_names[LM_CAUSE_KINDS],
	*const lm_reason_names[LM_REASONS], *const lm_link_names[LM_LINKS];

/* Of a longer way, a cause lists the first and the last hops, half of this each. */
#define LM_MOST_HOPS 32

/* A thread that waited, and how. Following `before` leads back to the stretch's own thread. */
struct lm_way {
	uint32_t before; /* or LM_NONE */
	uint32_t length; /* in hops, with this one */
	uint32_t head;	 /* the last of its first LM_MOST_HOPS / 2 hops */
	uint32_t utid;
	enum lm_link link;
	/* Of the longest such wait. The section is the one that shows the link, if any does. */
	int64_t ts, dur;
	uint32_t section;
	int16_t priority;
};

/* Where a wait ends. */
struct lm_attribution {
	uint8_t kind;	/* enum lm_cause_kind */
	uint8_t reason; /* enum lm_cause_reason */
	int16_t cpu;	/* LM_NULL_I16 unless the time was spent on one, or waiting for one */
	lm_str detail;	/* the interrupt's handler, or the kernel function */
};

struct lm_path_piece {
	int64_t ts, end;
	uint32_t utid; /* the culprit */
	uint32_t way;  /* LM_NONE if that is the stretch's own thread */
	struct lm_attribution verdict;
};

/* A part of a stretch. A frame has one on each thread that makes it. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): initializers rely on the order
struct lm_leg {
	uint32_t utid; /* with LM_NONE all of it is unknown */
	int64_t ts, end;
	/* Whether a looper that sleeps between messages is waiting for its next one, as in a
	 * launch. Otherwise it waits for nobody. */
	bool awaits_work;
	bool is_handed_over; /* by the first leg's thread */
	/* Set where the caller knows what the time went to, and there is nothing to walk. */
	bool is_settled;
	struct lm_attribution verdict;
};

/* Must not move. */
struct lm_walk {
	struct lm_path_clues clues;
	LM_VEC(struct lm_path_piece) pieces; /* in order of time */
	LM_VEC(struct lm_way) ways;
	struct lm_map way_ids;
	LM_VEC(struct lm_waiter) waiters;
	bool *is_waiting;	    /* by utid */
	LM_VEC(struct lm_leg) legs; /* that the pieces are of */
};

/* The timelines must outlive it. False when out of memory; deinit is safe either way. */
bool lm_walk_init(struct lm_walk *walk, const struct lm_timelines *timelines);
void lm_walk_deinit(struct lm_walk *walk);

/* Replaces the pieces and the ways by those of some legs, which follow each other in time. The same
 * legs twice in a row are walked once. False when out of memory. */
bool lm_walk_legs(struct lm_walk *walk, const struct lm_leg *legs, size_t count);

#endif
