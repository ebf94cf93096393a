/* sched_edges.h - carrying thread states and each CPU's task over the edges of a cut.
 *
 * The format gives a thread a state only through a switch or a waking. So at the start the
 * sleeping threads pass over one CPU, in no time, each leaving in the state it was in; and at the
 * end the event that closes each open state is moved to the edge. What never ended stays open.
 * Running out of memory marks the clip as failed.
 */
#ifndef LM_SCHED_EDGES_H
#define LM_SCHED_EDGES_H

#include "base/map.h"
#include "export/cut/clip.h"

struct lm_cpu_task {
	int32_t tid;
	lm_str comm;
	int16_t prio;
};

struct lm_edge_cpu {
	struct lm_cpu_task task;
	enum {
		LM_CPU_UNKNOWN,
		LM_CPU_NAMED,	/* its task is known, but has no row in sched */
		LM_CPU_RUNNING, /* its task has one */
		LM_CPU_CLOSED,	/* past the end of the range, and that row has ended */
	} phase;
};

struct lm_sched_edges {
	struct lm_clip *clip;
	struct lm_strings *strings;
	LM_VEC(struct lm_edge_thread) threads;
	struct lm_map by_tid;
	struct lm_edge_cpu cpus[LM_MOST_CPUS];
	lm_str runnable;
	bool has_started;
};

void lm_sched_edges_init(struct lm_sched_edges *edges, struct lm_clip *clip,
			 struct lm_strings *strings);
void lm_sched_edges_deinit(struct lm_sched_edges *edges);

/* Keeps the states at the start, unless an event after it has already caused that. */
void lm_sched_edges_start(struct lm_sched_edges *edges);

/* Must see every event. Returns whether it was one of scheduling, which it keeps as needed. */
bool lm_sched_edges_take(struct lm_sched_edges *edges, const struct lm_event *event,
			 uint64_t number);

#endif
