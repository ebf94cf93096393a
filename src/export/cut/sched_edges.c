#include "export/cut/sched_edges.h"

#define IDLE_PRIO 120

enum activity {
	RUNNING,
	SWITCHED_OUT,
	WOKEN,
};

struct lm_edge_thread {
	struct lm_cpu_task task;
	enum activity activity;
	lm_str state;  /* when switched out */
	int32_t waker; /* when woken, and the flags of that event */
	uint8_t common_flags;
	bool has_flags;
	lm_str function; /* with io_wait, the reason why it is blocked */
	bool has_reason, io_wait;
	bool is_closed; /* past the end of the range, and its state has ended */
	bool has_run;	/* past the end of the range */
};

void lm_sched_edges_init(struct lm_sched_edges *edges, struct lm_clip *clip,
			 struct lm_strings *strings)
{
	*edges = (struct lm_sched_edges){ .clip = clip, .strings = strings };
	edges->runnable = lm_intern_text(strings, "R");
}

void lm_sched_edges_deinit(struct lm_sched_edges *edges)
{
	lm_vec_deinit(&edges->threads);
	lm_map_deinit(&edges->by_tid);
}

static struct lm_edge_thread *find(struct lm_sched_edges *edges, int32_t tid)
{
	uint32_t at = lm_map_get(&edges->by_tid, (uint32_t)tid, 0);
	return at == LM_NONE ? NULL : &edges->threads.items[at];
}

/* The idle task has no states. */
static void set(struct lm_sched_edges *edges, struct lm_edge_thread next)
{
	uint32_t tid = (uint32_t)next.task.tid, at = lm_map_get(&edges->by_tid, tid, 0);
	if (at != LM_NONE)
		edges->threads.items[at] = next;
	else if (tid)
		edges->clip->failed |=
			!lm_vec_append(&edges->threads, next) ||
			!lm_map_put(&edges->by_tid, tid, 0, (uint32_t)edges->threads.count - 1);
}

static bool is_blocked(const struct lm_sched_edges *edges, const struct lm_edge_thread *thread)
{
	return thread->activity == SWITCHED_OUT && thread->state != edges->runnable;
}

static struct lm_cpu_task prev_of(const struct lm_event *event)
{
	return (struct lm_cpu_task){ event->kernel.sched_switch.prev_tid,
				     event->kernel.sched_switch.prev_comm,
				     event->kernel.sched_switch.prev_prio };
}

static struct lm_cpu_task next_of(const struct lm_event *event)
{
	return (struct lm_cpu_task){ event->kernel.sched_switch.next_tid,
				     event->kernel.sched_switch.next_comm,
				     event->kernel.sched_switch.next_prio };
}

static void follow_switch(struct lm_sched_edges *edges, const struct lm_event *event)
{
	set(edges, (struct lm_edge_thread){ prev_of(event), SWITCHED_OUT,
					    .state = event->kernel.sched_switch.prev_state });
	set(edges, (struct lm_edge_thread){ next_of(event), RUNNING });
	edges->cpus[event->cpu] = (struct lm_edge_cpu){ next_of(event), LM_CPU_RUNNING };
}

static void follow_waking(struct lm_sched_edges *edges, const struct lm_event *event)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	struct lm_cpu_task task = { kernel->task.tid, kernel->task.comm, kernel->task.prio };
	uint32_t at = lm_map_get(&edges->by_tid, (uint32_t)task.tid, 0);
	bool is_birth = event->kind == LM_EVENT_TASK_NEW;
	if (at == LM_NONE || is_birth || is_blocked(edges, &edges->threads.items[at]))
		set(edges,
		    (struct lm_edge_thread){
			    task, WOKEN, .waker = event->tid, .common_flags = kernel->common_flags,
			    .has_flags = is_birth || event->flags & LM_EVENT_HAS_FLAGS });
}

static void follow_reason(struct lm_sched_edges *edges, const struct lm_event *event)
{
	struct lm_edge_thread *thread = find(edges, event->kernel.blocked.tid);
	if (thread && is_blocked(edges, thread)) {
		thread->has_reason = true;
		thread->function = event->kernel.blocked.function;
		thread->io_wait = event->kernel.blocked.io_wait;
	}
}

static void follow(struct lm_sched_edges *edges, const struct lm_event *event)
{
	if (event->kind == LM_EVENT_SWITCH)
		follow_switch(edges, event);
	else if (event->kind == LM_EVENT_CPU_TASK)
		edges->cpus[event->cpu] = (struct lm_edge_cpu){ next_of(event), LM_CPU_NAMED };
	else if (event->kind == LM_EVENT_BLOCKED_REASON)
		follow_reason(edges, event);
	else
		follow_waking(edges, event);
}

static struct lm_event made_up(const struct lm_sched_edges *edges, enum lm_event_kind kind,
			       const char *name, int64_t ts)
{
	lm_str tracepoint = lm_intern_text(edges->strings, name);
	return (struct lm_event){ .ts = ts, .kind = kind, .name = tracepoint };
}

static struct lm_event made_up_switch(const struct lm_sched_edges *edges, int64_t ts, size_t cpu,
				      struct lm_cpu_task prev, lm_str state,
				      struct lm_cpu_task next)
{
	struct lm_event event = made_up(edges, LM_EVENT_SWITCH, "sched_switch", ts);
	event.cpu = (uint16_t)cpu;
	event.tid = event.kernel.sched_switch.prev_tid = prev.tid;
	event.kernel.sched_switch.prev_comm = prev.comm;
	event.kernel.sched_switch.prev_prio = prev.prio;
	event.kernel.sched_switch.prev_state = state;
	event.kernel.sched_switch.next_tid = next.tid;
	event.kernel.sched_switch.next_comm = next.comm;
	event.kernel.sched_switch.next_prio = next.prio;
	return event;
}

static struct lm_cpu_task idle_task(const struct lm_sched_edges *edges)
{
	return (struct lm_cpu_task){ 0, lm_intern_text(edges->strings, "swapper"), IDLE_PRIO };
}

/* Runs `next`, and leaves `leaving`, which ran until now, in its state. */
static void start_with_switch(struct lm_sched_edges *edges, size_t cpu,
			      const struct lm_edge_thread *leaving, struct lm_cpu_task next)
{
	struct lm_event event =
		made_up_switch(edges, edges->clip->from, cpu, leaving->task, leaving->state, next);
	lm_clip_keep(edges->clip, &event, LM_AT_START);
	if (!leaving->has_reason)
		return;
	event = made_up(edges, LM_EVENT_BLOCKED_REASON, "sched_blocked_reason", event.ts);
	event.cpu = (uint16_t)cpu;
	event.kernel.blocked.tid = leaving->task.tid;
	event.kernel.blocked.function = leaving->function;
	event.kernel.blocked.io_wait = leaving->io_wait;
	lm_clip_keep(edges->clip, &event, LM_AT_START);
}

static void start_cpu(struct lm_sched_edges *edges, size_t cpu, bool with_sleepers)
{
	const struct lm_edge_thread idle = { idle_task(edges), .state = edges->runnable };
	const struct lm_edge_thread *leaving = &idle;
	for (size_t i = 0; with_sleepers && i < edges->threads.count; i++) {
		const struct lm_edge_thread *thread = &edges->threads.items[i];
		if (thread->activity != SWITCHED_OUT)
			continue;
		if (leaving != &idle)
			start_with_switch(edges, cpu, leaving, thread->task);
		leaving = thread;
	}
	start_with_switch(edges, cpu, leaving, edges->cpus[cpu].task);
}

static void start_named_cpu(struct lm_sched_edges *edges, size_t cpu)
{
	struct lm_event event = made_up_switch(edges, edges->clip->from, cpu, idle_task(edges),
					       edges->runnable, edges->cpus[cpu].task);
	event.kind = LM_EVENT_CPU_TASK;
	event.flags = LM_EVENT_COMPACT | LM_EVENT_UNLISTED;
	lm_clip_keep(edges->clip, &event, LM_AT_START);
}

static void start_woken(struct lm_sched_edges *edges, const struct lm_edge_thread *thread)
{
	struct lm_event event = made_up(edges, LM_EVENT_WAKING, "sched_waking", edges->clip->from);
	event.tid = thread->waker;
	event.flags = thread->has_flags ? LM_EVENT_HAS_FLAGS : 0;
	event.kernel.common_flags = thread->common_flags;
	event.kernel.task.tid = thread->task.tid;
	event.kernel.task.comm = thread->task.comm;
	event.kernel.task.prio = thread->task.prio;
	lm_clip_keep(edges->clip, &event, LM_AT_START);
}

void lm_sched_edges_start(struct lm_sched_edges *edges)
{
	if (edges->has_started)
		return;
	edges->has_started = true;
	bool with_sleepers = true;
	for (size_t cpu = 0; cpu < LM_MOST_CPUS; cpu++) {
		if (edges->cpus[cpu].phase == LM_CPU_NAMED) {
			start_named_cpu(edges, cpu);
		} else if (edges->cpus[cpu].phase == LM_CPU_RUNNING) {
			start_cpu(edges, cpu, with_sleepers);
			with_sleepers = false;
		}
	}
	lm_vec_for_each(const struct lm_edge_thread, thread, &edges->threads)
		if (thread->activity == WOKEN)
			start_woken(edges, thread);
}

/* Returns whether the thread's state was open until now. */
static bool close_state(struct lm_edge_thread *thread)
{
	if (!thread || thread->is_closed)
		return false;
	thread->is_closed = true;
	return true;
}

static void end_with_switch(struct lm_sched_edges *edges, const struct lm_event *real,
			    uint64_t number)
{
	struct lm_edge_cpu *cpu = &edges->cpus[real->cpu];
	struct lm_edge_thread *next = find(edges, real->kernel.sched_switch.next_tid);
	close_state(find(edges, real->kernel.sched_switch.prev_tid));
	bool closes_next = close_state(next), is_first = cpu->phase != LM_CPU_CLOSED;
	if (next)
		next->has_run = true;
	if (!closes_next && !is_first)
		return;

	struct lm_cpu_task task = closes_next ? next_of(real) : idle_task(edges);
	struct lm_event event = made_up_switch(
		edges, real->ts, real->cpu, is_first ? prev_of(real) : cpu->task,
		is_first ? real->kernel.sched_switch.prev_state : edges->runnable, task);
	lm_clip_keep(edges->clip, &event, number);
	*cpu = (struct lm_edge_cpu){ task, LM_CPU_CLOSED };
}

static bool matters_after_end(struct lm_sched_edges *edges, const struct lm_event *event)
{
	if (event->kind == LM_EVENT_BLOCKED_REASON) {
		const struct lm_edge_thread *thread = find(edges, event->kernel.blocked.tid);
		return thread && thread->activity != RUNNING && !thread->has_run;
	}
	struct lm_edge_thread *thread = find(edges, event->kernel.task.tid);
	if (event->kind == LM_EVENT_TASK_NEW && thread)
		thread->is_closed = thread->has_run = true; /* the tid is another's now */
	return event->kind == LM_EVENT_WAKING && thread && is_blocked(edges, thread) &&
	       close_state(thread);
}

static void end(struct lm_sched_edges *edges, const struct lm_event *event, uint64_t number)
{
	if (event->kind == LM_EVENT_SWITCH) {
		end_with_switch(edges, event, number);
	} else if (event->kind != LM_EVENT_CPU_TASK && matters_after_end(edges, event)) {
		/* In compact form its waker would be whoever runs at the edge. */
		struct lm_event spelled_out = *event;
		spelled_out.flags &= ~LM_EVENT_COMPACT;
		lm_clip_keep(edges->clip, &spelled_out, number);
	}
}

bool lm_sched_edges_take(struct lm_sched_edges *edges, const struct lm_event *event,
			 uint64_t number)
{
	if (event->ts > edges->clip->from)
		lm_sched_edges_start(edges);
	switch (event->kind) {
	case LM_EVENT_SWITCH:
	case LM_EVENT_CPU_TASK:
	case LM_EVENT_WAKING:
	case LM_EVENT_BLOCKED_REASON:
	case LM_EVENT_TASK_NEW:
		break;
	default:
		return false;
	}
	if (event->flags & LM_EVENT_EARLY || event->cpu >= LM_MOST_CPUS)
		return false;
	if (event->ts >= edges->clip->to) {
		end(edges, event, number);
		return true;
	}
	follow(edges, event);
	if (edges->has_started)
		lm_clip_keep(edges->clip, event, number);
	return true;
}
